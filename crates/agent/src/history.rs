//! What was said and done, sealed.
//!
//! - A direct chat, and a thread outside chat, has one history for each org and member.
//! - A thread in a group has one for each org, which its members share. Each turn is stored with
//!   its speaker, and with the calls that it holds results of. `shared_turns.rs` decides from those
//!   what a later speaker's model is given.
//! - Every function takes its [`Thread`] as a `&Conversation`, which in a group is the shared one,
//!   or as a `&ThreadId`, which is always private to the caller.

use assent_adapter::MessageId;
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::{Conversation, ThreadId},
    tenancy::{MemberId, OrgId},
};
use assent_gate::{Call, Caller};
use assent_store::{Reader, Sealed, Store, Tx, record};
use jiff::Timestamp;

use crate::record::TurnRecord;

const MAX_TURNS: u32 = 40;
/// A full history loses this many turns at a time. If it lost one at each turn, no two requests
/// would start alike, and no provider could cache it.
const TURNS_LEFT_OUT_AT_ONCE: usize = 10;

// SQLite compiles a statement anew whenever a bare parameter is its limit.
const SELECT_OWN: &str = "
    SELECT id, member_id, CAST(NULL AS TEXT) AS speaker, body FROM turns
    WHERE thread = $1 AND org_id = $2 AND member_id = $3
    ORDER BY id DESC LIMIT CAST($4 AS BIGINT)";
const SELECT_OWN_AND_SHARED: &str = "
    SELECT * FROM (
      SELECT id, member_id, CAST(NULL AS TEXT) AS speaker, body FROM turns
      WHERE thread = $1 AND org_id = $2 AND member_id = $3 AND conversation IS NULL
      ORDER BY id DESC LIMIT CAST($4 AS BIGINT)) AS own
    UNION ALL
    SELECT * FROM (
      SELECT id, member_id, (SELECT name FROM members m WHERE m.id = member_id) AS speaker, body
      FROM turns WHERE thread = $5 AND org_id = $2
      ORDER BY id DESC LIMIT CAST($4 AS BIGINT)) AS shared
    ORDER BY id DESC LIMIT CAST($4 AS BIGINT)";

/// Where a turn is remembered.
#[derive(Clone, Debug)]
pub struct Thread {
    /// The speaker's own key.
    own: ThreadId,
    /// In a group, the key that everyone in the thread has.
    shared: Option<ThreadId>,
}

impl Thread {
    /// For what a person did without the model, such as a command. In a group it is then not among
    /// [their turns](last_turn_at), after which they need no mention.
    pub fn without_follow_up(conversation: &Conversation) -> Self {
        let shared = conversation.shared_thread();
        Self {
            own: shared.clone().unwrap_or_else(|| conversation.thread()),
            shared,
        }
    }
}

impl From<&ThreadId> for Thread {
    fn from(own: &ThreadId) -> Self {
        Self {
            own: own.clone(),
            shared: None,
        }
    }
}

/// A turn that answers nobody, such as a routine's, gives [`Conversation::with_room`].
impl From<&Conversation> for Thread {
    fn from(conversation: &Conversation) -> Self {
        Self {
            own: conversation.thread(),
            shared: conversation.shared_thread(),
        }
    }
}

record! {
    struct MovedTurn {
        id: i64,
        org_id: OrgId,
        member_id: MemberId,
        body: Sealed,
    }
}

record! {
    struct StoredTurn {
        id: i64,
        member_id: MemberId,
        speaker: Option<String>,
        body: Sealed,
    }
}

/// A turn as it was stored, before anything is withheld.
pub(super) struct PastTurn {
    pub id: i64,
    pub member: MemberId,
    /// The member's name, if the turn is shared.
    pub speaker: Option<String>,
    pub record: TurnRecord,
}

