//! The pack: each org's own tools, compiled once.

use std::{collections::HashMap, sync::Arc};

use assent_base::error::{Error, Result};
use assent_core::tenancy::OrgId;
use assent_gate::{Tool, pack::Pack};
use assent_store::{SettingsCache, Store};
use async_trait::async_trait;
use parking_lot::Mutex;

use crate::{
    tool,
    tool_sets::{self, StoredSet, ToolSetId},
};

type CompiledSets = HashMap<ToolSetId, Arc<[Arc<Tool>]>>;

/// Every org's own scripts and endpoints.
pub struct CustomTools {
    store: Store,
    /// These outlive a change of settings, which then costs one query for the sets' ids.
    compiled: Mutex<HashMap<OrgId, CompiledSets>>,
    offered: SettingsCache<OrgId, Vec<Arc<Tool>>>,
}

impl CustomTools {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            compiled: Mutex::default(),
            offered: SettingsCache::new(store),
        }
    }

    async fn load(&self, org: OrgId) -> Result<Vec<Arc<Tool>>> {
        let earlier = self.compiled.lock().get(&org).cloned().unwrap_or_default();
        let mut current = CompiledSets::new();
        let mut offered = Vec::new();
        for stored in tool_sets::all(&mut &self.store, org).await? {
            let tools = match earlier.get(&stored.id) {
                Some(tools) => tools.clone(),
                None => self.compile(org, &stored).await?,
            };
            offered.extend(tools.iter().cloned());
            current.insert(stored.id, tools);
        }
        self.compiled.lock().insert(org, current);
        Ok(offered)
    }

    /// A set or a tool that cannot be read costs the org no other.
    async fn compile(&self, org: OrgId, stored: &StoredSet) -> Result<Arc<[Arc<Tool>]>> {
        let warn = |error: &Error| {
            tracing::warn!(%org, set = stored.name_key, %error, "a tool cannot be offered");
        };
        let set = stored.open_if_readable(&mut &self.store, org).await?;
        let definitions = set.map(|set| set.definitions).unwrap_or_default();
        let build = |definition| tool::build(&self.store, definition, stored.is_import);
        let built = definitions.into_iter().map(build);
        Ok(built
            .filter_map(|tool| tool.inspect_err(warn).ok())
            .map(Arc::new)
            .collect())
    }
}

#[async_trait]
impl Pack for CustomTools {
    async fn org_tools(&self, org: OrgId) -> Result<Vec<Arc<Tool>>> {
        let offered = self.offered.get(org, || self.load(org)).await?;
        Ok(offered.to_vec())
    }
}
