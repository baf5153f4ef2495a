//! `/role` and `/remove`, which take a member's name or a mention of them, and a member's `/join`.

use assent_base::{error::Result, text::one_line};
use assent_core::{
    say,
    tenancy::{Account, Member, identity, invitations, members},
};
use assent_gate::pack::CommandResponse;

use super::{
    admin::sender,
    context::BuiltInContext,
    mentions::{name_and_role, words_besides},
};
use crate::{
    admin::{self, Outcome},
    comms::newcomers,
};

/// A member may have been invited to a further org. A stranger's `/join` is answered before any
/// command is looked for.
pub async fn join(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let here = context.turn.conversation;
    if let Some(org) = newcomers::inviting_org(context.turn).await? {
        if !here.direct {
            return Ok(context.say(say::people::invited_write_directly()));
        }
        let mut tx = context.store.begin().await?;
        if let Some(words) = admin::invitations::renew_code(&mut tx, &here.account, org).await? {
            return Ok(context.commit(tx, words));
        }
    }
    let member = context.member();
    Ok(context.say(say::people::already_joined(&member.org.name, &member.name)))
}

pub async fn role(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let (member, role) = match mentioned_member(context).await? {
        Some((member, words)) if !words.is_empty() => (member, words.parse()?),
        Some(_) => return Err(context.wrong_usage()),
        None => match name_and_role(context.rest) {
            (name, Some(role)) => (named(context, name).await?, role),
            (_, None) => return Err(context.wrong_usage()),
        },
    };
    let mut tx = context.store.begin().await?;
    let outcome = admin::members::set_role_in(&sender(context), &mut tx, member.id, role).await?;
    let answer = match outcome {
        Outcome::Made(member) => say::people::role_set(&member.name, &member.role),
        Outcome::Waiting(action) => say::people::role_needs_second(&action.id),
    };
    Ok(context.commit(tx, answer))
}

pub async fn remove(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = match mentioned_member(context).await? {
        Some((member, words)) if words.is_empty() => member,
        None if !context.rest.is_empty() => named(context, context.rest).await?,
        _ => return Err(context.wrong_usage()),
    };
    let removals = &context.turn.services.removals;
    let ended = admin::members::remove(&sender(context), removals, &member).await?;
    let mut lines = vec![context.text(say::people::removed(&member.name, &member.org.name))];
    if !ended.is_empty() {
        lines.push(context.text(say::people::removal_ended(ended.len())));
    }
    // What the work was is not for a room to read.
    if context.turn.conversation.direct {
        lines.extend(ended.iter().map(|line| format!("• {line}")));
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}

/// The member whose account the command mentions, and its other words. `None` if it mentions no
/// account.
async fn mentioned_member(context: &BuiltInContext<'_>) -> Result<Option<(Member, String)>> {
    let (mention, id) = match context.mentions {
        [] => return Ok(None),
        [only] => match &only.id {
            Some(id) => (only, id.clone()),
            None => return Ok(None),
        },
        _ => return Err(context.wrong_usage()),
    };
    let words = words_besides(context.rest, context.mentions);
    let words = words.ok_or_else(|| context.wrong_usage())?;
    let org = &context.member().org;
    let account = Account {
        bot: context.turn.bot.bot.id,
        id,
    };
    let mut store = context.store;
    let mut candidates = identity::identify(&mut store, &account, None)
        .await?
        .members;
    candidates.extend(invitations::open_for(&mut store, &account).await?);
    match candidates
        .into_iter()
        .find(|member| member.org.id == org.id)
    {
        Some(member) => Ok(Some((member, words))),
        None => Err(context.refuse(say::people::not_a_member(
            &one_line(&mention.text),
            &org.name,
        ))),
    }
}

async fn named(context: &BuiltInContext<'_>, name: &str) -> Result<Member> {
    let mut store = context.store;
    members::named(&mut store, &context.member().org, name).await
}
