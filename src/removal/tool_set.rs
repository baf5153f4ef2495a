//! Removing one of an org's own tools, or all the tools of an import.

use assent_base::error::Result;
use assent_commands::{say, tool_sets, tool_sets::StoredSet};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_gate::pack::Removable;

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
        let cause = say::tool_was_removed(&set.name_key);
        let thing = Removable::Tools(tools);
        let mut removal = self.begin(by, &[org], thing, cause).await?;
        tool_sets::remove(&mut removal.tx, org, by, set).await?;
        self.finish(removal).await
    }
}
