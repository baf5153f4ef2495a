//! The ledger: every action, sealed, with its state beside it.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_core::{
    delivery::ThreadId,
    tenancy::{Account, MemberId, OrgId, orgs},
};
use assent_store::{Reader, Sealed, Store, Tx};
use jiff::Timestamp;

use super::{Action, ActionId, Gate, State, Step};

/// A prompt warns if the same call ran within this long.
pub const REPEAT_WINDOW: Duration = Duration::from_hours(1);

fn seal(store: &Store, action: &Action) -> Result<Sealed> {
    store.vault().seal(&format!("action:{}", action.id), action)
}

fn open_one(store: &Store, id: ActionId, body: &Sealed) -> Result<Action> {
    store.vault().open(&format!("action:{id}"), body)
}

/// Leaves out a row that cannot be read, so that it fails alone.
fn open(store: &Store, rows: &[(ActionId, Sealed)]) -> Vec<Action> {
    let warn = |error: &Error| tracing::error!(%error, "skipped an action that cannot be read");
    rows.iter()
        .filter_map(|(id, body)| open_one(store, *id, body).inspect_err(warn).ok())
        .collect()
}

pub async fn insert(tx: &mut Tx, action: &Action) -> Result<()> {
    let body = seal(tx.store(), action)?;
    let sql = "INSERT INTO actions (id, org_id, member_id, state, revision, body, created_at, \
               due_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    let insert = tx
        .sql(sql)
        .bind(action.id)
        .bind(action.org)
        .bind(action.requester.id)
        .bind(action.state);
    insert
        .bind(action.revision)
        .bind(body)
        .bind(action.created_at)
        .bind(action.due_at())
        .defer()
        .await
}

/// The one conditional write by which an action moves: it fails unless the action is as it was
/// read.
pub async fn save(tx: &mut Tx, action: &mut Action) -> Result<()> {
    action.revision += 1;
    let body = seal(tx.store(), action)?;
    let sql = "UPDATE actions SET state = $3, revision = $4, body = $5, due_at = $6 WHERE org_id \
               = $1 AND id = $2 AND revision = $4 - 1";
    let update = tx
        .sql(sql)
        .bind(action.org)
        .bind(action.id)
        .bind(action.state)
        .bind(action.revision);
    let id = action.id;
    let was_as_read = move |changed| match changed {
        1 => Ok(()),
        _ => Err(Error::unreadable(format!(
            "action {id} changed while it was in hand"
        ))),
    };
    update
        .bind(body)
        .bind(action.due_at())
        .defer_checking(was_as_read)
        .await
}

