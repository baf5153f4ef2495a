//! Commands about actions: what waits, what happened, and taking it back.

use std::{future::ready, pin::pin};

use assent_base::{error::Result, language::Localized};
use assent_core::{say, spell};
use assent_gate::{Action, State, pack::CommandResponse};
use futures::TryStreamExt;

use super::context::BuiltInContext;

const HISTORY_SHOWN: usize = 10;
/// How many of a member's latest actions are looked through.
const MAX_SEARCHED: u32 = 50;

pub async fn pending(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let gate = &context.turn.services.gate;
    let (mut for_them, mut for_others) = gate.pending(context.member()).await?;
    for_them.retain(|action| may_show(context, action));
    for_others.retain(|action| may_show(context, action));
    let here = context.turn.conversation;
    for action in gate.cards_for(context.member(), here).await? {
        if for_them.iter().all(|listed| listed.id != action.id) {
            for_them.push(action);
        }
    }

    let mut paragraphs = Vec::new();
    if let Some(first) = for_them.first() {
        paragraphs.push(context.text(say::commands::waiting_for_you()));
        paragraphs.extend(for_them.iter().map(|it| describe_waiting(context, it)));
        paragraphs.push(context.text(say::commands::how_to_answer(&first.id)));
    }
    if !for_others.is_empty() {
        paragraphs.push(context.text(say::commands::waiting_for_others()));
        paragraphs.extend(for_others.iter().map(|it| describe_waiting(context, it)));
    }
    for yes in gate.standing(context.member(), here).await? {
        let until = spell::instant(yes.expires_at, context.member().zone());
        paragraphs.push(context.text(say::gate_cards::standing_listed(&yes.tool, &until)));
    }
    if paragraphs.is_empty() {
        return Ok(context.say(say::commands::nothing_waits()));
    }
    Ok(CommandResponse::Say(paragraphs.join("\n\n")))
}

fn describe_waiting(context: &BuiltInContext<'_>, action: &Action) -> String {
    let until = spell::instant(action.expires_at, context.member().zone());
    context.write(|| {
        let heading = say::commands::waiting_action(&action.id, action.requester_name(), &until);
        format!("{heading}\n{}", action.summary())
    })
}

pub async fn history(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let gate = &context.turn.services.gate;
    let mut actions = pin!(gate.latest_actions(member, MAX_SEARCHED).await?);
    let mut entries = Vec::new();
    while entries.len() < HISTORY_SHOWN
        && let Some(action) = actions.try_next().await?
    {
        if may_show(context, &action) {
            let asked_at = spell::instant(action.created_at, member.zone());
            let entry = || format!("{asked_at}\n{}\n{}", action.summary(), action.status_line());
            let mut lines = vec![context.write(entry)];
            let work = gate.work_of(&action).await?;
            if work.belies_done() {
                lines.extend(work.0.into_iter().map(|it| context.text(it.words)));
            }
            entries.push(lines.join("\n"));
        }
    }
    if entries.is_empty() {
        return Ok(context.say(say::commands::no_latest_actions()));
    }
    entries.insert(0, context.text(say::commands::latest_actions()));
    Ok(CommandResponse::Say(entries.join("\n\n")))
}

/// Asks for the calls that reverse the person's last action. They need a YES like any others.
pub async fn undo(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let gate = &context.turn.services.gate;
    let actions = gate.latest_actions(context.member(), MAX_SEARCHED).await?;
    let may_have_run =
        |action: &Action| ready(action.had_effect() || action.state() == State::Unknown);
    let Some(last) = pin!(actions.try_filter(may_have_run)).try_next().await? else {
        return Err(context.refuse(say::commands::nothing_has_run()));
    };
    if !may_show(context, &last) {
        return Err(context.refuse(say::commands::undo_in_direct_chat()));
    }
    match last.inverse() {
        Some(calls) if last.state() != State::Unknown => Ok(CommandResponse::Call(calls)),
        _ => Err(
            context.refuse(say::commands::cannot_undo(Localized::from_fn(|| {
                last.summary()
            }))),
        ),
    }
}

/// A room is told only of what was asked in it.
fn may_show(context: &BuiltInContext<'_>, action: &Action) -> bool {
    let here = context.turn.conversation;
    here.direct || action.was_asked_in(here)
}
