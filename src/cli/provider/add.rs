//! `assent provider add`, and the flags that it shares with `set`.

use std::time::Duration;

use anyhow::Result;
use assent_ai::{Ai, AiSettings, ModelFacts, Price, Provider, ProviderChange, Usd, Vendor};
use assent_base::clock::parse_duration;
use assent_core::tenancy::Org;
use assent_gate::pack::Inventory;
use serde_json::json;

use super::show::row;
use crate::{
    admin::{self, Admin, providers::ProviderRequest},
    cli::{Report, SetFlags, flags::complete_credentials},
};

#[derive(clap::Args)]
pub struct Add {
    /// openai, anthropic, google, ollama, openai-compatible, …: `assent provider kinds` shows them
    /// all
    kind: String,
    /// What to call it, if the org has two of a kind
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    set: SetFlags,
    #[command(flatten)]
    flags: EditFlags,
    /// Store it without asking the provider anything
    #[arg(long)]
    no_check: bool,
}

#[derive(clap::Args)]
pub struct EditFlags {
    /// The model for everything, unless --reasoning-model names another for the harder work
    #[arg(long)]
    model: Option<String>,
    #[arg(long, value_name = "MODEL")]
    reasoning_model: Option<String>,
    #[arg(long, value_name = "MODEL")]
    embedding_model: Option<String>,
    /// How long the provider may stay silent, such as 90s
    #[arg(long, value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// The model that the prices, --context and --vision are about, if not the default one
    #[arg(long = "for", value_name = "MODEL")]
    facts_of: Option<String>,
    /// US dollars per million tokens
    #[arg(long, value_name = "USD", requires = "output_price")]
    input_price: Option<Usd>,
    /// US dollars per million tokens
    #[arg(long, value_name = "USD", requires = "input_price")]
    output_price: Option<Usd>,
    #[arg(long, value_name = "TOKENS")]
    context: Option<u32>,
    /// The model takes pictures; --vision=no if it does not
    #[arg(
        long,
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "yes",
        hide_possible_values = true,
        value_name = "yes|no",
        value_parser = clap::builder::BoolishValueParser::new()
    )]
    vision: Option<bool>,
}

impl From<EditFlags> for ProviderChange {
    fn from(flags: EditFlags) -> Self {
        let EditFlags {
            model,
            reasoning_model,
            embedding_model,
            timeout,
            facts_of,
            context,
            vision,
            ..
        } = flags;
        let price = flags
            .input_price
            .zip(flags.output_price)
            .map(|(input, output)| Price {
                input,
                output,
                ..Price::default()
            });
        let facts = ModelFacts {
            context,
            price,
            vision,
            ..ModelFacts::default()
        };
        Self {
            model,
            reasoning_model,
            embedding_model,
            timeout,
            enabled: None,
            facts,
            facts_of,
        }
    }
}

impl Add {
    pub async fn run(self, admin: &Admin<'_>, ai: &Ai, inventory: &Inventory) -> Result<Report> {
        let vendor = Vendor::named(&self.kind)?;
        let mut credentials = self.set.read()?;
        complete_credentials(&mut credentials, vendor.fields(), &vendor.needs)?;
        let request = ProviderRequest {
            vendor,
            name: self.name.as_deref(),
            credentials,
            edit: self.flags.into(),
            check: !self.no_check,
        };
        let has_replaced = request.existing(admin).await?.is_some();
        let (provider, checked) = admin::providers::add(admin, ai, inventory, request).await?;
        let settings = ai.settings(admin.org().id).await?;
        let mut lines = vec![
            added(admin.org(), &provider, has_replaced),
            checked.describe(&provider.name),
            vendor.privacy.clone(),
        ];
        lines.extend(next_steps(&settings, vendor, &provider)?);
        let mut json = row(&settings, &provider, &[])?;
        json["replaced"] = has_replaced.into();
        json["checked"] = json!(checked.checked);
        if !checked.warnings.is_empty() {
            json["warning"] = checked.warnings.join(" ").into();
        }
        Ok(Report::new(json, lines.join("\n")))
    }
}

fn added(org: &Org, provider: &Provider, has_replaced: bool) -> String {
    let Provider {
        name,
        model,
        reasoning_model,
        ..
    } = provider;
    let reasoning = if reasoning_model == model {
        String::new()
    } else {
        format!(", and {reasoning_model} for harder work")
    };
    let done = if has_replaced {
        format!("Replaced the credentials of {name} in {}", org.name)
    } else {
        format!("Added {name} to {}", org.name)
    };
    format!("{done}, with the model {model}{reasoning}.")
}

/// What would keep the new provider from answering, and how to try it.
fn next_steps(
    settings: &AiSettings,
    vendor: &'static Vendor,
    provider: &Provider,
) -> Result<Vec<String>> {
    let name = &provider.name;
    let mut lines = Vec::new();
    for model in settings.unpriced(provider)? {
        lines.push(format!(
            "The price of {model} is not known, so its cost cannot be shown, \
             and a budget would refuse it. To set it:\n  \
             assent provider set {name} --for {model} --input-price USD --output-price USD"
        ));
    }
    let model = &provider.model;
    if provider.facts(vendor, model).tools == Some(false) {
        lines.push(format!(
            "{model} cannot call tools, so it cannot run the agent."
        ));
    }
    lines.push(match &settings.active {
        _ if !provider.enabled => {
            format!("It is still off; `assent provider enable {name}` turns it on.")
        }
        Some(active) if active != name => {
            format!("{active} is still the active one; `assent provider use {name}` changes that.")
        }
        _ => "Try it with `assent chat`.".to_owned(),
    });
    Ok(lines)
}
