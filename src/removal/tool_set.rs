//! Removing one of an org's own tools, or all the tools of an import.

use assent_base::error::Result;
use assent_commands::{say, tool_sets, tool_sets::StoredSet};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_gate::pack::Removable;
use assent_store::Tx;

use super::removals::Removals;

impl Removals {
    /// `tools` are the names of the set's tools.
    pub async fn tool_set(
        &self,
        by: Actor<'_>,
        org: OrgId,
        set: &StoredSet,
        tools: Vec<String>,
    ) -> Result<Vec<String>> {
        let mut tx = self.store.begin().await?;
        let ended = self.tool_set_in(&mut tx, by, org, set, tools).await?;
        tx.commit_durably().await?;
        Ok(ended)
    }

    pub async fn tool_set_in(
        &self,
        tx: &mut Tx,
        by: Actor<'_>,
        org: OrgId,
        set: &StoredSet,
        tools: Vec<String>,
    ) -> Result<Vec<String>> {
        let cause = say::tool_was_removed(&set.name_key);
        let thing = Removable::Tools(tools);
        let removal = self.begin_in(tx, by, &[org], thing, cause).await?;
        tool_sets::remove(removal.tx, org, by, set).await?;
        let (_, ended) = self.finish_in(removal).await?;
        Ok(ended)
    }
}
