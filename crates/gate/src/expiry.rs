//! What happens to an action while nobody answers: its reminders, and its expiry.

use assent_adapter::ReplyToken;
use assent_base::error::Result;
use assent_store::{Store, Tx};

use crate::{
    action::{Action, ReminderKind, State, state_machine::Event},
    ledger::{
        actions,
        waiting::{self, Waiting},
    },
    transitions::{Transitions, Trigger},
};

const BATCH: u32 = 100;

/// Expires, or sends the reminder of, every action whose time has come.
pub async fn expire_and_remind(store: &Store, transitions: &Transitions) -> Result<()> {
    loop {
        let due = actions::due(store, BATCH).await?;
        let mut outcome = Ok(());
        for action in &due {
            // An action that fails holds up no other.
            outcome = outcome.and(expire_or_remind(store, transitions, action).await);
        }
        if outcome.is_err() || due.len() < BATCH as usize {
            return outcome;
        }
    }
}

/// Takes the actions that are over out of a thread. Any whose time is up expires first.
pub async fn forget_ended(transitions: &Transitions, tx: &mut Tx, waiting: &Waiting) -> Result<()> {
    for action in &waiting.actions {
        if waiting.is_open(action) {
            continue;
        }
        if action.state().is_waiting() {
            expire(transitions, tx, action).await?;
        }
        waiting::remove(tx, &waiting.thread, action.id).await?;
    }
    Ok(())
}

/// Sends the short form of the person's own prompt, if they have yet to answer it.
pub async fn remind_requester(
    transitions: &Transitions,
    tx: &mut Tx,
    waiting: &Waiting,
    reply_token: Option<&ReplyToken>,
) -> Result<()> {
    let Some(own) = waiting.own() else {
        return Ok(());
    };
    let mut action = actions::lock(tx, own).await?;
    if action.state() != State::Parked {
        return Ok(());
    }
    let event = Event::AskAgain(ReminderKind::AfterReply);
    let trigger = Trigger::GATEWAY.in_thread(&waiting.thread, reply_token);
    transitions.apply(tx, &mut action, event, trigger).await
}

async fn expire_or_remind(store: &Store, transitions: &Transitions, seen: &Action) -> Result<()> {
    let mut tx = store.begin().await?;
    if tx.now() >= seen.expires_at {
        expire(transitions, &mut tx, seen).await?;
    } else {
        remind_seconders(transitions, &mut tx, seen).await?;
    }
    tx.commit().await
}

async fn expire(transitions: &Transitions, tx: &mut Tx, seen: &Action) -> Result<()> {
    let mut action = actions::lock(tx, seen).await?;
    // A YES may have moved the deadline since it was seen.
    if tx.now() < action.expires_at {
        return Ok(());
    }
    transitions
        .apply(tx, &mut action, Event::TimedOut, Trigger::GATEWAY)
        .await
}

async fn remind_seconders(transitions: &Transitions, tx: &mut Tx, seen: &Action) -> Result<()> {
    let mut action = actions::lock(tx, seen).await?;
    // Another node may have sent the reminder since it was seen.
    if action.remind_at.is_none() {
        return Ok(());
    }
    transitions
        .apply(tx, &mut action, Event::ReminderDue, Trigger::GATEWAY)
        .await
}
