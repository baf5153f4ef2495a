//! One try at a queued message: the calls to its platform.

use std::time::Duration;

use assent_adapter::{Envelope, Error as AdapterError, ErrorKind, MessageId, Place};
use assent_base::error::Error;
use assent_store::Store;

use super::{
    Outgoing, RunningBot, RunningBots,
    batch::{Batch, Outcome},
    message::{QueuedMessage, buttons},
    render::{self, Piece},
    sent_prompts::{self, PromptStatus, SentPrompt},
};
use crate::{
    files::Files,
    jobs::{Lease, Queue},
};

const SEND_TIMEOUT: Duration = Duration::from_secs(20);
const UPLOAD_TIMEOUT: Duration = Duration::from_mins(2);
/// The conversation's next messages wait while a draft is deleted.
const DELETE_TIMEOUT: Duration = Duration::from_secs(3);
/// How often a message that waits for its slot looks for a prompt or a receipt behind it.
const URGENCY_CHECK_EVERY: Duration = Duration::from_secs(1);
/// How many messages of a lane are looked at, for that or for a batch.
const PEEK_DEPTH: u32 = 20;

/// Why a message has not gone.
pub enum SendError {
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

/// What a try needs, with the lease of the message's job.
pub struct Attempt<'a> {
    pub store: &'a Store,
    pub files: &'a Files,
    pub queue: &'a Queue,
    pub running_bots: &'a RunningBots,
    pub running: &'a RunningBot,
    pub lease: &'a Lease,
}

