//! `/policies`

use std::{num::NonZeroU32, time::Duration};

use assent_core::tenancy::{Member, OrgId, Role::Admin, members, rooms, rooms::NamedRoom};
use assent_gate::{
    policy,
    policy::{Amendment, MAX_APPROVALS, Policy},
    rule_check,
};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult,
    changes::MayWait,
    operation::{Body, Operation, Query},
    page::{Page, Paging},
};
use crate::admin::{self, Outcome, given};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/policies"),
            Admin,
            "listPolicies",
            "The org's policies",
            list,
        ),
        Operation::new(
            (Method::PATCH, "/policies"),
            Admin,
            "setPolicy",
            "Add a policy, or change one",
            set,
        ),
        Operation::new(
            (Method::DELETE, "/policies"),
            Admin,
            "removePolicy",
            "Remove a policy",
            remove,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Policy")]
struct PolicyView {
    pattern: String,
    when: Option<String>,
    approvals: u32,
    /// In words.
    seconders: String,
    /// In words.
    callers: String,
    wait_seconds: Option<u64>,
    /// The only rooms in which it may be used. It is empty once they have all been removed.
    rooms: Option<Vec<String>>,
    ask_in: Option<String>,
    standing_seconds: Option<u64>,
    /// Why it does not do what it seems to today, as when no tool has such a name.
    warning: Option<String>,
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PolicyChange {
    /// A tool's name, or a pattern such as `infra__*`.
    pattern: String,
    /// `ARGUMENT=VALUE`: only for calls in which this argument could have this value. `*` stands
    /// for anything.
    when: Option<String>,
    /// How many people must say YES to a write, the requester among them.
    #[schemars(range(min = 1, max = MAX_APPROVALS))]
    approvals: Option<u32>,
    /// Who may be the others: a role, or names between commas.
    seconders: Option<String>,
    /// Who may call it at all: a role, or names between commas.
    callers: Option<String>,
    /// How long it waits for the others, or for the requester where there are none. Here and below,
    /// `null` clears the setting.
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    wait_seconds: Option<Option<NonZeroU32>>,
    /// The only rooms in which it may be used.
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    rooms: Option<Option<Vec<String>>>,
    /// The room in which the others are asked to approve.
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    ask_in: Option<Option<String>>,
    /// The longest that a requester's YES may also cover their further calls.
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    standing_seconds: Option<Option<NonZeroU32>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    pattern: String,
    when: Option<String>,
}

/// What an org's policies refer to by id. It is read once for a whole list.
struct Named {
    members: Vec<Member>,
    rooms: Vec<NamedRoom>,
}

impl Named {
    async fn read(api: &Api, org: OrgId) -> ApiResult<Self> {
        Ok(Self {
            members: members::all(&mut &api.store, org).await?,
            rooms: rooms::all(&mut &api.store, org).await?,
        })
    }
}

async fn show(api: &Api, org: OrgId, named: &Named, policy: Policy) -> ApiResult<PolicyView> {
    let warning = rule_check::of_policy(&*api.inventory, org, &policy)
        .await?
        .map(|problem| problem.to_string());
    let Policy {
        pattern,
        condition,
        rule,
    } = policy;
    let Named { members, rooms } = named;
    Ok(PolicyView {
        pattern,
        when: Some(condition).filter(|when| !when.is_empty()),
        approvals: rule.approvals,
        seconders: rule.seconders.describe(members),
        callers: rule.callers.describe(members),
        wait_seconds: rule
            .quorum()
            .map(|quorum| quorum.wait)
            .or(rule.wait)
            .map(|wait| wait.as_secs()),
        rooms: rule.room_names(rooms),
        ask_in: rule.ask_in_name(rooms),
        standing_seconds: rule.standing.map(|standing| standing.as_secs()),
        warning,
    })
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<PolicyView>>> {
    let org = member.org.id;
    let named = Named::read(&api, org).await?;
    let mut shown = Vec::new();
    for policy in policy::list(&mut &api.store, org).await? {
        shown.push(show(&api, org, &named, policy).await?);
    }
    paging.of_all(shown, |shown| {
        format!(
            "{} {}",
            shown.pattern,
            shown.when.as_deref().unwrap_or_default()
        )
    })
}

async fn set(
    api: Api,
    member: Member,
    Body(to): Body<PolicyChange>,
) -> ApiResult<MayWait<Json<PolicyView>>> {
    let org = member.org.id;
    let which = Policy::new(&to.pattern, to.when.as_deref())?;
    let duration = |seconds: NonZeroU32| Duration::from_secs(seconds.get().into());
    let amendment = Amendment {
        approvals: to.approvals,
        seconders: to.seconders,
        callers: to.callers,
        wait: to.wait_seconds.map(|seconds| seconds.map(duration)),
        rooms: to.rooms.map(|names| names.map(|names| names.join(","))),
        ask_in: to.ask_in,
        standing: to.standing_seconds.map(|seconds| seconds.map(duration)),
    };
    match admin::policies::set(&api.admin(&member), &*api.inventory, which, amendment).await? {
        Outcome::Made(policy) => {
            let named = Named::read(&api, org).await?;
            Ok(MayWait::Made(Json(show(&api, org, &named, policy).await?)))
        }
        Outcome::Waiting(action) => Ok(MayWait::waiting(&member, &action)),
    }
}

async fn remove(api: Api, member: Member, Query(which): Query<Which>) -> ApiResult<MayWait<()>> {
    let which = Policy::new(&which.pattern, which.when.as_deref())?;
    let outcome = admin::policies::remove(&api.admin(&member), which).await?;
    Ok(MayWait::new(outcome, &member, |()| ()))
}
