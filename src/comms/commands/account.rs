//! Commands about the person's own account and conversation.

use assent_agent::history;
use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::{
    audit,
    tenancy::{Role, identity, links, members, name_key, parse_zone, sign_in},
};
use assent_gate::local_time;
use assent_store::Tx;
use serde_json::json;

use super::{Context, Response};

impl Context<'_> {
    /// A transaction in which the person's waiting request, if they have one, is cancelled.
    async fn begin_afresh(&self) -> Result<Tx> {
        let mut tx = self.store().begin().await?;
        self.turn
            .comms
            .gate
            .withdraw(&mut tx, &self.turn.waiting)
            .await?;
        Ok(tx)
    }

    fn local_now(&self, zone: &jiff::tz::TimeZone) -> String {
        local_time(self.store().clock().now(), zone)
    }
}

pub async fn whoami(context: &Context<'_>) -> Result<Response> {
    let member = context.member();
    let name = &member.name;
    let role = member.role;
    let org = &member.org.name;
    let now = context.local_now(member.zone());
    let frozen = if member.org.frozen {
        format!("\n{org} is frozen: no write runs.")
    } else {
        String::new()
    };
    Ok(Response::Say(format!(
        "You are {name} ({role}) in {org}.\nYour time is {now}.{frozen}"
    )))
}

pub async fn login(context: &Context<'_>) -> Result<Response> {
    let member = context.member();
    let account = &context.turn.conversation.account;
    let mut tx = context.store().begin().await?;
    let who = sign_in::Principal {
        member: Some(member.clone()),
        operator: false,
    };
    let (link, _) =
        sign_in::link(&mut tx, &context.turn.comms.base_url, &who, Some(account)).await?;
    let org = &member.org.name;
    let lifetime = spell_duration(sign_in::LINK_LIFETIME);
    Ok(Response::Commit(
        tx,
        format!("This signs you in to {org}'s console. It works once, within {lifetime}.\n{link}"),
    ))
}

pub async fn new(context: &Context<'_>) -> Result<Response> {
    let mut tx = context.begin_afresh().await?;
    history::clear(
        &mut tx,
        context.caller.org(),
        context.member().id,
        &context.turn.conversation.thread(),
    )
    .await?;
    Ok(Response::Commit(
        tx,
        "Starting afresh: I have forgotten this conversation.".to_owned(),
    ))
}

pub async fn disconnect(context: &Context<'_>) -> Result<Response> {
    let member = context.member();
    let account = &context.turn.conversation.account;
    let mut tx = context.begin_afresh().await?;
    let detail =
        json!({ "member": member.name, "bot": context.turn.bot.bot.name, "account": account.id });
    audit::record(
        &mut tx,
        member.org.id,
        member.into(),
        "link.removed",
        detail,
    )
    .await?;
    links::unlink(&mut tx, account, member.org.id).await?;
    Ok(Response::Commit(
        tx,
        format!(
            "Disconnected from {}. A new connect code links this account again.",
            member.org.name
        ),
    ))
}

pub async fn timezone(context: &Context<'_>) -> Result<Response> {
    let member = context.member();
    let prefix = context.turn.prefix();
    let zone = match context.rest {
        "" => {
            let how = format!(
                "To change it: {prefix}timezone Europe/Berlin, or {prefix}timezone org for your \
                 org's."
            );
            return Ok(Response::Say(format!(
                "Your time is {}.\n{how}",
                context.local_now(member.zone())
            )));
        }
        typed if typed.eq_ignore_ascii_case("org") => None,
        typed => Some(parse_zone(typed)?),
    };
    let mut tx = context.store().begin().await?;
    members::set_timezone(&mut tx, member, zone.as_ref()).await?;
    let now = context.local_now(zone.as_ref().unwrap_or(&member.org.timezone));
    Ok(Response::Commit(tx, format!("Your time is now {now}.")))
}

pub async fn org(context: &Context<'_>) -> Result<Response> {
    let identity = &context.turn.identity;
    let current = &context.member().org.name;
    let prefix = context.turn.prefix();
    let wanted = name_key(context.rest);
    match wanted.as_str() {
        "" if identity.pinned.is_some() => {
            Ok(Response::Say(format!("This room is pinned to {current}.")))
        }
        // Which other orgs someone is in is not for a room to read.
        "" if identity.members.len() == 1 || !context.turn.conversation.direct => {
            Ok(Response::Say(format!("You are speaking in {current}.")))
        }
        "" => {
            let orgs: Vec<_> = identity
                .members
                .iter()
                .map(|member| &*member.org.name)
                .collect();
            Ok(Response::Say(format!(
                "You are speaking in {current}. Your orgs: {}. To switch: {prefix}org NAME",
                orgs.join(", ")
            )))
        }
        "pin" => pin(context, true).await,
        "unpin" => pin(context, false).await,
        _ if identity.pinned.is_some() => {
            Err(Error::invalid(format!("this room is pinned to {current}")))
        }
        _ => {
            let chosen = identity
                .members
                .iter()
                .find(|member| name_key(&member.org.name) == wanted);
            let org = &chosen
                .ok_or_else(|| {
                    Error::not_found("this account is not linked to an org of that name")
                })?
                .org;
            let mut tx = context.begin_afresh().await?;
            let here = context.turn.conversation;
            identity::choose(&mut tx, &here.account, here.group(), org.id).await?;
            Ok(Response::Commit(
                tx,
                format!("You are now speaking in {}.", org.name),
            ))
        }
    }
}

async fn pin(context: &Context<'_>, pinned: bool) -> Result<Response> {
    let member = context.member();
    let conversation = context.turn.conversation;
    if member.role != Role::Admin {
        return Err(Error::invalid("only an admin can pin or unpin a room"));
    }
    let room = conversation
        .room()
        .filter(|_| !conversation.direct)
        .ok_or_else(|| Error::invalid("only a group can be pinned"))?;
    let bot = conversation.account.bot;
    let org = &member.org;
    let mut tx = context.store().begin().await?;
    let detail = json!({ "bot": context.turn.bot.bot.name, "room": room, "pinned": pinned });
    audit::record(&mut tx, org.id, member.into(), "room.pinned", detail).await?;
    let words = match pinned {
        true if links::pin(&mut tx, bot, room, org.id).await? => {
            format!(
                "This room is pinned to {0}: only {0}'s members are answered here.",
                org.name
            )
        }
        true => return Err(Error::invalid("another org has pinned this room")),
        false if links::unpin(&mut tx, bot, room, org.id).await? => {
            "This room is no longer pinned.".to_owned()
        }
        false => return Err(Error::invalid("this room is not pinned")),
    };
    Ok(Response::Commit(tx, words))
}
