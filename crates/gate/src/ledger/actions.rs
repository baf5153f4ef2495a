//! The `actions` table: every action, sealed, with its state beside it.
//!
//! In a list, a row that cannot be opened is left out, so that it fails alone.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_core::{
    delivery::ThreadId,
    tenancy::{Account, Member, MemberId, OrgId, links, orgs},
    time::Period,
};
use assent_store::{Reader, Sealed, Store, Tx, record};
use futures::{Stream, TryStreamExt, stream};

use crate::action::{
    Action, ActionId, State,
    state_machine::{Event, transition},
};

record! {
    pub struct SealedAction {
        id: ActionId,
        body: Sealed,
    }
}

fn seal(store: &Store, action: &Action) -> Result<Sealed> {
    store.vault().seal(&format!("action:{}", action.id), action)
}

fn open(store: &Store, id: ActionId, body: &Sealed) -> Result<Action> {
    store.vault().open(&format!("action:{id}"), body)
}

pub(super) fn open_readable(store: &Store, rows: &[SealedAction]) -> Vec<Action> {
    let mut actions = Vec::new();
    for row in rows {
        match open(store, row.id, &row.body) {
            Ok(action) => actions.push(action),
            Err(error) => tracing::error!(%error, "skipped an action that cannot be read"),
        }
    }
    actions
}

/// A proposal that nobody has taken up is no member's.
fn member_column(action: &Action) -> String {
    let requester = action.requester().map(String::from);
    requester.unwrap_or_default()
}

pub async fn insert(tx: &mut Tx, action: &Action) -> Result<()> {
    let body = seal(tx.store(), action)?;
    let sql = "INSERT INTO actions \
               (id, org_id, member_id, state, revision, body, created_at, due_at) \
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    tx.sql(sql)
        .bind(action.id)
        .bind(action.org)
        .bind(member_column(action))
        .bind(action.state())
        .bind(action.revision)
        .bind(body)
        .bind(action.created_at)
        .bind(action.due_at())
        .defer()
        .await
}

/// The one conditional write by which an action moves. It fails the transaction unless the stored
/// action is as it was read.
pub async fn save(tx: &mut Tx, action: &mut Action) -> Result<()> {
    action.revision += 1;
    let body = seal(tx.store(), action)?;
    let id = action.id;
    let was_as_read = move |changed| match changed {
        1 => Ok(()),
        _ => Err(Error::unreadable(format!(
            "action {id} changed while it was in hand"
        ))),
    };
    let sql = "UPDATE actions \
               SET state = $3, revision = $4, body = $5, due_at = $6, member_id = $7 \
               WHERE org_id = $1 AND id = $2 AND revision = $4 - 1";
    tx.sql(sql)
        .bind(action.org)
        .bind(action.id)
        .bind(action.state())
        .bind(action.revision)
        .bind(body)
        .bind(action.due_at())
        .bind(member_column(action))
        .defer_checking(was_as_read)
        .await
}

pub async fn load(db: &mut impl Reader, org: OrgId, id: ActionId) -> Result<Option<Action>> {
    let select = db.sql("SELECT body FROM actions WHERE org_id = $1 AND id = $2");
    let body = select.bind(org).bind(id).optional().await?;
    body.map(|body| open(db.store(), id, &body)).transpose()
}

/// Like [`load`], but fails if there is no such action.
pub async fn require(mut store: &Store, org: OrgId, id: ActionId) -> Result<Action> {
    let action = load(&mut store, org, id).await?;
    action.ok_or_else(|| Error::not_found(format!("there is no request {id}")))
}

pub(super) async fn load_if_readable(
    db: &mut impl Reader,
    org: OrgId,
    id: ActionId,
) -> Result<Option<Action>> {
    let select = db.sql("SELECT id, body FROM actions WHERE org_id = $1 AND id = $2");
    let rows = select.bind(org).bind(id).all().await?;
    Ok(open_readable(db.store(), &rows).pop())
}

