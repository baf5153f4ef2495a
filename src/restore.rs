//! Makes a restored database safe to serve.
//!
//! A backup knows nothing of what came after it, so all that was unfinished in it may have happened
//! since. None of that is done again unasked, and whoever asked for it is told.

use std::sync::Arc;

use assent_adapter::Platform;
use assent_base::error::Result;
use assent_core::{
    audit,
    audit::Actor,
    delivery::{Outbox, bots, undelivered},
    jobs::Queue,
    say,
    tenancy::{OrgId, orgs},
};
use assent_gate::{Gate, Resume, pack::Pack};
use assent_store::{Reader, Store, Tx};
use serde_json::json;

use crate::{
    comms, features,
    removal::{describe_action, every_org},
};

/// What it takes to stop a backup's unfinished work.
pub struct Restore {
    pub store: Store,
    pub queue: Queue,
    pub gate: Gate,
    pub packs: Vec<Arc<dyn Pack>>,
    pub platforms: Vec<Arc<dyn Platform>>,
}

/// A line for each piece of work that was stopped.
#[derive(Default)]
pub struct StoppedWork {
    /// The actions that waited for a YES, or were running.
    pub void_actions: Vec<String>,
    /// What the packs had queued, and that fell due after the backup was made.
    pub held: Vec<String>,
}

impl Restore {
    /// Runs if the database is a copy that `assent backup` made, and has not been served yet.
    pub async fn run_if_backup(&self) -> Result<()> {
        let orgs = every_org(&self.store).await?;
        let mut tx = self.store.begin().await?;
        if tx.take_backup_mark().await? {
            let stopped = self.stop_unfinished(tx, &orgs).await?;
            tracing::warn!(
                void_actions = stopped.void_actions.len(),
                held = stopped.held.len(),
                "starting from a backup"
            );
        }
        Ok(())
    }

    /// Runs in any case, for a database that was restored by other means.
    pub async fn run(&self) -> Result<StoppedWork> {
        features::require_for_queued_work(&self.store).await?;
        let orgs = every_org(&self.store).await?;
        let mut tx = self.store.begin().await?;
        tx.take_backup_mark().await?;
        self.stop_unfinished(tx, &orgs).await
    }

    async fn stop_unfinished(&self, mut tx: Tx, orgs: &[OrgId]) -> Result<StoppedWork> {
        let outbox = Outbox::new(&self.queue);
        for &org in orgs {
            orgs::lock(&mut tx, org).await?;
        }
        // The queues are emptied first, since what follows puts its own messages into them.
        undelivered::keep_only_receipts(&mut tx, &outbox).await?;
        self.queue.take_all::<Resume>(&mut tx, None).await?;
        comms::skip_queued_messages(&mut tx, &self.queue).await?;
        bots::forget_cursors(&mut tx, &self.platforms).await?;
        // Each of these works once, or until it is ended, and the backup does not know whether it
        // still should.
        for delete in [
            "DELETE FROM connect_codes",
            "DELETE FROM invitations",
            "DELETE FROM oauth_codes",
            "DELETE FROM sign_ins",
            "DELETE FROM standing_approvals",
        ] {
            tx.sql(delete).run().await?;
        }

        let mut stopped = StoppedWork::default();
        for &org in orgs {
            audit::record(&mut tx, org, Actor::Operator, "backup.restored", json!({})).await?;
            outbox
                .tell_admins(&mut tx, org, &say::chat::restored())
                .await?;
            for action in self.gate.unfinished(&mut tx, org).await? {
                stopped.void_actions.push(describe_action(&action));
                self.gate.void(&mut tx, &action).await?;
            }
        }
        for pack in &self.packs {
            stopped
                .held
                .extend(pack.hold_after_restore(&mut tx, orgs).await?);
        }
        tx.commit_durably().await?;
        Ok(stopped)
    }
}
