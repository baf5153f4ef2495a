//! What a pack can bring.

use std::sync::Arc;

use assent_adapter::{Inbound, RoomId};
use assent_base::error::Result;
use assent_core::{
    files::File,
    jobs::Runner,
    tenancy::{BotId, OrgId, rooms::NamedRoom},
};
use assent_store::Tx;
use async_trait::async_trait;
use serde_json::Value;

use super::{
    command::Command,
    specialist::Specialist,
    work::{AnyReader, QueuedWork},
};
use crate::{Caller, Tool, ToolResult, WorkStatus};

/// A set of tools, with whatever else they need. Every method has a default that brings nothing,
/// so a pack implements only those that it uses.
#[async_trait]
pub trait Pack: Send + Sync {
    /// The tools that every org has. This is called once, as the program starts.
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        Ok(Vec::new())
    }

    /// The tools that this org has added. This is called several times in a turn, so it must
    /// answer from a cache, with the same `Arc`s for as long as the tools are unchanged.
    async fn org_tools(&self, _: OrgId) -> Result<Vec<Arc<Tool>>> {
        Ok(Vec::new())
    }

    /// The built-in tools that have nothing behind them in this org, such as a provider. A model
    /// is not offered them. This is called in every turn, so it must answer from a cache.
    async fn unconfigured_tools(&self, _: OrgId) -> Result<Vec<&'static str>> {
        Ok(Vec::new())
    }

    /// SQL for the things that its tools take by id or by name, so that a policy's condition fits
    /// both. Each statement selects an `id` and a `name` for the org `$1`. The name is in lower
    /// case, with hyphens for spaces.
    fn named_things(&self) -> &'static [&'static str] {
        &[]
    }

    fn commands(&self) -> &'static [Command] {
        &[]
    }

    /// The specialists that own its tools. Several packs may share one.
    fn specialists(&self) -> &'static [Specialist] {
        &[]
    }

    /// What every model that works for this org is told, after its role's instructions.
    async fn instructions(&self, _: OrgId) -> Result<Option<String>> {
        Ok(None)
    }

    /// What people have asked this caller's model to know, as data, in at most `max_chars`. This is
    /// called in every turn, so it must answer from a cache.
    async fn notes(&self, _: &Caller, _max_chars: usize) -> Result<Option<String>> {
        Ok(None)
    }

    /// The words in a voice note. `None` means that this pack does not transcribe.
    async fn transcribe(&self, _: &Caller, _recording: &File) -> Option<ToolResult<String>> {
        None
    }

    /// Hears a message in a group that is not for the bot, or that another bot sent. This is called
    /// for each of them, so it must answer from a cache, and store only what it acts on.
    async fn overhear(&self, _: BotId, _: &Inbound) -> Result<()> {
        Ok(())
    }

    /// Registers the workers of its jobs, on a node that is starting.
    fn register_jobs(&self, _: &mut Runner) {}

    /// Its regular work. Every node runs this beside its jobs, and drops it to stop.
    async fn run_in_background(&self) {}

    /// Deletes the rows that it has kept for long enough. Every node calls this hourly.
    async fn prune(&self) -> Result<()> {
        Ok(())
    }

    /// What it has yet to do for an org. Whoever removes a bot, a file or a member is shown the
    /// work that needs it, and that work then fails aloud.
    async fn queued_work(
        &self,
        _: &mut AnyReader<'_>,
        _: OrgId,
    ) -> Result<Vec<Box<dyn QueuedWork>>> {
        Ok(Vec::new())
    }

    /// Where the work stands now that a built-in tool left to a job when it returned `result`.
    /// Every pack is asked, and has nothing to say of another's tool.
    async fn work_status(&self, _: OrgId, _tool: &str, _result: &Value) -> Result<Vec<WorkStatus>> {
        Ok(Vec::new())
    }

    /// Lets go of a bot, in the transaction that removes it.
    async fn forget_bot(&self, _: &mut Tx, _: BotId) -> Result<()> {
        Ok(())
    }

    /// Deletes what it keeps for a room, in the transaction that removes it. Returns a line that
    /// names that, if there was anything.
    async fn forget_room(&self, _: &mut Tx, _: &NamedRoom) -> Result<Option<String>> {
        Ok(None)
    }

    /// Follows a group to the new id that its platform has given it.
    async fn move_room(&self, _: &mut Tx, _: BotId, _from: &RoomId, _to: &RoomId) -> Result<()> {
        Ok(())
    }

    /// Keeps a restored backup from repeating work that may have been done since it was made.
    /// Returns a line for each piece of work that is now held. The orgs are locked.
    async fn hold_after_restore(&self, _: &mut Tx, _orgs: &[OrgId]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
