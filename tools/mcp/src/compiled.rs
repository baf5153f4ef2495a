//! Caches the compiled schemas of a server's tools.
//!
//! Any change to any org's settings rebuilds every org's list of tools, and one server may have
//! 2,000 schemas, so compiling them each time would be too slow.

use std::{collections::HashMap, sync::Arc};

use assent_gate::{Guidance, Tool};
use parking_lot::Mutex;

use super::{ToolStatus, connection::ServerConnection, servers::Server, tool};

/// Tools by fingerprint and status. `None` stands for one whose schema is unusable.
type Tools = HashMap<(String, ToolStatus), Option<Arc<Tool>>>;

/// The connection to one server, and the tools that call through it.
pub struct CompiledTools {
    pub connection: Arc<ServerConnection>,
    known: Mutex<Tools>,
}

impl CompiledTools {
    pub fn new(connection: ServerConnection) -> Self {
        Self {
            connection: Arc::new(connection),
            known: Mutex::default(),
        }
    }

    /// What `server` offers now. Only a new or changed tool is compiled, and one that is gone is
    /// forgotten.
    pub fn offered(&self, server: &Server) -> Vec<Arc<Tool>> {
        let mut known = self.known.lock();
        let mut earlier = std::mem::take(&mut *known);
        let mut offered = Vec::new();
        let guidance = server.instructions.as_deref().map(|text| {
            Arc::new(Guidance {
                source: format!("the MCP server {}", server.name),
                text: text.to_owned(),
            })
        });
        for (listed, status) in server.offered() {
            let key = (listed.fingerprint.clone(), status);
            let compile = || {
                tool::build(&self.connection, listed, status)
                    .ok()
                    .map(|tool| tool.with_timeout(server.timeout()))
                    .map(|tool| Arc::new(tool.with_guidance(guidance.clone())))
            };
            let is_current = |tool: &Option<Arc<Tool>>| {
                tool.as_ref().is_none_or(|tool| {
                    tool.guidance == guidance && tool.timeout == server.timeout()
                })
            };
            let tool = earlier
                .remove(&key)
                .filter(is_current)
                .unwrap_or_else(compile);
            offered.extend(tool.clone());
            known.insert(key, tool);
        }
        offered
    }
}
