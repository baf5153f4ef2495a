//! Signs of life while a turn runs: the typing signal, and a long answer shown as it is written.
//! None of it is durable.

use std::{sync::Arc, time::Duration};

use assent_adapter::{
    Adapter, Envelope, ErrorKind, MessageId, Outbound, Place, Purpose, ReplyToken, Stream, Text,
    markdown::defuse,
};
use assent_base::clock::Clock;
use tokio::{runtime::Handle, sync::watch};

use super::{Conversation, Outbox, RunningBot, RunningBots, best_effort};

/// A turn that is over sooner needs no typing signal.
const TYPING_AFTER: Duration = Duration::from_millis(400);
/// An answer that is shorter, or done sooner, goes as one message.
const DRAFT_AFTER: Duration = Duration::from_millis(1500);
const DRAFT_FROM_CHARS: usize = 200;
const STREAM_EVERY: Duration = Duration::from_millis(1500);

/// An unfinished answer that has been shown.
pub struct Draft {
    /// The message that shows it, which the reply must replace. A stream may leave none.
    pub id: Option<MessageId>,
    pub markdown: String,
}

impl Outbox {
    /// Shows progress until the sender of `written` is dropped. `written` holds the answer so far,
    /// and `sanitize` makes it safe to show. Returns the draft, if one was shown.
    pub async fn show_progress(
        &self,
        running_bots: &RunningBots,
        clock: &Clock,
        to: &Conversation,
        reply_token: Option<&ReplyToken>,
        written: watch::Receiver<String>,
        sanitize: &(dyn Fn(&str) -> String + Sync),
    ) -> Option<Draft> {
        let running = running_bots.get(to.account.bot)?;
        let place = to.place.as_ref()?;
        let progress = Progress {
            outbox: self,
            running_bots,
            clock,
            running: &running,
            to,
            place,
            reply_token,
            written,
            sanitize,
        };
        tokio::select! {
            draft = progress.show_drafts() => draft,
            never = progress.keep_typing() => never,
        }
    }
}

struct Progress<'a> {
    outbox: &'a Outbox,
    running_bots: &'a RunningBots,
    clock: &'a Clock,
    running: &'a RunningBot,
    to: &'a Conversation,
    place: &'a Place,
    reply_token: Option<&'a ReplyToken>,
    written: watch::Receiver<String>,
    sanitize: &'a (dyn Fn(&str) -> String + Sync),
}