impl Attempt<'_> {
    /// Sends what has not gone yet of a message. Returns its outcome, followed by those of any
    /// later messages that went in the same request.
    pub async fn deliver(&self, send: &mut QueuedMessage) -> Result<Vec<Outcome>, SendError> {
        let adapter = &self.running.adapter;
        let capabilities = adapter.capabilities();
        let place = match &send.to.place {
            Some(place) => place.clone(),
            None => self.call(adapter.open_direct(&send.to.account.id)).await?,
        };
        if capabilities.edit_every.is_some() && self.rewrite(&place, &send.message).await? {
            return Ok(vec![Outcome::of(send, None)]);
        }
        if capabilities.batch_limit > 1
            && let Some(outcomes) = Box::pin(self.send_batch(send, &place)).await?
        {
            return Ok(outcomes);
        }
        let shown = self.send_pieces(send, &place).await?;
        Ok(vec![Outcome::of(send, shown)])
    }

    /// Sends a message together with those behind it. Returns `None` if it must go by itself.
    async fn send_batch(
        &self,
        send: &QueuedMessage,
        place: &Place,
    ) -> Result<Option<Vec<Outcome>>, SendError> {
        let adapter = &self.running.adapter;
        let clock = self.store.clock();
        let queued: Vec<QueuedMessage> = self.queue.peek(self.lease.lane(), PEEK_DEPTH).await?;
        let behind = queued.iter().filter(|other| other.key != send.key);
        let mut batch = Batch::new(adapter.capabilities().batch_limit);
        let mut upload_slots = Vec::new();
        for next in std::iter::once(send).chain(behind) {
            if next.is_stale(clock) {
                break;
            }
            if next.message.is_log() {
                let Ok(slot) = self.running_bots.log_uploads.try_acquire() else {
                    break;
                };
                upload_slots.push(slot);
            }
            // A message that cannot be rendered fails in its own turn.
            let Ok(pieces) = self.pieces(next).await else {
                break;
            };
            if !batch.add(next, pieces) {
                break;
            }
        }
        if batch.piece_count() < 2 {
            return Ok(None);
        }
        if batch.has_receipt() {
            self.store.flush().await?;
        }
        self.pace(send).await;
        let items = batch.items();
        let began_at = clock.now();
        let sending = self.call(adapter.send_batch(batch.envelope(place), &items));
        match self.lease.while_held(sending).await? {
            Ok(sent) => Ok(Some(batch.outcomes(place, began_at, sent))),
            // One of them may be at fault, and must not take the others with it.
            Err(error) if error.kind == ErrorKind::Refused => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Sends a message piece by piece. Returns where and when the last was shown.
    async fn send_pieces(
        &self,
        send: &mut QueuedMessage,
        place: &Place,
    ) -> Result<Option<SentPrompt>, SendError> {
        let pieces = self.pieces(send).await?;
        let mut shown = None;
        for (position, piece) in pieces.iter().enumerate().skip(send.parts_sent) {
            let is_last = position + 1 == pieces.len();
            self.pace(send).await;
            let sending = self.send_piece(send, place, piece, is_last);
            shown = self.lease.while_held(sending).await??;
            if !is_last {
                send.advance_to(position + 1);
                let mut tx = self.store.begin().await?;
                self.lease.save_steps_done(&mut tx, send.parts_sent).await?;
                tx.commit().await?;
            }
        }
        Ok(shown)
    }

    async fn send_piece(
        &self,
        send: &QueuedMessage,
        place: &Place,
        piece: &Piece,
        is_last: bool,
    ) -> Result<Option<SentPrompt>, AdapterError> {
        let adapter = &self.running.adapter;
        let clock = self.store.clock();
        let envelope = Envelope {
            place,
            // An odd multiplier spreads the part's number over the whole key, whichever bits a
            // platform keeps of it.
            key: send.key.wrapping_mul(2 * send.parts_sent as u128 + 1),
            reply_token: send.reply_token.as_ref(),
            is_continuation: send.parts_sent > 0,
        };
        let part = match piece {
            Piece::Text(part) => part,
            Piece::File(file) => {
                let upload = adapter.upload(envelope, file);
                self.running.call(clock, UPLOAD_TIMEOUT, upload).await?;
                return Ok(None);
            }
        };
        let draft = match &send.message {
            Outgoing::Reply { draft, .. } if send.parts_sent == 0 => draft.as_ref(),
            _ => None,
        };
        if let Some(draft) = draft {
            match self.call(adapter.edit(place, draft, part)).await {
                // The draft is gone or edits are limited, so the reply goes as a new message.
                Err(error) if matches!(error.kind, ErrorKind::Refused | ErrorKind::TryLater(_)) => {
                }
                edited => return edited.map(|()| None),
            }
        }
        let began_at = clock.now();
        let message = send.message.outbound(part, is_last);
        let sent = self.call(adapter.send(envelope, message)).await?;
        if let Some(draft) = draft {
            self.delete_draft(place, draft).await;
        }
        Ok(Some(SentPrompt {
            began_at,
            room: place.room.clone(),
            sent,
        }))
    }

    async fn delete_draft(&self, place: &Place, draft: &MessageId) {
        let deleting = self.running.adapter.delete(place, draft);
        if let Some(Err(error)) = self.store.clock().timeout(DELETE_TIMEOUT, deleting).await {
            tracing::debug!(%error, "a draft stays above its answer");
        }
    }

    /// Replaces the last part of a prompt, which has its buttons, if the prompt was ever shown.
    /// Returns `false` if the message is no rewrite.
    async fn rewrite(&self, place: &Place, message: &Outgoing) -> Result<bool, SendError> {
        let adapter = &*self.running.adapter;
        let (prompt, piece, buttons) = match message {
            Outgoing::Decided { prompt, card, .. } => {
                (prompt, render::card(adapter, card).pop(), None)
            }
            Outgoing::Revised {
                prompt,
                action,
                text,
                language,
            } => {
                let piece = render::in_one_piece(adapter, text);
                (prompt, piece, Some(buttons(action, *language)))
            }
            _ => return Ok(false),
        };
        let status = sent_prompts::status(self.store, *prompt).await?;
        let (PromptStatus::Shown(shown), Some(Piece::Text(part))) = (status, piece) else {
            return Ok(true);
        };
        let place = Place {
            room: shown.room,
            topic: place.topic.clone(),
        };
        let editing = match buttons {
            Some(buttons) => adapter.edit_prompt(&place, &shown.sent.id, &part, buttons),
            None => adapter.edit(&place, &shown.sent.id, &part),
        };
        self.call(editing).await?;
        Ok(true)
    }

    async fn pieces(&self, send: &QueuedMessage) -> Result<Vec<Piece>, Error> {
        let adapter = &*self.running.adapter;
        render::pieces(adapter, self.store, self.files, &send.to, &send.message).await
    }

    async fn pace(&self, send: &QueuedMessage) {
        let urgent = self.until_urgent(send);
        self.running_bots.pace(self.running, &send.to, urgent).await;
    }

    /// Completes once this message must arrive, or one that must is waiting behind it.
    async fn until_urgent(&self, send: &QueuedMessage) {
        if send.message.must_arrive() {
            return;
        }
        loop {
            let queued = self.queue.peek(self.lease.lane(), PEEK_DEPTH).await;
            let queued: Vec<QueuedMessage> = queued.unwrap_or_default();
            if queued.iter().any(|send| send.message.must_arrive()) {
                return;
            }
            self.store.clock().sleep(URGENCY_CHECK_EVERY).await;
        }
    }

    async fn call<T>(
        &self,
        call: impl Future<Output = Result<T, AdapterError>>,
    ) -> Result<T, AdapterError> {
        let clock = self.store.clock();
        self.running.call(clock, SEND_TIMEOUT, call).await
    }
}
