//! The first page: what waits, what is coming, and what happened.

use assent_ai::budget::{SpendTotal, ledger};
use assent_core::tenancy::orgs;
use axum::response::{IntoResponse, Redirect};

use super::{approvals, setup};
use crate::http::console::{
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const LATEST: usize = 5;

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
    let gate = &request.console.gate;
    let org = request.org();
    let (waiting, _) = gate.pending(&request.member).await?;
    #[cfg(feature = "social")]
    let (pack_tiles, upcoming) = super::social::overview::summary(request).await;
    #[cfg(not(feature = "social"))]
    let (pack_tiles, upcoming) = (NOTHING, NOTHING);
    let today = org.today(request.store().clock().now());
    let spend = ledger::spend(request.store(), org.id, today.first_of_month(), today, &[]).await?;

    let total: SpendTotal = spend.iter().map(ledger::Spend::total).sum();
    let spent = figure("AI spend this month", total.to_string(), "");
    let figures = html![
        count_tile("/approvals", "Waiting for you", waiting.len()),
        pack_tiles,
        if request.is_admin() {
            link_as("card", "/settings/budgets", spent)
        } else {
            card(spent)
        },
    ];
    let latest =
        approvals::table_of(request, &gate.actions(org.id, None, LATEST as u32).await?).await?;
    let body = html![
        setup::reminder(request).await?,
        block("figures", figures),
        section(
            "Latest actions",
            "",
            button_to("/approvals/history", "History"),
            latest
        ),
        upcoming,
    ];
    let page = Page::new(
        &org.name,
        "Reads run at once. Nothing is changed without a YES.",
    );
    request.show(
        page.buttons(link_as("button primary", "/agents", "Ask the agent")),
        body,
    )
}
