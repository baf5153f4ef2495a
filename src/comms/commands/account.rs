//! Commands about the person's own account and conversation.

use std::collections::BTreeSet;

use assent_agent::history;
use assent_base::error::Result;
use assent_core::{
    audit,
    catalogue::Phrase,
    say, spell,
    tenancy::{Role, identity, links, members, name_key, orgs, parse_zone, sign_in},
};
use assent_gate::pack::CommandResponse;
use assent_store::Tx;
use jiff::tz::TimeZone;
use serde_json::json;

use super::{context::BuiltInContext, room};

pub async fn whoami(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let org = &member.org.name;
    let now = time_in(context, member.zone());
    let mut lines =
        vec![context.text(say::commands::whoami(&member.name, &member.role, org, &now))];
    if member.org.frozen {
        lines.push(context.text(say::commands::org_is_frozen(org)));
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}

pub async fn login(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let account = &context.turn.conversation.account;
    let who = sign_in::Principal {
        member: Some(member.clone()),
        operator: false,
    };
    let base_url = &context.turn.services.base_url;
    let mut tx = context.store.begin().await?;
    let (link, _) = sign_in::link(&mut tx, base_url, &who, Some(account)).await?;
    let lifetime = spell::duration(sign_in::LINK_LIFETIME);
    Ok(context.commit(
        tx,
        say::commands::sign_in_link(&member.org.name, &lifetime, &link),
    ))
}

/// In a group it forgets the thread for the whole org, which a viewer may not ask for.
pub async fn new(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let here = context.turn.conversation;
    let mut tx = begin_by_cancelling_request(context).await?;
    let answer = match here.shared_thread() {
        None => say::commands::history_cleared(),
        Some(_) if member.role == Role::Viewer => say::threads::cleared_for_viewer(),
        Some(shared) => {
            history::clear_shared(&mut tx, member.org.id, &shared).await?;
            say::threads::cleared_for_everyone(&member.org.name)
        }
    };
    // This comes last, or two people who ask at once could each hold rows that the other waits for.
    history::clear(&mut tx, member.org.id, member.id, here).await?;
    Ok(context.commit(tx, answer))
}

pub async fn disconnect(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let account = &context.turn.conversation.account;
    let detail = json!({
        "member": member.name,
        "bot": context.turn.bot.bot.name,
        "account": account.id,
    });
    let mut tx = begin_by_cancelling_request(context).await?;
    audit::record(
        &mut tx,
        member.org.id,
        member.into(),
        "link.removed",
        detail,
    )
    .await?;
    links::unlink(&mut tx, account, member.org.id).await?;
    Ok(context.commit(tx, say::commands::disconnected(&member.org.name)))
}

pub async fn timezone(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let zone = match context.rest {
        "" => return Ok(context.say(say::commands::time_zone(time_in(context, member.zone())))),
        typed if typed.eq_ignore_ascii_case("org") => None,
        typed => Some(parse_zone(typed)?),
    };
    let mut tx = context.store.begin().await?;
    members::set_timezone(&mut tx, member, zone.as_ref()).await?;
    let now = time_in(context, zone.as_ref().unwrap_or(&member.org.timezone));
    Ok(context.commit(tx, say::commands::time_zone_set(&now)))
}

pub async fn org(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    match name_key(context.rest).as_str() {
        "" => Ok(show_org(context)),
        "pin" => set_pinned(context, true).await,
        "unpin" => set_pinned(context, false).await,
        wanted => switch_org(context, wanted).await,
    }
}

fn show_org(context: &BuiltInContext<'_>) -> CommandResponse {
    let identity = &context.turn.identity;
    let current = &context.member().org.name;
    if identity.pinned.is_some() {
        return context.say(say::commands::room_is_pinned(current));
    }
    // Which other orgs someone is in is not for a room to read.
    if identity.members.len() == 1 || !context.turn.conversation.direct {
        return context.say(say::commands::speaking_in(current));
    }
    let orgs: Vec<_> = identity.members.iter().map(|it| &*it.org.name).collect();
    context.say(say::commands::speaking_in_one_of(
        current,
        spell::list(&orgs),
    ))
}

async fn switch_org(context: &BuiltInContext<'_>, wanted: &str) -> Result<CommandResponse> {
    let identity = &context.turn.identity;
    if identity.pinned.is_some() {
        let current = &context.member().org.name;
        return Err(context.refuse(say::commands::cannot_switch_in_pinned_room(current)));
    }
    let mut orgs = identity.members.iter().map(|member| &member.org);
    let Some(org) = orgs.find(|org| name_key(&org.name) == wanted) else {
        return Err(context.refuse(say::commands::no_such_org()));
    };
    let here = context.turn.conversation;
    let mut tx = begin_by_cancelling_request(context).await?;
    identity::choose(&mut tx, &here.account, here.group(), org.id).await?;
    Ok(context.commit(tx, say::commands::now_speaking_in(&org.name)))
}

async fn set_pinned(context: &BuiltInContext<'_>, pinned: bool) -> Result<CommandResponse> {
    let member = context.member();
    if member.role != Role::Admin {
        return Err(context.refuse(say::commands::only_admins_pin()));
    }
    let Some(room) = context.turn.conversation.group() else {
        return Err(context.refuse(say::commands::only_groups_are_pinned()));
    };
    if !pinned {
        return room::unpin(context, room).await;
    }
    let bot = &context.turn.bot.bot;
    let org = &member.org;
    let detail = json!({ "bot": bot.name, "room": room, "pinned": true });
    let mut tx = context.store.begin().await?;
    audit::record(&mut tx, org.id, member.into(), "room.pinned", detail).await?;
    if !links::pin(&mut tx, bot.id, room, org.id).await? {
        return Err(context.refuse(say::commands::pinned_by_another_org()));
    }
    Ok(context.commit(tx, say::commands::pinned(&org.name)))
}

/// A transaction in which the person's waiting request, if they have one, is cancelled.
async fn begin_by_cancelling_request(context: &BuiltInContext<'_>) -> Result<Tx> {
    let turn = context.turn;
    let mut tx = context.store.begin().await?;
    // A freeze takes the org's lock first too, before it ends each standing YES.
    for org in BTreeSet::from_iter(turn.waiting.orgs().chain([context.caller.org()])) {
        orgs::lock(&mut tx, org).await?;
    }
    turn.services.gate.withdraw(&mut tx, &turn.waiting).await?;
    Ok(tx)
}

fn time_in(context: &BuiltInContext<'_>, zone: &TimeZone) -> Phrase {
    spell::instant(context.store.clock().now(), zone)
}
