//! Removing a group. Policies go on naming it, so they allow less and never more.

use assent_base::error::{Error, Result};
use assent_core::{
    audit::{self, Actor},
    say,
    tenancy::{GroupName, Org, OrgId, groups, orgs},
};
use assent_gate::{policy, policy::Policy};
use assent_store::Tx;
use serde_json::json;

use super::removals::Removals;

/// What waited on a group that has been removed.
pub struct RemovedGroup {
    /// The policies that still name it.
    pub policies: Vec<Policy>,
    /// A line for each request that was cancelled, since too few people could now approve it.
    pub ended: Vec<String>,
}

impl Removals {
    pub async fn group(&self, by: Actor<'_>, org: &Org, group: &GroupName) -> Result<RemovedGroup> {
        let mut tx = self.store.begin().await?;
        let removed = self.group_in(&mut tx, by, org, group).await?;
        tx.commit_durably().await?;
        Ok(removed)
    }

    pub async fn group_in(
        &self,
        tx: &mut Tx,
        by: Actor<'_>,
        org: &Org,
        group: &GroupName,
    ) -> Result<RemovedGroup> {
        orgs::lock(tx, org.id).await?;
        if !groups::remove(tx, org.id, group).await? {
            return Err(Error::not_found(say::people::no_such_group(
                &org.name, group,
            )));
        }
        audit::record(tx, org.id, by, "group.removed", json!({ "name": group })).await?;
        let mut policies = policy::list(tx, org.id).await?;
        policies.retain(|policy| policy.rule.groups().contains(&group));
        let ended = self.cancel_short_of_approvers(tx, by, org.id).await?;
        Ok(RemovedGroup { policies, ended })
    }

    /// Cancels each request that too few people could now approve, and returns a line for each.
    pub async fn cancel_short_of_approvers(
        &self,
        tx: &mut Tx,
        by: Actor<'_>,
        org: OrgId,
    ) -> Result<Vec<String>> {
        let mut ended = Vec::new();
        for action in self.gate.unfinished(tx, org).await? {
            if self
                .gate
                .cancel_if_short_of_approvers(tx, &action, by)
                .await?
            {
                ended.push(self.describe_to(tx, by, &action).await?);
            }
        }
        Ok(ended)
    }
}
