//! `assent media`: an org's providers of pictures, video, speech and stock.

use anyhow::{Context, Result};
use assent_ai::Usd;
use assent_core::tenancy::OrgId;
use assent_media::{
    Media, MediaProvider, MediaSettings, MediaVendor, MonthlyCaps, Operation, Preference, jobs,
};
use assent_store::Store;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use strum::{IntoEnumIterator, VariantNames};

use super::{OrgFlag, Report, SetFlags, flags::complete_credentials};
use crate::admin::{self, Admin};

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
    Models(OperationArg),
    /// Set the model, inputs or price of an operation at a provider
    Set(PreferenceFlags),
    /// The same, and make that provider the org's usual one for the operation
    Use(PreferenceFlags),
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
struct OperationArg {
    provider: String,
    #[arg(
        ignore_case = true,
        value_parser = PossibleValuesParser::new(Operation::VARIANTS)
            .try_map(|typed| typed.parse::<Operation>())
    )]
    operation: Operation,
}

#[derive(clap::Args)]
struct PreferenceFlags {
    #[command(flatten)]
    target: OperationArg,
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
        let admin = &self.org.admin(store).await?;
        let org = admin.org().id;
        match self.subcommand {
            Subcommand::Add { provider, set } => add(admin, media, &provider, &set).await,
            Subcommand::List | Subcommand::Providers => {
                let settings = media.settings(org).await?;
                let listed = table(&settings, settings.providers.iter());
                Ok(settings
                    .ended
                    .iter()
                    .cloned()
                    .map(Some)
                    .fold(listed, Report::warning))
            }
            Subcommand::Models(target) => {
                let models = media
                    .models(org, &target.provider, target.operation)
                    .await?;
                let empty = "None are known; see the provider's own list.";
                let rows = models.iter().map(|model| json!(model)).collect();
                Ok(Report::table(rows, &["id", "label"], empty))
            }
            Subcommand::Set(flags) => flags.apply(admin, media, false).await,
            Subcommand::Use(flags) => flags.apply(admin, media, true).await,
            Subcommand::Cap { pictures, videos } => {
                cap(store, admin, media, pictures, videos).await
            }
            Subcommand::Jobs => {
                let recent = jobs::recent(&mut store, org, None).await?;
                let rows = recent.iter().map(|job| json!(job.summary())).collect();
                let columns = ["id", "provider", "operation", "status", "fileId", "error"];
                Ok(Report::table(rows, &columns, "No media jobs yet."))
            }
            Subcommand::Disable { provider } => {
                admin::media::set_enabled(admin, media, &provider, false).await?;
                show(media, org, &provider, "Disabled.").await
            }
            Subcommand::Enable { provider } => {
                admin::media::set_enabled(admin, media, &provider, true).await?;
                show(media, org, &provider, "Enabled.").await
            }
            Subcommand::Remove { provider } => remove(admin, media, &provider).await,
        }
    }
}

async fn add(admin: &Admin<'_>, media: &Media, provider: &str, set: &SetFlags) -> Result<Report> {
    let vendor = MediaVendor::named(provider)?;
    let mut credentials = set.read()?;
    complete_credentials(&mut credentials, vendor.fields(), &vendor.needs)?;
    let stored = admin::media::stored_credentials(admin, media, vendor).await?;
    admin::media::add_provider(admin, media, vendor, credentials).await?;
    let done = super::report::added_or_replaced(stored.is_some());
    let mut headline = format!("{done} {}. Its first job will try the key.", vendor.name);
    let settings = media.settings(admin.org().id).await?;
    if !settings.find(provider)?.enabled {
        headline += " It is still off.";
    }
    show(media, admin.org().id, provider, &headline).await
}

async fn remove(admin: &Admin<'_>, media: &Media, provider: &str) -> Result<Report> {
    let ended = admin::media::remove_provider(admin, media, provider).await?;
    // One that is no longer served is known only by its id.
    let (id, name) = match MediaVendor::named(provider) {
        Ok(vendor) => (vendor.id.as_str(), vendor.name.as_str()),
        Err(_) => (provider, provider),
    };
    let mut text = crate::removal::report(name, &ended);
    if media.settings(admin.org().id).await?.find(id).is_ok() {
        text += " It goes on with the model provider's key, until you disable it.";
    }
    Ok(Report::new(json!({ "removed": id, "ended": ended }), text))
}

impl PreferenceFlags {
    async fn apply(self, admin: &Admin<'_>, media: &Media, as_default: bool) -> Result<Report> {
        let OperationArg {
            provider,
            operation,
        } = self.target;
        let input = self.inputs.iter().map(|pair| parse_input(pair));
        let preference = Preference {
            model: self.model,
            input: input.collect::<Result<_>>()?,
            price: self.price,
        };
        admin::media::set_preference(admin, media, &provider, operation, preference, as_default)
            .await?;
        show(media, admin.org().id, &provider, "Saved.").await
    }
}

/// Reads `KEY=VALUE`. The value is JSON if it parses as that, and null if it is empty.
fn parse_input(pair: &str) -> Result<(String, Value)> {
    let (key, typed) = pair.split_once('=').context("--input takes KEY=VALUE")?;
    let value = if typed.trim().is_empty() {
        Value::Null
    } else {
        serde_json::from_str(typed).unwrap_or_else(|_| json!(typed.trim()))
    };
    Ok((key.trim().to_owned(), value))
}

async fn cap(
    mut store: &Store,
    admin: &Admin<'_>,
    media: &Media,
    pictures: Option<Limit>,
    videos: Option<Limit>,
) -> Result<Report> {
    let org = admin.org();
    let old = media.settings(org.id).await?.caps;
    let changed = pictures.is_some() || videos.is_some();
    let caps = MonthlyCaps {
        pictures: pictures.map_or(old.pictures, |it| it.0),
        videos: videos.map_or(old.videos, |it| it.0),
    };
    if changed {
        admin::media::set_caps(admin, media, caps).await?;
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
    let settings = media.settings(org).await?;
    let Report { json, text, .. } = table(&settings, [settings.find(provider)?].into_iter());
    Ok(Report::new(json, format!("{lead}\n{text}")))
}

fn table<'a>(
    settings: &MediaSettings,
    providers: impl Iterator<Item = &'a MediaProvider>,
) -> Report {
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
                "provider": id,
                "operation": operation,
                "enabled": enabled,
                "key": key,
                "usual": settings.default_for(operation).is_ok_and(|usual| usual.vendor.id == *id),
                "model": provider.model(operation),
                "price": provider.price(operation).to_string(),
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
    let row = |it: &MediaVendor| {
        json!({
            "provider": it.id,
            "name": it.name,
            "can": it.capabilities(),
            "needs": it.needs,
        })
    };
    Report::table(
        MediaVendor::all().iter().map(row).collect(),
        &["provider", "name", "can", "needs"],
        "",
    )
}
