//! Which tools a caller is offered, before any call of one.

use std::sync::Arc;

use assent_base::error::Result;

use super::{calls::Checks, rooms};
use crate::{caller::Caller, tool::Tool, tool_error::ToolResult};

impl Checks {
    pub async fn offered(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        let org = caller.org();
        let tools = self.rules.inventory.tools(org).await?;
        let rules = self.rules.cached(org).await?;
        let group = self.rooms.cached(caller).await?;
        let is_open = |tool: &&Arc<Tool>| {
            rules.admit(caller, tool, None).is_ok()
                && rooms::may_be_used(&rules, group.as_deref(), tool, None)
        };
        Ok(tools.iter().filter(is_open).cloned().collect())
    }

    pub async fn offered_to_model(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        let mut tools = self.offered(caller).await?;
        let unconfigured = self.rules.inventory.unconfigured(caller.org()).await?;
        tools.retain(|tool| !unconfigured.contains(&tool.name()) && tool.works_for(caller));
        Ok(tools)
    }

    pub async fn require_offered(&self, caller: &Caller, tool: &Tool) -> ToolResult<()> {
        let rules = self.rules.current(caller.org()).await?;
        rules.admit(caller, tool, None)?;
        self.rooms.admit(&rules, caller, tool, None).await
    }
}
