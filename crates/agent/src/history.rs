//! What was said and done, sealed, for each org, member and thread.

use assent_base::error::{Error, Result};
use assent_core::{
    delivery::ThreadId,
    tenancy::{MemberId, OrgId},
};
use assent_gate::Caller;
use assent_store::{Reader, Sealed, Store, Tx};
use jiff::Timestamp;

use crate::record::TurnRecord;

const MAX_TURNS: u32 = 40;

/// Adds a turn to the end of a thread.
pub async fn append(
    tx: &mut Tx,
    caller: &Caller,
    thread: &ThreadId,
    record: &TurnRecord,
) -> Result<()> {
    let body = tx.store().vault().seal(&binding(caller, thread), record)?;
    let now = tx.now();
    // A member who was removed during the turn leaves nothing behind.
    let insert = tx.sql(
        "INSERT INTO turns (org_id, member_id, thread, at, body) \
         SELECT org_id, id, $3, $4, $5 FROM members WHERE org_id = $1 AND id = $2",
    );
    insert
        .bind(caller.org())
        .bind(caller.member.id)
        .bind(thread)
        .bind(now)
        .bind(body)
        .defer()
        .await
}

/// Tells later turns of something that happened without a model, such as a cancellation.
pub async fn note(tx: &mut Tx, caller: &Caller, thread: &ThreadId, text: &str) -> Result<()> {
    append(tx, caller, thread, &TurnRecord::note(text)).await
}

/// Makes the agent forget a thread.
pub async fn clear(tx: &mut Tx, org: OrgId, member: MemberId, thread: &ThreadId) -> Result<()> {
    let delete = tx.sql("DELETE FROM turns WHERE thread = $1 AND org_id = $2 AND member_id = $3");
    delete
        .bind(thread)
        .bind(org)
        .bind(member)
        .run()
        .await
        .map(drop)
}

pub async fn last_turn_at(store: &Store, thread: &ThreadId) -> Result<Option<Timestamp>> {
    store
        .read("SELECT at FROM turns WHERE thread = $1 ORDER BY id DESC LIMIT 1")
        .bind(thread)
        .optional()
        .await
}

/// Whether the agent has ever answered this member, as far back as history is kept.
pub async fn has_any(store: &Store, org: OrgId, member: MemberId) -> Result<bool> {
    let select =
        store.read("SELECT EXISTS (SELECT 1 FROM turns WHERE org_id = $1 AND member_id = $2)");
    select.bind(org).bind(member).one().await
}

/// Deletes every turn that is older than `before`.
pub async fn prune(store: &Store, before: Timestamp) -> Result<()> {
    // Ids grow with time, so the first turn to keep bounds the search, and `at` needs no index.
    let old = "at < $1 AND id <= COALESCE(\
               (SELECT id FROM turns WHERE at >= $1 ORDER BY id LIMIT 1), \
               (SELECT MAX(id) FROM turns))";
    store.prune("turns", old, before).await
}

/// The latest turns, newest first.
pub(super) async fn load(
    store: &Store,
    caller: &Caller,
    thread: &ThreadId,
) -> Result<Vec<TurnRecord>> {
    // SQLite compiles a statement anew whenever a bare parameter is its limit.
    let select = store.read(
        "SELECT body FROM turns WHERE thread = $1 AND org_id = $2 AND member_id = $3 \
         ORDER BY id DESC LIMIT CAST($4 AS BIGINT)",
    );
    let bodies: Vec<Sealed> = select
        .bind(thread)
        .bind(caller.org())
        .bind(caller.member.id)
        .bind(MAX_TURNS)
        .all()
        .await?;
    let binding = binding(caller, thread);
    // A turn that cannot be read is left out, and the conversation goes on.
    let warn = |error: &Error| tracing::error!(%error, "skipped a turn that cannot be read");
    Ok(bodies
        .iter()
        .filter_map(|body| store.vault().open(&binding, body).inspect_err(warn).ok())
        .collect())
}

fn binding(caller: &Caller, thread: &ThreadId) -> String {
    format!("turn:{}:{}:{thread}", caller.org(), caller.member.id)
}
