//! `assent guardrail`: patterns to look for in what goes to a model, and in what comes back.

use anyhow::Result;
use assent_ai::{
    AiSettings,
    guardrails::{Concern, GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity},
};
use assent_store::Store;
use clap::ValueEnum;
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
    /// Set the guardrail on one stage, in place of any that it had
    Set {
        #[arg(value_enum, ignore_case = true)]
        stage: GuardrailStage,
        #[arg(value_enum, ignore_case = true)]
        action: GuardrailAction,
        /// What to look for, with commas between [default: all of them, unless a --pattern is
        /// given]
        #[arg(
            long = "category",
            value_enum,
            ignore_case = true,
            value_delimiter = ',',
            value_name = "CATEGORY"
        )]
        categories: Vec<Concern>,
        #[arg(long, value_enum, ignore_case = true, default_value = "medium")]
        sensitivity: Sensitivity,
        /// A regular expression of the org's own; case is ignored
        #[arg(long = "pattern", value_name = "REGEX")]
        patterns: Vec<String>,
    },
    /// Show the org's guardrails
    List,
    /// Remove the guardrail on one stage
    Remove {
        #[arg(value_enum, ignore_case = true)]
        stage: GuardrailStage,
    },
}

impl Command {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        let admin = &self.org.admin(store).await?;
        match self.subcommand {
            Subcommand::List => {}
            Subcommand::Set {
                stage,
                action,
                mut categories,
                sensitivity,
                patterns,
            } => {
                if categories.is_empty() && patterns.is_empty() {
                    categories = Concern::value_variants().to_vec();
                }
                let rule = GuardrailRule {
                    action,
                    sensitivity,
                    categories,
                    patterns,
                };
                admin::guardrails::set(admin, stage, Some(rule)).await?;
            }
            Subcommand::Remove { stage } => admin::guardrails::set(admin, stage, None).await?,
        }
        let settings = AiSettings::load(&mut store, admin.org().id).await?;
        let mut rows = Vec::new();
        for (stage, rule) in settings.guardrails {
            let mut row = json!(rule);
            row["stage"] = json!(stage);
            rows.push(row);
        }
        let columns = ["stage", "action", "sensitivity", "categories", "patterns"];
        let empty = "No guardrails. Set one with `assent guardrail set input redact`.";
        Ok(Report::table(rows, &columns, empty))
    }
}