/// Adds a turn of `caller`'s to the end of a thread.
pub async fn append(
    tx: &mut Tx,
    caller: &Caller,
    thread: impl Into<Thread>,
    record: &TurnRecord,
) -> Result<()> {
    let Thread { own, shared } = thread.into();
    let key = shared.as_ref().unwrap_or(&own);
    let conversation = shared.is_some().then(|| own.to_string());
    let binding = binding(caller.org(), caller.member.id, key);
    let body = tx.store().vault().seal(&binding, record)?;
    let now = tx.now();
    // A member who was removed during the turn leaves nothing behind.
    let insert = tx.sql(
        "INSERT INTO turns (org_id, member_id, thread, at, body, conversation) \
         SELECT org_id, id, $3, $4, $5, $6 FROM members WHERE org_id = $1 AND id = $2",
    );
    insert
        .bind(caller.org())
        .bind(caller.member.id)
        .bind(key)
        .bind(now)
        .bind(body)
        .bind(conversation)
        .defer()
        .await
}

/// Tells later turns of something that happened without a model. Everyone in a shared thread is
/// given it, so it must hold nothing of a tool's: that is for [`note_result`].
pub async fn note(
    tx: &mut Tx,
    caller: &Caller,
    thread: impl Into<Thread>,
    text: &str,
) -> Result<()> {
    append(tx, caller, thread, &TurnRecord::note(text)).await
}

/// Tells later turns how some calls ended, such as a command's. In a shared thread, only a speaker
/// who may make every one of them is given it. With no calls to judge by, it stays private.
pub async fn note_result(
    tx: &mut Tx,
    caller: &Caller,
    thread: impl Into<Thread>,
    calls: &[Call],
    text: &str,
) -> Result<()> {
    let mut thread = thread.into();
    if calls.is_empty() {
        thread.shared = None;
    }
    let record = TurnRecord::note(text).about(calls);
    append(tx, caller, thread, &record).await
}

/// Makes the agent forget one member's turns in a thread.
pub async fn clear(
    tx: &mut Tx,
    org: OrgId,
    member: MemberId,
    thread: impl Into<Thread>,
) -> Result<()> {
    let Thread { own, shared } = thread.into();
    let delete =
        tx.sql("DELETE FROM turns WHERE thread IN ($1, $2) AND org_id = $3 AND member_id = $4");
    let delete = delete.bind(&own).bind(shared.as_ref().unwrap_or(&own));
    delete.bind(org).bind(member).run().await.map(drop)
}

/// Makes the agent forget the turns that an org's members share in a thread.
pub async fn clear_shared(tx: &mut Tx, org: OrgId, shared: &ThreadId) -> Result<()> {
    let delete = tx.sql("DELETE FROM turns WHERE thread = $1 AND org_id = $2");
    delete.bind(shared).bind(org).run().await.map(drop)
}

/// Gives all that is kept under one key to another. Each turn is sealed again, since it is bound to
/// its thread. Returns whether there was anything.
pub async fn move_thread(tx: &mut Tx, from: &ThreadId, to: &ThreadId) -> Result<bool> {
    let store = tx.store().clone();
    let select = tx.sql("SELECT id, org_id, member_id, body FROM turns WHERE thread = $1");
    let turns: Vec<MovedTurn> = select.bind(from).all().await?;
    for turn in &turns {
        let bound_to = |thread| binding(turn.org_id, turn.member_id, thread);
        let opened: Result<TurnRecord> = store.vault().open(&bound_to(from), &turn.body);
        // A turn that cannot be read is of no use in either thread.
        let Ok(record) = opened else { continue };
        let body = store.vault().seal(&bound_to(to), &record)?;
        let update = tx.sql("UPDATE turns SET thread = $2, body = $3 WHERE id = $1");
        update.bind(turn.id).bind(to).bind(body).run().await?;
    }
    let update = tx.sql("UPDATE turns SET conversation = $2 WHERE conversation = $1");
    let shared_turns = update.bind(from).bind(to).run().await?;
    Ok(!turns.is_empty() || shared_turns > 0)
}

/// The chat messages whose files the model was given in the turns that it remembers, each with the
/// member whose turn that was.
pub async fn messages_with_files(
    store: &Store,
    caller: &Caller,
    thread: impl Into<Thread>,
) -> Result<Vec<(MessageId, MemberId)>> {
    let mut given = Vec::new();
    for turn in load(store, caller, thread).await? {
        let messages = turn.record.messages_with_files.into_iter();
        given.extend(messages.map(|message| (message, turn.member)));
    }
    Ok(given)
}

