//! The org's model providers, and which of them answers.

use std::time::Duration;

use assent_ai::{AiError, AiSettings, Outage, Provider, ProviderUse, cache::CacheSettings};
use assent_core::tenancy::Org;
use serde_json::{Value, json};

use super::page;
use crate::{
    admin,
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
};

pub const HERE: &str = "/settings/ai";
pub const NEW: &str = "/settings/ai/new";
const CACHE_TTL: Duration = Duration::from_hours(1);

pub fn path(name: &str) -> String {
    format!("{HERE}/providers/{name}")
}

/// With the outage, if it is failing.
pub fn state<'a>(
    provider: &Provider,
    outages: &'a [Outage],
) -> (Tone, &'static str, Option<&'a Outage>) {
    match outages
        .iter()
        .find(|outage| outage.provider == provider.name)
    {
        _ if !provider.enabled => (Tone::Plain, "Off", None),
        Some(outage) => (Tone::Bad, "Failing", Some(outage)),
        None => (Tone::Good, "On", None),
    }
}

pub fn health<M>(request: &PageRequest<M>, provider: &Provider, outages: &[Outage]) -> Html {
    let (tone, state, outage) = state(provider, outages);
    let cause = outage.map(|it| format!("{}, since {}", it.in_words(), request.time(it.since)));
    titled(badge(tone, state), cause)
}

/// Checks a provider, and goes on to `next`, which shows its health.
pub async fn check_and_show<M: Sync>(
    request: &PageRequest<M>,
    org: &Org,
    name: &str,
    next: &str,
) -> PageResult {
    let console = &request.console;
    let inventory = &*console.inventory;
    match admin::providers::check(&console.store, &console.ai, inventory, org, name).await {
        Ok(report) => request.redirect(next, report.describe(name)),
        Err(AiError::Internal(error)) => Err(error.into()),
        Err(failure) => request.redirect_failed(next, &format!("The check failed. {failure}")),
    }
}

pub async fn list(request: &PageRequest) -> PageResult {
    let settings = request.console.ai.settings(request.org().id).await?;
    let outages = assent_ai::outages(request.store(), request.org().id).await?;
    let rows = settings.providers.iter().map(|provider| {
        let path = path(&provider.name);
        let buttons = html![
            request.form(format!("{path}/check")).button("Check"),
            button_to(&path, "Models")
        ];
        let name = titled(
            link(&path, &provider.name),
            capital(&settings.uses_of(provider).join(", ")),
        );
        cells![
            name,
            &provider.model,
            health(request, provider, &outages),
            buttons
        ]
    });
    let nothing = empty(
        "AI is off",
        "Add a provider to turn the agent on. Commands and approvals work without one.",
    );
    let body = html![
        card(table(&["Provider", "Model", "Health", ""], rows, nothing)),
        (!settings.providers.is_empty()).then(|| routing(request, &settings)),
    ];
    let page = page(
        "AI",
        "AI providers",
        "Your org's own accounts and keys. No other org's calls use them.",
    );
    request.show(
        page.buttons(link_as("button primary", NEW, "Add a provider")),
        body,
    )
}

fn routing_state(settings: &AiSettings) -> Value {
    let has_cache = settings.cache.is_some();
    json!([
        settings.active,
        settings.fallback,
        settings.router,
        has_cache
    ])
}

fn routing(request: &PageRequest, settings: &AiSettings) -> Html {
    let names = || settings.providers.iter().map(|provider| &provider.name);
    let form = request.form("/settings/ai/routing");
    let form = form.showing(&routing_state(settings)).fields([
        Field::one_of("active", "Active provider", names()).maybe(settings.active.as_ref()),
        Field::one_of("fallback", "While it is down", names())
            .or_none("Nobody answers")
            .maybe(settings.fallback.as_ref()),
        Field::checkbox(
            "router",
            "Send each call to the cheapest provider that can take it",
            settings.router,
        ),
        Field::checkbox(
            "cache",
            "Answer a person's repeated question from memory",
            settings.cache.is_some(),
        ),
    ]);
    section("Who answers", "", NOTHING, form.inline("Save"))
}

pub async fn set_routing(request: &PageRequest) -> PageResult {
    let ai = &request.console.ai;
    let admin = request.admin();
    let input = &request.input;
    let before = ai.settings(request.org().id).await?;
    request.require_unchanged(&routing_state(&before))?;
    if input.get("active") != before.active.as_deref() {
        admin::providers::assign(&admin, ai, ProviderUse::Active, input.get("active")).await?;
    }
    if input.get("fallback") != before.fallback.as_deref() {
        admin::providers::assign(&admin, ai, ProviderUse::Fallback, input.get("fallback")).await?;
    }
    if input.has("router") != before.router {
        admin::providers::set_router(&admin, ai, !before.router).await?;
    }
    if input.has("cache") != before.cache.is_some() {
        let cache = input.has("cache").then_some(CacheSettings {
            ttl: CACHE_TTL,
            similarity: None,
        });
        admin::providers::set_cache(&admin, cache).await?;
    }
    request.redirect(HERE, "Saved.")
}

pub async fn check(request: &PageRequest) -> PageResult {
    check_and_show(request, request.org(), &request.id, HERE).await
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let effects =
        admin::providers::remove(&request.admin(), &request.console.ai, &request.id).await?;
    let notice = format!("Removed {}. {}", request.id, effects.join(" "));
    request.redirect(HERE, notice.trim_end())
}
