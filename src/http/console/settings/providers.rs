//! The org's model providers, and which of them answers.

use std::time::Duration;

use assent_adapter::Setting;
use assent_ai::{
    AiError, AiSettings, Outage, Provider, ProviderChange, ProviderUse, Vendor,
    cache::CacheSettings,
};
use assent_core::tenancy::orgs;
use assent_gate::{ToolError, ToolResult};

use super::{chosen_kind, kind_choices, name_field, next_page, page};
use crate::{
    admin::{self, Admin, AdminError, providers::ProviderRequest},
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
};

const HERE: &str = "/settings/ai";
pub const NEW: &str = "/settings/ai/new";
const CACHE_TTL: Duration = Duration::from_hours(1);

pub fn path(name: &str) -> String {
    format!("{HERE}/providers/{name}")
}

/// A failed check of a provider, as a page shows it.
pub fn refusal(error: AiError) -> ToolError {
    AdminError::from(error).into()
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
    let admin = request.admin();
    let input = &request.input;
    let before = ai.settings(request.org().id).await?;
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
        return Ok(html![
            reuse_form(request, next).await?,
            kind_choices(here, tiles)
        ]);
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
        .about(chosen_kind(here, &vendor.name, &vendor.privacy));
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
    let new = ProviderRequest {
        vendor: Vendor::named(input.need("kind")?)?,
        name: input.get("name"),
        credentials: input.settings(),
        edit: ProviderChange {
            model: input.owned("model"),
            ..ProviderChange::default()
        },
        check: true,
    };
    let console = &request.console;
    let (provider, report) =
        admin::providers::add(&request.admin(), &console.ai, &*console.inventory, new).await?;
    let notice = format!(
        "Added {}, with the model {}. {}",
        provider.name,
        provider.model,
        report.describe(&provider.name)
    );
    request.redirect(next_page(request, &path(&provider.name)), notice)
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
    let admin = Admin::operator(request.store(), &into.org);
    let provider = admin::providers::copy(&admin, &request.console.ai, from, name).await?;
    request.redirect(
        next_page(request, HERE),
        format!(
            "{} now has its own copy of {}.",
            into.org.name, provider.name
        ),
    )
}

pub async fn check(request: &PageRequest) -> PageResult {
    let console = &request.console;
    let name = &request.id;
    let report = admin::providers::check(
        &console.store,
        &console.ai,
        &*console.inventory,
        request.org(),
        name,
    );
    request.redirect(HERE, report.await.map_err(refusal)?.describe(name))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    admin::providers::remove(&request.admin(), &request.console.ai, &request.id).await?;
    request.redirect(HERE, format!("Removed {}.", request.id))
}
