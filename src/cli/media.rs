//! `assent media`: an org's providers of pictures, video, speech and stock.

use anyhow::{Context, Result};
use assent_ai::Usd;
use assent_base::egress::GivenBy;
use assent_core::{
    audit::Actor,
    tenancy::{Org, OrgId},
};
use assent_media::{
    Media, MediaProvider, MediaSettings, MediaVendor, MonthlyCaps, Operation, Preference, jobs,
};
use assent_store::Store;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use strum::{IntoEnumIterator, VariantNames};

use super::{OrgFlag, Report, SetFlags, ask};

#[derive(clap::Args)]
pub struct Command {
    #[command(flatten)]
    org: OrgFlag,
    #[command(subcommand)]
    subcommand: Subcommand,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Add a provider, or give one new credentials
    Add {
        provider: String,
        #[command(flatten)]
        set: SetFlags,
    },
    /// Show the org's providers: each operation, with its model and price
    List,
    /// Show every provider that can be added
    Providers,
    /// Show a provider's models for an operation
    Models(Target),
    /// Set the model, inputs or price of an operation at a provider
    Set(Change),
    /// The same, and make that provider the org's usual one for the operation
    Use(Change),
    /// Show or set how many pictures and videos the org may make in a month
    Cap {
        /// A number, or none
        #[arg(long, value_parser = limit)]
        pictures: Option<Limit>,
        /// A number, or none
        #[arg(long, value_parser = limit)]
        videos: Option<Limit>,
    },
    /// Show the newest jobs
    Jobs,
    /// Stop using a provider, and keep its settings
    Disable { provider: String },
    /// Use a disabled provider again
    Enable { provider: String },
    /// Forget a provider. Its open jobs fail
    Remove { provider: String },
}

#[derive(clap::Args)]
struct Target {
    provider: String,
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(Operation::VARIANTS).try_map(|it| it.parse::<Operation>()))]
    operation: Operation,
}

#[derive(clap::Args)]
struct Change {
    #[command(flatten)]
    target: Target,
    #[arg(long)]
    model: Option<String>,
    /// One of the provider's own parameters, sent with every call; KEY= removes it
    #[arg(long = "input", value_name = "KEY=VALUE")]
    inputs: Vec<String>,
    /// In US dollars: for a picture, 5 seconds of video, 30 of audio, 1,000 spoken characters or a
    /// transcribed minute
    #[arg(long)]
    price: Option<Usd>,
}

#[derive(Clone)]
struct Limit(Option<u32>);

fn limit(typed: &str) -> Result<Limit, &'static str> {
    match typed.trim() {
        none if none.eq_ignore_ascii_case("none") => Ok(Limit(None)),
        number => number
            .parse()
            .map(|number| Limit(Some(number)))
            .map_err(|_| "give a whole number, or none"),
    }
}

impl Command {
    pub async fn run(self, mut store: &Store, media: &Media) -> Result<Report> {
        if matches!(self.subcommand, Subcommand::Providers) {
            return Ok(catalogue());
        }
        let org = self.org.resolve(store).await?;
        let by = Actor::Operator;
        match self.subcommand {
            Subcommand::Add { provider, set } => {
                let vendor = MediaVendor::named(&provider)?;
                let mut credentials = set.read()?;
                credentials.refuse_unknown(vendor.fields())?;
                for field in vendor
                    .fields()
                    .filter(|field| vendor.needs.iter().any(|key| key == field.key))
                {
                    if credentials.get(field.key).is_none() {
                        ask(field, &mut credentials)?;
                    }
                }
                media
                    .add_provider(org.id, by, vendor, credentials, GivenBy::Operator)
                    .await?;
                show(
                    media,
                    org.id,
                    &provider,
                    &format!("Added {}. Its first job will try the key.", vendor.name),
                )
                .await
            }
            Subcommand::List | Subcommand::Providers => {
                let setup = media.settings(org.id).await?;
                Ok(table(&setup, setup.providers.iter()))
            }
            Subcommand::Models(Target {
                provider,
                operation,
            }) => {
                let models = media.models(org.id, &provider, operation).await?;
                Ok(Report::table(
                    models.iter().map(|model| json!(model)).collect(),
                    &["id", "label"],
                    "None are known; see the provider's own list.",
                ))
            }
            Subcommand::Set(change) => change.apply(media, org.id, false).await,
            Subcommand::Use(change) => change.apply(media, org.id, true).await,
            Subcommand::Cap { pictures, videos } => cap(store, media, &org, pictures, videos).await,
            Subcommand::Jobs => {
                let rows = jobs::recent(&mut store, org.id, None)
                    .await?
                    .iter()
                    .map(|job| json!(job.summary()))
                    .collect();
                let columns = ["id", "provider", "operation", "status", "fileId", "error"];
                Ok(Report::table(rows, &columns, "No media jobs yet."))
            }
            Subcommand::Disable { provider } => {
                media.set_enabled(org.id, by, &provider, false).await?;
                show(media, org.id, &provider, "Disabled.").await
            }
            Subcommand::Enable { provider } => {
                media.set_enabled(org.id, by, &provider, true).await?;
                show(media, org.id, &provider, "Enabled.").await
            }
            Subcommand::Remove { provider } => {
                media.remove_provider(org.id, by, &provider).await?;
                let MediaVendor { id, name, .. } = MediaVendor::named(&provider)?;
                let stays = media.settings(org.id).await?.find(id).is_ok();
                let note = if stays {
                    " It goes on with the model provider's key, until you disable it."
                } else {
                    ""
                };
                Ok(Report::new(
                    json!({ "removed": id }),
                    format!("Removed {name}.{note}"),
                ))
            }
        }
    }
}

