//! Whether a request comes from someone who has the routine's secret.

use assent_adapter::Webhook;
use assent_core::tenancy::tokens;
use hmac::{Hmac, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;
use subtle::ConstantTimeEq;

pub fn is_proved_by(request: Webhook<'_>, secret: &SecretString) -> bool {
    let secret = secret.expose_secret().as_bytes();
    let is_secret = |token: &str| bool::from(token.as_bytes().ct_eq(secret));
    bearer_token(request).is_some_and(is_secret) || check_signature(request, secret).is_some()
}

pub fn header<'a>(request: Webhook<'a>, name: &str) -> Option<&'a str> {
    let value = request.headers.get(name)?.to_str().ok()?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

fn bearer_token(request: Webhook<'_>) -> Option<&str> {
    tokens::in_bearer_header(request.headers.get("authorization")?.as_bytes())
}

fn check_signature(request: Webhook<'_>, secret: &[u8]) -> Option<()> {
    let signature = header(request, "x-hub-signature-256")?.strip_prefix("sha256=")?;
    let mac = Hmac::<Sha256>::new_from_slice(secret).ok()?;
    let mac = mac.chain_update(request.body);
    mac.verify_slice(&hex::decode(signature).ok()?).ok()
}
