//! A provider's address and credentials, ready to send with. Nothing here reads the environment.

mod aws;
mod fault;
mod google;

use std::time::Duration;

use assent_adapter::Settings;
use assent_base::{
    clock::{Clock, spell_duration},
    egress,
    egress::GivenBy,
    error::{Error, Result},
};
pub use fault::{ProviderError, ProviderErrorKind};
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use reqwest::{Client, Response};
use serde_json::Value;
use url::Url;

use super::{Provider, Vendor, catalogue::Auth, wire::Wire};

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_JSON_BYTES: usize = 32 << 20;

pub struct Endpoint {
    pub vendor: &'static Vendor,
    pub provider: Provider,
    pub clock: Clock,
    base: Url,
    client: Client,
    headers: HeaderMap,
    signer: Option<Signer>,
}

/// Credentials that are worked out anew for a request.
pub enum Signer {
    Google(google::ServiceAccount),
    Aws(aws::Keys),
}

impl Signer {
    /// `None` where a fixed header is all it takes.
    pub fn new(auth: &Auth, given: &Settings, given_by: GivenBy) -> Result<Option<Self>> {
        Ok(match auth {
            Auth::Google => Some(Self::Google(google::ServiceAccount::new(given, given_by)?)),
            Auth::Aws if given.get("api_key").is_none() => Some(Self::Aws(aws::Keys::new(given)?)),
            _ => None,
        })
    }

    /// A secret that it sends, and that is none of the stored ones.
    pub fn minted(&self) -> Option<String> {
        match self {
            Self::Google(account) => account.token(),
            Self::Aws(_) => None,
        }
    }

    pub async fn sign(
        &self,
        request: &mut reqwest::Request,
        clock: &Clock,
    ) -> Result<(), ProviderError> {
        match self {
            Self::Aws(keys) => keys.sign(request, clock.now())?,
            Self::Google(account) => {
                request.headers_mut().insert(
                    header::AUTHORIZATION,
                    Box::pin(account.bearer(clock)).await?,
                );
            }
        }
        Ok(())
    }
}

impl Endpoint {
    pub fn new(provider: Provider, clock: &Clock) -> Result<Self> {
        let vendor = Vendor::named(&provider.vendor)?;
        let given = &provider.credentials;
        given
            .refuse_unknown(vendor.fields())
            .map_err(Error::invalid)?;
        if let Some(key) = vendor.needs.iter().find(|key| given.get(key).is_none()) {
            return Err(Error::invalid(format!(
                "{key} is missing: add --set {key}=…"
            )));
        }
        let base = base_url(&vendor.base_url, &vendor.needs, given)?;
        let client = egress::client_for(&base, provider.given_by).map_err(Error::invalid)?;
        let signer = Signer::new(&vendor.auth, given, provider.given_by)?;
        Ok(Self {
            vendor,
            headers: headers(vendor, given)?,
            clock: clock.clone(),
            base,
            client,
            signer,
            provider,
        })
    }

    pub fn patience(&self) -> Duration {
        self.provider.timeout.unwrap_or(self.vendor.timeout)
    }

    /// The base address and then `segments`, each escaped, so that a model's id cannot lead
    /// elsewhere.
    pub fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// Where its models are listed. A list on another host is only for the vendor's own base
    /// address.
    pub fn listing_url(&self) -> Option<Url> {
        let listing = match (
            Url::parse(&self.vendor.listing),
            self.provider.credentials.get("base_url"),
        ) {
            (Ok(elsewhere), None) => return Some(elsewhere),
            (Ok(_), Some(_)) => "models",
            (Err(_), _) => self.vendor.listing.strip_prefix('/')?,
        };
        let (path, query) = listing
            .split_once('?')
            .map_or((listing, None), |(path, query)| (path, Some(query)));
        let mut url = self.url(path.split('/'));
        url.set_query(query.or(self.base.query()));
        Some(url)
    }

    /// Posts `body`, or gets if there is none, and returns once a successful answer has begun.
    pub async fn send(&self, url: Url, body: Option<Vec<u8>>) -> Result<Response, ProviderError> {
        let mut request = reqwest::Request::new(
            if body.is_some() {
                Method::POST
            } else {
                Method::GET
            },
            url,
        );
        request.headers_mut().clone_from(&self.headers);
        // It is held until the model answers, so it leaves its spare capacity behind.
        *request.body_mut() = body.map(|body| bytes::Bytes::copy_from_slice(&body).into());
        if let Some(signer) = &self.signer {
            signer.sign(&mut request, &self.clock).await?;
        }
        self.patiently(async { successful(self.client.execute(request).await?, &self.clock).await })
            .await
    }

