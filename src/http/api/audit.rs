//! `/audit`

use assent_base::error::Error;
use assent_core::{
    audit::{
        self, AuditEntry, ExportFormat, Head,
        search::{self, EntryQuery, Start},
    },
    tenancy::{Member, Org, Role::Admin},
};
use assent_gate::history::{ActionLog, ActionQuery, ActionRow};
use axum::{Json, body::Body, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, Code,
    operation::{Operation, Query},
    page::{Page, Paging},
    text::Csv,
};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/audit"),
            Admin,
            "listAudit",
            "The audit log, oldest first",
            list,
        ),
        Operation::new(
            (Method::GET, "/audit/actions"),
            Admin,
            "listAuditedActions",
            "One row for each action in the audit log, oldest first",
            actions,
        ),
        Operation::new(
            (Method::GET, "/audit/actions.csv"),
            Admin,
            "exportAuditedActions",
            "All of those rows, for a spreadsheet",
            export_actions,
        ),
        Operation::new(
            (Method::GET, "/audit/verify"),
            Admin,
            "verifyAudit",
            "Check the log's hash chain",
            verify,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Earlier {
    /// The `head` of an earlier check, which shows a cut-off tail.
    head: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Verified {
    intact: bool,
    /// If it is intact: `NUMBER:HASH`, to keep elsewhere.
    head: Option<String>,
    /// If it is not: the first entry that was altered or removed.
    fault: Option<String>,
}

/// The filters of the log, and the page that is wanted.
pub type Listing = (Query<EntryQuery>, Paging);

async fn list(api: Api, admin: Member, listing: Listing) -> ApiResult<Json<Page<AuditEntry>>> {
    let entries = fetch(&api, &admin.org, &listing).await?;
    let entries = api.gate.visibility(&admin).await?.redact(entries).await?;
    let (_, paging) = listing;
    paging.of_fetched(entries, cursor)
}

/// In full, for the operator.
pub async fn page(api: &Api, org: &Org, listing: Listing) -> ApiResult<Json<Page<AuditEntry>>> {
    let entries = fetch(api, org, &listing).await?;
    let (_, paging) = listing;
    paging.of_fetched(entries, cursor)
}

async fn fetch(api: &Api, org: &Org, listing: &Listing) -> ApiResult<Vec<AuditEntry>> {
    let (Query(query), paging) = listing;
    let filter = query.read(&api.store, org).await?;
    let start = Start::After(paging.cursor()?.unwrap_or(0));
    Ok(search::find(&api.store, org.id, &filter, start, paging.to_fetch()?).await?)
}

fn cursor(entry: &AuditEntry) -> String {
    entry.seq.to_string()
}

async fn actions(
    api: Api,
    admin: Member,
    (Query(query), paging): (Query<ActionQuery>, Paging),
) -> ApiResult<Json<Page<ActionRow>>> {
    let after = paging.cursor()?.unwrap_or(0);
    let log = action_log(&api, &admin, &query).await?;
    let rows = log.page(after, paging.to_fetch()?).await?;
    paging.of_fetched(rows, |row| row.entry.to_string())
}

async fn export_actions(
    api: Api,
    admin: Member,
    Query(query): Query<ActionQuery>,
) -> ApiResult<Csv> {
    let log = action_log(&api, &admin, &query).await?;
    Ok(Csv(Body::from_stream(ExportFormat::Csv.write(log.pages()))))
}

async fn action_log(api: &Api, admin: &Member, query: &ActionQuery) -> ApiResult<ActionLog> {
    let visibility = api.gate.visibility(admin).await?;
    Ok(ActionLog::open(&api.store, &admin.org, query, Some(visibility)).await?)
}

async fn verify(
    api: Api,
    admin: Member,
    Query(earlier): Query<Earlier>,
) -> ApiResult<Json<Verified>> {
    let earlier = earlier.head.as_deref().map(str::parse::<Head>).transpose();
    let earlier = earlier.map_err(|cause| Code::InvalidArguments.because(cause))?;
    match audit::verify(&api.store, admin.org.id, earlier.as_ref()).await {
        Ok(head) => Ok(Json(Verified {
            intact: true,
            head: Some(head.to_string()),
            fault: None,
        })),
        Err(Error::Invalid(fault)) => Ok(Json(Verified {
            intact: false,
            head: None,
            fault: Some(fault.into()),
        })),
        Err(error) => Err(error.into()),
    }
}
