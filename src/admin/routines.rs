//! Adding, pausing, running and removing an org's routines.

use std::sync::Arc;

use assent_adapter::{Overhears, Platform};
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::bots,
    jobs::Queue,
    tenancy::{BotId, Member, OrgId, members, name_key, orgs, rooms::NamedRoom},
};
use assent_gate::{Call, ToolError, ToolSource, pack::find_tool, usage};
use assent_routines::{
    CREATE_TOOL, Definition, Routine, Trigger,
    manage::{self, Added, NewRoutine},
    storage,
};
use assent_store::{Reader, Store};

use super::{context::Admin, error::AdminResult};

/// A routine of a room's, to [`add`].
pub struct RoomRoutine<'a> {
    pub name: &'a str,
    pub owner: &'a Member,
    pub room: &'a NamedRoom,
    pub definition: Definition,
    pub wants_new_secret: bool,
}

/// What can be done to a routine that exists.
#[derive(Clone, Copy)]
pub enum Change {
    Run,
    Pause,
    Resume,
    Remove,
}

/// Adds a routine, or replaces the settings of the one with its name. Also returns a warning, if it
/// will hear less than was asked for.
///
/// A routine reads with its owner's rights, so only the operator makes one in another's name.
pub async fn add(
    admin: &Admin<'_>,
    platforms: &[Arc<dyn Platform>],
    new: RoomRoutine<'_>,
) -> AdminResult<(Added, Option<String>)> {
    let by = match admin.acting_member() {
        Some(member) if member.id == new.owner.id => admin.authorize()?,
        _ => admin.authorize_operator()?,
    };
    if let Some(requester) = &admin.requester {
        let gate = requester.gate;
        gate.require_own_yes_is_enough(new.owner, CREATE_TOOL)
            .await?;
    }
    let mut warning = None;
    if let Trigger::Watch { from, .. } = &new.definition.trigger {
        let overhears = overhears(admin.store, platforms, new.room.bot_id).await?;
        let mut store = admin.store;
        warning = check_watch(&mut store, new.room, overhears, from).await?;
    }
    let routine = NewRoutine {
        name: Some(new.name),
        owner: new.owner,
        room: Some(new.room),
        definition: new.definition,
        wants_new_secret: new.wants_new_secret,
    };
    let (queue, _) = Queue::new(admin.store);
    let mut tx = admin.store.begin().await?;
    orgs::lock(&mut tx, admin.org.id).await?;
    let replaced = storage::find(&mut tx, admin.org.id, new.name).await?;
    if admin.requester.is_some() && replaced.is_some_and(|it| it.is_private) {
        return Err(Error::invalid("a private routine has that name; choose another").into());
    }
    let added = manage::add(&mut tx, &queue, by, routine).await?;
    tx.commit().await?;
    Ok((added, warning))
}

/// Reads `pods namespace=prod` for a routine to run, as chat reads it after `!` or `!run`.
pub async fn read_call(tools: &dyn ToolSource, room: &NamedRoom, typed: &str) -> Result<Call> {
    let typed = typed.trim().trim_start_matches(['!', '/']);
    let (name, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let tools = tools.tools(room.org_id).await?;
    let Some(tool) = find_tool(tools.iter(), name) else {
        return Err(Error::invalid(format!("there is no tool named {name}")));
    };
    let name = tool.name();
    if !room.tools.permits(name) {
        let refusal = format!("{name} is not among the tools of #{}", room.name);
        return Err(Error::invalid(refusal));
    }
    let args = usage::read_arguments(tool, rest.trim());
    Ok(Call {
        tool: name.to_owned(),
        args: args.map_err(|cause| Error::invalid(format!("the call of {name}: {cause}")))?,
    })
}

/// Changes a routine for its owner, or a room's for an admin. Returns the routine as it was.
///
/// An owner who is no admin removes a room's routine through the gate, as in chat.
pub async fn change(admin: &Admin<'_>, name: &str, change: Change) -> AdminResult<Routine> {
    let by = admin.actor();
    let (queue, _) = Queue::new(admin.store);
    let mut tx = admin.store.begin().await?;
    orgs::lock(&mut tx, admin.org.id).await?;
    let routine = storage::named(&mut tx, admin.org.id, name).await?;
    let member = admin.acting_member();
    if member.is_some_and(|member| !routine.may_be_changed_by(member)) {
        let missing = format!("there is no routine named {}", name.trim());
        return Err(ToolError::not_found(missing).into());
    }
    if matches!(change, Change::Remove) && !routine.is_private {
        admin.authorize()?;
    }
    match change {
        Change::Run => assent_routines::by_hand(&mut tx, &queue, by, &routine).await?,
        Change::Pause => manage::pause(&mut tx, by, &routine).await?,
        Change::Resume => manage::resume(&mut tx, &queue, by, &routine).await?,
        Change::Remove => manage::remove(&mut tx, by, &routine).await?,
    }
    tx.commit().await?;
    Ok(routine)
}

/// Whose messages a bot hears unaddressed. This may ask its platform.
pub async fn overhears(
    mut store: &Store,
    platforms: &[Arc<dyn Platform>],
    bot: BotId,
) -> AdminResult<Overhears> {
    let bots = bots::all(&mut store).await?;
    let bot = bots.iter().find(|it| it.id == bot);
    let platform = bot.and_then(|bot| platforms.iter().find(|it| it.name() == bot.platform));
    let (Some(bot), Some(platform)) = (bot, platform) else {
        return Ok(Overhears::Nobody);
    };
    Ok(platform.overhears(&bot.settings(store)?).await?)
}

/// Refuses a watch for messages that cannot reach the bot.
pub async fn check_watch(
    db: &mut impl Reader,
    room: &NamedRoom,
    overhears: Overhears,
    from: &[String],
) -> Result<Option<String>> {
    let org = room.org_id;
    let room = &room.name;
    match overhears {
        Overhears::PeopleAndBots => Ok(None),
        Overhears::PeopleAndClaimedBots => Ok(from.is_empty().then(|| {
            format!(
                "anyone in #{room} could pass for a bot, so only members start it; \
                 name a bot's account to let it in (on the command line: --from)"
            )
        })),
        Overhears::People if are_members(db, org, from).await? => Ok(None),
        Overhears::People => Err(Error::invalid(format!(
            "the bot can't see other bots' messages in #{room}, since its platform passes none \
             on. Use a webhook, or name only members as senders (on the command line: --webhook or \
             --from)"
        ))),
        Overhears::Nobody => Err(Error::invalid(format!(
            "the bot can't see the messages in #{room} that don't address it. Use a webhook (on \
             the command line: --webhook), or let it read them: turn on Discord's Message Content \
             Intent, or turn off Telegram's privacy mode"
        ))),
    }
}

/// Whether there are names, and each is a member's.
async fn are_members(db: &mut impl Reader, org: OrgId, names: &[String]) -> Result<bool> {
    let members = members::all(db, org).await?;
    let is_member = |name: &String| {
        members
            .iter()
            .any(|it| name_key(&it.name) == name_key(name))
    };
    Ok(!names.is_empty() && names.iter().all(is_member))
}
