//! `/audit`

use assent_base::error::Error;
use assent_core::{
    audit,
    audit::{AuditEntry, Head},
    tenancy::{Member, OrgId, Role::Admin},
};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, Code,
    operation::{Operation, Query},
    page::{Page, Paging},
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

async fn list(api: Api, admin: Member, paging: Paging) -> ApiResult<Json<Page<AuditEntry>>> {
    let entries = fetch(&api, admin.org.id, &paging).await?;
    let entries = api.gate.visibility(&admin).await?.redact(entries).await?;
    paging.of_fetched(entries, cursor)
}

/// In full, for the operator.
pub async fn page(api: &Api, org: OrgId, paging: &Paging) -> ApiResult<Json<Page<AuditEntry>>> {
    paging.of_fetched(fetch(api, org, paging).await?, cursor)
}

async fn fetch(api: &Api, org: OrgId, paging: &Paging) -> ApiResult<Vec<AuditEntry>> {
    Ok(audit::page(
        &api.store,
        org,
        paging.cursor()?.unwrap_or(0),
        paging.to_fetch()?,
    )
    .await?)
}

fn cursor(entry: &AuditEntry) -> String {
    entry.seq.to_string()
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
            fault: Some(fault),
        })),
        Err(error) => Err(error.into()),
    }
}
