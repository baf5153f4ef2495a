//! Sends what the outbox holds.
//!
//! - Messages to one conversation leave in order, at the platform's pace, and wait out its
//!   `Retry-After`. Prompts and receipts go ahead of other conversations' chatter.
//! - A 5xx is tried again. A send that got no answer is repeated under the same idempotency key.
//!   Where the platform has none, a reply is repeated once at most, and a prompt or a receipt until
//!   it is accepted.
//! - After a long outage, stale chat and expired prompts are dropped. A receipt is kept for as long
//!   as its reader's account is linked, and goes to their direct chat if its room refuses it.

use std::time::Duration;

use assent_adapter::{
    Envelope, Error as AdapterError, ErrorKind, File, Outbound, Part, Place, Text,
};
use assent_base::{
    error::{Error, Result},
    metrics,
};
use assent_store::{Store, Tx};
use async_trait::async_trait;

use super::{
    Card, Conversation, Outbox, Outgoing, RunningBot, RunningBots,
    outbox::Send,
    parcel::{self, Parcel},
    retry::{self, FIRST_PAUSE, LONGEST_PAUSE, Next},
    sent_prompts::{self, PromptLost, PromptStatus, Shown},
};
use crate::{
    files::Files,
    jobs::{Lease, Placement, Worker},
    tenancy::identity,
};

const SEND_TIMEOUT: Duration = Duration::from_secs(20);
const UPLOAD_TIMEOUT: Duration = Duration::from_mins(2);
const STALE_AFTER: Duration = Duration::from_hours(2);
/// How often a message that waits for its slot looks for a prompt or a receipt behind it.
const LOOK_BEHIND_EVERY: Duration = Duration::from_secs(1);
const LOOK_BEHIND_AT: u32 = 20;
/// A prompt that needs more messages than this goes as a file.
const MAX_PROMPT_PARTS: usize = 4;
const GAVE_UP: &str = "Failed: I kept running into trouble sending you a message, and have set it \
                       aside. Please ask again, or tell whoever runs assent.";

pub struct OutboxSender {
    pub store: Store,
    pub running_bots: RunningBots,
    pub files: Files,
    pub outbox: Outbox,
}

/// Why a message has not gone.
enum Halt {
    Platform(AdapterError),
    Gateway(Error),
}

impl From<AdapterError> for Halt {
    fn from(error: AdapterError) -> Self {
        Self::Platform(error)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Gateway(error)
    }
}

/// One call to the platform.
enum Piece {
    Text(Part),
    File(File),
}

#[async_trait]
impl Worker<Send> for OutboxSender {
    async fn work(&self, mut send: Send, lease: &mut Lease) -> Result<()> {
        if let Some(parts_sent) = lease.steps_done() {
            send.parts_sent = parts_sent;
            send.tries = 0;
            send.doubts = 0;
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
        // What a receipt tells of must outlast a power cut.
        if matches!(send.message, Outgoing::Receipt(_)) {
            self.store.flush().await?;
        }
        match self.deliver(&running, &mut send, lease).await {
            Ok(shown) => self.end(&send, lease, shown).await,
            Err(Halt::Gateway(error)) => Err(error),
            Err(Halt::Platform(error)) => self.recover(&running, send, lease, error).await,
        }
    }

    async fn give_up(&self, send: Send, lease: &mut Lease) -> Result<()> {
        match send.message {
            Outgoing::Receipt(_) => self.set_aside(send, lease, LONGEST_PAUSE).await,
            Outgoing::Prompt { .. } | Outgoing::Decided { .. } => {
                self.end(&send, lease, None).await
            }
            _ => {
                let mut tx = self.store.begin().await?;
                self.outbox
                    .send(&mut tx, &send.to, Outgoing::Receipt(GAVE_UP.to_owned()))
                    .await?;
                lease.finish(tx).await
            }
        }
    }
}

impl OutboxSender {
    fn is_stale(&self, send: &Send) -> bool {
        match send.message {
            Outgoing::Receipt(_) => false,
            Outgoing::Prompt { expires_at, .. } => self.store.clock().now() >= expires_at,
            _ => send.queued_at < self.store.clock().ago(STALE_AFTER),
        }
    }

