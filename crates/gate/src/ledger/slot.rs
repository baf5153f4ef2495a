//! The slot: the one request of their own that a person has waiting in a thread.
//!
//! The `waiting` table always knows it. Where Redis is set, `comms:pending:<threadId>` must agree
//! before a YES counts, so that emptying Redis, or losing it, stops every parked action.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::delivery::ThreadId;
use assent_store::{Reader, Store, Tx};

use crate::action::{Action, ActionId, State};

const DELETE_IF_HELD: &str =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

fn key(thread: &ThreadId) -> String {
    format!("comms:pending:{thread}")
}

pub async fn fill(
    store: &Store,
    thread: &ThreadId,
    action: ActionId,
    wait: Duration,
) -> Result<()> {
    let Some(redis) = store.redis() else {
        return Ok(());
    };
    let seconds = wait.as_secs().max(1);
    let mut set = redis::cmd("SET");
    set.arg(key(thread)).arg(action.to_string());
    set.arg("EX").arg(seconds);
    redis.run(&set).await
}

/// Whether the action still has its slot. One that takes no slot has none to lose, but this fails
/// for it too while Redis is away.
pub async fn is_held_by(store: &Store, action: &Action) -> Result<bool> {
    if let Some(redis) = store.redis()
        && action.state() == State::Parked
        && let Some(thread) = action.origin.thread()
    {
        let held: Option<String> = redis.run(redis::cmd("GET").arg(key(&thread))).await?;
        return Ok(held == Some(action.id.to_string()));
    }
    require_redis(store).await?;
    Ok(true)
}

/// Fails unless Redis, where it is set, answers.
pub async fn require_redis(store: &Store) -> Result<()> {
    match store.redis() {
        Some(redis) => redis.run(&redis::cmd("PING")).await,
        None => Ok(()),
    }
}

/// A key that is left behind does no harm: the ledger no longer agrees with it, and it expires.
pub fn free_after_commit(tx: &mut Tx, action: &Action) {
    let (Some(redis), Some(thread)) = (tx.store().redis().cloned(), action.origin.thread()) else {
        return;
    };
    let mut delete = redis::cmd("EVAL");
    delete.arg(DELETE_IF_HELD).arg(1);
    delete.arg(key(&thread)).arg(action.id.to_string());
    tx.after_commit(|| drop(tokio::spawn(async move { redis.run::<()>(&delete).await })));
}
