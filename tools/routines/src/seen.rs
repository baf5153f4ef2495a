//! The events that a routine has taken, by keyed hash, so that a repeat starts nothing. An alert is
//! here for as long as it fires.

use std::time::Duration;

use assent_base::error::Result;
use assent_store::{Reader, Store, Tx};

use crate::{log::RunId, routine::RoutineId};

/// Longer than any sender goes on trying.
pub const WEEK: Duration = Duration::from_hours(7 * 24);

fn hash(store: &Store, key: &str) -> String {
    store.vault().hash("routine event", key)
}

/// Notes that an event belongs to `run`, unless it is a repeat. Returns whether it is new.
pub async fn claim(
    tx: &mut Tx,
    routine: RoutineId,
    key: &str,
    run: RunId,
    keep_for: Duration,
) -> Result<bool> {
    let key = hash(tx.store(), key);
    let now = tx.now();
    let upsert = tx.sql(
        "INSERT INTO routine_events (routine_id, key, run_id, expires_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (routine_id, key)
         DO UPDATE SET run_id = $3, expires_at = $4 WHERE routine_events.expires_at < $5",
    );
    let upsert = upsert.bind(routine).bind(key).bind(run);
    Ok(upsert.bind(now + keep_for).bind(now).run().await? == 1)
}

/// Keeps an event for longer.
pub async fn extend(tx: &mut Tx, routine: RoutineId, key: &str, keep_for: Duration) -> Result<()> {
    let key = hash(tx.store(), key);
    let until = tx.now() + keep_for;
    let sql = "UPDATE routine_events SET expires_at = $3 WHERE routine_id = $1 AND key = $2";
    tx.sql(sql)
        .bind(routine)
        .bind(key)
        .bind(until)
        .defer()
        .await
}

/// Forgets an event. Returns its run, if it was known.
pub async fn forget(tx: &mut Tx, routine: RoutineId, key: &str) -> Result<Option<RunId>> {
    let key = hash(tx.store(), key);
    let sql = "DELETE FROM routine_events WHERE routine_id = $1 AND key = $2 RETURNING run_id";
    tx.sql(sql).bind(routine).bind(key).optional().await
}

/// How many of a run's alerts still fire.
pub async fn count_firing(db: &mut impl Reader, run: RunId) -> Result<u32> {
    let select = db.sql("SELECT COUNT(*) FROM routine_events WHERE run_id = $1");
    select.bind(run).one().await
}

/// Forgets all the events of a run.
pub async fn forget_run(tx: &mut Tx, run: RunId) -> Result<()> {
    let delete = tx.sql("DELETE FROM routine_events WHERE run_id = $1");
    delete.bind(run).defer().await
}

/// The run that an event belongs to, if the event is known.
pub async fn run_of(tx: &mut Tx, routine: RoutineId, key: &str) -> Result<Option<RunId>> {
    let key = hash(tx.store(), key);
    let sql = "SELECT run_id FROM routine_events WHERE routine_id = $1 AND key = $2";
    tx.sql(sql).bind(routine).bind(key).optional().await
}
