//! What the bot says to someone whom it does not know.
//!
//! Anyone can cause a hint, so hints are metered, and one that is over a limit is dropped.

use std::time::Duration;

use assent_base::{error::Result, metrics};
use assent_core::{
    delivery::Outgoing,
    jobs::Lease,
    tenancy::{account_counters, account_counters::Counter},
};

use super::turn::Turn;

const HINT_AGAIN_AFTER: Duration = Duration::from_hours(24);
const MINUTE: Duration = Duration::from_mins(1);
const HINTS_PER_ROOM: u32 = 3;
const HINTS_PER_BOT: u32 = 60;

impl Turn<'_> {
    pub(super) async fn hint(&self, lease: &mut Lease) -> Result<()> {
        if !self.identity.members.is_empty() {
            return self
                .say_as_hint(
                    "This room is pinned to an org that you are not a member of.",
                    lease,
                )
                .await;
        }
        let account = &self.conversation.account;
        // A hint that is dropped is not counted as given, so their next message gets one.
        if account_counters::count(&mut &self.comms.store, account, Counter::Hint).await? > 0
            || !self.may_hint().await
        {
            return Ok(());
        }
        let mut tx = self.comms.store.begin().await?;
        if account_counters::add(&mut tx, account, Counter::Hint, HINT_AGAIN_AFTER).await? == 1 {
            let prefix = self.prefix();
            let words = format!(
                "I don't know you yet. Ask an admin for a connect code, and send it to me in a \
                 direct chat: {prefix}connect XXXX-XXXX"
            );
            self.send(&mut tx, Outgoing::Notice(words)).await?;
        }
        lease.finish(tx).await
    }

    /// Answers and ends the turn. To someone who is no member here, the answer is metered.
    pub(super) async fn say_as_hint(&self, words: &str, lease: &mut Lease) -> Result<()> {
        if self.identity.speaker().is_none() && !self.may_hint().await {
            return Ok(());
        }
        self.say(words, lease).await
    }

    /// The room is counted first, so that one noisy room cannot use up the bot's hints.
    async fn may_hint(&self) -> bool {
        let limiter = &self.comms.limiter;
        let room = format!("hints:{}", self.conversation.room_key());
        let bot = format!("hints:{}", self.bot.bot.id);
        let is_allowed = limiter.count(&room, MINUTE).await <= HINTS_PER_ROOM
            && limiter.count(&bot, MINUTE).await <= HINTS_PER_BOT;
        if !is_allowed {
            metrics::DROPPED.add(["hint"]);
        }
        is_allowed
    }
}
