//! Reads a document's text from a file or an address.

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use assent_base::{
    clock::Clock,
    config::in_home,
    egress::{self, GivenBy},
    error::{Error, Result},
    text,
};
use reqwest::StatusCode;
use url::Url;

use crate::{
    http::{FilledRequest, send},
    named_value::TypedValue,
};

const MAX_DOCUMENT_MB: usize = 32;
const TIMEOUT: Duration = Duration::from_mins(1);

/// Where a document is.
pub enum Source {
    File(PathBuf),
    Address(Url),
}

impl Source {
    pub fn parse(typed: &str) -> Self {
        match Url::parse(typed.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Self::Address(url),
            _ => Self::File(in_home(Path::new(typed))),
        }
    }

    /// The text that [`parse`](Self::parse) reads as this source, in any working folder.
    pub fn in_full(&self) -> Result<String> {
        Ok(match self {
            Self::File(path) => std::path::absolute(path)?.to_string_lossy().into_owned(),
            Self::Address(url) => url.to_string(),
        })
    }

    /// The API's `headers` are sent for the document only if its server asks for credentials, and
    /// `base_url` does not put the API somewhere else.
    pub(super) async fn read(
        &self,
        headers: &[TypedValue],
        base_url: Option<&Url>,
        clock: &Clock,
    ) -> Result<String> {
        let read = match self {
            Self::File(path) => read_file(path),
            Self::Address(url) => {
                let is_the_apis = base_url.is_none_or(|base| base.origin() == url.origin());
                let downloading = download(url, if is_the_apis { headers } else { &[] });
                let in_time = clock.timeout(TIMEOUT, downloading).await;
                in_time.unwrap_or_else(|| Err("it took over a minute".to_owned()))
            }
        };
        read.map_err(|cause| Error::invalid(format!("cannot read the document at {self}: {cause}")))
    }
}

/// The rest of an address may hold a secret.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Address(url) => f.write_str(&url.origin().ascii_serialization()),
        }
    }
}

fn read_file(path: &Path) -> Result<String, String> {
    let size = path.metadata().map_err(|cause| cause.to_string())?.len();
    if size > (MAX_DOCUMENT_MB << 20) as u64 {
        return Err(format!("it is over {MAX_DOCUMENT_MB} MB"));
    }
    text::read_file(path).map_err(|cause| cause.to_string())
}

async fn download(url: &Url, headers: &[TypedValue]) -> Result<String, String> {
    let mut request = FilledRequest {
        method: "GET".to_owned(),
        url: url.clone(),
        given_by: GivenBy::Operator,
        own_path: String::new(),
        headers: Vec::new(),
        body: None,
    };
    let mut response = send::fetch(&request).await.map_err(|it| it.message)?;
    let wants_credentials = matches!(
        response.status(),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
    );
    if wants_credentials && !headers.is_empty() {
        let pair = |header: &TypedValue| (header.name.clone(), header.value.clone());
        request.headers = headers.iter().map(pair).collect();
        response = send::fetch(&request).await.map_err(|it| it.message)?;
    }
    if !response.status().is_success() {
        return Err(send::refusal(&response).into());
    }
    let bytes = egress::read_capped(response, MAX_DOCUMENT_MB << 20).await;
    let bytes = bytes.map_err(|cause| cause.to_string())?;
    text::decode(&bytes).ok_or_else(|| "it is not UTF-8 text".to_owned())
}
