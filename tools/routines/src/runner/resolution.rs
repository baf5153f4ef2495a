//! Tells an alert's thread that it has resolved, and withdraws what was proposed for it. No model
//! is called.

use assent_base::{error::Result, language::Localized};
use assent_core::{
    audit::Actor,
    catalogue::Phrase,
    jobs::{Lease, Worker},
    tenancy::orgs,
};
use async_trait::async_trait;

use super::{RoutineRunner, work::announcement};
use crate::{log, say, storage, webhook::Resolution};

#[async_trait]
impl Worker<Resolution> for RoutineRunner {
    async fn work(&self, resolution: Resolution, lease: &mut Lease) -> Result<()> {
        let mut store = &self.store;
        let org = resolution.org;
        let Some(routine) = storage::get(&mut store, org, resolution.routine).await? else {
            return Ok(());
        };
        let Some(run) = log::alert_run(&mut store, resolution.run).await? else {
            return Ok(());
        };
        let Some(mut to) = self.recipient(&routine).await? else {
            return Ok(());
        };
        if let Some(message) = &run.message_id {
            to.move_under(message, &resolution.names).await;
        }
        let proposal = match run.action_id.filter(|_| resolution.firing == 0) {
            Some(id) => self.gate.find(org, id).await?,
            None => None,
        };

        let mut tx = store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        to.language = orgs::get(&mut tx, org).await?.language;
        let news = announcement(in_words(&resolution).text(to.locale()));
        to.send(&mut tx, &self.queue, news).await?;
        if let Some(proposal) = proposal.filter(|it| it.state().is_waiting()) {
            let cause = Localized::new(say::alert_has_resolved());
            self.gate
                .cancel_because(&mut tx, &proposal, Actor::Gateway, &cause)
                .await?;
        }
        lease.finish(tx).await
    }

    /// The log has the resolution, and the proposal expires by itself.
    async fn give_up(&self, _: Resolution, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}

fn in_words(resolution: &Resolution) -> Phrase {
    let names = &resolution.names;
    let resolved = match &resolution.lasted {
        Some(lasted) => say::resolved_after(lasted, names),
        None => say::resolved(names),
    };
    match resolution.firing {
        0 => resolved,
        firing => say::others_still_firing(resolved, firing),
    }
}
