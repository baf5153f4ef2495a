//! What every turn works with.

use std::sync::Arc;

use assent_ai::Ai;
use assent_base::config::AgentConfig;
use assent_gate::{Gate, pack::Inventory};
use assent_store::Store;

use crate::role_tools::ToolsByRoleCache;

/// The parts of a node that the agent uses.
pub struct Services {
    pub store: Store,
    pub ai: Ai,
    pub gate: Gate,
    pub inventory: Arc<Inventory>,
    pub config: AgentConfig,
    pub tools_by_role: ToolsByRoleCache,
}
