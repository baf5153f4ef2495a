//! Every write that was asked for, and how it ended.

use assent_base::clock::spell_duration;
use assent_core::audit::ExportFormat;
use assent_gate::{
    ToolResult,
    history::{ActionFilter, ActionLog},
};
use axum::{body::Body, http::header, response::IntoResponse};

use super::{approvals, filters};
use crate::http::console::{
    parts::*,
    request::{PageRequest, PageResult, csv},
};

const HERE: &str = "/approvals/history";
const PAGE_SIZE: u32 = 30;

pub async fn list(request: &PageRequest) -> PageResult {
    let fields = [
        filters::text(request, "member", "Asked by"),
        filters::text(request, "approver", "Approved by"),
        filters::text(request, "tool", "Tool"),
        filters::outcome(request, |_| true),
    ];
    let org = request.org();
    let form = filters::form(request, HERE, org.timezone.iana_name(), fields);
    let now = request.store().clock().now();
    let found = match filters::action_query(request).read(org, now) {
        Ok(filter) => found(request, &filter).await?,
        Err(error) => filters::refusal(error)?,
    };
    let kept = spell_duration(request.console.config.retention.actions);
    let mut about = format!("Every write that was asked for in the last {kept}, and how it ended.");
    let mut buttons = NOTHING;
    if request.is_admin() {
        about.push_str(" An export has the older ones too.");
        let export = |path, label| button_to(&filters::keeping(request, path, ("", "")), label);
        buttons = html![
            export("/approvals/audit/actions.csv", "Export CSV"),
            export("/approvals/audit/actions.json", "Export JSON")
        ];
    }
    let page = approvals::page(request, "History", &about).buttons(buttons);
    request.show(page, html![card(form), found])
}

async fn found(request: &PageRequest, filter: &ActionFilter) -> ToolResult<Html> {
    let before = request.input.parsed("before")?;
    let org = request.org().id;
    let found = request
        .console
        .gate
        .search(org, filter, before, PAGE_SIZE)
        .await?;
    let list = match (found.actions.is_empty(), found.next) {
        (true, Some(_)) => empty("Nothing fits so far", "Older goes on searching."),
        (true, None) if filters::are_set(request) => empty(
            "Nothing fits these filters",
            "A name is matched whole. In a tool's name, `*` stands for anything.",
        ),
        _ => approvals::table_of(request, &found.actions).await?,
    };
    let older = found.next.map(|next| filters::older(request, next));
    Ok(html![card(list), older])
}

pub async fn export_csv(request: &PageRequest) -> PageResult {
    Ok(csv("actions", export(request, ExportFormat::Csv).await?))
}

pub async fn export_json(request: &PageRequest) -> PageResult {
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (
            header::CONTENT_DISPOSITION,
            "attachment; filename=actions.json",
        ),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, export(request, ExportFormat::Json).await?).into_response())
}

async fn export(request: &PageRequest, format: ExportFormat) -> ToolResult<Body> {
    let query = filters::action_query(request);
    let visibility = request.console.gate.visibility(&request.member).await?;
    let log = ActionLog::open(request.store(), request.org(), &query, Some(visibility)).await?;
    Ok(Body::from_stream(format.write(log.pages())))
}