impl Change {
    async fn apply(self, media: &Media, org: OrgId, as_default: bool) -> Result<Report> {
        let Self {
            target: Target {
                provider,
                operation,
            },
            model,
            inputs,
            price,
        } = self;
        let input = inputs.iter().map(|pair| {
            let (key, value) = pair.split_once('=').context("--input takes KEY=VALUE")?;
            let typed = serde_json::from_str(value).unwrap_or_else(|_| json!(value.trim()));
            Ok((
                key.trim().to_owned(),
                if value.trim().is_empty() {
                    Value::Null
                } else {
                    typed
                },
            ))
        });
        let change = Preference {
            model,
            input: input.collect::<Result<_>>()?,
            price,
        };
        media
            .prefer(
                org,
                Actor::Operator,
                (&provider, operation),
                change,
                as_default,
            )
            .await?;
        show(media, org, &provider, "Saved.").await
    }
}

async fn cap(
    mut store: &Store,
    media: &Media,
    org: &Org,
    pictures: Option<Limit>,
    videos: Option<Limit>,
) -> Result<Report> {
    let old = media.settings(org.id).await?.caps;
    let changed = pictures.is_some() || videos.is_some();
    let caps = MonthlyCaps {
        pictures: pictures.map_or(old.pictures, |it| it.0),
        videos: videos.map_or(old.videos, |it| it.0),
    };
    if changed {
        media.set_caps(org.id, Actor::Operator, caps).await?;
    }
    let jobs::MonthlyUsage { pictures, videos } = jobs::made_this_month(&mut store, org).await?;
    let row = |(kind, made, cap)| json!({ "kind": kind, "this_month": made, "cap": cap });
    let rows = [
        ("pictures", pictures, caps.pictures),
        ("videos", videos, caps.videos),
    ]
    .map(row);
    Ok(Report::table(
        rows.into(),
        &["kind", "this_month", "cap"],
        "",
    ))
}

async fn show(media: &Media, org: OrgId, provider: &str, lead: &str) -> Result<Report> {
    let setup = media.settings(org).await?;
    let Report { json, text } = table(&setup, [setup.find(provider)?].into_iter());
    Ok(Report::new(json, format!("{lead}\n{text}")))
}

fn table<'a>(setup: &MediaSettings, providers: impl Iterator<Item = &'a MediaProvider>) -> Report {
    let mut rows = Vec::new();
    for provider in providers {
        let id = &provider.vendor.id;
        let enabled = provider.enabled;
        let key = if provider.model_provider.is_some() {
            "the model provider's"
        } else {
            "its own"
        };
        for operation in Operation::iter().filter(|operation| provider.vendor.can(*operation)) {
            let inputs = provider
                .preferences
                .get(&operation)
                .into_iter()
                .flat_map(|it| &it.input);
            rows.push(json!({
                "provider": id, "operation": operation, "enabled": enabled, "key": key,
                "usual": setup.default_for(operation).is_ok_and(|usual| usual.vendor.id == *id),
                "model": provider.model(operation), "price": provider.price(operation).to_string(),
                "per": operation.priced_per(),
                "inputs": inputs.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>(),
            }));
        }
        let stock = provider
            .vendor
            .stock
            .iter()
            .map(|kind| format!("stock {kind}"));
        rows.extend(stock.map(
            |kind| json!({ "provider": id, "operation": kind, "enabled": enabled, "key": key }),
        ));
    }
    let columns = [
        "provider",
        "operation",
        "usual",
        "model",
        "price",
        "per",
        "inputs",
        "enabled",
        "key",
    ];
    Report::table(
        rows,
        &columns,
        "No media providers yet. `assent media providers` shows those that can be added.",
    )
}

fn catalogue() -> Report {
    let row = |it: &MediaVendor| json!({ "provider": it.id, "name": it.name, "can": it.capabilities(), "needs": it.needs });
    Report::table(
        MediaVendor::all().iter().map(row).collect(),
        &["provider", "name", "can", "needs"],
        "",
    )
}
