//! The log, or rows that are made from it, as text. One page is in memory at a time.

use assent_base::{
    error::{Error, Result},
    text::narrow,
};
use assent_store::Store;
use futures::{Stream, StreamExt, TryStreamExt, future::ready, stream};
use serde::Serialize;

use super::{
    AuditEntry,
    search::{EntryFilter, pages},
};
use crate::tenancy::OrgId;

/// How the log is written out.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ExportFormat {
    /// One JSON object a line
    Jsonl,
    /// One JSON array
    Json,
    /// With a row of headings, for a spreadsheet
    Csv,
}

/// What can be exported: as JSON, and as a row of a spreadsheet.
pub trait Exported: Serialize {
    const COLUMNS: &'static [&'static str];

    /// One for each of the columns.
    fn cells(&self) -> Vec<String>;
}

impl Exported for AuditEntry {
    const COLUMNS: &'static [&'static str] = &["seq", "at", "event", "actor", "detail", "hash"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.seq.to_string(),
            self.at.to_string(),
            self.event.clone(),
            self.actor.clone(),
            self.detail.to_string(),
            self.hash.clone(),
        ]
    }
}

/// Streams an org's whole log, oldest first, in chunks of text.
pub fn export(
    store: &Store,
    org: OrgId,
    format: ExportFormat,
) -> impl Stream<Item = Result<Vec<u8>>> + use<> {
    format.write(pages(store, org, EntryFilter::default()))
}

impl ExportFormat {
    /// Turns pages of rows into the chunks of one document.
    pub fn write<Row, Pages>(self, pages: Pages) -> impl Stream<Item = Result<Vec<u8>>>
    where
        Row: Exported,
        Pages: Stream<Item = Result<Vec<Row>>>,
    {
        let headings = Row::COLUMNS.iter().map(|column| (*column).to_owned());
        let (opening, closing) = match self {
            Self::Jsonl => (Ok(Vec::new()), ""),
            Self::Json => (Ok(b"[".to_vec()), "\n]\n"),
            Self::Csv => (spreadsheet([headings]), ""),
        };
        let mut has_begun = false;
        let body = pages.and_then(move |rows| {
            let text = self.page(&rows, has_begun);
            has_begun |= !rows.is_empty();
            ready(text)
        });
        let closing = Ok(closing.as_bytes().to_vec());
        stream::iter([opening])
            .chain(body)
            .chain(stream::iter([closing]))
    }

    fn page<Row: Exported>(self, rows: &[Row], follows_others: bool) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for (position, row) in rows.iter().enumerate() {
            let (before, after) = match self {
                Self::Csv => return spreadsheet(rows.iter().map(Row::cells)),
                Self::Jsonl => ("", "\n"),
                Self::Json if follows_others || position > 0 => (",\n", ""),
                Self::Json => ("\n", ""),
            };
            text.extend(before.bytes());
            serde_json::to_writer(&mut text, row).map_err(Error::unreadable)?;
            text.extend(after.bytes());
        }
        Ok(text)
    }
}

/// Writes rows as CSV. A spreadsheet would run a cell that starts like a formula, so such a cell
/// gets a leading quote.
pub fn spreadsheet(rows: impl IntoIterator<Item: IntoIterator<Item = String>>) -> Result<Vec<u8>> {
    let as_text = |cell: String| {
        let starts_formula = |c| "=+-@".contains(narrow(c));
        let is_formula =
            cell.trim_start().starts_with(starts_formula) || cell.starts_with(['\t', '\r']);
        if is_formula { format!("'{cell}") } else { cell }
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.into_iter().map(as_text))
            .map_err(Error::unreadable)?;
    }
    writer.into_inner().map_err(Error::unreadable)
}
