//! An org's tools as a transaction sees them, for checking the rules that name them. The packs
//! know only what is committed, and may start a server's program when they are asked.

use std::{collections::BTreeSet, sync::Arc};

use assent_base::error::Result;
use assent_commands::tool_sets;
use assent_core::tenancy::OrgId;
use assent_gate::{
    Caller, Done, Effect, Output, Owner, Permit, Prepare, Prepared, Read, RemoteWrite, Spec, Tool,
    ToolError, ToolResult, ToolSource, pack::Inventory,
};
use assent_mcp::{ToolStatus, servers};
use assent_store::Tx;
use async_trait::async_trait;
use serde_json::Value;

pub struct ToolList<'a> {
    inventory: &'a Inventory,
    pub tools: Arc<[Arc<Tool>]>,
    /// The names of the tools that are about to be removed, which `tools` lacks.
    pub leaving: BTreeSet<String>,
    /// The servers that a dry run did not start, whose tools are not known.
    pub unstarted: Vec<String>,
}

impl<'a> ToolList<'a> {
    /// It has the org's own tools and imports that `keeps_set` names in lower case, and the tools of
    /// the servers that `keeps_server` names.
    pub async fn read(
        tx: &mut Tx,
        inventory: &'a Inventory,
        org: OrgId,
        keeps_set: impl Fn(&str) -> bool,
        keeps_server: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut own = Vec::new();
        let mut leaving = BTreeSet::new();
        for set in tool_sets::open_all(tx, org).await? {
            if !keeps_set(&set.name.to_lowercase()) {
                leaving.extend(set.tool_names());
                continue;
            }
            for definition in set.definitions {
                let tool = describe(
                    &definition.name,
                    definition.schema(),
                    definition.is_read_only,
                );
                own.extend(tool.map(Tool::with_command));
            }
        }
        for server in servers::all(tx, org).await? {
            for (listed, status) in server.offered() {
                let name = listed.full_name(&server.name);
                if !keeps_server(&server.name) {
                    leaving.insert(name);
                    continue;
                }
                let is_read = status == ToolStatus::Unasked;
                own.extend(describe(&name, listed.schema.clone(), is_read));
            }
        }
        let built_in = inventory.built_in().iter().cloned();
        Ok(Self {
            inventory,
            tools: built_in.chain(own.into_iter().map(Arc::new)).collect(),
            leaving,
            unstarted: Vec::new(),
        })
    }

    /// Whether a name or a pattern is for the tools of a server that was not started.
    pub fn cannot_check(&self, pattern: &str) -> bool {
        let pattern = pattern.trim().to_lowercase();
        let is_its = |server: &String| pattern.starts_with(&format!("{server}__"));
        self.unstarted.iter().any(is_its)
    }
}

#[async_trait]
impl ToolSource for ToolList<'_> {
    async fn tools(&self, _: OrgId) -> Result<Arc<[Arc<Tool>]>> {
        Ok(self.tools.clone())
    }

    async fn unconfigured(&self, org: OrgId) -> Result<Vec<&'static str>> {
        self.inventory.unconfigured(org).await
    }

    async fn aliases(&self, org: OrgId, value: &str) -> Result<Vec<String>> {
        self.inventory.aliases(org, value).await
    }
}

/// `None` if its schema is unusable, as its pack would find too.
fn describe(name: &str, schema: Value, is_read: bool) -> Option<Tool> {
    let spec = Spec {
        name: name.to_owned(),
        owner: Owner::OPS,
        description: String::new(),
        schema,
    };
    let effect = if is_read {
        Effect::Read(Box::new(NeverCalled))
    } else {
        Effect::Remote(Box::new(NeverCalled))
    };
    Tool::new(spec, effect).ok()
}

/// The effect of a tool that no gate is given.
struct NeverCalled;

fn refuse<T>() -> ToolResult<T> {
    Err(ToolError::failed("this tool is only described"))
}

#[async_trait]
impl Read for NeverCalled {
    async fn read(&self, _: &Caller, _: Value, _: &Output) -> ToolResult<Value> {
        refuse()
    }
}

#[async_trait]
impl Prepare for NeverCalled {
    async fn prepare(&self, _: &Caller, _: Value) -> ToolResult<Prepared> {
        refuse()
    }
}

#[async_trait]
impl RemoteWrite for NeverCalled {
    async fn run(&self, _: Permit<'_>) -> ToolResult<Done> {
        refuse()
    }
}
