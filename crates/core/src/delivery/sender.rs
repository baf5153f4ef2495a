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
//! - **Restarts.** Progress is saved after each part of a long message, so a restart repeats at
//!   most the part that was in flight. A receipt is sent only once what it reports is on the disk.

use std::time::Duration;

use assent_adapter::{Envelope, Error as AdapterError, ErrorKind, Outbound, Place};
use assent_base::{
    error::{Error, Result},
    metrics,
};
use assent_store::Store;
use async_trait::async_trait;

use super::{
    Card, Conversation, Outbox, Outgoing, RunningBot, RunningBots,
    message::QueuedMessage,
    render::{self, Piece},
    retry::{self, FIRST_PAUSE, LONGEST_PAUSE, Recovery},
    sent_prompts::{self, PromptId, PromptLost, PromptStatus, SentPrompt},
};
use crate::{
    files::Files,
    jobs::{Lease, Placement, Worker},
    say,
    tenancy::identity,
};

const SEND_TIMEOUT: Duration = Duration::from_secs(20);
const UPLOAD_TIMEOUT: Duration = Duration::from_mins(2);
const STALE_AFTER: Duration = Duration::from_hours(2);
/// How often a message that waits for its slot looks for a prompt or a receipt behind it.
const URGENCY_CHECK_EVERY: Duration = Duration::from_secs(1);
/// How many messages of its lane it looks at.
const URGENCY_CHECK_DEPTH: u32 = 20;

/// The worker that sends queued messages, through the bots that are running on this node.
pub struct OutboxSender {
    pub store: Store,
    pub running_bots: RunningBots,
    pub files: Files,
    pub outbox: Outbox,
}

/// Why a message has not gone.
enum SendError {
    Platform(AdapterError),
    Gateway(Error),
}

impl From<AdapterError> for SendError {
    fn from(error: AdapterError) -> Self {
        Self::Platform(error)
    }
}

impl From<Error> for SendError {
    fn from(error: Error) -> Self {
        Self::Gateway(error)
    }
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
        if self.is_stale(&send) {
            tracing::warn!(
                bot = running.bot.name,
                "dropped a message that had gone stale"
            );
            metrics::DROPPED.add(["stale"]);
            return self.end(&send, lease, None).await;
        }
        // What a receipt reports must survive a power cut.
        if matches!(send.message, Outgoing::Receipt(_)) {
            self.store.flush().await?;
        }
        match self.deliver(&running, &mut send, lease).await {
            Ok(shown) => self.end(&send, lease, shown).await,
            Err(SendError::Gateway(error)) => Err(error),
            Err(SendError::Platform(error)) => self.recover(&running, send, lease, error).await,
        }
    }

    async fn give_up(&self, send: QueuedMessage, lease: &mut Lease) -> Result<()> {
        match send.message {
            Outgoing::Receipt(_) => self.retry_out_of_order(send, lease, LONGEST_PAUSE).await,
            Outgoing::Prompt { .. } | Outgoing::Decided { .. } => {
                self.end(&send, lease, None).await
            }
            _ => {
                let mut tx = self.store.begin().await?;
                let receipt = Outgoing::Receipt(say::delivery::gave_up().into());
                self.outbox.send(&mut tx, &send.to, receipt).await?;
                lease.finish(tx).await
            }
        }
    }
}

impl OutboxSender {
    fn is_stale(&self, send: &QueuedMessage) -> bool {
        match send.message {
            Outgoing::Receipt(_) => false,
            Outgoing::Prompt { expires_at, .. } => self.store.clock().now() >= expires_at,
            _ => send.queued_at < self.store.clock().ago(STALE_AFTER),
        }
    }

    /// Sends the pieces that have not gone yet. Returns where and when the last was shown.
    async fn deliver(
        &self,
        running: &RunningBot,
        send: &mut QueuedMessage,
        lease: &Lease,
    ) -> Result<Option<SentPrompt>, SendError> {
        let adapter = &*running.adapter;
        let place = match &send.to.place {
            Some(place) => place.clone(),
            None => {
                let open = adapter.open_direct(&send.to.account.id);
                self.call(running, SEND_TIMEOUT, open).await?
            }
        };
        let pieces = match &send.message {
            Outgoing::Reply { markdown, .. } => render::markdown(adapter, markdown),
            Outgoing::Notice(text) | Outgoing::Receipt(text) => render::plain(adapter, text),
            Outgoing::File { access, id } => {
                render::stored_file(adapter, &self.store, &self.files, access, *id).await?
            }
            Outgoing::Prompt { card, .. } => render::card(adapter, card),
            Outgoing::Decided { prompt, card, .. }
                if adapter.capabilities().edit_every.is_some() =>
            {
                self.edit_prompt(running, place, *prompt, card).await?;
                return Ok(None);
            }
            Outgoing::Decided { otherwise, .. } => match otherwise {
                Some(text) => render::plain(adapter, text),
                None => Vec::new(),
            },
        };

        let mut shown = None;
        for (position, piece) in pieces.iter().enumerate().skip(send.parts_sent) {
            let is_last = position + 1 == pieces.len();
            let urgent = self.until_urgent(send, lease.lane());
            self.running_bots.pace(running, &send.to, urgent).await;
            let sending = self.send_piece(running, send, &place, piece, is_last);
            shown = lease.while_held(sending).await??;
            if !is_last {
                send.advance_to(position + 1);
                let mut tx = self.store.begin().await?;
                lease.save_steps_done(&mut tx, send.parts_sent).await?;
                tx.commit().await?;
            }
        }
        Ok(shown)
    }

