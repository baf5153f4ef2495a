//! The Events API: signed requests, as JSON or as forms.

use assent_adapter::{Error, ErrorKind, Result, Webhook};
use serde_json::Value;
use slack_morphism::signature_verifier::SlackEventSignatureVerifier as Verifier;

/// Checks a request's signature and age, and returns its payload as Socket Mode would carry it.
pub fn verify(verifier: &Verifier, request: Webhook<'_>) -> Result<Value> {
    let header = |name| request.headers.get(name)?.to_str().ok();
    let verified = || {
        let body = str::from_utf8(request.body).ok()?;
        let signature = header(Verifier::SLACK_SIGNED_HASH_HEADER)?;
        let time = header(Verifier::SLACK_SIGNED_TIMESTAMP)?;
        verifier.verify(signature, body, time).ok().map(|()| body)
    };
    let forged = || {
        Error::new(
            ErrorKind::Forged,
            "the signature is missing, too old, or not made with signing_secret",
        )
    };
    parse(verified().ok_or_else(forged)?)
        .ok_or_else(|| Error::new(ErrorKind::Refused, "the webhook could not be read"))
}

/// An event is JSON, a command is a form, and a press is JSON inside a form.
fn parse(body: &str) -> Option<Value> {
    if body.starts_with('{') {
        return serde_json::from_str(body).ok();
    }
    let form = Value::Object(serde_urlencoded::from_str(body).ok()?);
    match form["payload"].as_str() {
        Some(payload) => serde_json::from_str(payload).ok(),
        None => Some(form),
    }
}
