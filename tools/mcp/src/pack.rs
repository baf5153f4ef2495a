//! The pack: each org's servers, with this process's connections to them.

use std::{collections::HashMap, sync::Arc};

use assent_base::error::Result;
use assent_core::{chores, jobs::HEARTBEAT, tenancy::OrgId};
use assent_gate::{Tool, pack::Pack};
use assent_store::{SettingsCache, Store};
use async_trait::async_trait;
use parking_lot::Mutex;

use crate::{
    compiled::CompiledTools,
    connection::ServerConnection,
    servers::{self, Server},
};

/// Every org's MCP servers. Their tools are read from the database, so no server is waited for.
pub struct McpServers {
    store: Store,
    /// These outlive a change of settings, unless their own server changed.
    connected: Mutex<HashMap<OrgId, Vec<Arc<CompiledTools>>>>,
    offered: SettingsCache<OrgId, OrgServers>,
}

/// One org's servers, as they were at the last change of settings.
struct OrgServers {
    tools: Vec<Arc<Tool>>,
    servers: Vec<Arc<CompiledTools>>,
}

impl McpServers {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            connected: Mutex::default(),
            offered: SettingsCache::new(store),
        }
    }

    /// Lets go of removed servers, and so stops their programs, without waiting for their org's
    /// next turn.
    pub async fn disconnect_removed(&self) -> Result<()> {
        let orgs: Vec<OrgId> = {
            let connected = self.connected.lock();
            let in_use = connected.iter().filter(|(_, servers)| !servers.is_empty());
            in_use.map(|(org, _)| *org).collect()
        };
        for org in orgs {
            self.of_org(org).await?;
        }
        Ok(())
    }

    async fn of_org(&self, org: OrgId) -> Result<Arc<OrgServers>> {
        self.offered.get(org, || self.load(org)).await
    }

    async fn load(&self, org: OrgId) -> Result<OrgServers> {
        let stored = servers::all(&mut &self.store, org).await?;
        let servers = self.reconnect(org, &stored)?;
        let mut tools = Vec::new();
        for (server, compiled) in stored.iter().zip(&servers) {
            tools.extend(compiled.offered(server));
        }
        Ok(OrgServers { tools, servers })
    }

    /// Keeps the connection to each server that is unchanged, and drops the others.
    fn reconnect(&self, org: OrgId, stored: &[Server]) -> Result<Vec<Arc<CompiledTools>>> {
        let mut connected = self.connected.lock();
        let held = connected.entry(org).or_default();
        let mut current = Vec::new();
        for server in stored {
            current.push(
                match held.iter().find(|known| known.connection.is_to(server)) {
                    Some(known) => known.clone(),
                    None => Arc::new(CompiledTools::new(ServerConnection::new(
                        &self.store,
                        server,
                    )?)),
                },
            );
        }
        held.clone_from(&current);
        Ok(current)
    }
}

#[async_trait]
impl Pack for McpServers {
    async fn org_tools(&self, org: OrgId) -> Result<Vec<Arc<Tool>>> {
        let offered = self.of_org(org).await?;
        for server in &offered.servers {
            server.connection.look_for_changes();
        }
        Ok(offered.tools.clone())
    }

    async fn run_in_background(&self) {
        chores::every(self.store.clock(), HEARTBEAT, || self.disconnect_removed()).await;
    }
}
