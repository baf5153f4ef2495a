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
    tenancy::{OrgId, orgs},
};
use assent_gate::{Gate, Resume};
use assent_social::{Social, queued};
use assent_store::{Reader, Store, Tx};
use serde_json::json;

use crate::{
    comms,
    removal::{every_org, name_action, name_post},
};

const POST_CAUSE: &str = "it fell due after the backup that assent was restored from";
const TO_ADMINS: &str = "assent was restored from a backup. Every change made since then is \
                         undone, so remove again any member, account or token that was removed, \
                         and look over the scheduled posts.";

pub struct Restore<'a> {
    pub store: &'a Store,
    pub queue: &'a Queue,
    pub gate: &'a Gate,
    pub social: &'a Social,
    pub platforms: &'a [Arc<dyn Platform>],
}

/// A line for each piece of work that was stopped.
#[derive(Default)]
pub struct Stopped {
    pub void_actions: Vec<String>,
    pub held_posts: Vec<String>,
}

impl Restore<'_> {
    /// Runs if the database is a copy that `assent backup` made, and has not been served yet.
    pub async fn run_if_backup(&self) -> Result<()> {
        let orgs = every_org(self.store).await?;
        let mut tx = self.store.begin().await?;
        if tx.take_backup_mark().await? {
            let Stopped {
                void_actions,
                held_posts,
            } = self.stop_unfinished(tx, &orgs).await?;
            tracing::warn!(
                void_actions = void_actions.len(),
                held_posts = held_posts.len(),
                "starting from a backup"
            );
        }
        Ok(())
    }

    pub async fn run(&self) -> Result<Stopped> {
        let orgs = every_org(self.store).await?;
        let mut tx = self.store.begin().await?;
        tx.take_backup_mark().await?;
        self.stop_unfinished(tx, &orgs).await
    }

    async fn stop_unfinished(&self, mut tx: Tx, orgs: &[OrgId]) -> Result<Stopped> {
        for &org in orgs {
            orgs::lock(&mut tx, org).await?;
        }
        // The queues are emptied first, since what follows puts its own messages into them.
        undelivered::keep_only_receipts(&mut tx, &Outbox::new(self.queue)).await?;
        self.queue.take_all::<Resume>(&mut tx, None).await?;
        comms::skip_queued_messages(&mut tx, self.queue).await?;
        assent_agent::skip_due_digests(&mut tx, self.queue).await?;
        bots::forget_cursors(&mut tx, self.platforms).await?;
        // Each of these works once, or until it is ended, and the backup does not know whether it
        // still should.
        for delete in [
            "DELETE FROM connect_codes",
            "DELETE FROM oauth_codes",
            "DELETE FROM sign_ins",
        ] {
            tx.sql(delete).run().await?;
        }
        let mut stopped = Stopped::default();
        for &org in orgs {
            self.stop_in_org(&mut tx, org, &mut stopped).await?;
        }
        tx.commit_durably().await.map(|()| stopped)
    }

    async fn stop_in_org(&self, tx: &mut Tx, org: OrgId, stopped: &mut Stopped) -> Result<()> {
        audit::record(tx, org, Actor::Operator, "backup.restored", json!({})).await?;
        Outbox::new(self.queue)
            .tell_admins(tx, org, TO_ADMINS)
            .await?;
        for action in self.gate.unfinished(tx, org).await? {
            stopped.void_actions.push(name_action(&action));
            self.gate.void(tx, &action).await?;
        }
        let now = tx.now();
        for mut queued in queued::all(tx, org)
            .await?
            .into_iter()
            .filter(|queued| queued.post.publish_at <= now)
        {
            stopped.held_posts.push(name_post(&queued));
            // As for any send whose outcome is unknown, the prompt to send it again then warns of a
            // second copy.
            queued
                .post
                .sending_since
                .get_or_insert(queued.post.publish_at);
            self.social
                .fail_post(tx, queued.post, &queued.channel, POST_CAUSE)
                .await?;
        }
        assent_media::jobs::mark_pending_as_sent(tx, org).await
    }
}
