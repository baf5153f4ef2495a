//! Turns a file or a web page into text.
//!
//! HTML, PDF and Word are read by a second process of this program, so that a document which hangs
//! its parser, overflows the stack or fills the memory costs only its own reading.

use std::{process::Stdio, time::Duration};

use assent_base::{
    clock::spell_duration,
    egress,
    egress::{EgressError, GivenBy},
    error::{Error, Result},
    text::{clip, decode_lossy, one_line, with_unix_line_ends},
};
use assent_core::{
    files::{DocumentKind, extension_of, spell_size},
    say::file_kinds,
};
use bytes::Bytes;
use encoding_rs::Encoding;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use tokio::{io::AsyncWriteExt, process::Command, sync::Semaphore, time::timeout};
use url::{Position, Url};

use super::{ChunkedText, Knowledge, charset, chunks::MAX_CHUNKS, memory_limit, pdf, word};

/// The size of the largest document that is read.
pub const MAX_BYTES: usize = 32 << 20;
/// More characters than the greatest number of chunks can hold.
const MAX_CHARS: usize = 1_000_000;
const MAX_TITLE_CHARS: usize = 120;
/// How much of a text with no title is taken for one.
const NAME_CHARS: usize = 60;
/// The limit on a download, and again on parsing it. It is real time, whatever the store's clock.
const TIMEOUT: Duration = Duration::from_mins(1);
const MAX_REDIRECTS: usize = 5;
/// Wide enough that no paragraph is broken into lines.
const PAGE_COLUMNS: usize = 10_000;

/// How the parser's process exits when it has printed why it refuses a document.
pub const REFUSAL_EXIT_CODE: i32 = 4;

static PARSER_PROCESSES: Semaphore = Semaphore::const_new(2);

/// The parser that a document needs.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum DocumentFormat {
    Text,
    Html,
    Pdf,
    Word,
}

/// A file or web page that has yet to be turned into text.
pub struct Document {
    /// What it is called if it has no title.
    name: String,
    /// Or else what it is, and how to save it.
    format: Result<DocumentFormat>,
    bytes: Bytes,
    /// What its server, and then the page itself, say that it is written in.
    charsets: Vec<&'static Encoding>,
}

impl Document {
    pub fn new(name: &str, bytes: Bytes) -> Self {
        Self::detect(name, None, bytes)
    }

    pub fn text(name: &str, body: &str) -> Self {
        Self {
            name: name.to_owned(),
            format: Ok(DocumentFormat::Text),
            bytes: body.to_owned().into(),
            charsets: Vec::new(),
        }
    }

    /// A text that someone typed. Its opening words stand for its name.
    pub fn typed(body: &str) -> Self {
        Self::text(&clip(body.trim(), NAME_CHARS), body)
    }

    /// `media_type` is what its server says, if it came from one.
    fn detect(name: &str, media_type: Option<&str>, bytes: Bytes) -> Self {
        let is_served_as_html = media_type.is_some_and(|it| it.to_lowercase().contains("html"));
        let mut charsets = Vec::from_iter(media_type.and_then(charset::of_media_type));
        // The address of a page about a file may end as that file's name does.
        let file_name = if is_served_as_html { "page.html" } else { name };
        let is_html = is_html(file_name, &bytes);
        if is_html {
            charsets.extend(charset::of_page(&bytes));
        }
        let is_utf16 = charsets.iter().any(|it| it.name().starts_with("UTF-16"));
        let format = match DocumentKind::of(file_name, &bytes) {
            DocumentKind::Pdf => Ok(DocumentFormat::Pdf),
            DocumentKind::Word => Ok(DocumentFormat::Word),
            // Without its byte-order mark, UTF-16 does not look like text.
            DocumentKind::Other(advice) if !is_utf16 => Err(Error::invalid(advice)),
            _ if is_html => Ok(DocumentFormat::Html),
            _ => Ok(DocumentFormat::Text),
        };
        Self {
            name: name.to_owned(),
            format,
            bytes,
            charsets,
        }
    }

