//! What is running, what failed this week, and what ran last.

use assent_gate::{Action, ToolResult};

use crate::http::console::{
    pages::approvals,
    parts::*,
    request::{Page, PageRequest, PageResult},
};

pub const HERE: &str = "/runs";
const LISTED: u32 = 20;

/// A table whose rows lead to their runs, or else `otherwise`.
pub async fn table_of(
    request: &PageRequest,
    actions: &[Action],
    otherwise: Html,
) -> ToolResult<Html> {
    if actions.is_empty() {
        return Ok(otherwise);
    }
    approvals::table_under(request, actions, HERE).await
}

pub async fn list(request: &PageRequest) -> PageResult {
    let gate = &request.console.gate;
    let org = request.org().id;
    let running = gate.running(org).await?;
    let failed = gate.failed_lately(org, LISTED).await?;
    let mut latest = gate.actions(org, None, LISTED).await?;
    let is_listed = |action: &Action| failed.iter().any(|it| it.id == action.id);
    latest.retain(|it| it.has_started() && it.state().has_ended() && !is_listed(it));

    let running = table_of(request, &running, note("Nothing is running.")).await?;
    let failed = table_of(request, &failed, note("Nothing has failed this week.")).await?;
    let latest = table_of(request, &latest, note("Nothing else has run lately.")).await?;
    let body = html![
        section("Running now", "", NOTHING, running),
        section("Failed this week", "", NOTHING, failed),
        section("Ran lately", "", NOTHING, latest),
    ];
    let page = Page::new("Runs", "Every write that has had its YES, with its output.");
    let history = button_to("/approvals/history", "All history");
    request.show(page.buttons(history), live(true, block("lists", body)))
}
