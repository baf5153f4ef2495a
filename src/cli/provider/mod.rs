//! `assent provider`: an org's model providers, and which of them answers.

mod add;

use std::time::Duration;

use add::{Add, EditFlags};
use anyhow::Result;
use assent_ai::{
    Ai, AiSettings, ModelCategory, ModelFacts, Outage, Provider, ProviderChange, ProviderCheck,
    ProviderUse, Vendor, cache, cache::CacheSettings,
};
use assent_base::clock::{parse_duration, spell_duration};
use assent_core::{audit::Actor::Operator, tenancy::Org};
use assent_store::Store;
use serde_json::{Value, json};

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
    /// Make one small call to a provider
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
    pub async fn run(self, store: &Store, ai: &Ai) -> Result<Report> {
        if matches!(self.subcommand, Subcommand::Kinds) {
            return Ok(kinds());
        }
        let org = &self.org.resolve(store).await?;
        let switched = |on| ProviderChange {
            enabled: Some(on),
            ..ProviderChange::default()
        };
        match self.subcommand {
            Subcommand::Add(add) => return add.run(ai, org).await,
            Subcommand::Models { name } => return models(ai, org, name).await,
            Subcommand::Check { name } => {
                ai.check_provider(org, &name).await?;
                return Ok(Report::new(
                    json!({"name": name, "checked": ProviderCheck::Answered}),
                    format!("{name} answered."),
                ));
            }
            Subcommand::List | Subcommand::Kinds => {}
            Subcommand::Set { name, flags } => {
                _ = ai
                    .edit_provider(org.id, Operator, &name, &(*flags).into())
                    .await?
            }
            Subcommand::Enable { name } => {
                _ = ai
                    .edit_provider(org.id, Operator, &name, &switched(true))
                    .await?
            }
            Subcommand::Disable { name } => {
                _ = ai
                    .edit_provider(org.id, Operator, &name, &switched(false))
                    .await?
            }
            Subcommand::Use {
                name,
                category,
                model,
            } => {
                let duty = category.map_or(ProviderUse::Active, |category| {
                    ProviderUse::For(category, model)
                });
                ai.assign(org.id, Operator, duty, Some(&name)).await?;
            }
            Subcommand::Reset { category } => {
                _ = ai
                    .assign(org.id, Operator, ProviderUse::For(category, None), None)
                    .await?
            }
            Subcommand::Fallback { name, .. } => {
                _ = ai
                    .assign(org.id, Operator, ProviderUse::Fallback, name.as_deref())
                    .await?
            }
            Subcommand::Router { switch } => {
                ai.set_router(org.id, Operator, switch == Switch::On)
                    .await?
            }
            Subcommand::Cache {
                switch,
                ttl,
                similarity,
            } => {
                cache::set(
                    store,
                    org.id,
                    Operator,
                    (switch == Switch::On).then_some(CacheSettings { ttl, similarity }),
                )
                .await?;
            }
            Subcommand::Remove { name } => _ = ai.remove_provider(org.id, Operator, &name).await?,
        }
        list(
            &ai.settings(org.id).await?,
            &assent_ai::outages(store, org.id).await?,
        )
    }
}

fn list(settings: &AiSettings, outages: &[Outage]) -> Result<Report> {
    let rows = settings
        .providers
        .iter()
        .map(|provider| row(settings, provider, outages))
        .collect::<Result<_>>()?;
    let columns = [
        "name",
        "kind",
        "model",
        "reasoning_model",
        "used_as",
        "state",
    ];
    let mut report = Report::table(
        rows,
        &columns,
        "No providers, so AI is off. Add one with `assent provider add KIND`.",
    );
    if settings.router {
        report.text.push_str(
            "\nThe router is on: each call goes to the cheapest of them that can take it.",
        );
    }
    if let Some(CacheSettings { ttl, similarity }) = settings.cache {
        let alike = if similarity.is_some() {
            "equal or alike"
        } else {
            "equal"
        };
        report.text.push_str(&format!(
            "\nThe cache is on: answers are kept for {}, for {alike} questions.",
            spell_duration(ttl)
        ));
    }
    Ok(report)
}

fn row(settings: &AiSettings, provider: &Provider, outages: &[Outage]) -> Result<Value> {
    let vendor = Vendor::named(&provider.vendor)?;
    let name = &provider.name;
    Ok(json!({
        "name": name,
        "kind": vendor.id,
        "model": provider.model,
        "reasoning_model": provider.reasoning_model,
        "embedding_model": provider.embedding_model,
        "facts": provider.facts(vendor, &provider.model),
        "used_as": settings.uses_of(provider),
        "state": provider.state(outages),
    }))
}

fn kinds() -> Report {
    let row = |vendor: &Vendor| {
        let Vendor {
            id,
            name,
            needs,
            model,
            privacy,
            ..
        } = vendor;
        json!({"kind": id, "name": name, "needs": needs, "default_model": model, "privacy": privacy})
    };
    Report::table(
        Vendor::all().iter().map(row).collect(),
        &["kind", "name", "needs", "default_model"],
        "",
    )
}

async fn models(ai: &Ai, org: &Org, name: Option<String>) -> Result<Report> {
    let name =
        name.or(ai.settings(org.id).await?.active)
            .ok_or_else(|| assent_ai::AiError::Off {
                org: org.name.clone(),
            })?;
    let list = ai.models(org.id, &name).await?;
    let rows = list.models.iter().map(|model| {
        let ModelFacts { context, price, .. } = model.facts;
        let (input, output) = price.map(|price| (price.input, price.output)).unzip();
        let live = list.not_live.is_none();
        json!({"model": model.id, "kind": model.kind, "context": context, "input_price": input, "output_price": output, "live": live})
    });
    let mut report = Report::table(
        rows.collect(),
        &["model", "kind", "context", "input_price", "output_price"],
        "",
    );
    report
        .text
        .push_str("\nPrices are US dollars per million tokens.");
    report.text.extend(
        list.not_live
            .map(|cause| format!("\nThese are the built-in ones. {name} gave no list: {cause}.")),
    );
    Ok(report)
}
