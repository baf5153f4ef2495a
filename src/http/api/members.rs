//! `/me` and `/members`

use assent_core::tenancy::{
    Member, Role,
    Role::{Admin, Viewer},
    ToolLimit, members, name_key,
};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult,
    changes::MayWait,
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};
use crate::admin;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/me"),
            Viewer,
            "getMe",
            "The member whom this request acts as",
            me,
        ),
        Operation::new(
            (Method::GET, "/members"),
            Admin,
            "listMembers",
            "The org's members",
            list,
        ),
        Operation::new(
            (Method::POST, "/members"),
            Admin,
            "addMember",
            "Add a member",
            add,
        ),
        Operation::new(
            (Method::PATCH, "/members/{name}"),
            Admin,
            "setRole",
            "Change a member's role",
            set_role,
        ),
        Operation::new(
            (Method::DELETE, "/members/{name}"),
            Admin,
            "removeMember",
            "Remove a member",
            remove,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Member")]
struct MemberView {
    id: String,
    name: String,
    org: String,
    role: Role,
    /// Their own, or else the org's.
    timezone: Option<String>,
    /// The language of chat, such as `en` or `ja`: their own, or else the org's.
    language: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewMember {
    name: String,
    /// `member`, if it is left out.
    role: Option<Role>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RoleChange {
    role: Role,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Removed {
    /// The queued posts and the requests that waited on the member, and have now failed.
    pub ended: Vec<String>,
}

impl From<Member> for MemberView {
    fn from(member: Member) -> Self {
        let timezone = member.zone().iana_name().map(str::to_owned);
        Self {
            id: member.id.to_string(),
            language: member.language().to_string(),
            name: member.name,
            org: member.org.name,
            role: member.role,
            timezone,
        }
    }
}

async fn me(_: Api, member: Member, _: ToolLimit) -> ApiResult<Json<MemberView>> {
    Ok(Json(member.into()))
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<MemberView>>> {
    let all = members::all(&mut &api.store, member.org.id).await?;
    paging.of_all(all.into_iter().map(MemberView::from).collect(), |member| {
        name_key(&member.name)
    })
}

async fn add(
    api: Api,
    member: Member,
    Body(new): Body<NewMember>,
) -> ApiResult<MayWait<Json<MemberView>>> {
    let role = new.role.unwrap_or(Role::Member);
    let outcome = admin::members::add(&api.admin(&member), &new.name, role).await?;
    Ok(MayWait::new(outcome, &member, |added| Json(added.into())))
}

async fn set_role(
    api: Api,
    member: Member,
    (Path(name), Body(to)): (Path, Body<RoleChange>),
) -> ApiResult<MayWait<Json<MemberView>>> {
    let target = members::named(&mut &api.store, &member.org, &name).await?;
    let outcome = admin::members::set_role(&api.admin(&member), target.id, to.role).await?;
    Ok(MayWait::new(outcome, &member, |changed| {
        Json(changed.into())
    }))
}

async fn remove(api: Api, member: Member, Path(name): Path) -> ApiResult<Option<Json<Removed>>> {
    let target = members::named(&mut &api.store, &member.org, &name).await?;
    let ended = admin::members::remove(&api.admin(&member), &api.removals, &target).await?;
    Ok((!ended.is_empty()).then_some(Json(Removed { ended })))
}