    pub async fn json(&self, url: Url, body: Option<&Value>) -> Result<Value, ProviderError> {
        let response = self
            .send(url, body.map(|body| body.to_string().into_bytes()))
            .await?;
        self.patiently(json_of(response)).await
    }

    pub async fn patiently<T>(
        &self,
        wait: impl Future<Output = Result<T, ProviderError>>,
    ) -> Result<T, ProviderError> {
        let silent = || {
            ProviderError::new(
                ProviderErrorKind::Silent,
                format!("it said nothing for {}", spell_duration(self.patience())),
            )
        };
        self.clock
            .timeout(self.patience(), wait)
            .await
            .unwrap_or_else(|| Err(silent()))
    }

    pub fn explain(&self, fault: &ProviderError) -> String {
        let secrets = self.vendor.fields().filter(|field| field.secret);
        let secrets = secrets.filter_map(|field| self.provider.credentials.get(field.key));
        fault.redacted(secrets.chain(self.signer.as_ref().and_then(Signer::minted).as_deref()))
    }
}

pub async fn successful(response: Response, clock: &Clock) -> Result<Response, ProviderError> {
    if response.status().is_success() {
        return Ok(response);
    }
    let status = response.status();
    let headers = response.headers().clone();
    let body = egress::read_capped(response, MAX_ERROR_BYTES)
        .await
        .unwrap_or_default();
    Err(ProviderError::of_status(
        status,
        &headers,
        &body,
        clock.now(),
    ))
}

async fn json_of(response: Response) -> Result<Value, ProviderError> {
    Ok(serde_json::from_slice(
        &egress::read_capped(response, MAX_JSON_BYTES)
            .await
            .map_err(ProviderError::broken)?,
    )?)
}

/// The address that was given, or else `usual` with the settings that it `needs` filled in.
pub fn base_url(usual: &str, needs: &[String], given: &Settings) -> Result<Url> {
    let mut url = match given.url("base_url").map_err(Error::invalid)? {
        Some(url) => url,
        None => {
            let mut address = usual.to_owned();
            for key in needs
                .iter()
                .filter(|key| usual.contains(&format!("{{{key}}}")))
            {
                let label = given.get(key).unwrap_or_default().to_lowercase();
                if !label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
                    return Err(Error::invalid(format!(
                        "{key} must be one word of letters, digits and dashes"
                    )));
                }
                address = address.replace(&format!("{{{key}}}"), &label);
            }
            // Vertex names the hosts of these locations in other ways.
            for (location, host) in [
                ("global", "aiplatform"),
                ("us", "aiplatform.us.rep"),
                ("eu", "aiplatform.eu.rep"),
            ] {
                address =
                    address.replace(&format!("//{location}-aiplatform."), &format!("//{host}."));
            }
            Url::parse(&address).map_err(Error::invalid)?
        }
    };
    if let Some(version) = given.get("api_version") {
        url.query_pairs_mut().append_pair("api-version", version);
    }
    Ok(url)
}

fn headers(vendor: &Vendor, given: &Settings) -> Result<HeaderMap> {
    let key = given.get("api_key").map(|key| match &vendor.auth {
        Auth::Header(name) => ("api_key", name.as_str(), key.to_owned()),
        _ => ("api_key", "authorization", format!("Bearer {key}")),
    });
    let organization = given
        .get("organization")
        .map(|id| ("organization", "openai-organization", id.to_owned()));
    let mut headers = HeaderMap::from_iter([(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    )]);
    for (field, name, value) in key.into_iter().chain(organization) {
        let value = secret_header(&value)
            .ok_or_else(|| Error::invalid(format!("{field} must be one line of plain text")))?;
        headers.insert(HeaderName::try_from(name).map_err(Error::invalid)?, value);
    }
    if vendor.wire == Wire::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    Ok(headers)
}

pub fn secret_header(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(value)
        .ok()
        .filter(|_| value.is_ascii())?;
    value.set_sensitive(true);
    Some(value)
}
