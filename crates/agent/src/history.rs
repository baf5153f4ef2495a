//! What was said and done, sealed, for each org, member and thread.

use assent_adapter::MessageId;
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::ThreadId,
    tenancy::{MemberId, OrgId},
};
use assent_gate::Caller;
use assent_store::{Reader, Sealed, Store, Tx, record};
use jiff::Timestamp;

use crate::record::TurnRecord;

const MAX_TURNS: u32 = 40;

record! {
    struct StoredTurn {
        id: i64,
        org_id: OrgId,
        member_id: MemberId,
        body: Sealed,
    }
}

/// Adds a turn to the end of a thread.
pub async fn append(
    tx: &mut Tx,
    caller: &Caller,
    thread: &ThreadId,
    record: &TurnRecord,
) -> Result<()> {
    let binding = binding(caller.org(), caller.member.id, thread);
    let body = tx.store().vault().seal(&binding, record)?;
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

/// Gives a thread's turns to another thread. Each is sealed again, since it is bound to its thread.
/// Returns whether it had any.
pub async fn move_thread(tx: &mut Tx, from: &ThreadId, to: &ThreadId) -> Result<bool> {
    let store = tx.store().clone();
    let select = tx.sql("SELECT id, org_id, member_id, body FROM turns WHERE thread = $1");
    let turns: Vec<StoredTurn> = select.bind(from).all().await?;
    for turn in &turns {
        let bound_to = |thread| binding(turn.org_id, turn.member_id, thread);
        let opened: Result<TurnRecord> = store.vault().open(&bound_to(from), &turn.body);
        // A turn that cannot be read is of no use in either thread.
        let Ok(record) = opened else { continue };
        let body = store.vault().seal(&bound_to(to), &record)?;
        let update = tx.sql("UPDATE turns SET thread = $2, body = $3 WHERE id = $1");
        update.bind(turn.id).bind(to).bind(body).run().await?;
    }
    Ok(!turns.is_empty())
}

/// The chat messages whose files the model was given in the turns that it remembers.
pub async fn messages_with_files(
    store: &Store,
    caller: &Caller,
    thread: &ThreadId,
) -> Result<Vec<MessageId>> {
    let turns = load(store, caller, thread).await?;
    Ok(turns
        .into_iter()
        .flat_map(|turn| turn.messages_with_files)
        .collect())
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
    let binding = binding(caller.org(), caller.member.id, thread);
    // A turn that cannot be read is left out, and the conversation goes on.
    let warn = |error: &Error| tracing::error!(%error, "skipped a turn that cannot be read");
    Ok(bodies
        .iter()
        .filter_map(|body| store.vault().open(&binding, body).inspect_err(warn).ok())
        .collect())
}

fn binding(org: OrgId, member: MemberId, thread: &ThreadId) -> String {
    format!("turn:{org}:{member}:{thread}")
}
