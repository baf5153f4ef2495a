//! A server's tools, each compiled once.
//!
//! Any change to any org's settings has every org's list of tools made again, and a server may have
//! 2,000 schemas.

use std::{collections::HashMap, sync::Arc};

use assent_gate::Tool;
use parking_lot::Mutex;

use super::{ToolStatus, connection::ServerConnection, servers::Server, tool};

/// By fingerprint and standing. `None`: its schema is unusable.
type Tools = HashMap<(String, ToolStatus), Option<Arc<Tool>>>;

pub struct CompiledTools {
    pub link: Arc<ServerConnection>,
    known: Mutex<Tools>,
}

impl CompiledTools {
    pub fn new(link: ServerConnection) -> Self {
        Self {
            link: Arc::new(link),
            known: Mutex::default(),
        }
    }

    /// What `server` offers now. Only a new or changed tool is compiled, and one that is gone is
    /// forgotten.
    pub fn offered(&self, server: &Server) -> Vec<Arc<Tool>> {
        let mut known = self.known.lock();
        let mut earlier = std::mem::take(&mut *known);
        let mut offered = Vec::new();
        for (listed, standing) in server.offered() {
            let key = (listed.fingerprint.clone(), standing);
            let compile = || tool::build(&self.link, listed, standing).ok().map(Arc::new);
            let tool = earlier.remove(&key).unwrap_or_else(compile);
            offered.extend(tool.clone());
            known.insert(key, tool);
        }
        offered
    }
}