impl Progress<'_> {
    async fn keep_typing<T>(&self) -> T {
        let adapter = &self.running.adapter;
        let Some(every) = adapter.capabilities().typing_every else {
            return std::future::pending().await;
        };
        self.clock.sleep(TYPING_AFTER).await;
        let _stop_typing = self.end_on_drop(Sign::Typing(self.reply_token.cloned()));
        loop {
            if let Err(error) = adapter.typing(self.place, self.reply_token).await {
                tracing::debug!(%error, "the typing signal failed");
            }
            self.clock.sleep(every).await;
        }
    }

    /// Returns once the answer is complete. It stops only between calls, since an edit that was
    /// left in flight could land on top of the final text.
    async fn show_drafts(&self) -> Option<Draft> {
        let draft = self.keep_draft_current().await;
        self.ends_within(Duration::MAX).await;
        draft
    }

    /// Returns early if the platform stops taking drafts.
    async fn keep_draft_current(&self) -> Option<Draft> {
        let adapter = &self.running.adapter;
        let edit_every = adapter.capabilities().edit_every?;
        let edit_every = edit_every.max(self.running.room_gap(self.to));
        let markdown = self.first_draft(edit_every).await?;
        let defused = defuse(&markdown);
        let starting = adapter.start_stream(self.envelope(), &defused);
        self.pace().await?;
        match best_effort::call(self.clock, starting).await {
            Ok(stream) => Some(Box::pin(self.stream(stream, markdown)).await),
            // The stream may have started, and a second draft would stand beside it.
            Err(error) if error.kind == ErrorKind::Unknown => None,
            Err(_) => Box::pin(self.send_and_edit(markdown, edit_every)).await,
        }
    }

    /// Waits until there is enough to show. Returns `None` if the answer is complete before that.
    async fn first_draft(&self, look_every: Duration) -> Option<String> {
        let mut pause = DRAFT_AFTER;
        while !self.ends_within(pause).await {
            let markdown = self.answer_so_far();
            if markdown.chars().count() >= DRAFT_FROM_CHARS && self.outbox_is_empty().await {
                return Some(markdown);
            }
            pause = look_every;
        }
        None
    }

    /// Keeps a stream of the platform's own current, and then ends it.
    async fn stream(&self, stream: Stream, mut markdown: String) -> Draft {
        let adapter = &self.running.adapter;
        let mut if_stopped = self.end_on_drop(Sign::Stream(stream.clone()));
        let mut pause = STREAM_EVERY;
        while !self.ends_within(pause).await {
            let mut latest = self.answer_so_far();
            if latest.is_empty() {
                latest.clone_from(&markdown);
            }
            let shown = defuse(&markdown);
            let to_show = defuse(&latest);
            let updating = adapter.update_stream(self.place, &stream, &shown, &to_show);
            pause = match best_effort::call(self.clock, updating)
                .await
                .map_err(|error| error.kind)
            {
                Ok(()) => {
                    markdown = latest;
                    STREAM_EVERY
                }
                Err(ErrorKind::TryLater(Some(asked))) => asked.max(STREAM_EVERY),
                Err(_) => Duration::MAX,
            };
        }
        // If this fails, so does the edit, and the answer goes as a new message.
        let _ = best_effort::call(self.clock, adapter.end_stream(self.place, &stream)).await;
        if_stopped.sign = None;
        Draft {
            id: stream.leaves_message.then_some(stream.id),
            markdown,
        }
    }

    /// Sends the draft as an ordinary message, and keeps it current by edits.
    async fn send_and_edit(&self, mut markdown: String, every: Duration) -> Option<Draft> {
        let adapter = &self.running.adapter;
        let render = |markdown: &str| {
            let unfinished = Text::Markdown(format!("{markdown} …"));
            adapter.render(&unfinished).into_iter().next()
        };
        let first = render(&markdown)?;
        let sending = adapter.send(self.envelope(), Outbound::new(&first, Purpose::Reply));
        let id = best_effort::call(self.clock, sending).await.ok()?.id;
        while !self.ends_within(every).await {
            let latest = self.answer_so_far();
            if latest.is_empty() || latest == markdown {
                continue;
            }
            let Some(part) = render(&latest) else {
                continue;
            };
            let editing = adapter.edit(self.place, &id, &part);
            if self.pace().await.is_none() || best_effort::call(self.clock, editing).await.is_err()
            {
                break;
            }
            markdown = latest;
        }
        Some(Draft {
            id: Some(id),
            markdown,
        })
    }

    fn answer_so_far(&self) -> String {
        (self.sanitize)(&self.written.borrow())
    }

    /// Waits for `pause`, or until the answer is complete. Returns whether it is.
    async fn ends_within(&self, pause: Duration) -> bool {
        let mut written = self.written.clone();
        let until_closed = written.wait_for(|_| false);
        self.clock.timeout(pause, until_closed).await.is_some()
    }

    /// A draft must not overtake what is queued for its conversation.
    async fn outbox_is_empty(&self) -> bool {
        let lane = self.to.outbox_lane();
        self.outbox.queue.is_empty(&lane).await.unwrap_or(false)
    }

    fn envelope(&self) -> Envelope<'_> {
        Envelope {
            reply_token: self.reply_token,
            ..Envelope::new(self.place, rand::random())
        }
    }

    /// Waits for the room's next slot. Returns `None` if that takes too long.
    async fn pace(&self) -> Option<()> {
        let never_urgent = std::future::pending();
        let slot = self.running_bots.pace(self.running, self.to, never_urgent);
        self.clock.timeout(best_effort::TIMEOUT, slot).await
    }

    fn end_on_drop(&self, sign: Sign) -> EndOnDrop {
        EndOnDrop {
            adapter: self.running.adapter.clone(),
            place: self.place.clone(),
            sign: Some(sign),
        }
    }
}

/// Something that a platform may go on showing until it is told to stop.
enum Sign {
    Typing(Option<ReplyToken>),
    Stream(Stream),
}

/// Ends a sign in the background, since a turn that is stopped is dropped wherever it was.
struct EndOnDrop {
    adapter: Arc<dyn Adapter>,
    place: Place,
    sign: Option<Sign>,
}

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        let (Some(sign), Ok(runtime)) = (self.sign.take(), Handle::try_current()) else {
            return;
        };
        let adapter = self.adapter.clone();
        let place = self.place.clone();
        runtime.spawn(async move {
            let ended = match sign {
                Sign::Typing(token) => adapter.stop_typing(&place, token.as_ref()).await,
                Sign::Stream(stream) => adapter.end_stream(&place, &stream).await,
            };
            if let Err(error) = ended {
                tracing::debug!(%error, "a sign of work could not be taken away");
            }
        });
    }
}
