//! What the bot says to someone whom it does not know.
//!
//! Anyone can cause a hint, so hints are metered, and one that is over a limit is dropped.

use std::time::Duration;

use assent_base::{error::Result, metrics};
use assent_core::{
    catalogue::Phrase,
    delivery::Outgoing,
    jobs::Lease,
    say,
    tenancy::{account_counters, account_counters::Counter},
};

use super::{failures::TurnFailure, turn::ChatTurn};

const HINT_AGAIN_AFTER: Duration = Duration::from_hours(24);
const MINUTE: Duration = Duration::from_mins(1);
const HINTS_PER_ROOM: u32 = 3;
const HINTS_PER_BOT: u32 = 60;

/// Tells someone who is no member here how to become one, at most once a day.
pub async fn tell_stranger(turn: &ChatTurn<'_>, lease: &mut Lease) -> Result<()> {
    turn.services.failures.report(TurnFailure::Refused);
    if !turn.identity.members.is_empty() {
        return say_metered(turn, say::chat::pinned_to_another_org(), lease).await;
    }
    let mut store = &turn.services.store;
    let account = &turn.conversation.account;
    // A hint that is dropped is not counted as given, so their next message gets one.
    if account_counters::count(&mut store, account, Counter::Hint).await? > 0
        || !is_within_limits(turn).await
    {
        return Ok(());
    }
    let mut tx = store.begin().await?;
    if account_counters::add(&mut tx, account, Counter::Hint, HINT_AGAIN_AFTER).await? == 1 {
        let hint = turn.text(say::chat::stranger());
        turn.send(&mut tx, Outgoing::Notice(hint)).await?;
    }
    lease.finish(tx).await
}

/// Answers and ends the turn. To someone who is no member here, the answer may be dropped.
pub async fn say_metered(turn: &ChatTurn<'_>, phrase: Phrase, lease: &mut Lease) -> Result<()> {
    if turn.identity.speaker().is_none() && !is_within_limits(turn).await {
        return Ok(());
    }
    turn.refuse(turn.text(phrase), lease).await
}

/// The room is counted first, so that one noisy room cannot use up the bot's hints.
async fn is_within_limits(turn: &ChatTurn<'_>) -> bool {
    let limiter = &turn.services.limiter;
    let room = format!("hints:{}", turn.conversation.room_key());
    let bot = format!("hints:{}", turn.bot.bot.id);
    let is_allowed = limiter.count(&room, MINUTE).await <= HINTS_PER_ROOM
        && limiter.count(&bot, MINUTE).await <= HINTS_PER_BOT;
    if !is_allowed {
        metrics::DROPPED.add(["hint"]);
    }
    is_allowed
}
