//! Access tokens for Vertex, minted from the org's own service account (RFC 7523).

use std::time::Duration;

use assent_adapter::Settings;
use assent_base::{
    clock::Clock,
    egress,
    egress::GivenBy,
    error::{Error, Result},
};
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

use super::{ProviderError, ProviderErrorKind, json_of, secret_header, successful};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const LIFETIME: Duration = Duration::from_hours(1);
const RENEW_EARLY: Duration = Duration::from_mins(5);
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct KeyFile {
    client_email: String,
    private_key: String,
    token_uri: Url,
}

pub struct ServiceAccount {
    email: String,
    key: RsaKeyPair,
    token_url: Url,
    client: Client,
    /// The header, and when to replace it.
    token: Mutex<Option<(HeaderValue, Timestamp)>>,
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
        let held = self.token.try_lock().ok()?;
        Some(
            held.as_ref()?
                .0
                .to_str()
                .ok()?
                .trim_start_matches("Bearer ")
                .to_owned(),
        )
    }

    pub async fn bearer(&self, clock: &Clock) -> Result<HeaderValue, ProviderError> {
        let mut token = self.token.lock().await;
        if let Some((bearer, _)) = token
            .as_ref()
            .filter(|(_, renew_at)| clock.now() < *renew_at)
        {
            return Ok(bearer.clone());
        }
        let late = || {
            Err(ProviderError::new(
                ProviderErrorKind::Unreachable,
                "it gave no answer",
            ))
        };
        let minted = clock
            .timeout(PATIENCE, self.mint(clock))
            .await
            .unwrap_or_else(late)
            .map_err(|fault| {
                // No model has been asked yet, so nothing can have been billed.
                let kind = if fault.kind.is_transient() {
                    ProviderErrorKind::Unreachable
                } else {
                    ProviderErrorKind::Denied
                };
                ProviderError::new(
                    kind,
                    format!("signing in to Google failed: {}", fault.message),
                )
            })?;
        Ok(token.insert(minted).0.clone())
    }

    async fn mint(&self, clock: &Clock) -> Result<(HeaderValue, Timestamp), ProviderError> {
        let form = [
            ("grant_type", GRANT),
            ("assertion", &self.assertion(clock.now())?),
        ];
        let response = self
            .client
            .post(self.token_url.clone())
            .form(&form)
            .send()
            .await?;
        let granted = json_of(successful(response, clock).await?).await?;
        let bearer = granted["access_token"]
            .as_str()
            .and_then(|token| secret_header(&format!("Bearer {token}")));
        let lifetime = granted["expires_in"]
            .as_u64()
            .map_or(LIFETIME, Duration::from_secs);
        Ok((
            bearer.ok_or_else(|| ProviderError::broken("it gave no token"))?,
            clock.after(lifetime.saturating_sub(RENEW_EARLY)),
        ))
    }

    fn assertion(&self, now: Timestamp) -> Result<String, ProviderError> {
        let from = now.as_second();
        let until = (now + LIFETIME).as_second();
        let claims = json!({"iss": self.email, "scope": SCOPE, "aud": self.token_url, "iat": from, "exp": until});
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), claims];
        let signed = parts
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        let signing = self.key.sign(
            &RSA_PKCS1_SHA256,
            &SystemRandom::new(),
            signed.as_bytes(),
            &mut signature,
        );
        signing
            .map_err(|_| ProviderError::new(ProviderErrorKind::Denied, "its key cannot sign"))?;
        Ok(format!(
            "{signed}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(signature)
        ))
    }
}
