//! `assent budget`: caps on what an org spends on models.

use anyhow::Result;
use assent_ai::{
    AiSettings, Usd, budget,
    budget::{CapChange, InstanceCap, Period},
};
use assent_base::config::BudgetConfig;
use assent_core::audit::Actor::Operator;
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};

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
        #[arg(long, value_name = "PERCENT", value_parser = |typed: &str| typed.trim().trim_end_matches('%').parse::<u32>())]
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

impl Command {
    pub async fn run(self, mut store: &Store, config: BudgetConfig) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        match self.subcommand {
            Subcommand::List => {}
            Subcommand::Set {
                subject,
                daily,
                monthly,
                alert_at,
            } if subject.instance => {
                InstanceCap::set(
                    store,
                    org.id,
                    CapChange {
                        daily,
                        monthly,
                        alert_at,
                    },
                )
                .await?;
            }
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
                budget::set_cap(store, org.id, Operator, subject.provider.as_deref(), change)
                    .await?;
            }
            Subcommand::Remove { period, subject } if subject.instance => {
                InstanceCap::remove(store, period).await?
            }
            Subcommand::Remove { period, subject } => {
                budget::remove_cap(store, org.id, Operator, subject.provider.as_deref(), period)
                    .await?;
            }
        }

        let mut lines = budget::status(store, &org).await?;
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
            report.text.extend(
                settings
                    .refused_by_caps()?
                    .into_iter()
                    .map(|(name, model)| {
                        format!(
                            "\n{model} is refused until it has a price:\n  assent provider set \
                             {name} --for {model} --input-price USD --output-price USD"
                        )
                    }),
            );
        } else if !lines.is_empty() {
            report
                .text
                .push_str("\nbudget.enforce is off, so these only alert.");
        }
        Ok(report)
    }
}
