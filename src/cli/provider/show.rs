//! The tables that `assent provider` prints.

use anyhow::Result;
use assent_ai::{Ai, AiSettings, ModelFacts, Outage, Provider, Vendor, cache::CacheSettings};
use assent_base::clock::spell_duration;
use assent_core::tenancy::Org;
use serde_json::{Value, json};

use crate::cli::Report;

pub fn list(settings: &AiSettings, outages: &[Outage]) -> Result<Report> {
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

pub fn row(settings: &AiSettings, provider: &Provider, outages: &[Outage]) -> Result<Value> {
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

pub fn kinds() -> Report {
    let row = |vendor: &Vendor| {
        let Vendor {
            id,
            name,
            needs,
            model,
            privacy,
            ..
        } = vendor;
        json!({
            "kind": id,
            "name": name,
            "needs": needs,
            "default_model": model,
            "privacy": privacy,
        })
    };
    Report::table(
        Vendor::all().iter().map(row).collect(),
        &["kind", "name", "needs", "default_model"],
        "",
    )
}

pub async fn models(ai: &Ai, org: &Org, name: Option<String>) -> Result<Report> {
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
        json!({
            "model": model.id,
            "kind": model.kind,
            "context": context,
            "input_price": input,
            "output_price": output,
            "live": live,
        })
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
