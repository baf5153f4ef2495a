//! Asks and notifies through this machine's store. A running node sends the message.

use anyhow::{Result, bail};
use assent_core::delivery::Outbox;
use assent_gate::{Action, Gate, QuestionTerms, ScriptMessage};
use assent_store::Store;

use super::{Ask, GRACE, Notify, report};
use crate::cli::Report;

impl Ask {
    /// Waits for the answer. If `ended` comes first, the question is withdrawn.
    pub async fn run(
        &self,
        store: &Store,
        gate: &Gate,
        ended: impl Future<Output = ()>,
    ) -> Result<Report> {
        let org = self.message.org.resolve(store).await?;
        let question = ScriptMessage {
            org: &org,
            member: None,
            room: &self.message.room,
            text: &self.message.text,
        };
        let terms = QuestionTerms {
            approvers: self.approvers.as_deref(),
            approvals: self.approvals,
            wait: self.wait,
        };
        let asked = gate.ask_room(&question, terms).await?;
        let settled = tokio::select! {
            settled = until_settled(store, gate, &asked) => Some(settled),
            () = store.relay_signals() => None,
            () = ended => None,
        };
        if let Some(Ok(Some(action))) = &settled
            && let Some(outcome) = action.question_outcome()
        {
            return Ok(report(&outcome));
        }
        gate.abandon(org.id, asked.id).await?;
        store.flush().await?;
        match settled.transpose()? {
            Some(_) => bail!("no node dealt with the question; is `assent serve` running?"),
            None => bail!("the question was withdrawn"),
        }
    }
}

/// Returns `None` if the question has not ended, well after its deadline.
async fn until_settled(store: &Store, gate: &Gate, asked: &Action) -> Result<Option<Action>> {
    let clock = store.clock();
    let wait = clock.now().duration_until(asked.expires_at).unsigned_abs();
    let settled = || gate.settled(asked.org, asked.id);
    if let Some(action) = clock.timeout(wait, settled()).await {
        return Ok(Some(action?));
    }
    gate.expire_and_remind().await?;
    Ok(clock.timeout(GRACE, settled()).await.transpose()?)
}

impl Notify {
    pub async fn run(&self, store: &Store, outbox: &Outbox) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let notice = ScriptMessage {
            org: &org,
            member: None,
            room: &self.room,
            text: &self.text,
        };
        notice.notify(store, outbox).await?;
        Ok(self.sent())
    }
}
