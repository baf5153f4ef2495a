//! The audit log, and its check.

use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::{
    audit::{
        self, AuditEntry, ExportFormat, Head,
        search::{self, EntryFilter, EntryQuery, Start},
    },
    tenancy::{Member, Org},
};
use assent_gate::{State, ToolResult, history::read_outcome};
use axum::body::Body;
use futures::TryStreamExt;
use serde_json::Value;

use super::{approvals, filters};
use crate::http::console::{
    form::Field,
    parts::*,
    request::{PageRequest, PageResult, csv},
};

const HERE: &str = "/approvals/audit";
const PAGE_SIZE: u32 = 40;
const DETAIL_CHARS: usize = 160;

/// The first words of events. The address may name any other, or a whole event.
const KINDS: &[&str] = &[
    "account",
    "action",
    "ai_cache",
    "ai_router",
    "backup",
    "bot",
    "brand",
    "budget",
    "channel",
    "console",
    "file",
    "firewall",
    "group",
    "guardrail",
    "join_rule",
    "knowledge",
    "link",
    "mcp",
    "media",
    "member",
    "memory",
    "notice",
    "org",
    "policy",
    "post",
    "prompt",
    "provider",
    "room",
    "routine",
    "settings",
    "token",
    "tool",
];

pub async fn show(request: &PageRequest) -> PageResult {
    let head = Field::text("head", "An earlier head")
        .hint("Optional. It shows whether the log's end was cut off since.");
    let about = note("Each entry's hash covers the one before it. This walks the whole chain.");
    let check = request
        .form("/approvals/audit/check")
        .about(about)
        .fields([head])
        .primary();
    let export = filters::keeping(request, "/approvals/audit.csv", ("", ""));
    let buttons = html![
        button_to(&export, "Export CSV"),
        check.dialog("Check the chain", "Check")
    ];
    let page = approvals::page(
        request,
        "Audit log",
        "Who asked, who decided, what ran, and every change of a setting.",
    );
    let org = request.org();
    let entries = entries(request, org, Some(&request.member)).await?;
    request.show(
        page.buttons(buttons),
        html![card(filter_form(request, HERE, org)), card(entries)],
    )
}

/// The filters that [`entries`] obeys, for the page at `path`.
pub fn filter_form<M>(request: &PageRequest<M>, path: &str, org: &Org) -> Html {
    let chosen = request.input.text("kind");
    let other = Some(chosen).filter(|it| !it.is_empty() && !KINDS.contains(it));
    let kinds = KINDS.iter().copied().chain(other);
    let fields = [
        filters::text(request, "member", "By"),
        Field::one_of("kind", "Kind", kinds)
            .or_none("Any")
            .value(chosen),
        filters::outcome(request, State::has_ended),
    ];
    filters::form(request, path, org.timezone.iana_name(), fields)
}

async fn read_filter<M>(request: &PageRequest<M>, org: &Org) -> Result<EntryFilter> {
    let input = &request.input;
    let query = EntryQuery {
        since: input.owned("since"),
        until: input.owned("until"),
        member: input.owned("member"),
        kind: input.owned("kind"),
    };
    let outcome = input.get("outcome").map(read_outcome).transpose()?;
    Ok(EntryFilter {
        events: outcome.map(|state| vec![format!("action.{state}")]),
        ..query.read(request.store(), org).await?
    })
}

/// The page that the query's filters and `before` name, newest first, as an admin may see it, or in
/// full for the operator.
pub async fn entries<M>(
    request: &PageRequest<M>,
    org: &Org,
    admin: Option<&Member>,
) -> ToolResult<Html> {
    let filter = match read_filter(request, org).await {
        Ok(filter) => filter,
        Err(error) => return filters::refusal(error),
    };
    let start = Start::Before(request.input.parsed("before")?.unwrap_or(i64::MAX));
    // One more than fits shows whether there are older ones.
    let mut entries = search::find(request.store(), org.id, &filter, start, PAGE_SIZE + 1).await?;
    let has_older = entries.len() > PAGE_SIZE as usize;
    entries.truncate(PAGE_SIZE as usize);
    if let Some(admin) = admin {
        let visibility = request.console.gate.visibility(admin).await?;
        entries = visibility.redact(entries).await?;
    }
    let nothing = if filters::are_set(request) {
        empty("Nothing fits these filters", "Try with fewer of them.")
    } else {
        empty("The log is empty", "It fills as people ask and decide.")
    };
    let rows = entries.iter().map(|entry| row(request, entry));
    let last = entries.last().filter(|_| has_older);
    Ok(html![
        table(&["Event", "By", "When", "Entry"], rows, nothing),
        last.map(|last| filters::older(request, last.seq)),
    ])
}

fn row<M>(request: &PageRequest<M>, entry: &AuditEntry) -> Vec<Html> {
    let detail = one_line(&clip(&describe(&entry.detail), DETAIL_CHARS));
    cells![
        titled(&entry.event, detail),
        short(&entry.actor),
        short(request.time(entry.at)),
        soft(entry.seq.to_string())
    ]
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
    request.redirect(HERE, words)
}

pub async fn export(request: &PageRequest) -> PageResult {
    let org = request.org();
    let filter = read_filter(request, org).await?;
    let visibility = request.console.gate.visibility(&request.member).await?;
    let pages = search::pages(request.store(), org.id, filter).and_then(move |entries| {
        let visibility = visibility.clone();
        async move { visibility.redact(entries).await }
    });
    let text = ExportFormat::Csv.write(pages);
    Ok(csv("audit", Body::from_stream(text)))
}