    /// Sends the pieces that have not gone yet, and tells of the last.
    async fn deliver(
        &self,
        running: &RunningBot,
        send: &mut Send,
        lease: &Lease,
    ) -> Result<Option<Shown>, Halt> {
        let adapter = &running.adapter;
        let place = match &send.to.place {
            Some(place) => place.clone(),
            None => {
                self.call(
                    running,
                    SEND_TIMEOUT,
                    adapter.open_direct(&send.to.account.id),
                )
                .await?
            }
        };
        let pieces = match &send.message {
            Outgoing::Reply { markdown, .. } => render(running, Text::Markdown(markdown.clone())),
            Outgoing::Notice(text) | Outgoing::Receipt(text) => {
                render(running, Text::Plain(text.clone()))
            }
            Outgoing::File { access, id } => {
                match parcel::wrap(&self.store, &self.files, running, access, *id).await? {
                    Parcel::Upload(file) => vec![Piece::File(file)],
                    Parcel::Words(words) => render(running, Text::Plain(words)),
                }
            }
            Outgoing::Prompt { card, .. } => render_card(running, card),
            Outgoing::Decided { otherwise, .. } if adapter.capabilities().edit_every.is_none() => {
                otherwise
                    .iter()
                    .flat_map(|text| render(running, Text::Plain(text.clone())))
                    .collect()
            }
            Outgoing::Decided { prompt, card, .. } => {
                if let PromptStatus::Shown(shown) =
                    sent_prompts::status(&self.store, *prompt).await?
                    && let Some(Piece::Text(part)) = render_card(running, card).last()
                {
                    let place = Place {
                        room: shown.room,
                        topic: place.topic,
                    };
                    self.call(
                        running,
                        SEND_TIMEOUT,
                        adapter.edit(&place, &shown.sent.id, part),
                    )
                    .await?;
                }
                return Ok(None);
            }
        };

        let mut shown = None;
        for (position, piece) in pieces.iter().enumerate().skip(send.parts_sent) {
            let is_last = position + 1 == pieces.len();
            self.running_bots
                .pace(running, &send.to, self.until_urgent(send, lease.lane()))
                .await;
            shown = lease
                .while_held(self.send_piece(running, send, &place, piece, is_last))
                .await??;
            if !is_last {
                send.parts_sent = position + 1;
                send.tries = 0;
                send.doubts = 0;
                let mut tx = self.store.begin().await?;
                lease.save_steps_done(&mut tx, send.parts_sent).await?;
                tx.commit().await?;
            }
        }
        Ok(shown)
    }

    /// Completes once this message must arrive, or one that must is waiting behind it.
    async fn until_urgent(&self, send: &Send, lane: &str) {
        if send.message.must_arrive() {
            return;
        }
        loop {
            let queued = self
                .outbox
                .queue
                .peek::<Send>(lane, LOOK_BEHIND_AT)
                .await
                .unwrap_or_default();
            if queued.iter().any(|send| send.message.must_arrive()) {
                return;
            }
            self.store.clock().sleep(LOOK_BEHIND_EVERY).await;
        }
    }

