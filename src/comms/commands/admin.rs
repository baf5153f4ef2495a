//! Commands with which admins run their org.

use assent_base::{error::Result, text::one_line};
use assent_core::{
    catalogue::Phrase,
    delivery::bots,
    say,
    tenancy::{Role, links, members},
};
use assent_gate::pack::CommandResponse;

use super::context::BuiltInContext;
use crate::admin::{self, Admin, Outcome, Requester};

/// The command's sender, as the layer that changes settings sees them.
fn sender<'a>(context: &'a BuiltInContext<'_>) -> Admin<'a> {
    let services = context.turn.services;
    let requester = Requester {
        gate: &services.gate,
        caller: context.caller.clone(),
        via: &context.turn.bot.bot.platform,
        is_operator: false,
    };
    Admin::member(context.store, &services.outbox, requester)
}

pub async fn invite(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let (name, role) = name_and_role(context.rest);
    if name.is_empty() {
        return Err(context.wrong_usage());
    }
    let mut tx = context.store.begin().await?;
    match admin::codes::invite_in(&sender(context), &mut tx, name, role).await? {
        Outcome::Made(issued) => {
            let bot = &context.turn.bot;
            let code = issued.code.to_string();
            let prefix = context.locale.command_prefix;
            let instructions = context.text(issued.instructions());
            let mut text = format!("{instructions}\n\n{prefix}connect {code}");
            if let Some(link) = bot.platform.connect_link(&bot.bot.profile.0, &code) {
                text.push_str(&format!("\n{link}"));
            }
            Ok(CommandResponse::Commit(tx, text))
        }
        Outcome::Waiting(action) => {
            Ok(context.commit(tx, say::commands::invitation_needs_second(&action.id)))
        }
    }
}

/// A name may have spaces, so the last word is a role only if it is spelt like one.
fn name_and_role(typed: &str) -> (&str, Option<Role>) {
    if let Some((name, last_word)) = typed.rsplit_once(char::is_whitespace)
        && let Ok(role) = last_word.parse()
    {
        return (name, Some(role));
    }
    (typed, None)
}

pub async fn members(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let mut store = context.store;
    let org = &context.member().org;
    let links = links::list(&mut store, org.id, None).await?;
    let bots = bots::all(&mut store).await?;
    let mut lines = vec![context.text(say::commands::members_heading(&org.name))];
    for member in members::all(&mut store, org.id).await? {
        let mut accounts = Vec::new();
        for link in links.iter().filter(|link| link.member_id == member.id) {
            let bot = bots.iter().find(|bot| bot.id == link.bot_id);
            let platform = bot.map_or(&link.bot_name, |bot| &bot.platform);
            let name = one_line(
                link.account_name
                    .as_deref()
                    .unwrap_or(link.account.as_str()),
            );
            accounts.push(context.text(say::commands::account_on_platform(&name, platform)));
        }
        if accounts.is_empty() {
            accounts.push(context.text(say::commands::not_connected()));
        }
        lines.push(format!(
            "• {} ({}): {}",
            member.name,
            member.role,
            accounts.join(", ")
        ));
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}

pub async fn unlink(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    if context.rest.is_empty() {
        return Err(context.wrong_usage());
    }
    let admin = context.member();
    let mut tx = context.store.begin().await?;
    let member = members::named(&mut tx, &admin.org, context.rest).await?;
    let answer = match admin::links::remove_all_in(&sender(context), &mut tx, &member).await? {
        0 => say::commands::nothing_to_unlink(&member.name),
        _ => say::commands::unlinked(&member.name),
    };
    Ok(context.commit(tx, answer))
}

pub async fn freeze(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    set_frozen(context, true, say::commands::while_frozen()).await
}

pub async fn unfreeze(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    set_frozen(context, false, say::commands::after_unfreeze()).await
}

async fn set_frozen(
    context: &BuiltInContext<'_>,
    frozen: bool,
    meaning: Phrase,
) -> Result<CommandResponse> {
    let mut tx = context.store.begin().await?;
    let news =
        admin::orgs::set_frozen_in(&sender(context), &mut tx, frozen, meaning.into()).await?;
    Ok(CommandResponse::Commit(tx, context.text(news)))
}
