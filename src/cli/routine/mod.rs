//! `assent routine`

mod add;

use std::sync::Arc;

use anyhow::Result;
use assent_adapter::Platform;
use assent_base::{config::Config, text::clip};
use assent_core::{jobs::live_nodes, tenancy::Org};
use assent_gate::ToolSource;
use assent_routines::{log, storage};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::admin::{self, routines::Change};

const LISTED_TEXT_CHARS: usize = 50;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a routine, or replace the settings of the one with that name
    Add(Box<add::Add>),
    /// Show the routines
    List(OrgFlag),
    /// Run a routine now
    Run(Named),
    /// Stop a routine from starting
    Pause(Named),
    /// Let a paused routine start again
    Resume(Named),
    /// Remove a routine, with its log
    Remove(Named),
    /// Show a routine's runs, newest first, each with its outcome and cost
    Log {
        #[command(flatten)]
        routine: Named,
        /// How many to show
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
}

#[derive(clap::Args)]
pub struct Named {
    /// The routine's name
    name: String,
    #[command(flatten)]
    org: OrgFlag,
}

impl Command {
    pub async fn run(
        self,
        store: &Store,
        config: &Config,
        tools: &dyn ToolSource,
        platforms: &[Arc<dyn Platform>],
    ) -> Result<Report> {
        let (routine, change, state) = match self {
            Self::Add(add) => return add.run(store, config, tools, platforms).await,
            Self::List(org) => return list(store, config, &org.resolve(store).await?).await,
            Self::Log { routine, limit } => return show_log(store, &routine, limit).await,
            Self::Run(routine) => (routine, Change::Run, "queued to run"),
            Self::Pause(routine) => (routine, Change::Pause, "paused"),
            Self::Resume(routine) => (routine, Change::Resume, "active"),
            Self::Remove(routine) => (routine, Change::Remove, "removed"),
        };
        let admin = routine.org.admin(store).await?;
        let name = admin::routines::change(&admin, &routine.name, change)
            .await?
            .name;
        let report = Report::new(
            json!({ "name": name }),
            format!("The routine {name} is {state}."),
        );
        let is_unserved = matches!(change, Change::Run) && live_nodes(store).await? == 0;
        Ok(report.warning(is_unserved.then(|| "it waits until `assent serve` runs".to_owned())))
    }
}

async fn list(mut store: &Store, config: &Config, org: &Org) -> Result<Report> {
    let mut rows = Vec::new();
    for routine in storage::all(&mut store, org.id).await? {
        rows.push(add::describe_as_json(store, config, &routine).await?);
    }
    let mut shortened = rows.clone();
    for row in &mut shortened {
        row["does"] = clip(row["does"].as_str().unwrap_or_default(), LISTED_TEXT_CHARS).into();
    }
    let columns = ["name", "owner", "room", "starts", "does", "status", "next"];
    let empty = "No routines yet; see `assent routine add --help`.";
    Ok(Report::new(
        rows.into(),
        Report::table(shortened, &columns, empty).text,
    ))
}

async fn show_log(mut store: &Store, named: &Named, limit: u32) -> Result<Report> {
    let org = named.org.resolve(store).await?;
    let routine = storage::named(&mut store, org.id, &named.name).await?;
    let mut entries = log::latest(store, &routine, limit).await?;
    let mut rows = Vec::new();
    for entry in &mut entries {
        if routine.is_private {
            entry.remark = None;
        }
        let mut row = json!(entry);
        row["at"] = org
            .timezone
            .to_datetime(entry.at)
            .strftime("%F %T")
            .to_string()
            .into();
        row["cost"] = entry
            .cost
            .map_or("unknown".to_owned(), |cost| cost.to_string())
            .into();
        row["subject"] = clip(&entry.subject, LISTED_TEXT_CHARS).into();
        rows.push(row);
    }
    let columns = [
        "at", "cause", "subject", "outcome", "cost", "action", "remark",
    ];
    let table = Report::table(rows, &columns, "It has not run yet.");
    Ok(Report::new(json!(entries), table.text))
}
