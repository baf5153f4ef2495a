//! The whole instance, for whoever runs it.

use assent_ai::budget::{InstanceCap, Total, ledger};
use assent_base::clock::spell_duration;
use assent_core::{
    audit::Actor,
    tenancy::{Org, members, orgs},
};
use assent_gate::{ToolError, ToolResult};
use assent_social::text::count;

use super::{audit, knowledge};
use crate::http::console::{
    form::{Field, capital},
    parts::*,
    settings::{budgets, prompts, providers},
    visit::{Page, Shown, Visit},
};

const HERE: &str = "/admin/ai-settings";

pub async fn show(visit: &Visit<()>) -> Shown {
    let mut store = visit.store();
    let orgs = orgs::all(&mut store).await?;
    let mut rows = Vec::new();
    for org in &orgs {
        let settings = visit.console.ai.settings(org.id).await?;
        let outages = assent_ai::outages(store, org.id).await?;
        let health = settings
            .providers
            .iter()
            .map(|it| badge(providers::state(it, &outages).0, &it.name));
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
            outages.len().to_string(),
            spend
                .iter()
                .map(ledger::Spend::total)
                .sum::<Total>()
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
                budget(visit, &orgs).await?,
                governance(visit),
                retrieval(visit).await
            ]
        ),
        prompts::templates(visit, None, &format!("{HERE}/prompts")).await?,
    ];
    let page = Page::new(
        "Operator",
        "Every org on this gateway, and what applies to them all.",
    );
    visit.show(
        page.buttons(link_as("button primary", "/setup/org", "Set up an org")),
        body,
    )
}

async fn budget(visit: &Visit<()>, orgs: &[Org]) -> ToolResult<Html> {
    let instance = InstanceCap::load(visit.store()).await?;
    let lines = match &instance {
        Some(instance) => instance
            .lines(visit.store())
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
    let form = visit
        .form(format!("{HERE}/budget"))
        .about(note("With both amounts empty, the cap is removed."));
    let form = form.fields(budgets::cap_fields(
        instance.as_ref().map(|it| it.cap.0).unwrap_or_default(),
    ));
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

fn governance(visit: &Visit<()>) -> Html {
    let config = &visit.console.config;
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
        ("Weekly digest", switch(config.digest.enabled)),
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

async fn retrieval(visit: &Visit<()>) -> Html {
    let vectors = match visit.console.knowledge.check_vector_store().await {
        Ok(name) => badge(Tone::Good, name),
        Err(lack) => html![badge(Tone::Warn, "None"), note(&capital(&lack.message))],
    };
    let deadline = spell_duration(visit.console.config.pipeline.timeout);
    let settings = facts([
        ("Vector store", vectors),
        ("Pipeline deadline", deadline.into()),
    ]);
    section(
        "Retrieval",
        "Each org's page has its index, and can embed it anew.",
        NOTHING,
        settings,
    )
}

async fn find(visit: &Visit<()>, id: &str) -> ToolResult<Org> {
    let id = id
        .parse()
        .map_err(|_| ToolError::not_found("there is no such org"))?;
    Ok(orgs::get(&mut visit.store(), id).await?)
}

pub async fn set_budget(visit: &Visit<()>) -> Shown {
    let change = budgets::cap_change(&visit.input)?;
    let org = find(visit, visit.input.need("org")?).await?;
    if change.daily.or(change.monthly).is_some() {
        InstanceCap::set(visit.store(), org.id, change).await?;
    }
    for period in budgets::left_empty(change) {
        if InstanceCap::load(visit.store())
            .await?
            .is_some_and(|it| it.cap.0.limits().any(|(set, _)| set == period))
        {
            InstanceCap::remove(visit.store(), Some(period)).await?;
        }
    }
    visit.done(HERE, "Saved.")
}

pub async fn save_prompt(visit: &Visit<()>) -> Shown {
    prompts::save_for(visit, None, Actor::Operator, HERE).await
}

pub async fn remove_prompt(visit: &Visit<()>) -> Shown {
    prompts::remove_for(visit, None, Actor::Operator, HERE).await
}

pub async fn org(visit: &Visit<()>) -> Shown {
    let org = find(visit, &visit.id).await?;
    let settings = visit.console.ai.settings(org.id).await?;
    let outages = assent_ai::outages(visit.store(), org.id).await?;
    let rows = settings.providers.iter().map(|provider| {
        let check = visit
            .form(format!("{HERE}/orgs/{}/check", org.id))
            .hidden("provider", &provider.name);
        let name = titled(&provider.name, settings.uses_of(provider).join(", "));
        cells![
            name,
            &provider.model,
            providers::health(provider, &outages),
            check.button("Check")
        ]
    });
    let providers = table(
        &["Provider", "Model", "Health", ""],
        rows,
        empty("AI is off", "Its admins add a provider in their settings."),
    );
    let anew = visit.form(format!("{HERE}/orgs/{}/reindex", org.id));
    let anew = anew.confirm(
        "Embed anew",
        "Every chunk goes to the org's embedding model again, at the org's cost.",
    );
    let index = block("row", knowledge::index_state(visit, &org).await);
    let body = html![
        section(
            "Providers",
            "A check makes one small call, which the org pays for.",
            NOTHING,
            providers
        ),
        section(
            "Knowledge index",
            "What has no vector yet is embedded by itself.",
            anew,
            index
        ),
        section(
            "Audit log",
            "",
            NOTHING,
            audit::entries(visit, org.id, None).await?
        ),
    ];
    visit.show(
        Page::new(&org.name, "").buttons(button_to(HERE, "All orgs")),
        body,
    )
}

pub async fn check(visit: &Visit<()>) -> Shown {
    let org = find(visit, &visit.id).await?;
    let name = visit.input.need("provider")?;
    visit
        .console
        .ai
        .check_provider(&org, name)
        .await
        .map_err(providers::refusal)?;
    visit.done(
        &format!("{HERE}/orgs/{}", org.id),
        format!("{name} answered."),
    )
}

pub async fn reindex(visit: &Visit<()>) -> Shown {
    let org = find(visit, &visit.id).await?;
    let chunks = visit
        .console
        .knowledge
        .reindex(&org, Actor::Operator)
        .await?;
    visit.done(
        &format!("{HERE}/orgs/{}", org.id),
        format!("Embedding {}.", count(chunks, "chunk")),
    )
}
