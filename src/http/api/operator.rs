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

pub fn operations() -> Vec<Operation> {
    const BUDGET: &str = "/operator/budget";
    const PROVIDERS: &str = "/operator/orgs/{name}/providers";
    vec![
        Operation::operators(
            (Method::GET, "/operator/orgs"),
            "listOrgs",
            "Every org",
            list_orgs,
        ),
        Operation::operators(
            (Method::GET, PROVIDERS),
            "listOrgProviders",
            "An org's providers, and their health",
            health,
        ),
        Operation::operators(
            (Method::GET, "/operator/orgs/{name}/audit"),
            "listOrgAudit",
            "An org's audit log",
            log,
        ),
        Operation::operators(
            (Method::GET, BUDGET),
            "getInstanceBudget",
            "The cap on all orgs together",
            budget,
        ),
        Operation::operators(
            (Method::PATCH, BUDGET),
            "setInstanceBudget",
            "Set that cap, which only alerts",
            set,
        ),
        Operation::operators(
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

async fn log(api: Api, (Path(name), paging): (Path, Paging)) -> ApiResult<Json<Page<AuditEntry>>> {
    audit::page(&api, orgs::named(&mut &api.store, &name).await?.id, &paging).await
}

async fn budget(api: Api, paging: Paging) -> ApiResult<Json<Page<Budget>>> {
    match InstanceCap::load(&api.store).await? {
        Some(cap) => Budget::page(&cap.lines(&api.store).await?, &paging),
        None => Budget::page(&[], &paging),
    }
}

async fn set(api: Api, Body(to): Body<InstanceBudgetChange>) -> ApiResult<()> {
    let InstanceBudgetChange {
        org,
        daily,
        monthly,
        alert_at,
    } = to;
    let told = orgs::named(&mut &api.store, &org).await?;
    Ok(InstanceCap::set(
        &api.store,
        told.id,
        CapChange {
            daily,
            monthly,
            alert_at,
        },
    )
    .await?)
}

async fn remove(api: Api, Query(which): Query<Which>) -> ApiResult<()> {
    Ok(InstanceCap::remove(&api.store, which.period).await?)
}
