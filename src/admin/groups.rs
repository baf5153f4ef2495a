//! Setting and removing groups of members, which policies name as `@sre`.

use std::collections::HashSet;

use assent_base::error::{Error, Result};
use assent_core::{
    audit, say,
    tenancy::{GroupName, Member, MemberId, Org, groups, members},
};
use assent_gate::{Preview, policy};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    context::Admin,
    error::AdminResult,
    members::{find_by_name, seconds_more, with_invitations},
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};
use crate::removal::{Removals, RemovedGroup};

/// Makes these members, and no others, the group. It is created if it is new.
pub async fn set(
    admin: &Admin<'_>,
    group: GroupName,
    members: &[Member],
) -> AdminResult<Outcome<GroupChange>> {
    let members = members.iter().map(|member| member.id).collect();
    second_person::submit(admin, SetGroup { group, members }).await
}

pub async fn set_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    group: GroupName,
    members: Vec<MemberId>,
) -> AdminResult<Outcome<GroupChange>> {
    second_person::submit_in(admin, tx, SetGroup { group, members }).await
}

/// Removes a group. A policy that names it stays, and the name then stands for nobody.
pub async fn remove(
    admin: &Admin<'_>,
    removals: &Removals,
    group: &GroupName,
) -> AdminResult<RemovedGroup> {
    Ok(removals
        .group(admin.authorize()?, &admin.org, group)
        .await?)
}

/// What setting a group does to the org's members, each as they were before.
#[derive(Default)]
pub struct GroupChange {
    pub added: Vec<Member>,
    pub kept: Vec<Member>,
    pub removed: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SetGroup {
    group: GroupName,
    members: Vec<MemberId>,
}

#[async_trait]
impl SettingsChange for SetGroup {
    const NAME: &'static str = "set_group";
    type Made = GroupChange;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let change = self.plan(db, &by.org).await?;
        let policies = policy::list(db, by.org.id).await?;
        let gains_rights = |before: &Member| {
            let mut after = before.clone();
            after.groups.push(self.group.clone());
            after.is_confirmed = true;
            let mut callers = policies.iter().map(|policy| &policy.rule.callers);
            seconds_more(&policies, before, &after)
                || callers.any(|who| who.includes(&after) && !who.includes(before))
        };
        let mut preview = Preview::new(say::people::set_group(&self.group));
        for (label, members) in [
            (say::people::label_added(), &change.added),
            (say::people::label_removed(), &change.removed),
        ] {
            if !members.is_empty() {
                preview = preview.field(label, names(members).join(", "));
            }
        }
        let loosens = change.added.iter().any(gains_rights);
        Ok(Review {
            preview: with_invitations(db, preview, &change.added).await?,
            version: json!([names(&change.added), names(&change.removed)]),
            loosens,
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<GroupChange> {
        let org = context.org.id;
        let change = self.plan(tx, context.org).await?;
        let detail = json!({
            "name": self.group,
            "added": names(&change.added),
            "removed": names(&change.removed),
        });
        audit::record(tx, org, context.by, "group.changed", detail).await?;
        groups::remove(tx, org, &self.group).await?;
        groups::create(tx, org, &self.group).await?;
        for member in change.kept.iter().chain(&change.added) {
            groups::add_member(tx, &self.group, member).await?;
        }
        assent_gate::ask_new_seconders(tx, org).await?;
        Ok(change)
    }
}

impl SetGroup {
    async fn plan(&self, db: &mut impl Reader, org: &Org) -> Result<GroupChange> {
        let is_new = !groups::all(db, org.id).await?.contains(&self.group);
        if is_new
            && find_by_name(db, org, &self.group.to_string())
                .await?
                .is_some()
        {
            return Err(Error::invalid(say::people::group_has_members_name(
                &self.group,
            )));
        }
        let mut wanted: HashSet<_> = self.members.iter().collect();
        let mut change = GroupChange::default();
        for member in members::all(db, org.id).await? {
            match (
                member.groups.contains(&self.group),
                wanted.remove(&member.id),
            ) {
                (false, true) => change.added.push(member),
                (true, true) => change.kept.push(member),
                (true, false) => change.removed.push(member),
                (false, false) => {}
            }
        }
        if !wanted.is_empty() {
            return Err(Error::not_found(say::admin_changes::no_such_member()));
        }
        Ok(change)
    }
}

fn names(members: &[Member]) -> Vec<&str> {
    members.iter().map(|member| &*member.name).collect()
}
