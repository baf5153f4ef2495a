//! A routine's log, which has an entry for each due time and each event.

use std::{collections::HashMap, time::Duration};

use assent_adapter::MessageId;
use assent_ai::Usd;
use assent_base::{error::Result, text::clip};
use assent_core::{catalogue::Phrase, tenancy::OrgId};
use assent_gate::ActionId;
use assent_store::{Reader, Sealed, Store, Tx, id, record, stored_as_text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::routine::{Routine, RoutineId};

const MAX_TEXT_CHARS: usize = 300;

id! {
    /// Identifies an entry of the log.
    RunId
}

impl RunId {
    pub(crate) fn for_new_run() -> Self {
        Self::generate()
    }
}

/// What started a run.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    Schedule,
    ByHand,
    Event,
    Alert,
    Resolution,
    Message,
}

stored_as_text!(Cause);

/// What became of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Queued,
    Answered,
    Proposed,
    /// The model had nothing to say.
    Nothing,
    Failed,
    /// The event was posted, and nothing else was to be done.
    Posted,
    /// The routine had made all its runs of the hour.
    OverLimit,
    /// The event came in a storm, and will be in the next count.
    Counting,
    Counted,
    /// Its remark says why it was not made.
    Skipped,
}

stored_as_text!(Outcome);

/// One entry of the log.
#[derive(Serialize)]
pub struct Entry {
    pub id: RunId,
    pub at: Timestamp,
    pub cause: Cause,
    /// The event, or the due time.
    pub subject: String,
    pub outcome: Outcome,
    pub remark: Option<String>,
    /// `None` if a model's price is unknown.
    pub cost: Option<Usd>,
    /// What it proposed.
    pub action: Option<ActionId>,
}

record! {
    struct Stored {
        id: RunId,
        routine_id: RoutineId,
        at: Timestamp,
        cause: Cause,
        subject: Sealed,
        outcome: Outcome,
        remark: Option<Sealed>,
        cost: Option<Usd>,
        action_id: Option<ActionId>,
    }
}

impl Stored {
    fn open(self, store: &Store) -> Result<Entry> {
        let open = |sealed: &Sealed| store.vault().open::<String>(&binding(self.id), sealed);
        Ok(Entry {
            id: self.id,
            at: self.at,
            cause: self.cause,
            subject: open(&self.subject)?,
            outcome: self.outcome,
            remark: self.remark.as_ref().map(open).transpose()?,
            cost: self.cost,
            action: self.action_id,
        })
    }
}

/// An entry to [`add`].
pub(crate) struct NewEntry<'a> {
    pub id: RunId,
    pub cause: Cause,
    pub subject: &'a str,
    pub outcome: Outcome,
    pub is_metered: bool,
    pub is_posted: bool,
}

impl<'a> NewEntry<'a> {
    pub fn new(cause: Cause, subject: &'a str, outcome: Outcome) -> Self {
        Self {
            id: RunId::for_new_run(),
            cause,
            subject,
            outcome,
            is_metered: false,
            is_posted: false,
        }
    }
}

/// How a run ended.
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub remark: Option<String>,
    pub cost: Option<Usd>,
    pub action: Option<ActionId>,
}

impl Ending {
    pub fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            remark: None,
            cost: Some(Usd::ZERO),
            action: None,
        }
    }

    pub fn skipped(why: impl ToString) -> Self {
        Self {
            remark: Some(why.to_string()),
            ..Self::new(Outcome::Skipped)
        }
    }
}

record! {
    /// What a resolution needs of its alert's run.
    pub(crate) struct AlertRun {
        pub is_posted: bool,
        pub message_id: Option<MessageId>,
        pub action_id: Option<ActionId>,
    }
}

fn binding(run: RunId) -> String {
    format!("routine run:{run}")
}

fn seal(store: &Store, run: RunId, text: &str) -> Result<Sealed> {
    let text = clip(text, MAX_TEXT_CHARS);
    store.vault().seal(&binding(run), &text)
}

/// The latest entries, newest first.
pub async fn latest(store: &Store, routine: &Routine, limit: u32) -> Result<Vec<Entry>> {
    let sql = "SELECT id, routine_id, at, cause, subject, outcome, remark, cost, action_id
               FROM routine_runs WHERE routine_id = $1 ORDER BY at DESC LIMIT $2";
    let rows: Vec<Stored> = store.read(sql).bind(routine.id).bind(limit).all().await?;
    rows.into_iter().map(|row| row.open(store)).collect()
}

/// Like [`latest`], in an order that has no ties, and starting after the entry `before`.
pub async fn page(
    store: &Store,
    routine: &Routine,
    before: Option<RunId>,
    limit: u32,
) -> Result<Vec<Entry>> {
    let sql = "SELECT id, routine_id, at, cause, subject, outcome, remark, cost, action_id
               FROM routine_runs
               WHERE routine_id = $1
                 AND ($3 OR (at, id) < (SELECT at, id FROM routine_runs WHERE id = $4))
               ORDER BY at DESC, id DESC LIMIT $2";
    let select = store.read(sql).bind(routine.id).bind(limit);
    let rows: Vec<Stored> = select.bind(before.is_none()).bind(before).all().await?;
    rows.into_iter().map(|row| row.open(store)).collect()
}

