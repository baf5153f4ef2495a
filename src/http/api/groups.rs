//! `/groups` and `/join-requests`

use std::collections::BTreeSet;

use assent_core::tenancy::{GroupName, Member, OrgId, Role::Admin, groups, members, name_key};
use assent_gate::{policy, policy::Policy};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ActionView, Api, ApiResult, Code,
    changes::MayWait,
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};
use crate::admin::{self, Outcome};

pub fn operations() -> Vec<Operation> {
    const ONE: &str = "/groups/{name}";
    vec![
        Operation::new(
            (Method::GET, "/groups"),
            Admin,
            "listGroups",
            "The org's groups of members",
            list,
        ),
        Operation::new((Method::GET, ONE), Admin, "getGroup", "One group", get),
        Operation::new(
            (Method::PUT, ONE),
            Admin,
            "setGroup",
            "Make these members, and no others, a group",
            set,
        ),
        Operation::new(
            (Method::DELETE, ONE),
            Admin,
            "removeGroup",
            "Remove a group",
            remove,
        ),
        Operation::new(
            (Method::GET, "/join-requests"),
            Admin,
            "listJoinRequests",
            "Strangers' requests to join. Approve or decline each as an action",
            join_requests,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Group")]
struct GroupView {
    /// A policy names it with `@` before this.
    name: String,
    members: Vec<String>,
    /// The policies that name it.
    policies: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GroupMembers {
    /// Members' names.
    members: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RemovedGroup")]
struct RemovedView {
    /// The policies that still name it. It stands for nobody there.
    policies: Vec<String>,
    /// The requests that were cancelled, since too few people could now approve them.
    ended: Vec<String>,
}

async fn all(api: &Api, org: OrgId) -> ApiResult<Vec<GroupView>> {
    let everyone = members::all(&mut &api.store, org).await?;
    let policies = policy::list(&mut &api.store, org).await?;
    let names = groups::all(&mut &api.store, org).await?;
    let show = |group: &GroupName| {
        let members = everyone.iter().filter(|it| it.groups.contains(group));
        let naming = policies
            .iter()
            .filter(|it| it.rule.groups().contains(&group));
        GroupView {
            name: group.to_string(),
            members: members.map(|member| member.name.clone()).collect(),
            policies: naming.map(Policy::title).collect(),
        }
    };
    Ok(names.iter().map(show).collect())
}

async fn one(api: &Api, org: OrgId, group: &GroupName) -> ApiResult<Json<GroupView>> {
    let name = group.to_string();
    let found = all(api, org).await?.into_iter().find(|it| it.name == name);
    let missing = || Code::NotFound.because(format!("there is no group @{name}"));
    found.map(Json).ok_or_else(missing)
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<GroupView>>> {
    paging.of_all(all(&api, member.org.id).await?, |it| it.name.clone())
}

async fn get(api: Api, member: Member, Path(name): Path) -> ApiResult<Json<GroupView>> {
    let group: GroupName = name.parse()?;
    one(&api, member.org.id, &group).await
}

async fn set(
    api: Api,
    member: Member,
    (Path(name), Body(to)): (Path, Body<GroupMembers>),
) -> ApiResult<MayWait<Json<GroupView>>> {
    let group: GroupName = name.parse()?;
    let everyone = members::all(&mut &api.store, member.org.id).await?;
    let wanted = pick(everyone, &to.members)?;
    let outcome = admin::groups::set(&api.admin(&member), group.clone(), &wanted).await?;
    Ok(match outcome {
        Outcome::Made(_) => MayWait::Made(one(&api, member.org.id, &group).await?),
        Outcome::Waiting(action) => MayWait::waiting(&member, &action),
    })
}

/// The members who have these names. A name that none has is refused.
fn pick(mut everyone: Vec<Member>, names: &[String]) -> ApiResult<Vec<Member>> {
    let mut wanted: BTreeSet<_> = names.iter().map(|it| name_key(it)).collect();
    everyone.retain(|member| wanted.remove(&name_key(&member.name)));
    match wanted.first() {
        Some(unknown) => Err(Code::NotFound.because(format!("there is no member {unknown}"))),
        None => Ok(everyone),
    }
}

async fn remove(api: Api, member: Member, Path(name): Path) -> ApiResult<Json<RemovedView>> {
    let group: GroupName = name.parse()?;
    let removed = admin::groups::remove(&api.admin(&member), &api.removals, &group).await?;
    Ok(Json(RemovedView {
        policies: removed.policies.iter().map(Policy::title).collect(),
        ended: removed.ended,
    }))
}

async fn join_requests(
    api: Api,
    member: Member,
    paging: Paging,
) -> ApiResult<Json<Page<ActionView>>> {
    let waiting = admin::join_requests::waiting(&api.store, &api.gate, member.org.id).await?;
    let shown = waiting.iter().map(|it| ActionView::to(&member, it));
    paging.of_all(shown.collect(), ActionView::oldest_first)
}
