//! The requester's `stop`. It is marked beside each of their actions the moment that it arrives,
//! and a step starts only in a transaction that finds no mark. Both hold the org's lock, so no step
//! starts after a `stop`.

use std::collections::BTreeSet;

use assent_base::error::{Error, Result};
use assent_core::tenancy::{Account, OrgId, orgs};
use assent_store::{Deferred, Query, Reader, Signal, Store, Tx, record, stored_as_text};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::actions;
use crate::{
    action::{Action, ActionId},
    caller::Caller,
};

/// How much of an action a person wants stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Stop {
    /// The step that is running may finish.
    LaterSteps,
    /// The step that is running is interrupted too.
    Now,
}

stored_as_text!(Stop);

/// An action that a `stop` has reached.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stopped {
    pub(crate) org: OrgId,
    pub(crate) action: ActionId,
}

record! {
    /// The two things that keep an approved step from starting.
    pub struct Brakes {
        is_stopped: bool,
        is_frozen: bool,
    }
}

impl Brakes {
    /// Whether no `stop` has come, and the freeze is as it was when `caller` was read.
    pub fn are_as_checked_for(&self, caller: &Caller) -> bool {
        !self.is_stopped && self.is_frozen == caller.member.org.frozen
    }
}

/// Marks those of the actions that have not ended, unless they are stopped as much already.
pub async fn mark(tx: &mut Tx, actions: &[Action], stop: Stop) -> Result<Vec<Stopped>> {
    // Always in the same order, so that two of these cannot deadlock.
    let orgs: BTreeSet<_> = actions.iter().map(|action| action.org).collect();
    for org in orgs {
        orgs::lock(tx, org).await?;
    }
    let sql = "UPDATE actions SET stop = $3 \
               WHERE org_id = $1 AND id = $2 \
               AND (stop IS NULL OR (stop = $4 AND stop <> $3)) \
               AND state IN ('parked', 'seconding', 'running')";
    let mut stopped = Vec::new();
    for action in actions {
        let update = tx.sql(sql).bind(action.org).bind(action.id);
        let changed = update.bind(stop).bind(Stop::LaterSteps).run().await?;
        if changed == 1 {
            stopped.push(Stopped {
                org: action.org,
                action: action.id,
            });
        }
    }
    if stop == Stop::Now && !stopped.is_empty() {
        tx.signal(Signal::Stop).await?;
    }
    Ok(stopped)
}

pub async fn read(db: &mut impl Reader, action: &Action) -> Result<Option<Stop>> {
    let mark: Option<Option<Stop>> = select(db, action).optional().await?;
    Ok(mark.flatten())
}

/// A mark whose reading shares a round trip with the next statement.
pub struct LaterStop(Deferred);

impl LaterStop {
    pub async fn read(db: &mut impl Reader, action: &Action) -> Result<Self> {
        select(db, action).defer_all().await.map(Self)
    }

    /// Fails unless that statement has run.
    pub fn is_marked(&self) -> Result<bool> {
        let mark: Option<Option<Stop>> = self.0.optional()?;
        Ok(mark.flatten().is_some())
    }
}

fn select<'a>(db: &'a mut impl Reader, action: &Action) -> Query<'a> {
    let select = db.sql("SELECT stop FROM actions WHERE org_id = $1 AND id = $2");
    select.bind(action.org).bind(action.id)
}

/// Notes who has stopped an action outside chat.
pub async fn set_stopped_by(tx: &mut Tx, action: &Action, name: &str) -> Result<()> {
    let update = tx.sql("UPDATE actions SET stopped_by = $3 WHERE org_id = $1 AND id = $2");
    let update = update.bind(action.org).bind(action.id);
    update.bind(name).defer().await
}

/// The name of whoever stopped an action. In chat, only its requester can.
pub async fn stopped_by(db: &mut impl Reader, action: &Action) -> Result<String> {
    let select = db.sql("SELECT stopped_by FROM actions WHERE org_id = $1 AND id = $2");
    let select = select.bind(action.org).bind(action.id);
    let name = select.optional::<Option<String>>().await?.flatten();
    Ok(name.unwrap_or_else(|| action.requester_name().to_owned()))
}

/// Takes the org's lock, so that neither brake can be applied until `tx` ends. Call the returned
/// function after the next statement has run.
pub async fn lock_brakes(
    tx: &mut Tx,
    action: &Action,
) -> Result<impl FnOnce() -> Result<Brakes> + use<>> {
    orgs::defer_lock(tx, action.org).await?;
    let select = tx.sql(
        "SELECT a.stop IS NOT NULL AS is_stopped, o.frozen AS is_frozen \
         FROM actions a JOIN orgs o ON o.id = a.org_id \
         WHERE a.org_id = $1 AND a.id = $2",
    );
    let brakes = select.bind(action.org).bind(action.id).defer_all().await?;
    Ok(move || brakes.one())
}

/// Whether an action that this account's members asked for is marked, and has yet to end.
pub async fn any_unfinished(mut store: &Store, account: &Account) -> Result<bool> {
    for action in actions::unfinished_of(store, account).await? {
        if read(&mut store, &action).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns once `stop now` has been said to this action, on whichever node. `stops` watches
/// [`Signal::Stop`] from before the action was last found unmarked.
pub async fn until_stopped_now(
    mut store: &Store,
    action: &Action,
    mut stops: watch::Receiver<u64>,
) -> Result<()> {
    loop {
        stops.changed().await.map_err(Error::unreadable)?;
        // While the database is away the step goes on: the signal is raised again when it is back.
        if matches!(read(&mut store, action).await, Ok(Some(Stop::Now))) {
            return Ok(());
        }
    }
}
