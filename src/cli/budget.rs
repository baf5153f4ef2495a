//! `assent budget`: caps on what an org spends on models.

use std::num::ParseIntError;

use anyhow::Result;
use assent_ai::{
    AiSettings, Usd, budget,
    budget::{CapChange, InstanceCap, Period},
};
use assent_base::config::BudgetConfig;
use assent_core::tenancy::Org;
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::admin;

#[derive(clap::Args)]
pub struct Command {
    #[command(subcommand)]
    subcommand: Subcommand,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Set a cap, in US dollars, by the org's own days and months
    Set {
        #[command(flatten)]
        subject: Subject,
        #[arg(long, value_name = "USD")]
        daily: Option<Usd>,
        #[arg(long, value_name = "USD")]
        monthly: Option<Usd>,
        /// Tell the admins at this share of it [default: 80]
        #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
        alert_at: Option<u32>,
    },
    /// Show each cap, and how much of it is spent
    List,
    /// Remove a cap
    Remove {
        /// Both, if neither is named
        #[arg(value_enum, ignore_case = true)]
        period: Option<Period>,
        #[command(flatten)]
        subject: Subject,
    },
}

#[derive(clap::Args)]
struct Subject {
    /// The cap on one of the org's providers
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// The cap on all orgs together. It only alerts, and tells the admins of --org
    #[arg(long, conflicts_with = "provider")]
    instance: bool,
}

fn parse_percent(typed: &str) -> Result<u32, ParseIntError> {
    typed.trim().trim_end_matches('%').parse()
}

impl Command {
    pub async fn run(self, store: &Store, config: BudgetConfig) -> Result<Report> {
        let admin = &self.org.admin(store).await?;
        match self.subcommand {
            Subcommand::List => {}
            Subcommand::Set {
                subject,
                daily,
                monthly,
                alert_at,
            } => {
                let change = CapChange {
                    daily,
                    monthly,
                    alert_at,
                };
                if subject.instance {
                    admin::instance::set_cap(store, admin.org().id, change).await?;
                } else {
                    admin::budgets::set_cap(admin, subject.provider.as_deref(), change).await?;
                }
            }
            Subcommand::Remove { period, subject } => {
                if subject.instance {
                    admin::instance::remove_cap(store, period).await?;
                } else {
                    admin::budgets::remove_cap(admin, subject.provider.as_deref(), period).await?;
                }
            }
        }
        list(store, admin.org(), config).await
    }
}

async fn list(mut store: &Store, org: &Org, config: BudgetConfig) -> Result<Report> {
    let mut lines = budget::status(store, org).await?;
    if let Some(instance) = InstanceCap::load(store).await? {
        lines.extend(instance.lines(store).await?);
    }
    let rows = lines.iter().map(|line| {
        json!({
            "budget": line.name(),
            "provider": line.provider(),
            "period": line.period,
            "limit": line.limit,
            "spent": line.spent,
            "unpriced_calls": line.unpriced_calls,
            "reserved": line.held,
            "alert_at": line.alert_at,
        })
    });
    let empty = "No budgets. Set one with `assent budget set --daily 5 --monthly 100`.";
    let columns = [
        "budget",
        "limit",
        "spent",
        "unpriced_calls",
        "reserved",
        "alert_at",
    ];
    let mut report = Report::table(rows.collect(), &columns, empty);
    if config.enforce {
        let settings = AiSettings::load(&mut store, org.id).await?;
        for (name, model) in settings.refused_by_caps()? {
            report.text.push_str(&format!(
                "\n{model} is refused until it has a price:\n  \
                 assent provider set {name} --for {model} --input-price USD --output-price USD"
            ));
        }
    } else if !lines.is_empty() {
        report.text += "\nbudget.enforce is off, so these only alert.";
    }
    Ok(report)
}