    /// Replaces the last part of a prompt, which has its buttons, if the prompt was ever shown.
    async fn edit_prompt(
        &self,
        running: &RunningBot,
        place: Place,
        prompt: PromptId,
        card: &Card,
    ) -> Result<(), SendError> {
        let PromptStatus::Shown(shown) = sent_prompts::status(&self.store, prompt).await? else {
            return Ok(());
        };
        let Some(Piece::Text(part)) = render::card(&*running.adapter, card).pop() else {
            return Ok(());
        };
        let place = Place {
            room: shown.room,
            topic: place.topic,
        };
        let edit = running.adapter.edit(&place, &shown.sent.id, &part);
        Ok(self.call(running, SEND_TIMEOUT, edit).await?)
    }

    /// Completes once this message must arrive, or one that must is waiting behind it.
    async fn until_urgent(&self, send: &QueuedMessage, lane: &str) {
        if send.message.must_arrive() {
            return;
        }
        loop {
            let queue = &self.outbox.queue;
            let queued = queue.peek::<QueuedMessage>(lane, URGENCY_CHECK_DEPTH).await;
            let queued = queued.unwrap_or_default();
            if queued.iter().any(|send| send.message.must_arrive()) {
                return;
            }
            self.store.clock().sleep(URGENCY_CHECK_EVERY).await;
        }
    }

    async fn send_piece(
        &self,
        running: &RunningBot,
        send: &QueuedMessage,
        place: &Place,
        piece: &Piece,
        is_last: bool,
    ) -> Result<Option<SentPrompt>, AdapterError> {
        let adapter = &running.adapter;
        // An odd multiplier spreads the part's number over the whole key, whichever bits a platform
        // keeps of it.
        let key = send.key.wrapping_mul(2 * send.parts_sent as u128 + 1);
        let envelope = Envelope {
            place,
            key,
            reply_token: send.reply_token.as_ref(),
        };
        let part = match piece {
            Piece::Text(part) => part,
            Piece::File(file) => {
                let upload = adapter.upload(envelope, file);
                self.call(running, UPLOAD_TIMEOUT, upload).await?;
                return Ok(None);
            }
        };
        if send.parts_sent == 0
            && let Outgoing::Reply {
                draft: Some(draft), ..
            } = &send.message
        {
            let edit = adapter.edit(place, draft, part);
            match self.call(running, SEND_TIMEOUT, edit).await {
                // Someone deleted the draft, so the reply goes as a message of its own.
                Err(error) if error.kind == ErrorKind::Refused => {}
                edited => return edited.map(|()| None),
            }
        }
        let buttons = match &send.message {
            Outgoing::Prompt { action, .. } if is_last => Some(action.as_str()),
            _ => None,
        };
        let began_at = self.store.clock().now();
        let sending = adapter.send(envelope, Outbound { part, buttons });
        let sent = self.call(running, SEND_TIMEOUT, sending).await?;
        Ok(Some(SentPrompt {
            began_at,
            room: place.room.clone(),
            sent,
        }))
    }

    /// Makes one call to the platform, with a time limit, and records its outcome.
    async fn call<T>(
        &self,
        running: &RunningBot,
        limit: Duration,
        call: impl Future<Output = Result<T, AdapterError>>,
    ) -> Result<T, AdapterError> {
        let outcome = match self.store.clock().timeout(limit, call).await {
            Some(outcome) => outcome,
            None => Err(AdapterError::new(
                ErrorKind::Unknown,
                "the platform did not answer in time",
            )),
        };
        running.record_send(&outcome);
        outcome
    }

    async fn recover(
        &self,
        running: &RunningBot,
        mut send: QueuedMessage,
        lease: &mut Lease,
        error: AdapterError,
    ) -> Result<()> {
        tracing::warn!(bot = running.bot.name, %error, "a send failed");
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
                let notice = Outgoing::Notice(say::delivery::file_refused(&error).into());
                self.outbox
                    .reply(&mut tx, &send.to, send.reply_token.as_ref(), notice)
                    .await?;
                lease.finish(tx).await
            }
            Recovery::KeepReceipt(_) | Recovery::Drop => {
                metrics::DROPPED.add(["refused"]);
                self.end(&send, lease, None).await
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

    /// Finishes the job. While the database is unreachable it keeps trying, because a job that is
    /// let go would be sent again.
    async fn end(
        &self,
        send: &QueuedMessage,
        lease: &mut Lease,
        shown: Option<SentPrompt>,
    ) -> Result<()> {
        loop {
            match self.try_to_end(send, lease, shown.as_ref()).await {
                Err(Error::Database(error)) => tracing::warn!(%error, "cannot record a send yet"),
                recorded => return recorded,
            }
            self.store.clock().sleep(FIRST_PAUSE).await;
        }
    }

    async fn try_to_end(
        &self,
        send: &QueuedMessage,
        lease: &mut Lease,
        shown: Option<&SentPrompt>,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        if let Outgoing::Prompt { id, .. } = send.message {
            sent_prompts::record(&mut tx, id, shown).await?;
            if shown.is_none() {
                let lost = PromptLost {
                    thread: send.to.thread(),
                    prompt: id,
                };
                let queue = &self.outbox.queue;
                queue.enqueue(&mut tx, Placement::default(), &lost).await?;
            }
        }
        lease.finish(tx).await
    }
}