/// When one person last had a turn in their conversation, be it shared or not.
pub async fn last_turn_at(store: &Store, conversation: &ThreadId) -> Result<Option<Timestamp>> {
    let select = store.read(
        "SELECT * FROM (SELECT at FROM turns WHERE thread = $1 ORDER BY id DESC LIMIT 1) AS own
         UNION ALL
         SELECT * FROM (
           SELECT at FROM turns WHERE conversation = $1 ORDER BY id DESC LIMIT 1) AS shared
         ORDER BY at DESC LIMIT 1",
    );
    select.bind(conversation).optional().await
}

/// Deletes every turn that is older than `before`.
pub async fn prune(store: &Store, before: Timestamp) -> Result<()> {
    // Ids grow with time, so the first turn to keep bounds the search, and `at` needs no index.
    let old = "at < $1 AND id <= COALESCE(\
               (SELECT id FROM turns WHERE at >= $1 ORDER BY id LIMIT 1), \
               (SELECT MAX(id) FROM turns))";
    store.prune("turns", old, before).await
}

/// The latest turns, newest first: the caller's own, and those that their org shares here.
pub(super) async fn load(
    store: &Store,
    caller: &Caller,
    thread: impl Into<Thread>,
) -> Result<Vec<PastTurn>> {
    let Thread { own, shared } = thread.into();
    let sql = match shared {
        Some(_) => SELECT_OWN_AND_SHARED,
        None => SELECT_OWN,
    };
    let mut select = store
        .read(sql)
        .bind(&own)
        .bind(caller.org())
        .bind(caller.member.id)
        .bind(MAX_TURNS);
    if let Some(shared) = &shared {
        select = select.bind(shared);
    }
    let stored: Vec<StoredTurn> = select.all().await?;
    let is_full = stored.len() == MAX_TURNS as usize;

    // A turn that cannot be read is left out, and the conversation goes on.
    let warn = |error: &Error| tracing::error!(%error, "skipped a turn that cannot be read");
    let open = |turn: StoredTurn| {
        let shared = shared.as_ref().filter(|_| turn.speaker.is_some());
        let binding = binding(caller.org(), turn.member_id, shared.unwrap_or(&own));
        let record = store.vault().open(&binding, &turn.body);
        Some(PastTurn {
            id: turn.id,
            member: turn.member_id,
            speaker: turn.speaker,
            record: record.inspect_err(warn).ok()?,
        })
    };
    let mut turns: Vec<_> = stored.into_iter().filter_map(open).collect();
    if is_full {
        let count = count_of(&turns);
        let older = count.saturating_sub(turns.len());
        let left_out = older.next_multiple_of(TURNS_LEFT_OUT_AT_ONCE);
        turns.truncate(count.saturating_sub(left_out));
    }
    Ok(turns)
}

/// How many turns a thread has had, given its latest ones, newest first.
pub(super) fn count_of(latest: &[PastTurn]) -> usize {
    let mut turns = latest.iter().enumerate();
    let counted = turns.find_map(|(later, turn)| Some(turn.record.turns_before? + 1 + later));
    counted.unwrap_or(latest.len())
}

/// Whether one of the latest turns in a shared thread was another org's. It tells nothing of them.
pub(super) async fn is_used_by_another_org(
    store: &Store,
    org: OrgId,
    thread: &Thread,
) -> Result<bool> {
    let Some(shared) = &thread.shared else {
        return Ok(false);
    };
    let select = store.read(
        "SELECT EXISTS (
           SELECT 1 FROM (
             SELECT org_id FROM turns WHERE thread = $1
             ORDER BY id DESC LIMIT CAST($3 AS BIGINT)) AS latest
           WHERE org_id <> $2)",
    );
    select.bind(shared).bind(org).bind(MAX_TURNS).one().await
}

fn binding(org: OrgId, member: MemberId, thread: &ThreadId) -> String {
    format!("turn:{org}:{member}:{thread}")
}
