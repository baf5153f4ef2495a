//! Signs of life while a turn runs: the typing signal, and a long answer shown as it is written.
//! None of it is durable.

use std::time::Duration;

use assent_adapter::{Envelope, MessageId, Outbound, Place, Text};
use assent_base::clock::Clock;
use tokio::sync::watch;

use super::{Conversation, Outbox, RunningBot, RunningBots};

/// A turn that is over sooner needs no typing signal.
const TYPING_AFTER: Duration = Duration::from_millis(400);
/// An answer that is shorter, or done sooner, goes as one message.
const DRAFT_AFTER: Duration = Duration::from_millis(1500);
const DRAFT_FROM_CHARS: usize = 200;
const DRAFT_TIMEOUT: Duration = Duration::from_secs(10);

/// A message that shows an unfinished answer. The reply must replace it.
pub struct Draft {
    pub id: MessageId,
    pub markdown: String,
}

impl Outbox {
    /// Shows progress until the sender of `written` is dropped. `written` holds the answer so far,
    /// and `sanitize` makes it safe to show. Returns the draft, if one was sent.
    pub async fn show_progress(
        &self,
        running_bots: &RunningBots,
        clock: &Clock,
        to: &Conversation,
        written: watch::Receiver<String>,
        sanitize: impl Fn(&str) -> String,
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
        };
        tokio::select! {
            draft = progress.stream(written, sanitize) => draft,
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
}

impl Progress<'_> {
    async fn keep_typing<T>(&self) -> T {
        let Some(every) = self.running.adapter.capabilities().typing_every else {
            return std::future::pending().await;
        };
        self.clock.sleep(TYPING_AFTER).await;
        loop {
            if let Err(error) = self.running.adapter.typing(self.place).await {
                tracing::debug!(%error, "the typing signal failed");
            }
            self.clock.sleep(every).await;
        }
    }

    /// Sends the draft and keeps it current. It stops only between calls, since an edit that was
    /// left in flight could land on top of the final text.
    async fn stream(
        &self,
        mut written: watch::Receiver<String>,
        sanitize: impl Fn(&str) -> String,
    ) -> Option<Draft> {
        let capabilities = self.running.adapter.capabilities();
        let room_gap = self.running.room_gap(self.to);
        let mut pause = capabilities
            .edit_every
            .map_or(Duration::MAX, |_| DRAFT_AFTER);
        let mut draft: Option<Draft> = None;
        while !self.ends_within(pause, &mut written).await {
            pause = capabilities
                .edit_every
                .unwrap_or(Duration::MAX)
                .max(room_gap);
            let markdown = sanitize(&written.borrow());
            let is_worth_showing = match &draft {
                Some(draft) => draft.markdown != markdown && !markdown.is_empty(),
                None => {
                    markdown.chars().count() >= DRAFT_FROM_CHARS && self.outbox_is_empty().await
                }
            };
            if !is_worth_showing {
                continue;
            }
            let showing = self.show(draft.as_ref(), &markdown);
            match self.clock.timeout(DRAFT_TIMEOUT, showing).await.flatten() {
                Some(id) => draft = Some(Draft { id, markdown }),
                None => pause = Duration::MAX,
            }
        }
        draft
    }

    /// Waits for `pause`, or until the answer is complete. Returns whether it is.
    async fn ends_within(&self, pause: Duration, written: &mut watch::Receiver<String>) -> bool {
        let until_closed = written.wait_for(|_| false);
        self.clock.timeout(pause, until_closed).await.is_some()
    }

    /// A draft must not overtake what is queued for its conversation.
    async fn outbox_is_empty(&self) -> bool {
        let lane = self.to.outbox_lane();
        self.outbox.queue.is_empty(&lane).await.unwrap_or(false)
    }

    async fn show(&self, draft: Option<&Draft>, markdown: &str) -> Option<MessageId> {
        let adapter = &self.running.adapter;
        let parts = adapter.render(&Text::Markdown(format!("{markdown} …")));
        let part = parts.first()?;
        self.running_bots
            .pace(self.running, self.to, std::future::pending())
            .await;
        let shown = match draft {
            Some(draft) => adapter
                .edit(self.place, &draft.id, part)
                .await
                .map(|()| draft.id.clone()),
            None => {
                let envelope = Envelope {
                    place: self.place,
                    key: rand::random(),
                    reply_token: None,
                };
                let outbound = Outbound {
                    part,
                    buttons: None,
                };
                adapter.send(envelope, outbound).await.map(|sent| sent.id)
            }
        };
        shown
            .inspect_err(|error| tracing::debug!(%error, "a draft could not be shown"))
            .ok()
    }
}
