//! `assent audit`

use anyhow::Result;
use assent_base::text::clip;
use assent_core::{
    audit,
    audit::{AuditEntry, Head},
};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report, audit_export::Export};

const DETAIL_CHARS: usize = 100;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the latest entries
    List {
        #[arg(
            long,
            default_value_t = 30,
            value_parser = clap::value_parser!(u32).range(1..=10_000)
        )]
        limit: u32,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Write the entries to standard output, or with --actions one row for each action
    Export(Box<Export>),
    /// Check that no entry was altered or removed, and print the chain's head
    Verify {
        /// A head that an earlier check printed, to detect a cut-off tail
        #[arg(long, value_name = "NUMBER:HASH")]
        head: Option<Head>,
        #[command(flatten)]
        org: OrgFlag,
    },
}

impl Command {
    /// An export is its own output, and has no report.
    pub async fn run(self, store: &Store, wants_json: bool) -> Result<Option<Report>> {
        match self {
            Self::List { limit, org } => {
                let entries = audit::latest(store, org.resolve(store).await?.id, limit).await?;
                let brief = entries.iter().map(brief_row);
                let table = Report::table(
                    brief.collect(),
                    &["seq", "at", "event", "actor", "detail"],
                    "The log is empty.",
                );
                Ok(Some(Report::new(json!(entries), table.text)))
            }
            Self::Export(export) => export.run(store, wants_json).await.map(|()| None),
            Self::Verify { head, org } => {
                let head =
                    audit::verify(store, org.resolve(store).await?.id, head.as_ref()).await?;
                let text = format!(
                    "All {} entries are intact. Keep this head elsewhere, to pass as --head next \
                     time:\n{head}",
                    head.seq
                );
                Ok(Some(Report::new(
                    json!({ "entries": head.seq, "head": head.to_string() }),
                    text,
                )))
            }
        }
    }
}

fn brief_row(entry: &AuditEntry) -> Value {
    json!({
        "seq": entry.seq,
        "at": entry.at.strftime("%FT%TZ").to_string(),
        "event": entry.event,
        "actor": entry.actor,
        "detail": clip(&entry.detail.to_string(), DETAIL_CHARS),
    })
}
