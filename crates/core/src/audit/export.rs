//! The whole log as text, a page at a time.

use assent_base::error::{Error, Result};
use assent_store::Store;
use futures::{Stream, stream};
use serde_json::{Value, json};

use super::{AuditEntry, page};
use crate::tenancy::OrgId;

const PAGE: u32 = 500;
const COLUMNS: [&str; 6] = ["seq", "at", "event", "actor", "detail", "hash"];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ExportFormat {
    Jsonl,
    Csv,
}

pub fn export(
    store: &Store,
    org: OrgId,
    format: ExportFormat,
) -> impl Stream<Item = Result<Vec<u8>>> + use<> {
    export_filtered(store, org, format, |entries| {
        std::future::ready(Ok(entries))
    })
}

/// The same, with each page passed through `filter` first.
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
                ExportFormat::Jsonl => entries
                    .iter()
                    .flat_map(|entry| format!("{}\n", json!(entry)).into_bytes())
                    .collect(),
                ExportFormat::Csv => as_csv(&entries, after == 0)?,
            };
            Ok(Some((
                text,
                (store, filter, entries.last().map(|last| last.seq)),
            )))
        },
    )
}

fn as_csv(entries: &[AuditEntry], with_header: bool) -> Result<Vec<u8>> {
    let cell = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let rows = entries
        .iter()
        .map(|entry| json!(entry))
        .map(|entry| COLUMNS.map(|column| cell(&entry[column])));
    spreadsheet(
        with_header
            .then(|| COLUMNS.map(str::to_owned))
            .into_iter()
            .chain(rows),
    )
}

/// Rows as CSV. A spreadsheet would run a cell that starts like a formula, so that gets a leading
/// quote.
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
