//! Sends what the outbox holds.
//!
//! - **Order.** Messages to one conversation leave in order, at the platform's pace, and wait out
//!   its `Retry-After`. Prompts and receipts go ahead of other conversations' replies. A message
//!   that keeps failing leaves its lane after about five minutes, so that later ones can go; a
//!   prompt never does.
//! - **Retries.** A 5xx is tried again. A send that got no answer is repeated under the same
//!   idempotency key. Where the platform has none, a reply is repeated once at most, and a prompt
//!   or a receipt until it is accepted. [`retry`] has the rules.
//! - **Outages.** A reply or a notice that has waited for two hours is dropped, and so is an
//!   expired prompt. A receipt is kept for as long as its reader's account is linked, and goes to
//!   their direct chat if its room refuses it.
//! - **Logs.** A call's log leaves its lane when its turn comes, and only a few are sent at a time.
//! - **Batches.** Where the platform charges by the request, the messages that wait for one
//!   conversation go together. `attempt.rs` makes the calls.
//! - **Restarts.** Progress is saved after each part of a long message, so a restart repeats at
//!   most the part that was in flight. A receipt is sent only once what it reports is on the disk.

use std::time::Duration;

use assent_adapter::{Error as AdapterError, ErrorKind};
use assent_base::{
    error::{Error, Result},
    metrics,
};
use assent_store::Store;
use async_trait::async_trait;

use super::{
    Conversation, Outbox, Outgoing, RunningBot, RunningBots,
    attempt::{Attempt, SendError},
    batch::Outcome,
    languages,
    message::QueuedMessage,
    retry::{self, FIRST_PAUSE, LONGEST_PAUSE, Recovery},
    sent_prompts::{self, PromptLost},
};
use crate::{
    files::Files,
    jobs::{Lease, Placement, Worker},
    say,
    tenancy::identity,
};

/// The worker that sends queued messages, through the bots that are running on this node.
pub struct OutboxSender {
    pub store: Store,
    pub running_bots: RunningBots,
    pub files: Files,
    pub outbox: Outbox,
}

#[async_trait]
impl Worker<QueuedMessage> for OutboxSender {
    async fn work(&self, mut send: QueuedMessage, lease: &mut Lease) -> Result<()> {
        if let Some(parts_sent) = lease.steps_done() {
            send.advance_to(parts_sent);
        }
        let Some(running) = self.running_bots.get(send.to.account.bot) else {
            return self.retry(send, lease, FIRST_PAUSE).await;
        };
        if send.is_stale(self.store.clock()) {
            tracing::warn!(
                bot = running.bot.name,
                "dropped a message that had gone stale"
            );
            metrics::DROPPED.add(["stale"]);
            return self.end_unsent(&send, lease).await;
        }
        // What a receipt reports must survive a power cut.
        if matches!(send.message, Outgoing::Receipt(_)) {
            self.store.flush().await?;
        }
        let mut _upload_slot = None;
        if send.message.is_log() {
            // It has followed its receipt. From here on it must hold up nothing behind it.
            if lease.lane() == send.to.outbox_lane() {
                return self.retry_out_of_order(send, lease, Duration::ZERO).await;
            }
            _upload_slot = self.running_bots.log_uploads.acquire().await.ok();
        }
        let attempt = Attempt {
            store: &self.store,
            files: &self.files,
            queue: &self.outbox.queue,
            running_bots: &self.running_bots,
            running: &running,
            lease,
        };
        match attempt.deliver(&mut send).await {
            Ok(outcomes) => self.end(&send.to, &outcomes, lease).await,
            Err(SendError::Gateway(error)) => Err(error),
            Err(SendError::Platform(error)) => self.recover(&running, send, lease, error).await,
        }
    }

    async fn give_up(&self, send: QueuedMessage, lease: &mut Lease) -> Result<()> {
        match send.message {
            Outgoing::Receipt(_) => self.retry_out_of_order(send, lease, LONGEST_PAUSE).await,
            Outgoing::Prompt { .. }
            | Outgoing::Revised { .. }
            | Outgoing::Decided { .. }
            | Outgoing::Announcement { .. } => self.end_unsent(&send, lease).await,
            _ => {
                let mut tx = self.store.begin().await?;
                let language = languages::of_reader(&mut tx, &send.to).await?;
                let receipt = Outgoing::Receipt(language.show(say::delivery::gave_up()));
                self.outbox.send(&mut tx, &send.to, receipt).await?;
                lease.finish(tx).await
            }
        }
    }
}

