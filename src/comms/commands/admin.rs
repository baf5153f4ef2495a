//! Commands with which admins run their org.

use assent_base::{error::Result, text::one_line};
use assent_core::{
    delivery::bots,
    tenancy::{links, members},
};

use super::{Context, Response};
use crate::admin::{self, Admin, Outcome, Requester};

/// The command's sender, as the layer that changes settings sees them.
fn sender<'a>(context: &'a Context<'_>) -> Admin<'a> {
    let comms = context.turn.comms;
    let requester = Requester {
        gate: &comms.gate,
        caller: context.caller.clone(),
        via: &context.turn.bot.bot.platform,
        is_operator: false,
    };
    Admin::member(context.store(), &comms.outbox, requester)
}

pub async fn invite(context: &Context<'_>) -> Result<Response> {
    let bot = &context.turn.bot;
    let with_role = context
        .rest
        .rsplit_once(char::is_whitespace)
        .and_then(|(name, role)| Some((name, role.parse().ok()?)));
    let (name, role) = with_role.map_or((context.rest, None), |(name, role)| (name, Some(role)));
    if name.is_empty() {
        return Err(context.usage());
    }
    let mut tx = context.store().begin().await?;
    let words = match admin::codes::invite_in(&sender(context), &mut tx, name, role).await? {
        Outcome::Made(issued) => {
            let code = &issued.code;
            let link = bot
                .platform
                .connect_link(&bot.bot.profile.0, &code.to_string());
            let link = link.map(|link| format!("\n{link}")).unwrap_or_default();
            format!(
                "{}\n\n{}connect {code}{link}",
                issued.instructions(),
                context.turn.prefix()
            )
        }
        Outcome::Waiting(action) => format!(
            "That needs a second person, and I have asked (request {}). You get the code here \
             after their YES.",
            action.id
        ),
    };
    Ok(Response::Commit(tx, words))
}

pub async fn members(context: &Context<'_>) -> Result<Response> {
    let mut store = context.store();
    let org = &context.member().org;
    let links = links::list(&mut store, org.id, None).await?;
    let bots = bots::all(&mut store).await?;
    let lines = members::all(&mut store, org.id)
        .await?
        .into_iter()
        .map(|member| {
            let accounts = links
                .iter()
                .filter(|link| link.member_id == member.id)
                .map(|link| {
                    let platform = bots
                        .iter()
                        .find(|bot| bot.id == link.bot_id)
                        .map_or(&link.bot_name, |bot| &bot.platform);
                    format!(
                        "{} on {platform}",
                        one_line(
                            link.account_name
                                .as_deref()
                                .unwrap_or(link.account.as_str())
                        )
                    )
                });
            let accounts = Some(accounts.collect::<Vec<_>>().join(", "))
                .filter(|accounts| !accounts.is_empty());
            format!(
                "\n• {} ({}): {}",
                member.name,
                member.role,
                accounts.as_deref().unwrap_or("not connected")
            )
        });
    Ok(Response::Say(format!(
        "Members of {}:{}",
        org.name,
        lines.collect::<String>()
    )))
}

pub async fn unlink(context: &Context<'_>) -> Result<Response> {
    if context.rest.is_empty() {
        return Err(context.usage());
    }
    let admin = context.member();
    let mut tx = context.store().begin().await?;
    let member = members::named(&mut tx, &admin.org, context.rest).await?;
    let words = match admin::links::remove_all_in(&sender(context), &mut tx, &member).await? {
        0 => format!(
            "{} had no linked account. Their codes, sessions and tokens no longer work.",
            member.name
        ),
        _ => format!(
            "{} is unlinked everywhere, and their codes, sessions and tokens no longer work.",
            member.name
        ),
    };
    Ok(Response::Commit(tx, words))
}

pub async fn freeze(context: &Context<'_>) -> Result<Response> {
    let how = format!(
        "No write runs and no post goes out until an admin sends {}unfreeze.",
        context.turn.prefix()
    );
    set_frozen(context, true, &how).await
}

pub async fn unfreeze(context: &Context<'_>) -> Result<Response> {
    set_frozen(context, false, "Writes and posts go again.").await
}

async fn set_frozen(context: &Context<'_>, frozen: bool, meaning: &str) -> Result<Response> {
    let mut tx = context.store().begin().await?;
    let news = admin::orgs::set_frozen_in(&sender(context), &mut tx, frozen, meaning).await?;
    Ok(Response::Commit(tx, news))
}