    async fn send_piece(
        &self,
        running: &RunningBot,
        send: &Send,
        place: &Place,
        piece: &Piece,
        is_last: bool,
    ) -> Result<Option<Shown>, AdapterError> {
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
                return self
                    .call(running, UPLOAD_TIMEOUT, adapter.upload(envelope, file))
                    .await
                    .map(|()| None);
            }
        };
        if let (
            Outgoing::Reply {
                draft: Some(draft), ..
            },
            0,
        ) = (&send.message, send.parts_sent)
        {
            match self
                .call(running, SEND_TIMEOUT, adapter.edit(place, draft, part))
                .await
            {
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
        let sent = self
            .call(
                running,
                SEND_TIMEOUT,
                adapter.send(envelope, Outbound { part, buttons }),
            )
            .await?;
        Ok(Some(Shown {
            began_at,
            room: place.room.clone(),
            sent,
        }))
    }

    async fn call<T>(
        &self,
        running: &RunningBot,
        limit: Duration,
        call: impl Future<Output = Result<T, AdapterError>>,
    ) -> Result<T, AdapterError> {
        let silence = || {
            Err(AdapterError::new(
                ErrorKind::Unknown,
                "the platform did not answer in time",
            ))
        };
        let outcome = self
            .store
            .clock()
            .timeout(limit, call)
            .await
            .unwrap_or_else(silence);
        running.note(&outcome);
        outcome
    }

    async fn recover(
        &self,
        running: &RunningBot,
        mut send: Send,
        lease: &mut Lease,
        error: AdapterError,
    ) -> Result<()> {
        tracing::warn!(bot = running.bot.name, %error, "a send failed");
        let next = retry::after(error.kind, &send, &running.adapter.capabilities());
        send.tries = send.tries.saturating_add(1);
        send.doubts = send
            .doubts
            .saturating_add((error.kind == ErrorKind::Unknown).into());
        match next {
            Next::Retry(pause) => self.retry(send, lease, pause).await,
            Next::RetryAside(pause) => self.set_aside(send, lease, pause).await,
            Next::SkipPart => {
                let next_part = Send {
                    parts_sent: send.parts_sent + 1,
                    tries: 0,
                    doubts: 0,
                    ..send
                };
                self.retry(next_part, lease, FIRST_PAUSE).await
            }
            Next::SendDirectly => {
                let mut tx = self.store.begin().await?;
                self.outbox
                    .send(
                        &mut tx,
                        &Conversation::direct_with(send.to.account),
                        send.message,
                    )
                    .await?;
                lease.finish(tx).await
            }
            Next::KeepReceipt(pause) if self.is_linked(&send.to).await? => {
                self.set_aside(send, lease, pause).await
            }
            Next::SayFileFailed => {
                let mut tx = self.store.begin().await?;
                let notice = Outgoing::Notice(format!("I could not send that file: {error}"));
                self.outbox
                    .answer(&mut tx, &send.to, send.reply_token.as_ref(), notice)
                    .await?;
                lease.finish(tx).await
            }
            Next::KeepReceipt(_) | Next::Drop => {
                metrics::DROPPED.add(["refused"]);
                self.end(&send, lease, None).await
            }
        }
    }

    async fn is_linked(&self, to: &Conversation) -> Result<bool> {
        Ok(!identity::identify(&mut &self.store, &to.account, None)
            .await?
            .members
            .is_empty())
    }

    async fn retry(&self, send: Send, lease: &mut Lease, pause: Duration) -> Result<()> {
        let mut tx = self.store.begin().await?;
        lease.save(&mut tx, &send).await?;
        lease.postpone(tx, self.store.clock().after(pause)).await
    }

    /// Tries a message again later, out of its conversation's lane, so that the messages behind it
    /// can go.
    async fn set_aside(&self, send: Send, lease: &mut Lease, pause: Duration) -> Result<()> {
        let route = Placement {
            lane: None,
            not_before: Some(self.store.clock().after(pause)),
            ..send.to.outbox()
        };
        let mut tx = self.store.begin().await?;
        self.outbox.queue.enqueue(&mut tx, route, &send).await?;
        lease.finish(tx).await
    }

    /// Waits out a database that is away, since a job that is let go would be sent again.
    async fn end(&self, send: &Send, lease: &mut Lease, shown: Option<Shown>) -> Result<()> {
        loop {
            match async {
                lease
                    .finish(self.record_prompt(send, shown.as_ref()).await?)
                    .await
            }
            .await
            {
                Err(Error::Database(error)) => tracing::warn!(%error, "cannot record a send yet"),
                recorded => return recorded,
            }
            self.store.clock().sleep(FIRST_PAUSE).await;
        }
    }

    async fn record_prompt(&self, send: &Send, shown: Option<&Shown>) -> Result<Tx> {
        let mut tx = self.store.begin().await?;
        if let Outgoing::Prompt { id, .. } = send.message {
            sent_prompts::record(&mut tx, id, shown).await?;
            if shown.is_none() {
                let unshown = PromptLost {
                    thread: send.to.thread(),
                    prompt: id,
                };
                self.outbox
                    .queue
                    .enqueue(&mut tx, Placement::default(), &unshown)
                    .await?;
            }
        }
        Ok(tx)
    }
}

fn render(running: &RunningBot, text: Text) -> Vec<Piece> {
    running
        .adapter
        .render(&text)
        .into_iter()
        .map(Piece::Text)
        .collect()
}

fn render_card(running: &RunningBot, card: &Card) -> Vec<Piece> {
    let in_full = render(running, Text::Plain(card.full.clone()));
    if in_full.len() <= MAX_PROMPT_PARTS {
        return in_full;
    }
    let name = "request.txt".to_owned();
    let media_type = "text/plain; charset=utf-8".to_owned();
    let file = Piece::File(File {
        name,
        media_type,
        bytes: card.full.clone().into(),
        url: None,
    });
    let short = format!(
        "This is too long for chat. Read all of it in request.txt, above.\n\n{}",
        card.short
    );
    std::iter::once(file)
        .chain(render(running, Text::Plain(short)))
        .collect()
}
