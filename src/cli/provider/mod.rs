//! `assent provider`: an org's model providers, and which of them answers.

mod add;
mod show;

use std::time::Duration;

use add::{Add, EditFlags};
use anyhow::Result;
use assent_ai::{Ai, ModelCategory, ProviderChange, ProviderUse, cache::CacheSettings};
use assent_base::clock::parse_duration;
use assent_gate::pack::Inventory;
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::admin::providers;

#[derive(clap::Args)]
pub struct Command {
    #[command(subcommand)]
    subcommand: Subcommand,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Add a provider and check it, or give one new credentials
    Add(Box<Add>),
    /// Show the org's providers, and what each is used for
    List,
    /// Show the providers that can be added
    Kinds,
    /// Show a provider's models, with their sizes and prices
    Models {
        /// The active one, if none is named
        name: Option<String>,
    },
    /// Try a turn with a provider and the org's tools; no tool runs
    Check { name: String },
    /// Change a provider's models, or what is known of one
    Set {
        name: String,
        #[command(flatten)]
        flags: Box<EditFlags>,
    },
    /// Make a provider the active one, or the choice for one category of work
    Use {
        name: String,
        #[arg(long = "for", value_enum, ignore_case = true, value_name = "CATEGORY")]
        category: Option<ModelCategory>,
        /// The model for that category, if not the provider's own
        #[arg(long, requires = "category")]
        model: Option<String>,
    },
    /// Leave a category of work to the active provider again
    Reset {
        #[arg(value_enum, ignore_case = true)]
        category: ModelCategory,
    },
    /// Name the provider that answers while the others are down
    Fallback {
        #[arg(required_unless_present = "none")]
        name: Option<String>,
        /// Have no fallback
        #[arg(long, conflicts_with = "name")]
        none: bool,
    },
    /// Switch a provider on
    Enable { name: String },
    /// Switch a provider off, and keep its settings
    Disable { name: String },
    /// Send each call to the cheapest provider that can take it
    Router {
        #[arg(value_enum, ignore_case = true)]
        switch: Switch,
    },
    /// Answer a person's repeated question from memory
    Cache {
        #[arg(value_enum, ignore_case = true)]
        switch: Switch,
        /// How long an answer is kept
        #[arg(long, default_value = "1h", value_parser = parse_duration)]
        ttl: Duration,
        /// Also match questions whose embeddings are this alike, such as 0.95
        #[arg(long)]
        similarity: Option<f64>,
    },
    /// Remove a provider and its credentials
    Remove { name: String },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

impl Command {
    pub async fn run(self, store: &Store, ai: &Ai, inventory: &Inventory) -> Result<Report> {
        if matches!(self.subcommand, Subcommand::Kinds) {
            return Ok(show::kinds());
        }
        let admin = &self.org.admin(store).await?;
        let org = admin.org();
        let switch_to = |enabled| ProviderChange {
            enabled: Some(enabled),
            ..ProviderChange::default()
        };
        let mut effects = Vec::new();
        match self.subcommand {
            Subcommand::Add(add) => return add.run(admin, ai, inventory).await,
            Subcommand::Models { name } => return show::models(ai, org, name).await,
            Subcommand::Check { name } => {
                let report = providers::check(store, ai, inventory, org, &name).await?;
                let mut json = json!({ "name": name, "checked": report.checked });
                if !report.warnings.is_empty() {
                    json["warning"] = report.warnings.join(" ").into();
                }
                return Ok(Report::new(json, report.describe(&name)));
            }
            Subcommand::List | Subcommand::Kinds => {}
            Subcommand::Set { name, flags } => {
                providers::edit(admin, ai, &name, &ProviderChange::from(*flags)).await?;
            }
            Subcommand::Enable { name } => {
                providers::edit(admin, ai, &name, &switch_to(true)).await?;
            }
            Subcommand::Disable { name } => {
                providers::edit(admin, ai, &name, &switch_to(false)).await?;
            }
            Subcommand::Use {
                name,
                category,
                model,
            } => {
                let used_for = category.map_or(ProviderUse::Active, |category| {
                    ProviderUse::For(category, model)
                });
                providers::assign(admin, ai, used_for, Some(&name)).await?;
            }
            Subcommand::Reset { category } => {
                providers::assign(admin, ai, ProviderUse::For(category, None), None).await?;
            }
            Subcommand::Fallback { name, .. } => {
                providers::assign(admin, ai, ProviderUse::Fallback, name.as_deref()).await?;
            }
            Subcommand::Router { switch } => {
                providers::set_router(admin, ai, switch == Switch::On).await?
            }
            Subcommand::Cache {
                switch,
                ttl,
                similarity,
            } => {
                let cache = (switch == Switch::On).then_some(CacheSettings { ttl, similarity });
                providers::set_cache(admin, cache).await?;
            }
            Subcommand::Remove { name } => effects = providers::remove(admin, ai, &name).await?,
        }
        let settings = ai.settings(org.id).await?;
        let outages = assent_ai::outages(store, org.id).await?;
        let mut report = show::list(&settings, &outages)?;
        for effect in effects {
            report.text.push_str(&format!("\n{effect}"));
        }
        Ok(report)
    }
}
