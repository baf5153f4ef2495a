//! `assent audit export`

use std::{io::Write, pin::pin};

use anyhow::Result;
use assent_core::audit::{
    ExportFormat, Exported,
    search::{self, EntryQuery},
};
use assent_gate::history::{ActionLog, ActionQuery};
use assent_store::Store;
use futures::{Stream, TryStreamExt};

use super::OrgFlag;

#[derive(clap::Args)]
pub struct Export {
    /// One row for each action: when, who asked, where, their words, the tool and its arguments,
    /// who approved, and the outcome
    #[arg(long)]
    actions: bool,
    /// How to write it [default: jsonl, and json for --actions with --json]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<ExportFormat>,
    /// From this day on, in the org's time zone: 2027-03-02, '2 Mar', monday or '7 days ago'
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Up to and including this day
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Only what this member asked for or did, also if they have been removed
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// Only actions to which this member said YES
    #[arg(long, value_name = "NAME", requires = "actions")]
    approver: Option<String>,
    /// Only actions that use this tool, or one that fits a pattern such as 'infra__*'
    #[arg(long, value_name = "GLOB", requires = "actions")]
    tool: Option<String>,
    /// Only actions in this state, such as succeeded, failed or cancelled
    #[arg(long, value_name = "STATE", requires = "actions")]
    outcome: Option<String>,
    /// Only entries of this event, such as policy.set, or of all that start with this word
    #[arg(long, value_name = "EVENT", conflicts_with = "actions")]
    kind: Option<String>,
    #[command(flatten)]
    org: OrgFlag,
}

impl Export {
    pub async fn run(self, store: &Store, wants_json: bool) -> Result<()> {
        let org = self.org.resolve(store).await?;
        let format = match self.format {
            Some(format) => format,
            None if wants_json && self.actions => ExportFormat::Json,
            None => ExportFormat::Jsonl,
        };
        if !self.actions {
            let query = EntryQuery {
                since: self.since,
                until: self.until,
                member: self.member,
                kind: self.kind,
            };
            let filter = query.read(store, &org).await?;
            return print(format, search::pages(store, org.id, filter)).await;
        }
        let query = ActionQuery {
            since: self.since,
            until: self.until,
            member: self.member,
            approver: self.approver,
            tool: self.tool,
            outcome: self.outcome,
        };
        let log = ActionLog::open(store, &org, &query, None).await?;
        print(format, log.pages()).await
    }
}

async fn print<Row: Exported>(
    format: ExportFormat,
    pages: impl Stream<Item = assent_base::error::Result<Vec<Row>>>,
) -> Result<()> {
    let mut chunks = pin!(format.write(pages));
    while let Some(chunk) = chunks.try_next().await? {
        std::io::stdout().write_all(&chunk)?;
    }
    Ok(())
}
