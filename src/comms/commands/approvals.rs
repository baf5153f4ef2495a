//! Commands about actions: what waits, what happened, and taking it back.

use std::{future::ready, pin::pin};

use assent_base::error::{Error, Result};
use assent_gate::{Action, State, local_time};
use futures::TryStreamExt;

use super::{Context, Response};

const HISTORY_SHOWN: usize = 10;
/// How many of a member's latest actions are looked through.
const REACH: u32 = 50;

impl Context<'_> {
    /// A room is told only of what was asked in it.
    fn may_show(&self, action: &Action) -> bool {
        self.turn.conversation.direct || action.was_asked_in(self.turn.conversation)
    }
}

pub async fn pending(context: &Context<'_>) -> Result<Response> {
    let member = context.member();
    let (mut for_them, mut for_others) = context.turn.comms.gate.pending(member).await?;

    for actions in [&mut for_them, &mut for_others] {
        actions.retain(|action| context.may_show(action));
    }
    let section = |title: &str, actions: &[Action]| {
        let entries = actions.iter().map(|action| {
            let until = local_time(action.expires_at, member.zone());
            format!(
                "\n\n{}, asked by {}, until {until}\n{}",
                action.id,
                action.requester_name(),
                action.summary()
            )
        });
        (!actions.is_empty()).then(|| format!("{title}{}", entries.collect::<String>()))
    };
    let how = for_them
        .first()
        .map(|action| format!("Answer each where it was asked, like: yes {}", action.id));
    let sections = [
        section("Waiting for you:", &for_them),
        how,
        section("Yours, waiting for approval:", &for_others),
    ];
    let text = sections
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n");
    Ok(Response::Say(if text.is_empty() {
        "Nothing waits for you here.".to_owned()
    } else {
        text
    }))
}

pub async fn history(context: &Context<'_>) -> Result<Response> {
    let member = context.member();
    let mut actions = pin!(
        context
            .turn
            .comms
            .gate
            .latest_actions(member, REACH)
            .await?
    );
    let mut entries = Vec::new();
    while entries.len() < HISTORY_SHOWN
        && let Some(action) = actions.try_next().await?
    {
        if context.may_show(&action) {
            let asked_at = local_time(action.created_at, member.zone());
            entries.push(format!(
                "\n\n{asked_at}\n{}\n{}",
                action.summary(),
                action.verdict()
            ));
        }
    }
    if entries.is_empty() {
        return Ok(Response::Say(
            "None of your latest actions was asked for here.".to_owned(),
        ));
    }
    Ok(Response::Say(format!(
        "Your latest actions:{}",
        entries.concat()
    )))
}

pub async fn undo(context: &Context<'_>) -> Result<Response> {
    let actions = context
        .turn
        .comms
        .gate
        .latest_actions(context.member(), REACH)
        .await?;
    let mut ran = pin!(
        actions.try_filter(|action| ready(action.had_effect() || action.state() == State::Unknown))
    );
    let last = ran.try_next().await?;
    let last = last.ok_or_else(|| Error::not_found("no action of yours has run yet"))?;
    if !context.may_show(&last) {
        return Err(Error::invalid(
            "your last action was not asked for here; undo it in a direct chat",
        ));
    }
    let inverse = last.inverse().filter(|_| last.state() != State::Unknown);
    Ok(Response::Call(inverse.ok_or_else(|| {
        Error::invalid(format!(
            "your last action can't be undone: {}",
            last.summary()
        ))
    })?))
}