    /// Downloads a page. Only the operator may name one at a private address.
    pub async fn fetch(url: &Url, given_by: GivenBy) -> Result<Self> {
        let fetched = async {
            let response = match given_by {
                GivenBy::Operator => fetch_for_operator(url).await?,
                GivenBy::Tenant => egress::download(url, TIMEOUT).await?,
            };
            let media_type = response
                .headers()
                .get(CONTENT_TYPE)
                .and_then(|value| Some(value.to_str().ok()?.to_owned()));
            let bytes = egress::read_capped(response, MAX_BYTES).await?;
            Ok(Self::detect(
                without_query(url),
                media_type.as_deref(),
                bytes,
            ))
        };
        fetched
            .await
            .map_err(|cause: EgressError| Error::invalid(format!("cannot fetch {url}: {cause}")))
    }
}

/// By its name, or else by how it starts, since a saved page may have any name.
fn is_html(name: &str, bytes: &[u8]) -> bool {
    const OPENING_BYTES: usize = 256;
    let (opening, _) = decode_lossy(bytes.get(..OPENING_BYTES).unwrap_or(bytes));
    let opening = opening.trim_start().to_lowercase();
    matches!(extension_of(name).as_str(), "html" | "htm" | "xhtml")
        || opening.starts_with("<!doctype html")
        || opening.starts_with("<html")
}

/// The host that the operator named may be private. Any other that it redirects to must be public.
async fn fetch_for_operator(given: &Url) -> Result<reqwest::Response, EgressError> {
    let client = egress::client_for(given, GivenBy::Operator)?;
    let mut url = given.clone();
    for _ in 0..=MAX_REDIRECTS {
        if url.origin() != given.origin() {
            return egress::download(&url, TIMEOUT).await;
        }
        let response = client
            .get(url.clone())
            .timeout(TIMEOUT)
            .send()
            .await?
            .error_for_status()?;
        let location = response
            .headers()
            .get(LOCATION)
            .filter(|_| response.status().is_redirection());
        match location.and_then(|to| url.join(to.to_str().ok()?).ok()) {
            Some(next) => url = next,
            None => return Ok(response),
        }
    }
    Err(EgressError::Failed("it redirects too often".to_owned()))
}