/// The latest entry of each of an org's routines. One that cannot be read is left out.
pub(crate) async fn last_of_each(store: &Store, org: OrgId) -> Result<HashMap<RoutineId, Entry>> {
    let sql = "SELECT e.id, e.routine_id, e.at, e.cause, e.subject, e.outcome, e.remark, e.cost,
                 e.action_id
               FROM routines r
               JOIN routine_runs e ON e.id = (
                 SELECT l.id FROM routine_runs l WHERE l.routine_id = r.id
                 ORDER BY l.at DESC LIMIT 1)
               WHERE r.org_id = $1";
    let rows: Vec<Stored> = store.read(sql).bind(org).all_readable().await?;
    let open = |row: Stored| Some((row.routine_id, row.open(store).ok()?));
    Ok(rows.into_iter().filter_map(open).collect())
}

pub(crate) async fn add(tx: &mut Tx, routine: RoutineId, entry: &NewEntry<'_>) -> Result<()> {
    let subject = seal(tx.store(), entry.id, entry.subject)?;
    let now = tx.now();
    tx.sql(
        "INSERT INTO routine_runs (id, routine_id, at, cause, subject, outcome, is_metered,
           is_posted, cost)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)",
    )
    .bind(entry.id)
    .bind(routine)
    .bind(now)
    .bind(entry.cause)
    .bind(subject)
    .bind(entry.outcome)
    .bind(entry.is_metered)
    .bind(entry.is_posted)
    .defer()
    .await
}

/// Ends an entry that is queued. A run that was skipped gives back its place in the hourly limit.
pub(crate) async fn end(tx: &mut Tx, run: RunId, ending: &Ending) -> Result<()> {
    let remark = ending.remark.as_deref();
    let remark = remark.map(|it| seal(tx.store(), run, it)).transpose()?;
    tx.sql(
        "UPDATE routine_runs
         SET outcome = $2, remark = $3, cost = $4, action_id = $5, is_metered = is_metered AND $6
         WHERE id = $1 AND outcome = 'queued'",
    )
    .bind(run)
    .bind(ending.outcome)
    .bind(remark)
    .bind(ending.cost)
    .bind(ending.action)
    .bind(ending.outcome != Outcome::Skipped)
    .defer()
    .await
}

/// Opens an entry again whose event turns out not to have been posted, so that it can [`end`].
pub(crate) async fn set_unposted(tx: &mut Tx, run: RunId) -> Result<()> {
    let sql = "UPDATE routine_runs SET outcome = 'queued', is_metered = FALSE WHERE id = $1";
    tx.sql(sql).bind(run).defer().await
}

/// Adds an entry for a run that is not made.
pub(crate) async fn add_skipped(
    tx: &mut Tx,
    routine: RoutineId,
    cause: Cause,
    subject: &str,
    why: Phrase,
) -> Result<()> {
    let entry = NewEntry::new(cause, subject, Outcome::Queued);
    add(tx, routine, &entry).await?;
    end(tx, entry.id, &Ending::skipped(why)).await
}

pub(crate) async fn set_message(tx: &mut Tx, run: RunId, message: &MessageId) -> Result<()> {
    let update = tx.sql("UPDATE routine_runs SET message_id = $2 WHERE id = $1");
    update.bind(run).bind(message).defer().await
}

pub(crate) async fn alert_run(db: &mut impl Reader, run: RunId) -> Result<Option<AlertRun>> {
    let sql = "SELECT is_posted, message_id, action_id FROM routine_runs WHERE id = $1";
    db.sql(sql).bind(run).optional().await
}

/// How many runs of the last hour count against the routine's limit.
pub(crate) async fn count_metered(tx: &mut Tx, routine: RoutineId) -> Result<u32> {
    let since = tx.store().clock().ago(Duration::from_hours(1));
    let sql = "SELECT COUNT(*) FROM routine_runs WHERE routine_id = $1 AND at > $2 AND is_metered";
    tx.sql(sql).bind(routine).bind(since).one().await
}

/// How many events got a message of their own in this last while.
pub(crate) async fn count_posted(tx: &mut Tx, routine: RoutineId, within: Duration) -> Result<u32> {
    let since = tx.store().clock().ago(within);
    let sql = "SELECT COUNT(*) FROM routine_runs WHERE routine_id = $1 AND at > $2 AND is_posted";
    tx.sql(sql).bind(routine).bind(since).one().await
}

/// Marks the events of a storm as counted, and returns them oldest first.
pub(crate) async fn take_uncounted(tx: &mut Tx, routine: RoutineId) -> Result<Vec<Entry>> {
    let sql = "UPDATE routine_runs SET outcome = 'counted'
               WHERE routine_id = $1 AND outcome = 'counting'
               RETURNING id, routine_id, at, cause, subject, outcome, remark, cost, action_id";
    let mut rows: Vec<Stored> = tx.sql(sql).bind(routine).all().await?;
    rows.sort_by_key(|row| row.at);
    rows.into_iter().map(|row| row.open(tx.store())).collect()
}
