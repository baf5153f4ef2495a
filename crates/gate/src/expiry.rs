//! What happens to an action while nobody answers: its reminders, the prompts of people who
//! have since become able to second it, and its expiry.

use assent_adapter::ReplyToken;
use assent_base::{error::Result, language::Language};
use assent_core::tenancy::{OrgId, orgs};
use assent_store::{Store, Tx};

use crate::{
    action::{Action, ReminderKind, State, Tally, state_machine::Event},
    checks::{ask_in, seconders},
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

/// Call this wherever someone may have become able to second: with a link, a role or a group. Within
/// seconds of the commit, some node asks them about the org's actions that wait for a second. It
/// takes the org's lock.
pub async fn ask_new_seconders(tx: &mut Tx, org: OrgId) -> Result<()> {
    orgs::lock(tx, org).await?;
    actions::make_seconding_due(tx, org).await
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

/// Sets the language of the reminders and receipts of an org's requests that wait in a direct chat.
pub async fn set_language(
    tx: &mut Tx,
    waiting: &Waiting,
    org: OrgId,
    language: Language,
) -> Result<()> {
    for seen in waiting.actions.iter().filter(|action| action.org == org) {
        let mut action = actions::lock(tx, seen).await?;
        if action.state().is_waiting()
            && let Some(ask) = action.ask_in_mut(&waiting.thread)
            && ask.conversation.direct
        {
            ask.language = language;
            actions::save(tx, &mut action).await?;
        }
    }
    Ok(())
}

async fn expire_or_remind(store: &Store, transitions: &Transitions, seen: &Action) -> Result<()> {
    let mut tx = store.begin().await?;
    if tx.now() >= seen.expires_at {
        expire(transitions, &mut tx, seen).await?;
    } else {
        ask_seconders(transitions, &mut tx, seen).await?;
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

async fn ask_seconders(transitions: &Transitions, tx: &mut Tx, seen: &Action) -> Result<()> {
    let mut action = actions::lock(tx, seen).await?;
    if action.remind_at.is_some_and(|at| at <= tx.now()) {
        return transitions
            .apply(tx, &mut action, Event::ReminderDue, Trigger::GATEWAY)
            .await;
    }
    // It fell due for `ask_new_seconders`, or another node has just sent the reminder.
    let is_left_to_rooms = action.is_question()
        || (action.remind_at.is_some() && !ask_in::open_rooms(tx, &action).await?.is_empty());
    let people = match seconders::tally(tx, &action).await? {
        Tally::Short(people) if !is_left_to_rooms => people,
        _ => Vec::new(),
    };
    let event = Event::SecondersChanged(&people);
    transitions
        .apply(tx, &mut action, event, Trigger::GATEWAY)
        .await
}
