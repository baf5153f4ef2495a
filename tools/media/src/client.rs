//! The HTTP client for one org's account with a media provider. It sends the account's credentials
//! to that provider's own hosts alone.

use std::time::Duration;

use assent_adapter::Settings;
use assent_ai::{ProviderError, ProviderErrorKind, Signer};
use assent_base::{
    clock::Clock,
    egress,
    egress::{EgressError, GivenBy},
    error::{Error, Result},
    json,
};
use assent_core::files::Contents;
use bytes::Bytes;
use futures::TryStreamExt;
use http::{HeaderMap, HeaderName, Method, header};
use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;
use tokio_util::io::StreamReader;
use url::Url;
use wildmatch::WildMatch;

use super::{MediaVendor, template};

/// The limit on a response that is held in memory, such as one with a video in base64.
const MAX_RESPONSE_BYTES: usize = 128 << 20;
const TIMEOUT: Duration = Duration::from_mins(1);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(8);
const MAX_REDIRECTS: usize = 5;

/// An account with a vendor, ready to send requests with.
pub struct ProviderClient {
    pub vendor: &'static MediaVendor,
    pub(super) credentials: Settings,
    base: Url,
    pooled: Client,
    /// Sends whatever may be billed. A pooled client could resend it on a stale connection.
    unpooled: Client,
    headers: HeaderMap,
    signer: Option<Signer>,
    clock: Clock,
}

impl ProviderClient {
    pub fn new(
        vendor: &'static MediaVendor,
        given: &Settings,
        given_by: GivenBy,
        clock: &Clock,
    ) -> Result<Self> {
        given
            .refuse_unknown(vendor.fields())
            .map_err(Error::invalid)?;
        if let Some(key) = vendor.needs.iter().find(|key| given.get(key).is_none()) {
            return Err(Error::invalid(format!(
                "{key} is missing: add --set {key}=…"
            )));
        }
        let headers = credential_headers(vendor, given)?;
        let base = assent_ai::base_url(&vendor.base_url, &vendor.needs, given)?;
        let pooled = egress::client_for(&base, given_by).map_err(Error::invalid)?;
        let unpooled = egress::unpooled_client_for(&base, given_by).map_err(Error::invalid)?;
        let signer = Signer::new(&vendor.auth, given, given_by)?;
        Ok(Self {
            vendor,
            credentials: given.clone(),
            base,
            pooled,
            unpooled,
            headers,
            signer,
            clock: clock.clone(),
        })
    }

    /// Resolves a path under the base address. A whole address must be on one of the provider's own
    /// hosts.
    pub fn url(&self, path: &str) -> Result<Url, ProviderError> {
        if !path.starts_with('/') {
            let own = Url::parse(path).ok().filter(|url| self.is_own(url));
            return own.ok_or_else(|| {
                ProviderError::new(
                    ProviderErrorKind::Refused,
                    "it gave an address that is not its own",
                )
            });
        }
        let (path, query) = path
            .split_once('?')
            .map_or((path, None), |(path, query)| (path, Some(query)));
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url.set_query(query.or(self.base.query()));
        Ok(url)
    }

    fn is_own(&self, url: &Url) -> bool {
        if url.origin() == self.base.origin() {
            return true;
        }
        // The vendor's further hosts count only while the account uses the vendor's own address.
        if self.credentials.get("base_url").is_some() || url.scheme() != "https" {
            return false;
        }
        match (&self.vendor.other_hosts, url.domain()) {
            (Some(pattern), Some(host)) => WildMatch::new(pattern).matches(host),
            _ => false,
        }
    }

    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, ProviderError> {
        Ok(self
            .pooled
            .request(method, self.url(path)?)
            .headers(self.headers.clone())
            .timeout(TIMEOUT))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Bytes, ProviderError> {
        let response = assent_ai::successful(self.execute(request).await?, &self.clock).await?;
        egress::read_capped(response, MAX_RESPONSE_BYTES)
            .await
            .map_err(ProviderError::broken)
    }

    pub async fn json(&self, request: RequestBuilder) -> Result<Value, ProviderError> {
        let body = self.send(request).await?;
        Ok(serde_json::from_slice(&json::repair(&body))?)
    }

    pub async fn get(&self, path: &str) -> Result<Value, ProviderError> {
        self.json(self.request(Method::GET, path)?).await
    }

    /// Downloads with credentials while the address is the provider's own. After a redirect to any
    /// other host it goes on without them, through the egress guard.
    pub async fn download(&self, url: &Url) -> Result<Contents, ProviderError> {
        let mut url = url.clone();
        for _ in 0..MAX_REDIRECTS {
            if !self.is_own(&url) {
                return download(&url).await;
            }
            let request = self.request(Method::GET, url.as_str())?;
            let response = self.execute(request.timeout(DOWNLOAD_TIMEOUT)).await?;
            let next = response
                .headers()
                .get(header::LOCATION)
                .filter(|_| response.status().is_redirection());
            match next.and_then(|next| url.join(next.to_str().ok()?).ok()) {
                Some(next) => url = next,
                None => {
                    let response = assent_ai::successful(response, &self.clock).await?;
                    return Ok(contents(response));
                }
            }
        }
        Err(ProviderError::new(
            ProviderErrorKind::Refused,
            "too many redirects",
        ))
    }

    /// The words of a failure, with this account's secrets struck out.
    pub fn explain(&self, failure: &ProviderError) -> String {
        let secrets = self.vendor.fields().filter(|field| field.secret);
        let secrets = secrets.filter_map(|field| self.credentials.get(field.key));
        let minted = self.signer.as_ref().and_then(Signer::minted);
        failure.redacted(secrets.chain(minted.as_deref()))
    }

    async fn execute(&self, request: RequestBuilder) -> Result<Response, ProviderError> {
        let mut request = request.build()?;
        if let Some(signer) = &self.signer {
            signer.sign(&mut request, &self.clock).await?;
        }
        let client = if request.method() == Method::GET {
            &self.pooled
        } else {
            &self.unpooled
        };
        Ok(client.execute(request).await?)
    }
}

/// Downloads from a public address, with no credentials.
pub async fn download(url: &Url) -> Result<Contents, ProviderError> {
    egress::download(url, DOWNLOAD_TIMEOUT)
        .await
        .map(contents)
        .map_err(|error| match error {
            EgressError::Failed(words) => ProviderError::new(ProviderErrorKind::Unreachable, words),
            refusal => ProviderError::new(ProviderErrorKind::Refused, refusal),
        })
}

fn contents(response: Response) -> Contents {
    let broken = |error| {
        std::io::Error::other(format!(
            "the download broke off ({})",
            egress::describe(error)
        ))
    };
    Box::pin(StreamReader::new(response.bytes_stream().map_err(broken)))
}

/// The vendor's headers, filled in from an account's settings. A header that names a setting which
/// was not given is left out.
fn credential_headers(vendor: &MediaVendor, given: &Settings) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, pattern) in &vendor.headers {
        if template::names(pattern).any(|key| given.get(key).is_none()) {
            continue;
        }
        let filled = template::fill(pattern, |key| given.get(key).map(str::to_owned));
        let value = assent_ai::secret_header(&filled)
            .ok_or_else(|| Error::invalid("a key must be one line of plain text"))?;
        headers.insert(HeaderName::try_from(name).map_err(Error::invalid)?, value);
    }
    Ok(headers)
}
