//! `/operator`: what spans the orgs.

use assent_ai::{
    Usd,
    budget::{CapChange, InstanceCap, Period},
};
use assent_core::{
    audit::AuditEntry,
    tenancy::{name_key, orgs},
};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, audit,
    budgets::Budget,
    operation::{Body, Operation, Path, Query},
    page::{Page, Paging},
    providers,
};
use crate::admin;

pub fn operations() -> Vec<Operation> {
    const BUDGET: &str = "/operator/budget";
    const PROVIDERS: &str = "/operator/orgs/{name}/providers";
    vec![
        Operation::for_operator(
            (Method::GET, "/operator/orgs"),
            "listOrgs",
            "Every org",
            list_orgs,
        ),
        Operation::for_operator(
            (Method::GET, PROVIDERS),
            "listOrgProviders",
            "An org's providers, and their health",
            health,
        ),
        Operation::for_operator(
            (Method::GET, "/operator/orgs/{name}/audit"),
            "listOrgAudit",
            "An org's audit log",
            log,
        ),
        Operation::for_operator(
            (Method::GET, BUDGET),
            "getInstanceBudget",
            "The cap on all orgs together",
            budget,
        ),
        Operation::for_operator(
            (Method::PATCH, BUDGET),
            "setInstanceBudget",
            "Set that cap, which only alerts",
            set,
        ),
        Operation::for_operator(
            (Method::DELETE, BUDGET),
            "removeInstanceBudget",
            "Remove that cap",
            remove,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Org {
    name: String,
    timezone: Option<String>,
    /// The language of chat, such as `en` or `ja`.
    language: String,
    frozen: bool,
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InstanceBudgetChange {
    /// The org whose admins are told.
    org: String,
    daily: Option<Usd>,
    monthly: Option<Usd>,
    #[schemars(range(min = 1, max = 100))]
    alert_at: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// Both, if it is left out.
    period: Option<Period>,
}

async fn list_orgs(api: Api, paging: Paging) -> ApiResult<Json<Page<Org>>> {
    let show = |org: orgs::Org| Org {
        timezone: org.timezone.iana_name().map(str::to_owned),
        language: org.language.to_string(),
        name: org.name,
        frozen: org.frozen,
    };
    paging.of_all(
        orgs::all(&mut &api.store)
            .await?
            .into_iter()
            .map(show)
            .collect(),
        |org| name_key(&org.name),
    )
}

async fn health(
    api: Api,
    (Path(name), paging): (Path, Paging),
) -> ApiResult<Json<Page<providers::ProviderView>>> {
    providers::page(&api, orgs::named(&mut &api.store, &name).await?.id, &paging).await
}

async fn log(
    api: Api,
    (Path(name), listing): (Path, audit::Listing),
) -> ApiResult<Json<Page<AuditEntry>>> {
    let org = orgs::named(&mut &api.store, &name).await?;
    audit::page(&api, &org, listing).await
}

async fn budget(api: Api, paging: Paging) -> ApiResult<Json<Page<Budget>>> {
    match InstanceCap::load(&api.store).await? {
        Some(cap) => Budget::page(&cap.lines(&api.store).await?, &paging),
        None => Budget::page(&[], &paging),
    }
}

async fn set(api: Api, Body(to): Body<InstanceBudgetChange>) -> ApiResult<()> {
    let alerted = orgs::named(&mut &api.store, &to.org).await?;
    let change = CapChange {
        daily: to.daily,
        monthly: to.monthly,
        alert_at: to.alert_at,
    };
    Ok(admin::instance::set_cap(&api.store, alerted.id, change).await?)
}

async fn remove(api: Api, Query(which): Query<Which>) -> ApiResult<()> {
    Ok(admin::instance::remove_cap(&api.store, which.period).await?)
}
