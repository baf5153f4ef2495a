//! Client registration (RFC 7591). A client's id is its registration, signed, so strangers cannot
//! fill the database.

use assent_core::tenancy::clean_name;
use assent_store::Vault;
use axum::{
    Json,
    extract::{State, rejection::JsonRejection},
    http::StatusCode,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use url::Url;

use super::{AgentAuth, OAuthError, auth::is_loopback};

const MAX_REDIRECT_BYTES: usize = 1024;
const NAME_CHARS: usize = 40;
/// A browser would run or read these itself, in place of handing them to an app.
const UNSAFE_SCHEMES: [&str; 9] = [
    "about",
    "blob",
    "data",
    "file",
    "ftp",
    "javascript",
    "vbscript",
    "ws",
    "wss",
];

/// A registered client. It is stored nowhere but in its own id.
#[derive(Serialize, Deserialize)]
pub struct Client {
    /// What the client calls itself, which proves nothing.
    pub name: String,
    redirects: Vec<String>,
}

/// The body of a request to register.
#[derive(Deserialize)]
pub struct Registration {
    client_name: Option<String>,
    redirect_uris: Vec<String>,
}

pub async fn register(
    State(auth): State<AgentAuth>,
    registration: Result<Json<Registration>, JsonRejection>,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    let Json(Registration {
        client_name,
        redirect_uris: redirects,
    }) = registration
        .map_err(|cause| OAuthError::new("invalid_client_metadata", cause.body_text()))?;
    let fits = !redirects.is_empty() && redirects.concat().len() <= MAX_REDIRECT_BYTES;
    if !fits
        || !redirects
            .iter()
            .all(|redirect| Url::parse(redirect).is_ok_and(|url| is_safe(&url)))
    {
        let rule = format!(
            "a redirect is https, http on loopback, or an app's own scheme, with no fragment; \
             together they have at most {MAX_REDIRECT_BYTES} bytes"
        );
        return Err(OAuthError::new("invalid_redirect_uri", rule));
    }
    let client = Client {
        name: plain_name(&client_name.unwrap_or_default()),
        redirects,
    };
    let registered = json!({
        "client_id": client.id(auth.store.vault()),
        "client_name": client.name,
        "redirect_uris": client.redirects,
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    Ok((StatusCode::CREATED, Json(registered)))
}

impl Client {
    /// The client that an id stands for, if this gateway signed that id.
    pub fn of(id: &str, vault: &Vault) -> Option<Self> {
        let (body, signature) = id.split_once('.')?;
        bool::from(sign(vault, body).as_bytes().ct_eq(signature.as_bytes())).then_some(())?;
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(body).ok()?).ok()
    }

    fn id(&self, vault: &Vault) -> String {
        let body = BASE64_URL_SAFE_NO_PAD.encode(json!(self).to_string());
        format!("{body}.{}", sign(vault, &body))
    }

    /// Where to send the person back, if it is a place that the client registered. A loopback port
    /// may differ, as an app takes whichever is free (RFC 8252).
    pub fn redirect(&self, asked: Option<&str>) -> Option<Url> {
        let asked = Url::parse(
            asked.or(self
                .redirects
                .first()
                .filter(|_| self.redirects.len() == 1)
                .map(|only| &**only))?,
        )
        .ok()?;
        let is_same = |mut known: Url| {
            if is_loopback(&known) {
                let _ = known.set_port(asked.port());
            }
            known == asked
        };
        self.redirects
            .iter()
            .filter_map(|known| Url::parse(known).ok())
            .any(is_same)
            .then_some(asked)
    }
}

fn sign(vault: &Vault, body: &str) -> String {
    vault.hash("oauth client", body).chars().take(32).collect()
}

fn is_safe(url: &Url) -> bool {
    let is_plain =
        url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
    is_plain
        && !UNSAFE_SCHEMES.contains(&url.scheme())
        && (url.scheme() != "http" || is_loopback(url))
}

/// Prompts show the name, so it keeps only what cannot pass for other text.
fn plain_name(claimed: &str) -> String {
    let plain = claimed.chars().map(|c| {
        if c.is_alphanumeric() || c == '-' {
            c
        } else {
            ' '
        }
    });
    clean_name(&plain.take(NAME_CHARS).collect::<String>())
        .unwrap_or_else(|_| "an unnamed app".to_owned())
}
