//! Access tokens for Vertex, minted from the org's own service account (RFC 7523).

use std::time::Duration;

use assent_adapter::Settings;
use assent_base::{
    clock::Clock,
    egress,
    egress::GivenBy,
    error::{Error, Result},
};
use assent_core::say;
use aws_lc_rs::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::HeaderValue;
use jiff::Timestamp;
use reqwest::Client;
use rustls::pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;
use url::Url;

use super::{
    cause::ProviderErrorKind,
    error::ProviderError,
    request::secret_header,
    response::{read_json, successful},
};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const LIFETIME: Duration = Duration::from_hours(1);
const RENEW_EARLY: Duration = Duration::from_mins(5);
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct KeyFile {
    client_email: String,
    private_key: String,
    token_uri: Url,
}

/// An org's service account, with the access token that was last obtained for it.
pub struct ServiceAccount {
    email: String,
    key: RsaKeyPair,
    token_url: Url,
    client: Client,
    token: Mutex<Option<AccessToken>>,
}

struct AccessToken {
    /// The value of the `Authorization` header.
    bearer: HeaderValue,
    renew_at: Timestamp,
}

impl ServiceAccount {
    pub fn new(given: &Settings, given_by: GivenBy) -> Result<Self> {
        let wrong = || {
            Error::invalid(
                "google_credentials must be a service account's JSON key: --set \
                 google_credentials=@FILE",
            )
        };
        let file: KeyFile =
            serde_json::from_str(given.get("google_credentials").unwrap_or_default())
                .map_err(|_| wrong())?;
        let der =
            PrivatePkcs8KeyDer::from_pem_slice(file.private_key.as_bytes()).map_err(|_| wrong())?;
        let key = RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).map_err(|_| wrong())?;
        let client = egress::client_for(&file.token_uri, given_by).map_err(Error::invalid)?;
        Ok(Self {
            email: file.client_email,
            key,
            token_url: file.token_uri,
            client,
            token: Mutex::default(),
        })
    }

    /// The token in use, unless it is being replaced.
    pub fn token(&self) -> Option<String> {
        let token = self.token.try_lock().ok()?;
        let bearer = token.as_ref()?.bearer.to_str().ok()?;
        Some(bearer.trim_start_matches("Bearer ").to_owned())
    }

    /// The `Authorization` header for a request. Signs in first if the token is missing or old.
    pub async fn bearer(&self, clock: &Clock) -> Result<HeaderValue, ProviderError> {
        let mut token = self.token.lock().await;
        if let Some(token) = &*token
            && clock.now() < token.renew_at
        {
            return Ok(token.bearer.clone());
        }
        let outcome = clock
            .timeout(SIGN_IN_TIMEOUT, self.sign_in(clock))
            .await
            .unwrap_or_else(|| {
                Err(ProviderError::new(
                    ProviderErrorKind::Unreachable,
                    say::ai::cause_google_silent(),
                ))
            });
        let fresh = outcome.map_err(|error| {
            // No model has been asked yet, so the kind must be one that is never billed.
            let kind = if error.kind.is_transient() {
                ProviderErrorKind::Unreachable
            } else {
                ProviderErrorKind::Denied
            };
            ProviderError::new(kind, say::ai::cause_google_sign_in(&error.message))
        })?;
        Ok(token.insert(fresh).bearer.clone())
    }

    async fn sign_in(&self, clock: &Clock) -> Result<AccessToken, ProviderError> {
        let assertion = self.assertion(clock.now())?;
        let form = [("grant_type", GRANT), ("assertion", &assertion)];
        let request = self.client.post(self.token_url.clone()).form(&form);
        let response = successful(request.send().await?, clock).await?;
        let granted = read_json(response).await?;
        let bearer = granted["access_token"]
            .as_str()
            .and_then(|token| secret_header(&format!("Bearer {token}")))
            .ok_or_else(|| ProviderError::broken(say::ai::cause_google_no_token()))?;
        let lifetime = granted["expires_in"]
            .as_u64()
            .map_or(LIFETIME, Duration::from_secs);
        Ok(AccessToken {
            bearer,
            renew_at: clock.after(lifetime.saturating_sub(RENEW_EARLY)),
        })
    }

    /// The signed JWT that is exchanged for an access token.
    fn assertion(&self, now: Timestamp) -> Result<String, ProviderError> {
        let header = json!({"alg": "RS256", "typ": "JWT"});
        let claims = json!({
            "iss": self.email,
            "scope": SCOPE,
            "aud": self.token_url,
            "iat": now.as_second(),
            "exp": (now + LIFETIME).as_second(),
        });
        let signed = [header, claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key
            .sign(
                &RSA_PKCS1_SHA256,
                &SystemRandom::new(),
                signed.as_bytes(),
                &mut signature,
            )
            .map_err(|_| {
                ProviderError::new(
                    ProviderErrorKind::Denied,
                    say::ai::cause_google_cannot_sign(),
                )
            })?;
        let signature = BASE64_URL_SAFE_NO_PAD.encode(signature);
        Ok(format!("{signed}.{signature}"))
    }
}
