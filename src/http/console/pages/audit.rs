//! The audit log, and its check.

use assent_base::text::{clip, one_line};
use assent_core::{
    audit,
    audit::{ExportFormat, Head},
    tenancy::{Member, OrgId},
};
use assent_gate::ToolResult;
use axum::body::Body;
use serde_json::Value;

use super::approvals;
use crate::http::console::{
    form::Field,
    parts::*,
    request::{PageRequest, PageResult, csv},
};

const PAGE_SIZE: u32 = 40;
const DETAIL_CHARS: usize = 160;

pub async fn show(request: &PageRequest) -> PageResult {
    let head = Field::text("head", "An earlier head")
        .hint("Optional. It shows whether the log's end was cut off since.");
    let about = note("Each entry's hash covers the one before it. This walks the whole chain.");
    let check = request
        .form("/approvals/audit/check")
        .about(about)
        .fields([head])
        .primary();
    let buttons = html![
        button_to("/approvals/audit.csv", "Export CSV"),
        check.dialog("Check the chain", "Check")
    ];
    let page = approvals::page(
        request,
        "Audit log",
        "Who asked, who decided, what ran, and every change of a setting.",
    );
    request.show(
        page.buttons(buttons),
        card(entries(request, request.org().id, Some(&request.member)).await?),
    )
}

/// The page that the query's `before` names, newest first, as an admin may see it, or in full for
/// the operator.
pub async fn entries<M>(
    request: &PageRequest<M>,
    org: OrgId,
    admin: Option<&Member>,
) -> ToolResult<Html> {
    let entries = match request.input.parsed::<u32>("before")? {
        Some(before) => {
            let count = before.saturating_sub(1).min(PAGE_SIZE);
            audit::page(
                request.store(),
                org,
                i64::from(before) - i64::from(count) - 1,
                count,
            )
            .await?
        }
        None => audit::latest(request.store(), org, PAGE_SIZE).await?,
    };
    let entries = match admin {
        Some(admin) => {
            request
                .console
                .gate
                .visibility(admin)
                .await?
                .redact(entries)
                .await?
        }
        None => entries,
    };
    let rows = entries.iter().rev().map(|entry| {
        let detail = one_line(&clip(&describe(&entry.detail), DETAIL_CHARS));
        let event = titled(&entry.event, detail);
        cells![
            event,
            short(&entry.actor),
            short(request.time(entry.at)),
            soft(entry.seq.to_string())
        ]
    });
    let older = entries.first().filter(|first| first.seq > 1);
    Ok(html![
        table(
            &["Event", "By", "When", "Entry"],
            rows,
            empty("The log is empty", "It fills as people ask and decide.")
        ),
        older.map(|first| block("row", button_to(&format!("?before={}", first.seq), "Older"))),
    ])
}

/// `key: value · key: value`, without the empty values.
fn describe(detail: &Value) -> String {
    let mut parts = Vec::new();
    for (key, value) in detail.as_object().into_iter().flatten() {
        let value = plain(value);
        if !value.is_empty() {
            parts.push(format!("{key}: {value}"));
        }
    }
    parts.join(" · ")
}

pub async fn check(request: &PageRequest) -> PageResult {
    let head = audit::verify(
        request.store(),
        request.org().id,
        request.input.parsed::<Head>("head")?.as_ref(),
    )
    .await?;
    let words = format!(
        "All {} entries are intact. Keep this head elsewhere, for the next check:\n{head}",
        head.seq
    );
    request.redirect("/approvals/audit", words)
}

pub async fn export(request: &PageRequest) -> PageResult {
    let visibility = request.console.gate.visibility(&request.member).await?;
    let redact = move |entries| {
        let visibility = visibility.clone();
        async move { visibility.redact(entries).await }
    };
    Ok(csv(
        "audit",
        Body::from_stream(audit::export_filtered(
            request.store(),
            request.org().id,
            ExportFormat::Csv,
            redact,
        )),
    ))
}
