//! `/budgets` and `/spend`

use assent_ai::{
    Usd, budget,
    budget::{
        BudgetStatus, CapChange, Period, ledger,
        ledger::{Column, Spend},
    },
};
use assent_core::tenancy::{Member, Role::Admin};
use axum::{Json, http::Method};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, Code,
    operation::{Body, Operation, Query},
    page::{Page, Paging},
};
use crate::admin;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/budgets"),
            Admin,
            "listBudgets",
            "Each cap, and what is spent of it",
            list,
        ),
        Operation::new(
            (Method::PATCH, "/budgets"),
            Admin,
            "setBudget",
            "Set the org's cap, or a provider's",
            set,
        ),
        Operation::new(
            (Method::DELETE, "/budgets"),
            Admin,
            "removeBudget",
            "Remove a cap",
            remove,
        ),
        Operation::new(
            (Method::GET, "/spend"),
            Admin,
            "listSpend",
            "What was spent on models",
            spend,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Budget {
    /// Null for the cap on all providers together.
    provider: Option<String>,
    period: Period,
    limit: Usd,
    spent: Usd,
    /// Calls that `spent` leaves out, since their price was not known.
    unpriced_calls: i64,
    /// By calls that are under way.
    reserved: Usd,
    alert_at: u32,
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BudgetChange {
    provider: Option<String>,
    daily: Option<Usd>,
    monthly: Option<Usd>,
    /// The percentage at which admins are told.
    #[schemars(range(min = 1, max = 100))]
    alert_at: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    provider: Option<String>,
    /// Both, if it is left out.
    period: Option<Period>,
}

#[derive(Deserialize, JsonSchema)]
struct Days {
    /// In the org's time zone. The first of the month, if it is left out.
    #[schemars(with = "Option<String>", extend("format" = "date"))]
    from: Option<Date>,
    /// Today, if it is left out.
    #[schemars(with = "Option<String>", extend("format" = "date"))]
    to: Option<Date>,
}

impl Budget {
    pub fn page(lines: &[BudgetStatus], paging: &Paging) -> ApiResult<Json<Page<Self>>> {
        let show = |line: &BudgetStatus| {
            let BudgetStatus {
                period,
                limit,
                spent,
                unpriced_calls,
                held,
                alert_at,
                ..
            } = *line;
            Self {
                provider: line.provider().map(str::to_owned),
                period,
                limit,
                spent,
                unpriced_calls,
                reserved: held,
                alert_at,
            }
        };
        let key = |budget: &Self| {
            format!(
                "{}/{}",
                budget.provider.as_deref().unwrap_or_default(),
                budget.period
            )
        };
        paging.of_all(lines.iter().map(show).collect(), key)
    }
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<Budget>>> {
    Budget::page(&budget::status(&api.store, &member.org).await?, &paging)
}

async fn set(api: Api, member: Member, Body(to): Body<BudgetChange>) -> ApiResult<()> {
    let change = CapChange {
        daily: to.daily,
        monthly: to.monthly,
        alert_at: to.alert_at,
    };
    admin::budgets::set_cap(&api.admin(&member), to.provider.as_deref(), change).await?;
    Ok(())
}

async fn remove(api: Api, member: Member, Query(which): Query<Which>) -> ApiResult<()> {
    let provider = which.provider.as_deref();
    admin::budgets::remove_cap(&api.admin(&member), provider, which.period).await?;
    Ok(())
}

async fn spend(
    api: Api,
    member: Member,
    (Query(days), paging): (Query<Days>, Paging),
) -> ApiResult<Json<Page<Spend>>> {
    const BY: [Column; 5] = [
        Column::Day,
        Column::Member,
        Column::Provider,
        Column::Model,
        Column::Scope,
    ];
    let to = days
        .to
        .unwrap_or_else(|| member.org.today(api.store.clock().now()));
    let from = days.from.unwrap_or(to.first_of_month());
    if from > to {
        return Err(Code::InvalidArguments.because(format!("from is {from}, which is after {to}")));
    }
    let rows = ledger::spend(&api.store, member.org.id, from, to, &BY).await?;
    paging.of_all(rows, |row| BY.map(|column| row.label(column)).join("/"))
}
