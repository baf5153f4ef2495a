//! Whether a tool may be used where a call is made: by the room's own tools, and by the rooms that
//! policy keeps it to.

use std::sync::Arc;

use assent_adapter::RoomId;
use assent_base::{error::Result, language::Localized};
use assent_core::{
    say,
    tenancy::{
        BotId, OrgId,
        rooms::{self, GroupSettings},
    },
};
use assent_store::{SettingsCache, Store};
use serde_json::Value;

use super::org_rules::OrgRules;
use crate::{
    action::Step,
    caller::Caller,
    rules::policy::{Policy, describe_rooms},
    tool::Tool,
    tool_error::{ToolError, ToolResult},
};

/// Reads the settings of the group that a call is made in. Outside a group it reads nothing.
#[derive(Clone)]
pub struct RoomReader {
    store: Store,
    cache: Arc<SettingsCache<(OrgId, BotId, RoomId), GroupSettings>>,
}

/// Why a tool may not be used here.
enum Refusal<'a> {
    ClosedRoom,
    NotAmongItsTools,
    KeptToOtherRooms(&'a Policy),
    KeptFromSomeMembers(&'a Policy),
}

impl RoomReader {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            cache: Arc::new(SettingsCache::new(store)),
        }
    }

    /// For listing and showing. A call is checked against the database.
    pub async fn cached(&self, caller: &Caller) -> Result<Option<Arc<GroupSettings>>> {
        let Some((bot, room)) = caller.mode.group() else {
            return Ok(None);
        };
        let org = caller.org();
        let load = || async move { rooms::settings_at(&mut &self.store, org, bot, room).await };
        let key = (org, bot, room.clone());
        self.cache.get(key, load).await.map(Some)
    }

    /// Fails unless the tool may be used where the caller is. As with who may call it, a write's
    /// conditions are left until it is prepared.
    pub async fn admit(
        &self,
        rules: &OrgRules,
        caller: &Caller,
        tool: &Tool,
        args: Option<&Value>,
    ) -> ToolResult<()> {
        let group = self.current(caller).await?;
        let args = args.filter(|args| tool.as_read(args).is_some());
        match judge_tool(rules, group.as_ref(), tool, args) {
            Ok(()) => Ok(()),
            Err(refusal) => Err(self.explain(refusal, caller, tool.name()).await?),
        }
    }

    /// Fails unless policy lets these steps run where the caller is, with their exact arguments and
    /// all that they count as.
    pub async fn admit_steps(
        &self,
        rules: &OrgRules,
        caller: &Caller,
        steps: &[&Step],
    ) -> ToolResult<()> {
        if rules.fitting(steps.iter().copied()).next().is_none() {
            return Ok(());
        }
        let group = self.current(caller).await?;
        for step in steps {
            let judged = step.ruled_calls().try_for_each(|(tool, args)| {
                judge_policies(rules, group.as_ref(), tool, Some(args))
            });
            if let Err(refusal) = judged {
                return Err(self.explain(refusal, caller, &step.tool).await?);
            }
        }
        Ok(())
    }

    async fn current(&self, caller: &Caller) -> Result<Option<GroupSettings>> {
        let Some((bot, room)) = caller.mode.group() else {
            return Ok(None);
        };
        let settings = rooms::settings_at(&mut &self.store, caller.org(), bot, room).await?;
        Ok(Some(settings))
    }

    async fn explain(
        &self,
        refusal: Refusal<'_>,
        caller: &Caller,
        tool: &str,
    ) -> Result<ToolError> {
        let why = match refusal {
            Refusal::ClosedRoom => say::rooms::shared_room_is_closed(),
            Refusal::NotAmongItsTools => say::rooms::not_in_this_room(tool),
            Refusal::KeptFromSomeMembers(policy) => {
                say::rooms::not_in_a_group(Localized::from_fn(|| policy.title()), tool)
            }
            Refusal::KeptToOtherRooms(policy) => {
                let all = rooms::all(&mut &self.store, caller.org()).await?;
                let allowed = policy.rule.rooms.as_deref().unwrap_or_default();
                let rooms = Localized::from_fn(|| describe_rooms(allowed, &all));
                say::rooms::only_in_rooms(Localized::from_fn(|| policy.title()), tool, rooms)
            }
        };
        Ok(ToolError::forbidden(why))
    }
}

/// Whether the call could be made in `group`, or outside any group. Without `args`, whether some
/// call of the tool could.
pub fn may_be_used(
    rules: &OrgRules,
    group: Option<&GroupSettings>,
    tool: &Tool,
    args: Option<&Value>,
) -> bool {
    judge_tool(rules, group, tool, args).is_ok()
}

fn judge_tool<'a>(
    rules: &'a OrgRules,
    group: Option<&GroupSettings>,
    tool: &'a Tool,
    args: Option<&'a Value>,
) -> Result<(), Refusal<'a>> {
    match group {
        Some(group) if group.is_closed() => Err(Refusal::ClosedRoom),
        Some(group) if !group.permits(tool.name()) => Err(Refusal::NotAmongItsTools),
        _ => judge_policies(rules, group, tool.name(), args),
    }
}

fn judge_policies<'a>(
    rules: &'a OrgRules,
    group: Option<&GroupSettings>,
    tool: &'a str,
    args: Option<&'a Value>,
) -> Result<(), Refusal<'a>> {
    let here = group.and_then(|group| group.id);
    let names_this_room = |policy: &Policy| here.is_some_and(|id| policy.rule.names_room(id));
    let mut restricting = None;
    for policy in rules.policies_for(tool, args) {
        if policy.rule.rooms.is_some() && !names_this_room(policy) {
            return Err(Refusal::KeptToOtherRooms(policy));
        }
        let is_write = || rules.tool(tool).is_some_and(|tool| tool.is_write());
        if group.is_some() && policy.rule.keeps_from_some_members(is_write()) {
            restricting = Some(policy);
        }
    }
    let Some(policy) = restricting else {
        return Ok(());
    };
    let is_named = match args {
        Some(_) => rules.policies_for(tool, args).any(names_this_room),
        // A policy with a condition may name it for some calls.
        None => rules.covering(tool).any(names_this_room),
    };
    if is_named {
        Ok(())
    } else {
        Err(Refusal::KeptFromSomeMembers(policy))
    }
}
