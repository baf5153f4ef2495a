//! `/room`, and unpinning a group.

use assent_adapter::RoomId;
use assent_base::error::Result;
use assent_core::{
    say, spell,
    tenancy::{Role, rooms},
};
use assent_gate::{Preview, pack::CommandResponse};

use super::{admin::sender, context::BuiltInContext};
use crate::admin;

pub async fn room(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    match (context.turn.conversation.group(), context.rest) {
        (Some(here), "") => show(context, here).await,
        (Some(here), typed) => name(context, here, typed).await,
        (None, "") => list(context).await,
        (None, _) => Err(context.refuse(say::rooms::only_groups_are_named())),
    }
}

async fn show(context: &BuiltInContext<'_>, here: &RoomId) -> Result<CommandResponse> {
    let mut store = context.store;
    let org = &context.member().org;
    let settings = rooms::settings_at(&mut store, org.id, context.turn.bot.bot.id, here).await?;
    let mut heading = context.text(match &settings.name {
        Some(name) => say::rooms::room_heading(name, &org.name),
        None => say::rooms::room_has_no_name(),
    });
    if settings.is_shared {
        heading = format!("{heading} {}", context.text(say::rooms::room_is_shared()));
    }
    let tools = context.write(|| admin::rooms::describe_tools(&settings.tools, settings.is_shared));
    let mut shown = Preview::new(heading).field(context.text(say::rooms::label_tools()), tools);
    if let Some(mut instructions) = settings.instructions {
        if settings.is_shared {
            instructions = context.text(say::rooms::instructions_not_shown());
        }
        shown = shown.field(context.text(say::rooms::label_instructions()), instructions);
    }
    let shown = shown.field(context.text(say::rooms::label_id()), here);
    Ok(CommandResponse::Say(context.write(|| shown.in_full())))
}

async fn name(context: &BuiltInContext<'_>, here: &RoomId, typed: &str) -> Result<CommandResponse> {
    let member = context.member();
    if member.role != Role::Admin {
        return Err(context.refuse(say::rooms::only_admins_name()));
    }
    // Slack and Discord turn `#ops` into a link, which holds only the channel's id.
    let unlinked = typed.trim_matches(['<', '>']);
    if unlinked.starts_with('#') && rooms::key(unlinked) == rooms::key(here.as_str()) {
        return Err(context.refuse(say::rooms::name_is_an_id()));
    }
    let bot = &context.turn.bot.bot;
    let mut tx = context.store.begin().await?;
    let before = rooms::at(&mut tx, member.org.id, bot.id, here).await?;
    let room = admin::rooms::name_in(&sender(context), &mut tx, bot, here, typed).await?;
    let news = match before.filter(|before| before.name != room.name) {
        Some(before) => say::rooms::room_renamed(&before.name, &room.name),
        None => say::rooms::room_named(&room.name, &member.org.name),
    };
    Ok(context.commit(tx, news))
}

async fn list(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let mut store = context.store;
    let org = &context.member().org;
    let all = rooms::all(&mut store, org.id).await?;
    if all.is_empty() {
        return Ok(context.say(say::rooms::org_has_no_rooms(&org.name)));
    }
    let names: Vec<_> = all.iter().map(|room| format!("#{}", room.name)).collect();
    Ok(context.say(say::rooms::rooms_of_org(&org.name, spell::list(&names))))
}

/// `/org unpin`. A room's name goes with its pin.
pub async fn unpin(context: &BuiltInContext<'_>, here: &RoomId) -> Result<CommandResponse> {
    let mut store = context.store;
    let bot = &context.turn.bot.bot;
    let admin = sender(context);
    if let Some(room) = rooms::at(&mut store, context.caller.org(), bot.id, here).await? {
        admin::rooms::remove(&admin, &context.turn.services.removals, &room).await?;
        return Ok(context.say(say::rooms::room_removed(&room.name)));
    }
    let mut tx = store.begin().await?;
    admin::rooms::unpin_in(&admin, &mut tx, bot, here).await?;
    Ok(context.commit(tx, say::commands::unpinned()))
}
