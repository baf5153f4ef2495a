//! What time alone does to a waiting action: one reminder to its seconders, and its expiry.

use assent_base::error::Result;
use assent_core::audit::Actor;
use assent_store::Tx;

use super::{Action, Gate, State, ending::Ending, ledger, waiting::Reminder};

const BATCH: u32 = 100;

impl Gate {
    /// Attends to every action whose time has come. Any node may call it at any time.
    pub async fn expire_and_remind(&self) -> Result<()> {
        loop {
            let due = ledger::due(&self.store, BATCH).await?;
            let mut outcome = Ok(());
            for action in &due {
                // One that fails holds up no other.
                outcome = outcome.and(self.attend_to(action).await);
            }
            if outcome.is_err() || due.len() < BATCH as usize {
                return outcome;
            }
        }
    }

    async fn attend_to(&self, action: &Action) -> Result<()> {
        let mut tx = self.store.begin().await?;
        if tx.now() >= action.expires_at {
            self.expire(&mut tx, action).await?;
        } else {
            self.remind_seconders(&mut tx, action).await?;
        }
        tx.commit().await
    }

    pub(super) async fn expire(&self, tx: &mut Tx, seen: &Action) -> Result<()> {
        let mut action = ledger::lock(tx, seen).await?;
        if !action.state.is_waiting() || tx.now() < action.expires_at {
            return Ok(());
        }
        let why = if action.state == State::Seconding {
            "It was not approved in time. Nothing ran."
        } else {
            "Nothing ran."
        };
        let resume = self
            .end(
                tx,
                &mut action,
                Ending::new(State::Expired, Actor::Gateway, why),
            )
            .await?;
        self.resume(tx, resume).await
    }

    async fn remind_seconders(&self, tx: &mut Tx, seen: &Action) -> Result<()> {
        let mut action = ledger::lock(tx, seen).await?;
        if action.state != State::Seconding || action.remind_at.take().is_none() {
            return Ok(());
        }
        let silent = action
            .asks
            .iter()
            .filter(|ask| action.decision_of(ask.person.id).is_none());
        for thread in silent
            .map(|ask| ask.conversation.thread())
            .collect::<Vec<_>>()
        {
            let reminder = Reminder {
                lead: "A reminder:",
                renews: false,
                reply_token: None,
            };
            self.remind(tx, &mut action, &thread, reminder).await?;
        }
        ledger::save(tx, &mut action).await
    }
}
