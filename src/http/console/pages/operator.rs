//! The whole instance, for whoever runs it.

use assent_ai::budget::{InstanceCap, SpendTotal, ledger};
use assent_base::{clock::spell_duration, text::count};
use assent_core::{
    audit::Actor,
    tenancy::{Org, members, orgs},
};
use assent_gate::{ToolError, ToolResult};
#[cfg(feature = "social")]
use assent_social::config::{DigestConfig, PipelineConfig};

use super::{audit, knowledge};
use crate::{
    admin,
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{Page, PageRequest, PageResult},
        settings::{budgets, prompts, providers},
    },
};

const HERE: &str = "/admin/ai-settings";

pub async fn show(request: &PageRequest<()>) -> PageResult {
    let mut store = request.store();
    let orgs = orgs::all(&mut store).await?;
    let mut rows = Vec::new();
    for org in &orgs {
        let settings = request.console.ai.settings(org.id).await?;
        let outages = assent_ai::outages(store, org.id).await?;
        let health = settings
            .providers
            .iter()
            .map(|it| badge(providers::state(it, &outages).0, &it.name));
        let failing = settings
            .providers
            .iter()
            .filter(|it| providers::state(it, &outages).2.is_some())
            .count();
        let today = org.today(store.clock().now());
        let spend = ledger::spend(store, org.id, today.first_of_month(), today, &[]).await?;
        rows.push(cells![
            element(
                "strong",
                "",
                link_as("quiet", &format!("{HERE}/orgs/{}", org.id), &org.name)
            ),
            members::all(&mut store, org.id).await?.len().to_string(),
            if settings.providers.is_empty() {
                soft("AI is off")
            } else {
                block("row", Html::from_iter(health))
            },
            failing.to_string(),
            spend
                .iter()
                .map(ledger::Spend::total)
                .sum::<SpendTotal>()
                .to_string(),
        ]);
    }
    let columns = ["Org", "Members", "Providers", "Failing", "This month"];
    let body = html![
        card(table(
            &columns,
            rows,
            empty("No orgs yet", "Set one up to begin.")
        )),
        block(
            "grid",
            html![
                budget(request, &orgs).await?,
                governance(request),
                retrieval(request).await
            ]
        ),
        prompts::templates(request, None, &format!("{HERE}/prompts")).await?,
    ];
    let page = Page::new(
        "Operator",
        "Every org on this gateway, and what applies to them all.",
    );
    request.show(
        page.buttons(link_as("button primary", "/setup/org", "Set up an org")),
        body,
    )
}

async fn budget(request: &PageRequest<()>, orgs: &[Org]) -> ToolResult<Html> {
    let instance = InstanceCap::load(request.store()).await?;
    let lines = match &instance {
        Some(instance) => instance
            .lines(request.store())
            .await?
            .iter()
            .map(budgets::gauge)
            .collect(),
        None => empty(
            "No cap",
            "Set one to be told when all orgs together near it.",
        ),
    };
    let told = Field::select(
        "org",
        "Tell the admins of",
        orgs.iter().map(|org| (org.id, &org.name)),
    );
    let form = request
        .form(format!("{HERE}/budget"))
        .showing(&instance.as_ref().map(|it| (it.org_id, it.cap.0)))
        .about(note("With both amounts empty, the cap is removed."));
    let form = form.fields(budgets::cap_fields(instance.as_ref().map(|it| it.cap.0)));
    let change = form
        .fields([told.maybe(instance.map(|it| it.org_id))])
        .dialog("Change the cap", "Save");
    Ok(section(
        "The instance's budget",
        "It only alerts.",
        (!orgs.is_empty()).then_some(change).into(),
        lines,
    ))
}

fn governance(request: &PageRequest<()>) -> Html {
    let config = &request.console.config;
    let switch = |is_on| {
        if is_on {
            badge(Tone::Good, "On")
        } else {
            badge(Tone::Plain, "Off")
        }
    };
    let settings = facts([
        ("Agent", switch(config.agent.enabled)),
        ("Specialists", switch(config.agent.supervisor)),
        ("Budgets refuse calls", switch(config.budget.enforce)),
        #[cfg(feature = "social")]
        (
            "Weekly digest",
            switch(config.sections.get_or_default::<DigestConfig>().enabled),
        ),
        ("Traces carry prompts", switch(config.telemetry.content)),
        ("A request waits", spell_duration(config.gate.ttl).into()),
        (
            "History is kept",
            spell_duration(config.retention.history).into(),
        ),
    ]);
    section(
        "Governance",
        "As `assent.toml` and `ASSENT_*` set them at this node's start.",
        NOTHING,
        settings,
    )
}

