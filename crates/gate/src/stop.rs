//! The requester's brake. A `stop` is written beside each of their actions the moment that it
//! arrives, and a step starts only in a transaction that finds none. Both hold the org's lock, so
//! no step starts after a `stop`.

use std::collections::BTreeSet;

use assent_adapter::{ReplyToken, Verdict};
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::Conversation,
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Signal, Tx, stored_as_text};
use serde::{Deserialize, Serialize};

use super::{
    Action, ActionId, Gate,
    decide::{Answer, Next},
    ledger,
    rules::Rules,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Stop {
    /// The step that is running may finish.
    LaterSteps,
    Now,
}

stored_as_text!(Stop);

/// An action that a `stop` has reached.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stopped {
    org: OrgId,
    action: ActionId,
}

impl Gate {
    /// The actions that this account's members asked for, and that wait or run.
    pub async fn stoppable(&self, said_in: &Conversation) -> Result<Vec<Action>> {
        ledger::unfinished_of(&self.store, &said_in.account).await
    }

    /// Whether one of those has been stopped, and its last step still runs.
    pub async fn is_stopping(&self, said_in: &Conversation) -> Result<bool> {
        for action in self.stoppable(said_in).await? {
            if said(&mut &self.store, &action).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// From the commit of `tx` on, none of their steps starts. Call it before anything is enqueued.
    pub async fn stop(&self, tx: &mut Tx, actions: &[Action], stop: Stop) -> Result<Vec<Stopped>> {
        for org in actions
            .iter()
            .map(|action| action.org)
            .collect::<BTreeSet<_>>()
        {
            orgs::lock(tx, org).await?;
        }
        let sql = "UPDATE actions SET stop = $3 WHERE org_id = $1 AND id = $2 AND (stop IS NULL \
                   OR (stop = $4 AND stop <> $3)) AND state IN ('parked', 'seconding', 'running')";
        let mut stopped = Vec::new();
        for action in actions {
            if tx
                .sql(sql)
                .bind(action.org)
                .bind(action.id)
                .bind(stop)
                .bind(Stop::LaterSteps)
                .run()
                .await?
                == 1
            {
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

    /// Cancels a stopped action that still waits. Returns it as it then is: one that runs is ended
    /// by its own job.
    pub async fn cancel_stopped(
        &self,
        Stopped { org, action }: Stopped,
        said_in: &Conversation,
        via: &str,
        reply_token: Option<&ReplyToken>,
    ) -> Result<Option<Action>> {
        let thread = said_in.thread();
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let Some(mut action) = ledger::load(&mut tx, org, action).await? else {
            return Ok(None);
        };
        if action.state.is_waiting() {
            let answer = Answer {
                account: Some(&said_in.account.id),
                thread: Some(&thread),
                reply_token,
                ..Answer::outside_chat(action.requester.clone(), Verdict::No, None, via)
            };
            // No rule bears on a NO.
            if let Next::Ended(resume) = self
                .advance(&mut tx, &mut action, &Rules::default(), answer)
                .await?
            {
                self.resume(&mut tx, resume).await?;
            }
            tx.commit().await?;
        }
        Ok(Some(action))
    }

    /// Returns once `stop now` has been said to this action, on whichever node.
    pub(super) async fn stopped_now(&self, action: &Action) -> Result<()> {
        let mut signal = self.store.watch(Signal::Stop);
        // While the database is away the step goes on: the signal is raised again when it is back.
        while !matches!(said(&mut &self.store, action).await, Ok(Some(Stop::Now))) {
            signal.changed().await.map_err(Error::unreadable)?;
        }
        Ok(())
    }
}

pub(super) async fn said(db: &mut impl Reader, action: &Action) -> Result<Option<Stop>> {
    let select = db
        .sql("SELECT stop FROM actions WHERE org_id = $1 AND id = $2")
        .bind(action.org)
        .bind(action.id);
    Ok(select.optional::<Option<Stop>>().await?.flatten())
}
