//! The slot: the one request of their own that a person has waiting in a thread.
//!
//! The ledger's `waiting` table always knows it. Where Redis is set, `comms:pending:<threadId>`
//! must agree before a YES counts, so that whoever empties Redis, or loses it, stops every parked
//! action.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::delivery::ThreadId;
use assent_store::Tx;

use super::{Action, ActionId, Gate, State};

const DELETE_IF_HELD: &str =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

fn key(thread: &ThreadId) -> String {
    format!("comms:pending:{thread}")
}

impl Gate {
    pub(super) async fn fill_slot(
        &self,
        thread: &ThreadId,
        action: ActionId,
        wait: Duration,
    ) -> Result<()> {
        let Some(redis) = self.store.redis() else {
            return Ok(());
        };
        let seconds = wait.as_secs().max(1);
        redis
            .run(
                redis::cmd("SET")
                    .arg(key(thread))
                    .arg(action.to_string())
                    .arg("EX")
                    .arg(seconds),
            )
            .await
    }

    /// An action that holds no slot has none to lose, but still needs Redis to answer.
    pub(super) async fn slot_holds(&self, action: &Action) -> Result<bool> {
        let slot = action
            .origin
            .thread()
            .filter(|_| action.state == State::Parked);
        let Some((redis, thread)) = self.store.redis().zip(slot) else {
            return self.require_redis().await.map(|()| true);
        };
        let held: Option<String> = redis.run(redis::cmd("GET").arg(key(&thread))).await?;
        Ok(held == Some(action.id.to_string()))
    }

    /// Fails unless Redis, where it is set, answers.
    pub(super) async fn require_redis(&self) -> Result<()> {
        match self.store.redis() {
            Some(redis) => redis.run(&redis::cmd("PING")).await,
            None => Ok(()),
        }
    }

    /// A key that is left behind does no harm: the ledger no longer agrees with it, and it expires.
    pub(super) fn empty_slot_after(&self, tx: &mut Tx, action: &Action) {
        let Some((redis, thread)) = self.store.redis().cloned().zip(action.origin.thread()) else {
            return;
        };
        let mut delete = redis::cmd("EVAL");
        delete
            .arg(DELETE_IF_HELD)
            .arg(1)
            .arg(key(&thread))
            .arg(action.id.to_string());
        tx.after_commit(|| drop(tokio::spawn(async move { redis.run::<()>(&delete).await })));
    }
}
