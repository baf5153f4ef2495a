//! The first page: what waits for the person, what is running, and what failed.

use assent_ai::budget::{SpendTotal, ledger};
use assent_core::tenancy::orgs;
use assent_gate::{Action, ToolResult};
use assent_routines::summary::{self, Summary};
use axum::response::{IntoResponse, Redirect};

use super::{
    approvals,
    chat_ops::{routines, runs},
    setup,
};
use crate::http::console::{
    parts::*,
    request::{Page, PageRequest, PageResult},
};

/// The most rows that each list has.
const LISTED: usize = 5;

pub async fn show(request: PageRequest<()>) -> PageResult {
    if request.session.who.member.is_none() {
        let is_new = orgs::all(&mut request.store()).await?.is_empty();
        return Ok(Redirect::to(if is_new {
            "/setup/org"
        } else {
            "/admin/ai-settings"
        })
        .into_response());
    }
    let request = &request.into_member()?;
    let mut body = live(true, activity(request).await?);
    // The page's script wants only that part, and the rest calls tools, which the audit log notes.
    if !request.input.has("live") {
        let reminder = setup::reminder(request).await?;
        body = html![reminder, body, social(request).await];
    }
    let about = "Reads run at once. Nothing is changed without a YES.";
    let ask = link_as("button primary", "/agents", "Ask the agent");
    request.show(Page::new(&request.org().name, about).buttons(ask), body)
}

async fn activity(request: &PageRequest) -> ToolResult<Html> {
    let gate = &request.console.gate;
    let org = request.org().id;
    let (waiting, _) = gate.pending(&request.member).await?;
    let running = gate.running(org).await?;
    let failed = gate.failed_lately(org, MAX_COUNTED as u32).await?;
    let routines = summary::visible_to(request.store(), &request.member).await?;
    let (failing, mut others): (Vec<_>, Vec<_>) =
        routines.into_iter().partition(Summary::has_failed);
    others.retain(|routine| !routine.next_times.is_empty());
    others.sort_by_key(|routine| routine.next_times.first().copied());

    let failures_page = if failed.is_empty() && !failing.is_empty() {
        "/routines"
    } else {
        runs::HERE
    };
    let figures = html![
        count_tile("/approvals", "Waiting for you", waiting.len()),
        count_tile(runs::HERE, "Running", running.len()),
        count_tile(
            failures_page,
            "Failed this week",
            failed.len() + failing.len()
        ),
        spend_tile(request).await?,
    ];
    let mut latest = gate.actions(org, None, LISTED as u32).await?;
    latest.retain(|it| it.state().has_ended() && !failed.iter().any(|other| other.id == it.id));
    let latest = table_of(request, &latest).await?;
    let to_answer = table_of(request, first(&waiting)).await?;
    let running = runs::table_of(request, first(&running), NOTHING).await?;
    let failed = runs::table_of(request, first(&failed), NOTHING).await?;
    let failing = routines::table_of(request, first(&failing), NOTHING);
    let mut news = html![
        list("Waiting for you", "/approvals", "Approvals", to_answer),
        list("Running now", runs::HERE, "Runs", running),
        list("Failed this week", runs::HERE, "Runs", failed),
        list("Routines that failed", "/routines", "Routines", failing),
    ];
    if news.is_empty() {
        let words = "Nothing waits for you, nothing is running, and no run has failed this week.";
        news = card(empty("All is quiet", words));
    }
    let upcoming = routines::table_of(request, first(&others), NOTHING);
    let upcoming = list("Next routines", "/routines", "Routines", upcoming);
    let latest = list("Latest actions", "/approvals/history", "History", latest);
    Ok(html![
        block("figures", figures),
        block("lists", html![news, upcoming, latest])
    ])
}

async fn table_of(request: &PageRequest, actions: &[Action]) -> ToolResult<Html> {
    if actions.is_empty() {
        return Ok(NOTHING);
    }
    approvals::table_of(request, actions).await
}

fn first<T>(items: &[T]) -> &[T] {
    &items[..items.len().min(LISTED)]
}

/// A section that leads to the page with all of its kind. With no table, it is left out.
fn list(title: &str, address: &str, label: &str, table: Html) -> Html {
    if table.is_empty() {
        return NOTHING;
    }
    section(title, "", link(address, label), table)
}

async fn spend_tile(request: &PageRequest) -> ToolResult<Html> {
    let org = request.org();
    let today = org.today(request.store().clock().now());
    let spend = ledger::spend(request.store(), org.id, today.first_of_month(), today, &[]).await?;
    let total: SpendTotal = spend.iter().map(ledger::Spend::total).sum();
    let spent = figure("AI spend this month", total.to_string(), "");
    Ok(if request.is_admin() {
        link_as("card", "/settings/budgets", spent)
    } else {
        card(spent)
    })
}

#[cfg(feature = "social")]
async fn social(request: &PageRequest) -> Html {
    if !request.session.in_use.social {
        return NOTHING;
    }
    let (tiles, upcoming) = super::social::overview::summary(request).await;
    html![block("figures", tiles), upcoming]
}

#[cfg(not(feature = "social"))]
async fn social(_: &PageRequest) -> Html {
    NOTHING
}
