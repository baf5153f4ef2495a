//! Commands with which admins run their org.

use assent_base::{error::Result, text::one_line};
use assent_core::{
    catalogue::Phrase,
    delivery::bots,
    say, spell,
    tenancy::{invitations, links, members},
};
use assent_gate::pack::CommandResponse;

use super::context::BuiltInContext;
use crate::admin::{self, Admin, Requester};

/// The command's sender, as the layer that changes settings sees them.
pub fn sender<'a>(context: &'a BuiltInContext<'_>) -> Admin<'a> {
    let services = context.turn.services;
    let requester = Requester {
        gate: &services.gate,
        caller: context.caller.clone(),
        via: &context.turn.bot.bot.platform,
        is_operator: false,
    };
    Admin::member(context.store, &services.outbox, requester)
}

pub async fn members(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let mut store = context.store;
    let org = &context.member().org;
    let links = links::list(&mut store, org.id, None).await?;
    let invited = invitations::list(&mut store, org.id).await?;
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
            accounts.push(context.text(match invited.get(&member.id) {
                Some(account) => say::people::open_invitation(account),
                None => say::commands::not_connected(),
            }));
        }
        let mut rights = vec![context.text(say::tenancy::role(&member.role))];
        rights.extend(member.groups.iter().map(|group| format!("@{group}")));
        if !member.is_confirmed {
            rights.push(context.text(say::people::unconfirmed()));
        }
        let rights = spell::list(&rights);
        let accounts = spell::list(&accounts);
        lines.push(context.write(|| format!("• {} ({rights}): {accounts}", member.name)));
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
