//! The one list of what the packs bring.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use assent_adapter::{Inbound, RoomId};
use assent_base::error::Result;
use assent_core::{
    files::File,
    tenancy::{BotId, OrgId},
};
use assent_store::{Store, Tx, record};
use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use sqlx::AssertSqlSafe;

use super::{command::Command, definition::Pack, specialist::Specialist};
use crate::{Caller, Tool, ToolResult, ToolSource, WorkStatus, alias_key};

/// See [`Pack::named_things`].
const NAMED_THINGS: [&str; 2] = [
    "SELECT id, REPLACE(name_key, ' ', '-') AS name FROM members WHERE org_id = $1",
    "SELECT id, REPLACE(name_key, ' ', '-') AS name FROM files WHERE org_id = $1",
];

record! {
    struct NamedThing {
        id: String,
        name: String,
    }
}

/// The packs of this program. The agent, chat, MCP, A2A, the console and the docs' table all take
/// their tools from here.
pub struct Inventory {
    store: Store,
    packs: Vec<Arc<dyn Pack>>,
    built_in: Arc<[Arc<Tool>]>,
    /// For each org that has tools of its own, the built-in ones and then those. Weak, so that a
    /// removed server's tools, and with them its connection, are not kept alive here.
    joined: Mutex<HashMap<OrgId, Weak<[Arc<Tool>]>>>,
    /// For each of the packs' commands, the names of its pack's tools.
    tools_by_command: HashMap<&'static str, Arc<[String]>>,
}

impl Inventory {
    /// Tools, commands and specialists are listed in the order of their packs.
    pub fn new(store: &Store, packs: Vec<Arc<dyn Pack>>) -> Result<Self> {
        let mut tools = Vec::new();
        let mut tools_by_command = HashMap::new();
        for pack in &packs {
            let own = pack.built_in_tools()?;
            let names: Arc<[String]> = own.iter().map(|tool| tool.name().to_owned()).collect();
            for command in pack.commands() {
                tools_by_command.insert(command.name, names.clone());
            }
            tools.extend(own);
        }
        Ok(Self {
            packs,
            tools_by_command,
            ..Self::empty(store)
        }
        .with_tools(tools))
    }

    /// An inventory with no packs and no tools.
    pub fn empty(store: &Store) -> Self {
        Self {
            store: store.clone(),
            packs: Vec::new(),
            built_in: Arc::default(),
            joined: Mutex::default(),
            tools_by_command: HashMap::new(),
        }
    }

    /// Adds built-in tools that need nothing else of a pack.
    #[must_use]
    pub fn with_tools(self, tools: Vec<Tool>) -> Self {
        let added = tools.into_iter().map(|tool| Arc::new(tool.built_in()));
        let built_in = self.built_in.iter().cloned().chain(added).collect();
        Self { built_in, ..self }
    }

    /// The tools that every org has.
    pub fn built_in(&self) -> &[Arc<Tool>] {
        &self.built_in
    }

    pub fn commands(&self) -> impl Iterator<Item = &'static Command> {
        self.packs.iter().flat_map(|pack| pack.commands())
    }

    /// Whether a command comes from a pack that has tools, none of which is among `offered`.
    pub fn lacks_tools(&self, command: &str, offered: &[Arc<Tool>]) -> bool {
        let is_offered = |name: &String| offered.iter().any(|tool| tool.name() == name);
        self.tools_by_command
            .get(command)
            .is_some_and(|names| !names.is_empty() && !names.iter().any(is_offered))
    }

    /// Every declaration of a specialist. One that several packs share is listed once for each.
    pub fn specialists(&self) -> Vec<Specialist> {
        let declared = self.packs.iter().flat_map(|pack| pack.specialists());
        declared.copied().chain([Specialist::OPS]).collect()
    }

    /// What the packs tell every model that works for this org.
    pub async fn instructions(&self, org: OrgId) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for pack in &self.packs {
            all.extend(pack.instructions(org).await?);
        }
        Ok(all)
    }

    /// See [`Pack::notes`].
    pub async fn notes(&self, caller: &Caller, max_chars: usize) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for pack in &self.packs {
            all.extend(pack.notes(caller, max_chars).await?);
        }
        Ok(all)
    }

    /// See [`Pack::move_room`].
    pub async fn move_room(
        &self,
        tx: &mut Tx,
        bot: BotId,
        from: &RoomId,
        to: &RoomId,
    ) -> Result<()> {
        for pack in &self.packs {
            pack.move_room(tx, bot, from, to).await?;
        }
        Ok(())
    }

    /// See [`Pack::overhear`].
    pub async fn overhear(&self, bot: BotId, event: &Inbound) -> Result<()> {
        for pack in &self.packs {
            pack.overhear(bot, event).await?;
        }
        Ok(())
    }

    /// The words in a voice note. `None` means that no pack transcribes.
    pub async fn transcribe(
        &self,
        caller: &Caller,
        recording: &File,
    ) -> Option<ToolResult<String>> {
        for pack in &self.packs {
            if let Some(outcome) = pack.transcribe(caller, recording).await {
                return Some(outcome);
            }
        }
        None
    }

    /// The list that was last made for the org, if it is still in use and ends in the same tools.
    fn after_built_in(&self, org: OrgId, own: Vec<Arc<Tool>>) -> Arc<[Arc<Tool>]> {
        let earlier = self.joined.lock().get(&org).and_then(Weak::upgrade);
        if let Some(earlier) = earlier {
            let its_own = earlier.iter().skip(self.built_in.len()).map(Arc::as_ptr);
            if its_own.eq(own.iter().map(Arc::as_ptr)) {
                return earlier;
            }
        }
        let joined: Arc<[_]> = self.built_in.iter().cloned().chain(own).collect();
        self.joined.lock().insert(org, Arc::downgrade(&joined));
        joined
    }
}

#[async_trait]
impl ToolSource for Inventory {
    async fn tools(&self, org: OrgId) -> Result<Arc<[Arc<Tool>]>> {
        let mut own = Vec::new();
        for pack in &self.packs {
            own.extend(pack.org_tools(org).await?);
        }
        if own.is_empty() {
            return Ok(self.built_in.clone());
        }
        Ok(self.after_built_in(org, own))
    }

    async fn unconfigured(&self, org: OrgId) -> Result<Vec<&'static str>> {
        let mut names = Vec::new();
        for pack in &self.packs {
            names.extend(pack.unconfigured_tools(org).await?);
        }
        Ok(names)
    }

    async fn work_status(&self, org: OrgId, tool: &str, result: &Value) -> Result<Vec<WorkStatus>> {
        let mut all = Vec::new();
        for pack in &self.packs {
            all.extend(pack.work_status(org, tool, result).await?);
        }
        Ok(all)
    }

    async fn aliases(&self, org: OrgId, value: &str) -> Result<Vec<String>> {
        let mut selects = NAMED_THINGS.to_vec();
        selects.extend(self.packs.iter().flat_map(|pack| pack.named_things()));
        let sql = format!(
            "SELECT id, name FROM ({}) AS things WHERE id = $2 OR name LIKE $3 ESCAPE '!'",
            selects.join(" UNION ALL ")
        );
        let key = alias_key(value);
        let pattern = key
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_")
            .replace('*', "%");
        let select = self.store.read(AssertSqlSafe(sql));
        let things: Vec<NamedThing> = select.bind(org).bind(&key).bind(&pattern).all().await?;
        Ok(things
            .into_iter()
            .flat_map(|thing| [thing.id, thing.name])
            .collect())
    }
}