impl OutboxSender {
    async fn recover(
        &self,
        running: &RunningBot,
        mut send: QueuedMessage,
        lease: &mut Lease,
        error: AdapterError,
    ) -> Result<()> {
        tracing::warn!(bot = running.bot.name, %error, "a send failed");
        if matches!(error.kind, ErrorKind::Refused | ErrorKind::QuotaSpent)
            && let Some(report) = send.if_refused.take()
        {
            let (to, words) = *report;
            let mut tx = self.store.begin().await?;
            self.outbox
                .send(&mut tx, &to, Outgoing::Receipt(words))
                .await?;
            return lease.finish(tx).await;
        }
        let next = retry::after(error.kind, &send, &running.adapter.capabilities());
        send.tries = send.tries.saturating_add(1);
        if error.kind == ErrorKind::Unknown {
            send.unanswered_tries = send.unanswered_tries.saturating_add(1);
        }
        match next {
            Recovery::Retry(pause) => self.retry(send, lease, pause).await,
            Recovery::RetryOutOfOrder(pause) => self.retry_out_of_order(send, lease, pause).await,
            Recovery::SkipPart => {
                send.advance_to(send.parts_sent + 1);
                self.retry(send, lease, FIRST_PAUSE).await
            }
            Recovery::SendDirectly => {
                let mut tx = self.store.begin().await?;
                let direct = Conversation::direct_with(send.to.account);
                self.outbox.send(&mut tx, &direct, send.message).await?;
                lease.finish(tx).await
            }
            Recovery::KeepReceipt(pause) if self.is_linked(&send.to).await? => {
                self.retry_out_of_order(send, lease, pause).await
            }
            Recovery::SayFileFailed => {
                let mut tx = self.store.begin().await?;
                let language = languages::of_reader(&mut tx, &send.to).await?;
                let notice = Outgoing::Notice(language.show(say::delivery::file_refused(&error)));
                self.outbox
                    .reply(&mut tx, &send.to, send.reply_token.as_ref(), notice)
                    .await?;
                lease.finish(tx).await
            }
            Recovery::KeepReceipt(_) | Recovery::Drop => {
                metrics::DROPPED.add(["refused"]);
                self.end_unsent(&send, lease).await
            }
        }
    }

    async fn is_linked(&self, to: &Conversation) -> Result<bool> {
        let identity = identity::identify(&mut &self.store, &to.account, None).await?;
        Ok(!identity.members.is_empty())
    }

    async fn retry(&self, send: QueuedMessage, lease: &mut Lease, pause: Duration) -> Result<()> {
        let mut tx = self.store.begin().await?;
        lease.save(&mut tx, &send).await?;
        lease.postpone(tx, self.store.clock().after(pause)).await
    }

    /// Tries a message again later, out of its conversation's lane, so that the messages behind it
    /// can go.
    async fn retry_out_of_order(
        &self,
        send: QueuedMessage,
        lease: &mut Lease,
        pause: Duration,
    ) -> Result<()> {
        let placement = Placement {
            lane: None,
            not_before: Some(self.store.clock().after(pause)),
            ..send.to.outbox()
        };
        let mut tx = self.store.begin().await?;
        self.outbox.queue.enqueue(&mut tx, placement, &send).await?;
        lease.finish(tx).await
    }

    async fn end_unsent(&self, send: &QueuedMessage, lease: &mut Lease) -> Result<()> {
        self.end(&send.to, &[Outcome::of(send, None)], lease).await
    }

    /// Finishes the job, and those of the messages that went with it. While the database is
    /// unreachable it keeps trying, because a job that is let go would be sent again.
    async fn end(&self, to: &Conversation, outcomes: &[Outcome], lease: &mut Lease) -> Result<()> {
        loop {
            match self.try_to_end(to, outcomes, lease).await {
                Err(Error::Database(error)) => tracing::warn!(%error, "cannot record a send yet"),
                recorded => return recorded,
            }
            self.store.clock().sleep(FIRST_PAUSE).await;
        }
    }

    async fn try_to_end(
        &self,
        to: &Conversation,
        outcomes: &[Outcome],
        lease: &mut Lease,
    ) -> Result<()> {
        let queue = &self.outbox.queue;
        let mut tx = self.store.begin().await?;
        for outcome in outcomes {
            let Some(prompt) = outcome.prompt else {
                continue;
            };
            sent_prompts::record(&mut tx, prompt, outcome.shown.as_ref()).await?;
            if outcome.shown.is_none() {
                let thread = to.thread();
                let lost = PromptLost { thread, prompt };
                queue.enqueue(&mut tx, Placement::default(), &lost).await?;
            }
        }
        if let [_, batched @ ..] = outcomes
            && !batched.is_empty()
        {
            for queued in queue.list::<QueuedMessage>(&mut tx, lease.lane()).await? {
                if batched.iter().any(|outcome| outcome.key == queued.job.key) {
                    queue.remove(&mut tx, queued.position).await?;
                }
            }
        }
        lease.finish(tx).await
    }
}
