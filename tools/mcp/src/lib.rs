//! An org's own MCP servers, as tools.
//!
//! - What a server offers is kept in the database, and turns read it from there. A server that is
//!   down costs only the calls to its own tools.
//! - A tool runs unasked only if it is read-only *and* is still, word for word, what an admin
//!   accepted.
//! - A write is sent once. Unless it is certain that the server did not act on it, a failure is
//!   `OutcomeUnknown`.

mod address;
mod aliases;
pub mod authorize;
mod compiled;
mod connection;
#[cfg(test)]
mod double;
mod http_client;
mod inventory;
mod lines;
mod listing;
pub mod login;
mod program;
pub mod servers;
mod session;
#[cfg(test)]
mod tests;
mod tool;

use std::{collections::HashMap, sync::Arc};

pub use address::ServerAddress;
use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::Tool;
use assent_store::Store;
use compiled::CompiledTools;
pub(crate) use connection::ServerConnection;
pub use inventory::Inventory;
pub use listing::{ListedTool, ToolRules, ToolStatus};
use parking_lot::Mutex;
pub use session::{McpFailure, probe, probe_stored};

/// This process's connections and compiled tools. They outlive a change of settings, unless their
/// own server changed.
pub struct Remote {
    store: Store,
    links: Mutex<HashMap<OrgId, Vec<Arc<CompiledTools>>>>,
}

impl Remote {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            links: Mutex::default(),
        }
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) async fn load(
        &self,
        org: OrgId,
    ) -> Result<(Vec<Arc<Tool>>, Vec<Arc<ServerConnection>>)> {
        let servers = servers::all(&mut &self.store, org).await?;
        let compiled = self.relink(org, &servers)?;
        let tools = servers
            .iter()
            .zip(&compiled)
            .flat_map(|(server, compiled)| compiled.offered(server));
        Ok((
            tools.collect(),
            compiled
                .iter()
                .map(|compiled| compiled.link.clone())
                .collect(),
        ))
    }

    pub(crate) fn linked_orgs(&self) -> Vec<OrgId> {
        self.links
            .lock()
            .iter()
            .filter(|(_, links)| !links.is_empty())
            .map(|(org, _)| *org)
            .collect()
    }

    fn relink(&self, org: OrgId, servers: &[servers::Server]) -> Result<Vec<Arc<CompiledTools>>> {
        let mut links = self.links.lock();
        let held = links.entry(org).or_default();
        let link_to =
            |server: &servers::Server| match held.iter().find(|known| known.link.is_to(server)) {
                Some(known) => Ok(known.clone()),
                None => ServerConnection::new(&self.store, server)
                    .map(CompiledTools::new)
                    .map(Arc::new),
            };
        *held = servers.iter().map(link_to).collect::<Result<_>>()?;
        Ok(held.clone())
    }
}
