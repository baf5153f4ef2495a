//! One of an org's accounts with a media provider, ready to send with. Its credentials go to its
//! own hosts alone.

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

/// For an answer that is held in memory, as one with a video in base64 is.
const MAX_ANSWER_BYTES: usize = 128 << 20;
const PATIENCE: Duration = Duration::from_mins(1);
const DOWNLOAD_PATIENCE: Duration = Duration::from_mins(8);
const MAX_REDIRECTS: usize = 5;

pub struct Connection {
    pub vendor: &'static MediaVendor,
    pub(super) credentials: Settings,
    base: Url,
    client: Client,
    /// For what may be billed, and so is never sent twice.
    unpooled: Client,
    headers: HeaderMap,
    signer: Option<Signer>,
    clock: Clock,
}

impl Connection {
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
        let mut headers = HeaderMap::new();
        for (name, value) in &vendor.headers {
            if template::names(value).all(|key| given.get(key).is_some()) {
                let value = assent_ai::secret_header(&template::fill(value, |key| {
                    given.get(key).map(str::to_owned)
                }));
                let value =
                    value.ok_or_else(|| Error::invalid("a key must be one line of plain text"))?;
                headers.insert(HeaderName::try_from(name).map_err(Error::invalid)?, value);
            }
        }
        let base = assent_ai::base_url(&vendor.base_url, &vendor.needs, given)?;
        let client = egress::client_for(&base, given_by).map_err(Error::invalid)?;
        let unpooled = egress::unpooled_client_for(&base, given_by).map_err(Error::invalid)?;
        let signer = Signer::new(&vendor.auth, given, given_by)?;
        Ok(Self {
            vendor,
            credentials: given.clone(),
            base,
            client,
            unpooled,
            headers,
            signer,
            clock: clock.clone(),
        })
    }

    /// A path under the base address, or a whole address on one of the provider's own hosts.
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
        let is_usual = self.credentials.get("base_url").is_none() && url.scheme() == "https";
        let hosts = self
            .vendor
            .other_hosts
            .as_deref()
            .filter(|_| is_usual)
            .zip(url.domain());
        url.origin() == self.base.origin()
            || hosts.is_some_and(|(hosts, host)| WildMatch::new(hosts).matches(host))
    }

    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, ProviderError> {
        Ok(self
            .client
            .request(method, self.url(path)?)
            .headers(self.headers.clone())
            .timeout(PATIENCE))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Bytes, ProviderError> {
        let response = assent_ai::successful(self.execute(request).await?, &self.clock).await?;
        egress::read_capped(response, MAX_ANSWER_BYTES)
            .await
            .map_err(ProviderError::broken)
    }

    pub async fn json(&self, request: RequestBuilder) -> Result<Value, ProviderError> {
        Ok(serde_json::from_slice(&json::repair(
            &self.send(request).await?,
        ))?)
    }

    pub async fn get(&self, path: &str) -> Result<Value, ProviderError> {
        self.json(self.request(Method::GET, path)?).await
    }

    /// With credentials for as long as the address is the provider's own, and through the egress
    /// guard after that.
    pub async fn download(&self, url: &Url) -> Result<Contents, ProviderError> {
        let mut url = url.clone();
        for _ in 0..MAX_REDIRECTS {
            if !self.is_own(&url) {
                return download(&url).await;
            }
            let response = self
                .execute(
                    self.request(Method::GET, url.as_str())?
                        .timeout(DOWNLOAD_PATIENCE),
                )
                .await?;
            let next = response
                .headers()
                .get(header::LOCATION)
                .filter(|_| response.status().is_redirection());
            match next.and_then(|next| url.join(next.to_str().ok()?).ok()) {
                Some(next) => url = next,
                None => {
                    return Ok(contents(
                        assent_ai::successful(response, &self.clock).await?,
                    ));
                }
            }
        }
        Err(ProviderError::new(
            ProviderErrorKind::Refused,
            "too many redirects",
        ))
    }

    pub fn explain(&self, fault: &ProviderError) -> String {
        let secrets = self.vendor.fields().filter(|field| field.secret);
        let secrets = secrets.filter_map(|field| self.credentials.get(field.key));
        fault.redacted(secrets.chain(self.signer.as_ref().and_then(Signer::minted).as_deref()))
    }

    async fn execute(&self, request: RequestBuilder) -> Result<Response, ProviderError> {
        let mut request = request.build()?;
        if let Some(signer) = &self.signer {
            signer.sign(&mut request, &self.clock).await?;
        }
        let client = if request.method() == Method::GET {
            &self.client
        } else {
            &self.unpooled
        };
        Ok(client.execute(request).await?)
    }
}

/// From a public address, with no credentials.
pub async fn download(url: &Url) -> Result<Contents, ProviderError> {
    egress::download(url, DOWNLOAD_PATIENCE)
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
