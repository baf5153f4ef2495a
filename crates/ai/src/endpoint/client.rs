//! The HTTP client of one provider.

use assent_base::{
    clock::Clock,
    egress::{self, GivenBy},
    error::{Error, Result},
};
use assent_core::{say, spell};
use http::{HeaderMap, Method};
use reqwest::{Client, Response};
use serde_json::Value;
use url::Url;

use super::{
    cause::ProviderErrorKind,
    error::ProviderError,
    request::{base_url, fixed_headers},
    response::{read_json, successful},
    signer::Signer,
};
use crate::{settings::Provider, vendors::Vendor};

/// A provider whose settings have been validated, ready to be sent requests.
pub struct Endpoint {
    pub vendor: &'static Vendor,
    pub provider: Provider,
    pub clock: Clock,
    base: Url,
    client: Client,
    headers: HeaderMap,
    signer: Option<Signer>,
}

impl Endpoint {
    /// Fails if a setting is missing, unknown or malformed. It sends nothing.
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
        // Nobody chose a hosted vendor's own address, so it needs no guard. That matters behind a
        // proxy, where this machine may be unable to resolve it.
        let is_built_in = !vendor.is_local() && base.as_str() == vendor.base_url;
        let given_by = if is_built_in {
            GivenBy::Operator
        } else {
            provider.given_by
        };
        let client = egress::client_for(&base, given_by).map_err(Error::invalid)?;
        let signer = Signer::new(&vendor.auth, given, provider.given_by)?;
        let headers = fixed_headers(vendor, given)?;
        Ok(Self {
            vendor,
            provider,
            clock: clock.clone(),
            base,
            client,
            headers,
            signer,
        })
    }

    /// The base address followed by `segments`. Each is escaped, so that a model's id cannot lead
    /// to another path.
    pub fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// Where its models are listed, if anywhere. Some vendors list them on another host, which is
    /// not asked if the org has set a `base_url` of its own.
    pub fn listing_url(&self) -> Option<Url> {
        let has_own_base = self.provider.credentials.get("base_url").is_some();
        let listing = match Url::parse(&self.vendor.listing) {
            Ok(_) if has_own_base => "models",
            Ok(elsewhere) => return Some(elsewhere),
            Err(_) => self.vendor.listing.strip_prefix('/')?,
        };
        let (path, query) = match listing.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (listing, self.base.query()),
        };
        let mut url = self.url(path.split('/'));
        url.set_query(query);
        Some(url)
    }

    /// Sends a POST with `body`, or a GET if there is none. Returns once a successful response has
    /// begun.
    pub async fn send(&self, url: Url, body: Option<Vec<u8>>) -> Result<Response, ProviderError> {
        let method = if body.is_some() {
            Method::POST
        } else {
            Method::GET
        };
        let mut request = reqwest::Request::new(method, url);
        request.headers_mut().clone_from(&self.headers);
        // The body is held until the model answers. Copying it frees the vector's spare capacity.
        *request.body_mut() = body.map(|body| bytes::Bytes::copy_from_slice(&body).into());
        if let Some(signer) = &self.signer {
            signer.sign(&mut request, &self.clock).await?;
        }
        self.with_timeout(async {
            let response = self.client.execute(request).await?;
            successful(response, &self.clock).await
        })
        .await
    }

    /// Like [`Self::send`], but reads the whole response as JSON.
    pub async fn json(&self, url: Url, body: Option<&Value>) -> Result<Value, ProviderError> {
        let body = body.map(|body| body.to_string().into_bytes());
        let response = self.send(url, body).await?;
        self.with_timeout(read_json(response)).await
    }

    /// Waits for as long as the provider may stay silent.
    pub async fn with_timeout<T>(
        &self,
        wait: impl Future<Output = Result<T, ProviderError>>,
    ) -> Result<T, ProviderError> {
        let timeout = self.provider.timeout.unwrap_or(self.vendor.timeout);
        self.clock.timeout(timeout, wait).await.unwrap_or_else(|| {
            let cause = say::ai::cause_silent(&spell::duration(timeout));
            Err(ProviderError::new(ProviderErrorKind::Silent, cause))
        })
    }

    /// An error's message, with this provider's secrets removed.
    pub fn explain(&self, error: &ProviderError) -> String {
        let stored = self
            .vendor
            .fields()
            .filter(|field| field.secret)
            .filter_map(|field| self.provider.credentials.get(field.key));
        let minted = self.signer.as_ref().and_then(Signer::minted);
        error.redacted(stored.chain(minted.as_deref()))
    }
}