pub async fn load(db: &mut impl Reader, org: OrgId, id: ActionId) -> Result<Option<Action>> {
    let body = db
        .sql("SELECT body FROM actions WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(id)
        .optional()
        .await?;
    body.map(|body| open_one(db.store(), id, &body)).transpose()
}

/// For one of a list, in which a row that cannot be read fails alone.
pub async fn load_if_readable(
    db: &mut impl Reader,
    org: OrgId,
    id: ActionId,
) -> Result<Option<Action>> {
    let rows = db
        .sql("SELECT id, body FROM actions WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(id)
        .all()
        .await?;
    Ok(open(db.store(), &rows).pop())
}

/// The action as it is now, and as it will stay until `tx` ends.
pub async fn lock(tx: &mut Tx, action: &Action) -> Result<Action> {
    orgs::lock(tx, action.org).await?;
    load(tx, action.org, action.id)
        .await?
        .ok_or_else(|| Error::not_found("that request no longer exists"))
}

pub async fn in_thread(db: &mut impl Reader, thread: &ThreadId) -> Result<Vec<Action>> {
    let sql = "SELECT a.id, a.body FROM waiting w JOIN actions a ON a.id = w.action_id WHERE \
               w.thread = $1";
    let rows = db.sql(sql).bind(thread).all().await?;
    let mut actions = open(db.store(), &rows);
    actions.sort_by_key(|action| action.created_at);
    Ok(actions)
}

pub async fn wait_in(tx: &mut Tx, thread: &ThreadId, action: ActionId) -> Result<()> {
    let sql = "INSERT INTO waiting (thread, action_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    tx.sql(sql).bind(thread).bind(action).defer().await
}

pub async fn leave(tx: &mut Tx, thread: &ThreadId, action: ActionId) -> Result<()> {
    tx.sql("DELETE FROM waiting WHERE thread = $1 AND action_id = $2")
        .bind(thread)
        .bind(action)
        .defer()
        .await
}

/// Waiting actions, of every org, whose reminder or expiry has come. One that cannot be read
/// expires here.
pub async fn due(store: &Store, limit: u32) -> Result<Vec<Action>> {
    let select =
        store.read("SELECT id, body FROM actions WHERE due_at <= $1 ORDER BY due_at LIMIT $2");
    let rows = select.bind(store.clock().now()).bind(limit).all().await?;
    let actions = open(store, &rows);
    for (id, _) in rows
        .iter()
        .filter(|(id, _)| actions.iter().all(|action| action.id != *id))
    {
        let mut tx = store.begin().await?;
        let update = tx.sql("UPDATE actions SET state = $2, due_at = NULL WHERE id = $1");
        update.bind(id).bind(State::Expired).run().await?;
        tx.commit().await?;
    }
    Ok(actions)
}

/// What an account's members have asked for, in any org, that waits or runs.
pub async fn unfinished_of(store: &Store, account: &Account) -> Result<Vec<Action>> {
    let select = store.read(
        "SELECT a.id, a.body FROM links l JOIN actions a ON a.member_id = l.member_id WHERE \
         l.bot_id = $1 AND l.account = $2 AND a.state IN ('parked', 'seconding', 'running')",
    );
    Ok(open(
        store,
        &select.bind(account.bot).bind(&account.id).all().await?,
    ))
}

/// A member's actions that wait, or that were asked for in the last minute and cancelled.
pub async fn count_open(tx: &mut Tx, org: OrgId, member: MemberId) -> Result<i64> {
    let sql = "SELECT (SELECT COUNT(*) FROM actions WHERE due_at IS NOT NULL AND org_id = $1 AND \
               member_id = $2) + (SELECT COUNT(*) FROM actions WHERE org_id = $1 AND member_id = \
               $2 AND created_at > $3 AND state = $4)";
    let since = tx.store().clock().ago(Duration::from_mins(1));
    tx.sql(sql)
        .bind(org)
        .bind(member)
        .bind(since)
        .bind(State::Cancelled)
        .one()
        .await
}

fn fingerprint(store: &Store, step: &Step) -> String {
    let mut args = step.prepared.args.clone();
    args.sort_all_objects();
    store.vault().hash("call", format!("{} {args}", step.tool))
}

pub async fn note_run(tx: &mut Tx, org: OrgId, step: &Step) -> Result<()> {
    let fingerprint = fingerprint(tx.store(), step);
    let now = tx.now();
    let sql = "INSERT INTO recent_runs (org_id, fingerprint, ran_at) VALUES ($1, $2, $3) ON \
               CONFLICT (org_id, fingerprint) DO UPDATE SET ran_at = $3";
    tx.sql(sql)
        .bind(org)
        .bind(fingerprint)
        .bind(now)
        .defer()
        .await
}

pub async fn recent_run(store: &Store, org: OrgId, step: &Step) -> Result<Option<Timestamp>> {
    let select = store.read(
        "SELECT ran_at FROM recent_runs WHERE org_id = $1 AND fingerprint = $2 AND ran_at > $3",
    );
    select
        .bind(org)
        .bind(fingerprint(store, step))
        .bind(store.clock().ago(REPEAT_WINDOW))
        .optional()
        .await
}

impl Gate {
    pub async fn find(&self, org: OrgId, id: ActionId) -> Result<Option<Action>> {
        load(&mut &self.store, org, id).await
    }

    /// The org's actions, newest first, from just after `before` on.
    pub async fn actions(
        &self,
        org: OrgId,
        before: Option<ActionId>,
        limit: u32,
    ) -> Result<Vec<Action>> {
        let select = match before {
            None => self.store.read(
                "SELECT id, body FROM actions WHERE org_id = $1 ORDER BY created_at DESC, id DESC \
                 LIMIT $2",
            ),
            Some(_) => self.store.read(
                "SELECT id, body FROM actions WHERE org_id = $1 AND (created_at, id) < (SELECT \
                 created_at, id FROM actions WHERE org_id = $1 AND id = $3) ORDER BY created_at \
                 DESC, id DESC LIMIT $2",
            ),
        };
        let select = before
            .into_iter()
            .fold(select.bind(org).bind(limit), |select, id| select.bind(id));
        Ok(open(&self.store, &select.all().await?))
    }

    /// The org's actions that wait for somebody, soonest due first.
    pub(super) async fn open_actions(&self, org: OrgId) -> Result<Vec<Action>> {
        let sql =
            "SELECT id, body FROM actions WHERE due_at IS NOT NULL AND org_id = $1 ORDER BY due_at";
        Ok(open(
            &self.store,
            &self.store.read(sql).bind(org).all().await?,
        ))
    }
}
