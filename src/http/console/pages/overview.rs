//! The first page: what waits, what is coming, and what happened.

use assent_ai::budget::{SpendTotal, ledger};
use assent_core::tenancy::orgs;
use assent_social::tools::{comments_inbox::CommentList, names, read_posts::PostList};
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::{approvals, posts, setup};
use crate::http::console::{
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const LATEST: usize = 5;
/// The most that a tool lists at once.
const COUNTED: usize = 50;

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
    // The firewall or a policy may close either tool, which then leaves its figure out.
    let scheduled = json!({ "state": "scheduled", "limit": COUNTED });
    let queue: Option<PostList> = request.read_as(names::LIST_POSTS, scheduled).await.ok();
    let unanswered = json!({ "status": "needs_reply", "limit": COUNTED });
    let inbox: Option<CommentList> = request
        .read_as(names::COMMENTS_INBOX, unanswered)
        .await
        .ok();
    let today = org.today(request.store().clock().now());
    let spend = ledger::spend(request.store(), org.id, today.first_of_month(), today, &[]).await?;

    let count = |count: usize| {
        if count >= COUNTED {
            format!("{COUNTED}+")
        } else {
            count.to_string()
        }
    };
    let tile = |address, label, value: String| link_as("card", address, figure(label, value, ""));
    let spent = figure(
        "AI spend this month",
        spend
            .iter()
            .map(ledger::Spend::total)
            .sum::<SpendTotal>()
            .to_string(),
        "",
    );
    let figures = html![
        tile("/approvals", "Waiting for you", count(waiting.len())),
        queue
            .as_ref()
            .map(|queue| tile("/calendar", "Scheduled posts", count(queue.posts.len()))),
        inbox.as_ref().map(|inbox| tile(
            "/comments",
            "Comments to answer",
            count(inbox.comments.len())
        )),
        if request.is_admin() {
            link_as("card", "/settings/budgets", spent)
        } else {
            card(spent)
        },
    ];
    let upcoming = queue
        .as_ref()
        .map(|queue| &queue.posts)
        .filter(|posts| !posts.is_empty())
        .map(|next| {
            let next = &next[..next.len().min(LATEST)];
            section(
                "Coming up",
                "",
                button_to("/calendar", "Calendar"),
                posts::table_of(request, next, NOTHING),
            )
        });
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