/// Takes the org's lock, and returns the action as it is now and will stay until `tx` ends.
pub async fn lock(tx: &mut Tx, seen: &Action) -> Result<Action> {
    orgs::defer_lock(tx, seen.org).await?;
    let action = load(tx, seen.org, seen.id).await?;
    action.ok_or_else(|| Error::not_found("that request no longer exists"))
}

/// The actions that a thread has been asked about, oldest first.
pub async fn in_thread(db: &mut impl Reader, thread: &ThreadId) -> Result<Vec<Action>> {
    let sql = "SELECT a.id, a.body FROM waiting w \
               JOIN actions a ON a.id = w.action_id \
               WHERE w.thread = $1";
    let rows = db.sql(sql).bind(thread).all().await?;
    let mut actions = open_readable(db.store(), &rows);
    actions.sort_by_key(|action| action.created_at);
    Ok(actions)
}

/// Waiting actions, of every org, whose reminder or expiry has come. Any that cannot be opened is
/// ended here, or it would stay due for ever.
pub async fn due(store: &Store, limit: u32) -> Result<Vec<Action>> {
    let select =
        store.read("SELECT id, body FROM actions WHERE due_at <= $1 ORDER BY due_at LIMIT $2");
    let rows: Vec<SealedAction> = select.bind(store.clock().now()).bind(limit).all().await?;
    let actions = open_readable(store, &rows);
    for row in &rows {
        if actions.iter().all(|action| action.id != row.id) {
            end_unreadable(store, row.id).await?;
        }
    }
    Ok(actions)
}

/// Makes the org's actions that wait for a second [due] at once. Saving one sets its time again.
pub async fn make_seconding_due(tx: &mut Tx, org: OrgId) -> Result<()> {
    let now = tx.now();
    let sql = "UPDATE actions SET due_at = $2 WHERE due_at > $2 AND org_id = $1 AND state = $3";
    let update = tx.sql(sql).bind(org).bind(now).bind(State::Seconding);
    update.run().await.map(drop)
}

async fn end_unreadable(store: &Store, id: ActionId) -> Result<()> {
    // Only a waiting action falls due, and both waiting states take this event alike.
    let Some(ending) = transition(State::Parked, &Event::Unreadable) else {
        return Ok(());
    };
    let mut tx = store.begin().await?;
    let update = tx.sql("UPDATE actions SET state = $2, due_at = NULL WHERE id = $1");
    update.bind(id).bind(ending.next).run().await?;
    tx.commit().await
}

/// The org's actions that wait or run, oldest first.
pub async fn unfinished(db: &mut impl Reader, org: OrgId) -> Result<Vec<Action>> {
    let select = db.sql(
        "SELECT id FROM actions WHERE due_at IS NOT NULL AND org_id = $1 \
         UNION \
         SELECT id FROM actions WHERE state = 'running' AND org_id = $1",
    );
    let mut actions = Vec::new();
    for id in select.bind(org).all_readable::<ActionId>().await? {
        actions.extend(load_if_readable(db, org, id).await?);
    }
    actions.sort_by_key(|action| action.created_at);
    Ok(actions)
}

/// The actions that wait or run, in any org, of the members that this account is linked to.
pub async fn unfinished_of(store: &Store, account: &Account) -> Result<Vec<Action>> {
    let select = store.read(
        "SELECT a.id, a.body FROM links l \
         JOIN actions a ON a.member_id = l.member_id \
         WHERE l.bot_id = $1 AND l.account = $2 \
         AND a.state IN ('parked', 'seconding', 'running')",
    );
    let rows = select.bind(account.bot).bind(&account.id).all().await?;
    Ok(open_readable(store, &rows))
}

/// Counts a member's actions that wait, or that were asked for in the last minute and cancelled.
pub async fn count_open(tx: &mut Tx, org: OrgId, member: MemberId) -> Result<i64> {
    let sql = "SELECT \
               (SELECT COUNT(*) FROM actions \
               WHERE due_at IS NOT NULL AND org_id = $1 AND member_id = $2) + \
               (SELECT COUNT(*) FROM actions \
               WHERE org_id = $1 AND member_id = $2 AND created_at > $3 AND state = $4)";
    let since = tx.store().clock().ago(Duration::from_mins(1));
    tx.sql(sql)
        .bind(org)
        .bind(member)
        .bind(since)
        .bind(State::Cancelled)
        .one()
        .await
}

