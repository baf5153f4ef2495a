//! The org's model providers, and which of them answers.

use std::time::Duration;

use assent_adapter::Setting;
use assent_ai::{
    AiError, AiSettings, NewProvider, Outage, Provider, ProviderChange, ProviderUse, Vendor, cache,
    cache::CacheSettings,
};
use assent_core::tenancy::orgs;
use assent_gate::{ToolError, ToolResult};

use super::{chosen, kinds, name_field, next, page};
use crate::http::console::{
    form::{Field, capital},
    parts::*,
    request::{PageRequest, PageResult},
};

const HERE: &str = "/settings/ai";
pub const NEW: &str = "/settings/ai/new";
const CACHE_TTL: Duration = Duration::from_hours(1);

pub fn path(name: &str) -> String {
    format!("{HERE}/providers/{name}")
}

pub fn refusal(error: AiError) -> ToolError {
    match error {
        AiError::Internal(error) => error.into(),
        other => ToolError::failed(other),
    }
}

/// With the cause, if it is failing.
pub fn state<'a>(
    provider: &Provider,
    outages: &'a [Outage],
) -> (Tone, &'static str, Option<&'a String>) {
    match outages
        .iter()
        .find(|outage| outage.provider == provider.name)
    {
        _ if !provider.enabled => (Tone::Plain, "Off", None),
        Some(outage) => (Tone::Bad, "Failing", Some(&outage.cause)),
        None => (Tone::Good, "On", None),
    }
}

pub fn health(provider: &Provider, outages: &[Outage]) -> Html {
    let (tone, state, cause) = state(provider, outages);
    titled(badge(tone, state), cause)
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
        cells![name, &provider.model, health(provider, &outages), buttons]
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

fn routing(request: &PageRequest, settings: &AiSettings) -> Html {
    let names = || settings.providers.iter().map(|provider| &provider.name);
    let form = request.form("/settings/ai/routing").fields([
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
    let org = request.org().id;
    let by = request.actor();
    let input = &request.input;
    let before = ai.settings(org).await?;
    for (duty, field, holder) in [
        (ProviderUse::Active, "active", before.active),
        (ProviderUse::Fallback, "fallback", before.fallback),
    ] {
        if input.get(field) != holder.as_deref() {
            ai.assign(org, by, duty, input.get(field)).await?;
        }
    }
    if input.has("router") != before.router {
        ai.set_router(org, by, !before.router).await?;
    }
    if input.has("cache") != before.cache.is_some() {
        cache::set(
            request.store(),
            org,
            by,
            input.has("cache").then_some(CacheSettings {
                ttl: CACHE_TTL,
                similarity: None,
            }),
        )
        .await?;
    }
    request.redirect(HERE, "Saved.")
}

pub async fn new(request: &PageRequest) -> PageResult {
    let page = page(
        "AI",
        "Add a provider",
        "Its key is checked, and stored sealed. You choose its models next.",
    );
    request.show(page, card(add_form(request, NEW, "").await?))
}

/// The vendors to choose from, or the form for the one that the query names.
pub async fn add_form(request: &PageRequest, here: &str, next: &str) -> ToolResult<Html> {
    let Some(kind) = request.input.get("kind") else {
        let open = Vendor::all()
            .iter()
            .filter(|vendor| request.is_operator() || !vendor.is_local());
        let tiles = open.map(|vendor| {
            (
                &*vendor.id,
                vendor.name.clone(),
                if vendor.is_local() {
                    "On your own machine"
                } else {
                    ""
                },
            )
        });
        return Ok(html![reuse_form(request, next).await?, kinds(here, tiles)]);
    };
    let vendor = Vendor::named(kind)?;
    let is_needed = |key: &str| vendor.needs.iter().any(|needed| needed == key);
    let (main, more): (Vec<&Setting>, Vec<&Setting>) = vendor
        .fields()
        .partition(|field| field.secret || is_needed(field.key));
    let main = main.into_iter().map(|it| {
        if is_needed(it.key) {
            Field::setting(it).required()
        } else {
            Field::setting(it)
        }
    });
    let model = Field::text("model", "Model")
        .hint("Left empty, it is the provider's usual one, or the only one that it lists.");
    let form = request
        .form(HERE)
        .hidden("kind", &vendor.id)
        .hidden("next", next)
        .about(chosen(here, &vendor.name, &vendor.privacy));
    let form = form.fields(main).more(more.into_iter().map(Field::setting));
    let form = if vendor.model.is_none() {
        form.fields([model])
    } else {
        form.more([model])
    };
    Ok(form
        .more([name_field(
            request,
            "Needed only for a second account with this provider.",
        )])
        .inline("Check and add"))
}

pub async fn add(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let vendor = Vendor::named(request.input.need("kind")?)?;
    let name = input.get("name");
    let credentials = input.settings();
    let given_by = request.given_by();
    let edit = ProviderChange {
        model: input.owned("model"),
        ..ProviderChange::default()
    };
    credentials
        .refuse_unknown(vendor.fields())
        .map_err(super::refusal)?;
    let new = NewProvider {
        vendor,
        name,
        credentials,
        given_by,
        edit,
        check: true,
    };
    let (provider, _) = request
        .console
        .ai
        .add_provider(request.org(), request.actor(), new)
        .await
        .map_err(refusal)?;
    request.redirect(
        next(request, &path(&provider.name)),
        format!(
            "Added {}, with the model {}.",
            provider.name, provider.model
        ),
    )
}

/// For the operator: the providers that other orgs have.
async fn reuse_form(request: &PageRequest, next: &str) -> ToolResult<Option<Html>> {
    let orgs = if request.is_operator() {
        orgs::all(&mut request.store()).await?
    } else {
        Vec::new()
    };
    let mut theirs = Vec::new();
    for org in orgs.iter().filter(|org| org.id != request.org().id) {
        let providers = request
            .console
            .ai
            .settings(org.id)
            .await?
            .providers
            .into_iter();
        theirs.extend(providers.map(|it| {
            (
                format!("{}/{}", org.id, it.name),
                format!("{}'s {} ({})", org.name, it.name, it.model),
            )
        }));
    }
    let form = request.form("/settings/ai/reuse").hidden("next", next);
    Ok((!theirs.is_empty()).then(|| {
        block(
            "well",
            form.fields([Field::select(
                "provider",
                "Reuse another org's provider",
                theirs,
            )])
            .inline("Reuse it"),
        )
    }))
}

pub async fn reuse(request: &PageRequest<()>) -> PageResult {
    let into = request
        .session
        .who
        .member
        .as_ref()
        .ok_or_else(|| ToolError::invalid("set up an org first"))?;
    let source = request
        .input
        .need("provider")?
        .split_once('/')
        .and_then(|(org, name)| Some((org.parse().ok()?, name)));
    let (from, name) = source.ok_or_else(|| ToolError::not_found("there is no such provider"))?;
    let provider = request
        .console
        .ai
        .copy_provider(from, name, into.org.id)
        .await?;
    request.redirect(
        next(request, HERE),
        format!(
            "{} now has its own copy of {}.",
            into.org.name, provider.name
        ),
    )
}

pub async fn check(request: &PageRequest) -> PageResult {
    request
        .console
        .ai
        .check_provider(request.org(), &request.id)
        .await
        .map_err(refusal)?;
    request.redirect(HERE, format!("{} answered.", request.id))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    request
        .console
        .ai
        .remove_provider(request.org().id, request.actor(), &request.id)
        .await?;
    request.redirect(HERE, format!("Removed {}.", request.id))
}
