//! `assent org`

use anyhow::{Result, ensure};
use assent_ai::budget::InstanceCap;
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{Org, orgs, parse_zone},
};
use assent_store::Store;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::Report;
use crate::{removal, removal::Removals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create an org
    #[command(alias = "add")]
    Create {
        name: String,
        /// The zone that its times are read and shown in
        #[arg(long, default_value = "UTC", value_parser = parse_zone)]
        timezone: TimeZone,
    },
    /// Show the orgs
    List,
    /// Change an org's time zone
    Timezone {
        name: String,
        #[arg(value_parser = parse_zone)]
        zone: TimeZone,
    },
    /// Delete an org, with all that is its own
    Remove {
        name: String,
        /// Confirm that this cannot be undone
        #[arg(long)]
        yes: bool,
    },
}

impl Command {
    pub async fn run(self, store: &Store, removals: &Removals) -> Result<Report> {
        let mut tx = store.begin().await?;
        let (org, event, text) = match self {
            Self::List => {
                let rows = orgs::all(&mut tx).await?.iter().map(describe).collect();
                return Ok(Report::table(
                    rows,
                    &["name", "timezone", "frozen"],
                    "No orgs yet. `assent org create NAME` makes one.",
                ));
            }
            Self::Create { name, timezone } => {
                let org = orgs::create(&mut tx, &name, timezone).await?;
                let text = format!(
                    "Created {0}.\nNext: assent member add NAME --org {0:?} --role admin",
                    org.name
                );
                (org, "org.created", text)
            }
            Self::Timezone { name, zone } => {
                let org = Org {
                    timezone: zone,
                    ..orgs::named(&mut tx, &name).await?
                };
                orgs::set_timezone(&mut tx, org.id, &org.timezone).await?;
                let text = format!(
                    "{} is now in {}.",
                    org.name,
                    org.timezone.iana_name().unwrap_or_default()
                );
                (org, "org.changed", text)
            }
            Self::Remove { name, yes } => {
                drop(tx);
                return remove(store, removals, &name, yes).await;
            }
        };
        audit::record(&mut tx, org.id, Actor::Operator, event, describe(&org)).await?;
        tx.commit().await?;
        Ok(Report::new(describe(&org), text))
    }
}

async fn remove(
    mut store: &Store,
    removals: &Removals,
    name: &str,
    is_confirmed: bool,
) -> Result<Report> {
    let org = orgs::named(&mut store, name).await?;
    ensure!(
        is_confirmed,
        "this deletes {}'s members, keys, posts, files and history for good, and leaves its audit \
         log unreadable (export it first); add --yes to go on",
        org.name
    );
    ensure!(
        InstanceCap::load(store)
            .await?
            .is_none_or(|cap| cap.org_id != org.id),
        "the instance's budget alerts {}'s admins, and would go with them; set it for another \
         org, or remove it, first",
        org.name
    );
    let mut json = describe(&org);
    let ended = removals.org(org.id, json.clone()).await?;
    json["ended"] = json!(ended);
    Ok(Report::new(json, removal::report(&org.name, &ended)))
}

fn describe(org: &Org) -> Value {
    json!({ "id": org.id, "name": org.name, "timezone": org.timezone.iana_name(), "frozen": org.frozen })
}
