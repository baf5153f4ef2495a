//! The whole log as text, a page at a time.

use assent_base::error::{Error, Result};
use assent_store::Store;
use futures::{Stream, stream};
use serde_json::{Value, json};

use super::{AuditEntry, page};
use crate::tenancy::OrgId;

const PAGE: u32 = 500;
const COLUMNS: [&str; 6] = ["seq", "at", "event", "actor", "detail", "hash"];

/// How the log is written out.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ExportFormat {
    Jsonl,
    Csv,
}

/// Streams an org's whole log, oldest first, in chunks of text.
pub fn export(
    store: &Store,
    org: OrgId,
    format: ExportFormat,
) -> impl Stream<Item = Result<Vec<u8>>> + use<> {
    export_filtered(store, org, format, |entries| {
        std::future::ready(Ok(entries))
    })
}

/// Like [`export`], with each page of entries passed through `filter` first.
pub fn export_filtered<Filter, Filtered>(
    store: &Store,
    org: OrgId,
    format: ExportFormat,
    filter: Filter,
) -> impl Stream<Item = Result<Vec<u8>>> + use<Filter, Filtered>
where
    Filter: Fn(Vec<AuditEntry>) -> Filtered,
    Filtered: Future<Output = Result<Vec<AuditEntry>>>,
{
    stream::try_unfold(
        (store.clone(), filter, Some(0)),
        move |(store, filter, after)| async move {
            let Some(after) = after else { return Ok(None) };
            let stored = page(&store, org, after, PAGE).await?;
            let entries = filter(stored).await?;
            let text = match format {
                ExportFormat::Jsonl => as_json_lines(&entries),
                ExportFormat::Csv => as_csv(&entries, after == 0)?,
            };
            let last = entries.last().map(|entry| entry.seq);
            Ok(Some((text, (store, filter, last))))
        },
    )
}

fn as_json_lines(entries: &[AuditEntry]) -> Vec<u8> {
    let lines = entries.iter().map(|entry| format!("{}\n", json!(entry)));
    lines.flat_map(String::into_bytes).collect()
}

fn as_csv(entries: &[AuditEntry], with_header: bool) -> Result<Vec<u8>> {
    let cell = |value: &Value| match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let mut rows = Vec::new();
    if with_header {
        rows.push(COLUMNS.map(str::to_owned));
    }
    for entry in entries {
        let fields = json!(entry);
        rows.push(COLUMNS.map(|column| cell(&fields[column])));
    }
    spreadsheet(rows)
}

/// Writes rows as CSV. A spreadsheet would run a cell that starts like a formula, so such a cell
/// gets a leading quote.
pub fn spreadsheet(rows: impl IntoIterator<Item: IntoIterator<Item = String>>) -> Result<Vec<u8>> {
    let as_text = |cell: String| {
        let is_formula =
            cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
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
