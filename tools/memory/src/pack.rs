//! What this pack brings to the program.

use assent_adapter::RoomId;
use assent_base::error::Result;
use assent_core::tenancy::{BotId, OrgId, rooms::NamedRoom};
use assent_gate::{
    Caller, Mode, Owner, Tool,
    pack::{Command, ModelTier, Pack, Specialist},
    typed,
};
use assent_store::{Store, Tx};
use async_trait::async_trait;

use crate::{
    add::{self, AddMemory},
    cache::MemoryCache,
    commands::COMMANDS,
    forget::{self, ForgetMemory},
    memories, notes, say, search,
};

const SEARCH: &str = "memorySearch";

/// The memory tools and commands, and the notes of every turn.
pub struct MemoryPack {
    store: Store,
    cache: MemoryCache,
}

impl MemoryPack {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            cache: MemoryCache::new(store),
        }
    }
}

#[async_trait]
impl Pack for MemoryPack {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        let store = &self.store;
        let about =
            "Remember a fact when asked to: for this room in a group, else for this person.";
        let add = typed::write::<AddMemory>(&(), store, add::NAME, Owner::OPS, about)?;
        let about = "Forget a remembered note. Its author or an admin may.";
        let forget = typed::write::<ForgetMemory>(&(), store, forget::NAME, Owner::OPS, about)?;
        let about = "Search the remembered notes that apply here, older ones too.";
        Ok(vec![
            add.always_asked().personal_when(add::is_personal),
            forget.always_asked().personal_when(forget::is_personal),
            typed::read(store, SEARCH, Owner::OPS, about, search::search)?,
        ])
    }

    async fn unconfigured_tools(&self, org: OrgId) -> Result<Vec<&'static str>> {
        if self.cache.has_any(org).await? {
            return Ok(Vec::new());
        }
        Ok(vec![forget::NAME, SEARCH])
    }

    fn commands(&self) -> &'static [Command] {
        COMMANDS
    }

    fn specialists(&self) -> &'static [Specialist] {
        &[Specialist {
            owner: Owner::OPS,
            subject: "remembering things",
            model: ModelTier::Utility,
            advice: None,
        }]
    }

    async fn notes(&self, caller: &Caller, max_chars: usize) -> Result<Option<String>> {
        // A token that may not search them is not to get them from the agent.
        if matches!(&caller.mode, Mode::Mcp(grant) if !grant.tools.permits(SEARCH)) {
            return Ok(None);
        }
        let scopes = self.cache.applying_to(caller).await?;
        Ok(notes::present(&scopes, caller.member.zone(), max_chars))
    }

    async fn move_room(&self, tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
        memories::move_room(tx, bot, from, to).await
    }

    async fn forget_room(&self, tx: &mut Tx, room: &NamedRoom) -> Result<Option<String>> {
        let removed = memories::remove_of_room(tx, room.org_id, room.bot_id, &room.room).await?;
        Ok((removed > 0).then(|| say::removed_with_room(removed).into()))
    }
}
