//! `assent org`

use anyhow::{Result, ensure};
use assent_base::language::Language;
use assent_core::tenancy::{Org, orgs, parse_zone};
use assent_store::Store;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::Report;
use crate::{
    admin::{self, Admin, orgs::OrgSummary},
    removal,
    removal::Removals,
};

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
    /// Change the language of what the bot says to an org
    Language {
        name: String,
        /// Such as `en` or `ja`. A member may choose their own with /language
        language: Language,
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
    pub async fn run(self, mut store: &Store, removals: &Removals) -> Result<Report> {
        match self {
            Self::List => {
                let rows = orgs::all(&mut store).await?.iter().map(describe).collect();
                let empty = "No orgs yet. `assent org create NAME` makes one.";
                Ok(Report::table(
                    rows,
                    &["name", "timezone", "language", "frozen"],
                    empty,
                ))
            }
            Self::Create { name, timezone } => {
                let mut tx = store.begin().await?;
                let org = admin::orgs::create_in(&mut tx, &name, timezone).await?;
                tx.commit().await?;
                let text = format!(
                    "Created {0}.\nNext: assent member add NAME --org {0:?} --role admin",
                    org.name
                );
                Ok(Report::new(describe(&org), text))
            }
            Self::Timezone { name, zone } => {
                let org = orgs::named(&mut store, &name).await?;
                let org = admin::orgs::set_timezone(&Admin::operator(store, &org), zone).await?;
                let zone = org.timezone.iana_name().unwrap_or_default();
                let text = format!("{} is now in {zone}.", org.name);
                Ok(Report::new(describe(&org), text))
            }
            Self::Language { name, language } => {
                let org = orgs::named(&mut store, &name).await?;
                let operator = Admin::operator(store, &org);
                let org = admin::orgs::set_language(&operator, language).await?;
                let text = format!(
                    "{}'s language is now {}.",
                    org.name,
                    language.english_name()
                );
                Ok(Report::new(describe(&org), text))
            }
            Self::Remove { name, yes } => remove(store, removals, &name, yes).await,
        }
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
    let ended = admin::orgs::remove(&Admin::operator(store, &org), removals).await?;
    let mut json = describe(&org);
    json["ended"] = json!(ended);
    Ok(Report::new(json, removal::report(&org.name, &ended)))
}

fn describe(org: &Org) -> Value {
    json!(OrgSummary::from(org))
}