/// A page of the actions that were asked for in a period, newest first, that starts after the
/// action `before`. Also returns the `before` of the next page, if this one was full.
pub async fn page(
    store: &Store,
    org: OrgId,
    period: Period,
    state: Option<State>,
    before: Option<ActionId>,
    limit: u32,
) -> Result<(Vec<Action>, Option<ActionId>)> {
    let first_page = "SELECT id, body FROM actions WHERE org_id = $1 \
                      AND created_at >= $3 AND created_at < $4 AND state = COALESCE($5, state) \
                      ORDER BY created_at DESC, id DESC LIMIT $2";
    let later_page = "SELECT id, body FROM actions WHERE org_id = $1 \
                      AND created_at >= $3 AND created_at < $4 AND state = COALESCE($5, state) \
                      AND (created_at, id) < \
                      (SELECT created_at, id FROM actions WHERE org_id = $1 AND id = $6) \
                      ORDER BY created_at DESC, id DESC LIMIT $2";
    let sql = before.map_or(first_page, |_| later_page);
    let select = store.read(sql).bind(org).bind(limit);
    let mut select = select.bind(period.start).bind(period.end).bind(state);
    if let Some(id) = before {
        select = select.bind(id);
    }
    let rows: Vec<SealedAction> = select.all().await?;
    let last = rows.last().filter(|_| rows.len() == limit as usize);
    Ok((open_readable(store, &rows), last.map(|row| row.id)))
}

/// `None` if the ledger has no such action.
pub async fn state_of(store: &Store, org: OrgId, id: ActionId) -> Result<Option<State>> {
    let select = store.read("SELECT state FROM actions WHERE org_id = $1 AND id = $2");
    select.bind(org).bind(id).optional().await
}

/// A member's latest actions, newest first. They are loaded one at a time, since each may hold many
/// megabytes of results.
pub async fn latest_of(
    store: &Store,
    member: &Member,
    limit: u32,
) -> Result<impl Stream<Item = Result<Action>>> {
    let org = member.org.id;
    let select = store.read(
        "SELECT id FROM actions WHERE org_id = $1 AND member_id = $2 \
         ORDER BY created_at DESC LIMIT $3",
    );
    let ids: Vec<ActionId> = select.bind(org).bind(member.id).bind(limit).all().await?;
    let load = move |id| async move {
        let mut store = store;
        load_if_readable(&mut store, org, id).await
    };
    Ok(stream::iter(ids.into_iter().map(Ok)).try_filter_map(load))
}

/// The actions that wait for the member's answer, and those of theirs that wait for others'. Each
/// list has the soonest due first.
pub async fn pending(mut store: &Store, member: &Member) -> Result<(Vec<Action>, Vec<Action>)> {
    let select = store.read(
        "SELECT id, body FROM actions WHERE due_at IS NOT NULL AND org_id = $1 \
         ORDER BY due_at",
    );
    let mut actions = open_readable(store, &select.bind(member.org.id).all().await?);
    let now = store.clock().now();
    let is_unanswered = |action: &Action| !action.has_answered(member.id);
    // Who may second is judged as things are now, whoever was sent a prompt at the time.
    let mut has_account = false;
    if actions.iter().any(|action| action.asks_to_second(member)) {
        let accounts = links::list(&mut store, member.org.id, Some(member.id)).await?;
        has_account = !accounts.is_empty();
    }
    actions.retain(|action| {
        let is_asked = match action.state() {
            State::Seconding => has_account && action.asks_to_second(member),
            _ => action.asks_member(member.id),
        };
        now < action.expires_at && (action.is_requested_by(member.id) || is_asked)
    });
    Ok(actions.into_iter().partition(is_unanswered))
}