/// Parses a document's address into the form that is stored. One with credentials is refused.
pub fn address(typed: &str) -> Result<Url> {
    let url = Url::parse(typed.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.ok_or_else(|| Error::invalid("an address must start with https:// or http://"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::invalid(
            "an address must hold no name or password; download the file and add that",
        ));
    }
    url.set_fragment(None);
    Ok(url)
}

/// An address as every member may see it: without its query, which may hold a secret.
pub fn without_query(url: &Url) -> &str {
    &url[..Position::AfterPath]
}

impl DocumentFormat {
    /// Runs the parser in this process, with no limit on its time. [`Knowledge::read`] is the safe
    /// way.
    pub fn text_of(self, bytes: &[u8]) -> Result<String> {
        let text = match self {
            Self::Text => decode(bytes, &[])?,
            Self::Html => {
                let plain = html2text::config::plain_no_decorate()
                    .raw_mode(true)
                    .allow_width_overflow();
                plain
                    .string_from_read(bytes, PAGE_COLUMNS)
                    .map_err(|_| damaged())?
            }
            Self::Pdf => pdf::text_of(bytes).map_err(|_| damaged())?,
            Self::Word => word::to_markdown(bytes)?,
        };
        Ok(clip(&text, MAX_CHARS))
    }
}

fn decode(bytes: &[u8], declared: &[&'static Encoding]) -> Result<String> {
    let without_nuls = || {
        let (text, has_lost_characters) = decode_lossy(bytes);
        (!has_lost_characters).then(|| text.replace('\0', ""))
    };
    let text = charset::decode(bytes, declared).or_else(without_nuls);
    text.ok_or_else(|| Error::invalid(file_kinds::is_other_encoding()))
}

fn damaged() -> Error {
    Error::invalid("it is damaged, locked with a password, or uses a feature that assent lacks")
}

impl Knowledge {
    /// Extracts a document's text and cuts it into chunks. Its title is the one given, or else its
    /// opening heading, or else its name.
    pub async fn read(&self, document: Document, title: Option<&str>) -> Result<ChunkedText> {
        let name = one_line(&clip(&document.name, MAX_TITLE_CHARS));
        let cannot = |cause: Error| match cause {
            Error::Invalid(cause) => Error::invalid(format!("cannot read {name}: {cause}")),
            other => other,
        };
        self.extract(document, title).await.map_err(cannot)
    }

    /// Like [`read`](Self::read), for a caller that names the document in its own errors.
    pub async fn extract(&self, document: Document, title: Option<&str>) -> Result<ChunkedText> {
        let Document {
            name,
            format,
            bytes,
            charsets,
        } = document;
        let format = format?;
        check_size(bytes.len() as u64)?;
        let body = match format {
            DocumentFormat::Text => decode(&bytes, &charsets)?,
            DocumentFormat::Html => {
                let html = decode(&bytes, &charsets)?;
                self.parse_in_subprocess(format, html.as_bytes()).await?
            }
            DocumentFormat::Pdf | DocumentFormat::Word => {
                self.parse_in_subprocess(format, &bytes).await?
            }
        };
        let too_long = || {
            Error::invalid(format!(
                "it makes over {MAX_CHUNKS} chunks (some 300 pages); split it"
            ))
        };
        if body.chars().count() > MAX_CHARS {
            return Err(too_long());
        }
        let body = with_unix_line_ends(body.trim());
        let heading = body.lines().next().and_then(|line| line.strip_prefix("# "));
        let title = [title, heading]
            .into_iter()
            .flatten()
            .map(str::trim)
            .find(|title| !title.is_empty());
        let title = one_line(&clip(title.unwrap_or(&name), MAX_TITLE_CHARS));
        let text = tokio::task::spawn_blocking(move || ChunkedText::new(&title, &body))
            .await
            .map_err(Error::unreadable)??;
        if text.chunks.is_empty() {
            return Err(Error::invalid(
                "it holds no text; a scan, or a page that a script draws, has none",
            ));
        }
        if text.is_truncated {
            return Err(too_long());
        }
        Ok(text)
    }

    async fn parse_in_subprocess(&self, format: DocumentFormat, bytes: &[u8]) -> Result<String> {
        let _permit = PARSER_PROCESSES.acquire().await;
        let mut command = Command::new(&self.program);
        command
            .args(["read-document", &format.to_string()])
            .env_clear()
            .kill_on_drop(true);
        let mut reader = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let reading = async {
            if let Some(mut input) = reader.stdin.take() {
                input.write_all(bytes).await?;
            }
            reader.wait_with_output().await
        };
        let slow = |_| Error::invalid(format!("it takes over {} to read", spell_duration(TIMEOUT)));
        let output = timeout(TIMEOUT, reading).await.map_err(slow)??;
        if output.status.code() == Some(memory_limit::EXIT_CODE) {
            let limit = memory_limit::MAX_MEGABYTES;
            return Err(Error::invalid(format!(
                "it takes too much memory to read (the limit is {limit} MB); split it"
            )));
        }
        let printed = String::from_utf8_lossy(&output.stdout);
        match output.status.code() {
            Some(0) => Ok(printed.into_owned()),
            Some(REFUSAL_EXIT_CODE) => Err(Error::invalid(printed.trim())),
            _ => Err(damaged()),
        }
    }
}

pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES as u64 {
        Err(too_large())
    } else {
        Ok(())
    }
}

/// The refusal of a document over [`MAX_BYTES`].
pub fn too_large() -> Error {
    Error::invalid(format!(
        "a document has {} at most",
        spell_size(MAX_BYTES as u64)
    ))
}