async fn retrieval(request: &PageRequest<()>) -> Html {
    let vectors = match request.console.knowledge.check_vector_store().await {
        Ok(name) => badge(Tone::Good, name),
        Err(lack) => html![badge(Tone::Warn, "None"), note(&capital(&lack.message))],
    };
    #[cfg(feature = "social")]
    let pipeline: PipelineConfig = request.console.config.sections.get_or_default();
    let settings = facts([
        ("Vector store", vectors),
        #[cfg(feature = "social")]
        ("Pipeline deadline", spell_duration(pipeline.timeout).into()),
    ]);
    section(
        "Retrieval",
        "Each org's page has its index, and can embed it anew.",
        NOTHING,
        settings,
    )
}

async fn find(request: &PageRequest<()>, id: &str) -> ToolResult<Org> {
    let id = id
        .parse()
        .map_err(|_| ToolError::not_found("there is no such org"))?;
    Ok(orgs::get(&mut request.store(), id).await?)
}

pub async fn set_budget(request: &PageRequest<()>) -> PageResult {
    let before = InstanceCap::load(request.store()).await?;
    request.require_unchanged(&before.map(|it| (it.org_id, it.cap.0)))?;
    let change = budgets::cap_change(&request.input)?;
    let org = find(request, request.input.need("org")?).await?;
    admin::instance::replace_cap(request.store(), org.id, change).await?;
    request.redirect(HERE, "Saved.")
}

pub async fn save_prompt(request: &PageRequest<()>) -> PageResult {
    let name = request.input.need("name")?;
    let text = request.input.prose("text");
    let inventory = &request.console.inventory;
    let kind = prompts::kind(request);
    prompts::current_text(request, None).await?;
    admin::instance::save_prompt(request.store(), inventory, kind, name, &text).await?;
    request.redirect(HERE, "Saved.")
}

pub async fn remove_prompt(request: &PageRequest<()>) -> PageResult {
    let name = request.input.need("name")?;
    prompts::current_text(request, None).await?;
    admin::instance::remove_prompt(request.store(), prompts::kind(request), name).await?;
    request.redirect(HERE, "Removed.")
}

pub async fn org(request: &PageRequest<()>) -> PageResult {
    let org = find(request, &request.id).await?;
    let settings = request.console.ai.settings(org.id).await?;
    let outages = assent_ai::outages(request.store(), org.id).await?;
    let rows = settings.providers.iter().map(|provider| {
        let check = request
            .form(format!("{HERE}/orgs/{}/check", org.id))
            .hidden("provider", &provider.name);
        let name = titled(&provider.name, settings.uses_of(provider).join(", "));
        cells![
            name,
            &provider.model,
            providers::health(request, provider, &outages),
            check.button("Check")
        ]
    });
    let providers = table(
        &["Provider", "Model", "Health", ""],
        rows,
        empty("AI is off", "Its admins add a provider in their settings."),
    );
    let anew = request.form(format!("{HERE}/orgs/{}/reindex", org.id));
    let anew = anew.confirm(
        "Embed anew",
        "Every chunk goes to the org's embedding model again, at the org's cost.",
    );
    let filters = audit::filter_form(request, &format!("{HERE}/orgs/{}", org.id), &org);
    let entries = audit::entries(request, &org, None).await?;
    let index = block("row", knowledge::index_state(request, &org).await);
    let body = html![
        section(
            "Providers",
            "A check tries one turn with each model, which the org pays for.",
            NOTHING,
            providers
        ),
        section(
            "Knowledge index",
            "What has no vector yet is embedded by itself.",
            anew,
            index
        ),
        section("Audit log", "", NOTHING, html![filters, entries]),
    ];
    request.show(
        Page::new(&org.name, "").buttons(button_to(HERE, "All orgs")),
        body,
    )
}

pub async fn check(request: &PageRequest<()>) -> PageResult {
    let org = find(request, &request.id).await?;
    let name = request.input.need("provider")?;
    providers::check_and_show(request, &org, name, &format!("{HERE}/orgs/{}", org.id)).await
}

pub async fn reindex(request: &PageRequest<()>) -> PageResult {
    let org = find(request, &request.id).await?;
    let chunks = request
        .console
        .knowledge
        .reindex(&org, Actor::Operator)
        .await?;
    request.redirect(
        &format!("{HERE}/orgs/{}", org.id),
        format!("Embedding {}.", count(chunks, "chunk")),
    )
}
