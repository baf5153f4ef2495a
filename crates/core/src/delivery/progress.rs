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
const PATIENCE: Duration = Duration::from_secs(10);

/// A message that shows an unfinished answer. The reply must replace it.
pub struct Draft {
    pub id: MessageId,
    pub markdown: String,
}

impl Outbox {
    /// Shows progress until the sender of `written`, the answer so far, is dropped. `disarm` makes
    /// it fit to show.
    pub async fn show_progress(
        &self,
        running_bots: &RunningBots,
        clock: &Clock,
        to: &Conversation,
        written: watch::Receiver<String>,
        disarm: impl Fn(&str) -> String,
    ) -> Option<Draft> {
        let running = running_bots.get(to.account.bot)?;
        let place = to.place.as_ref()?;
        let stage = Stage {
            outbox: self,
            running_bots,
            clock,
            running: &running,
            to,
            place,
        };
        tokio::select! {
            draft = stage.stream(written, disarm) => draft,
            never = stage.keep_typing() => never,
        }
    }
}

struct Stage<'a> {
    outbox: &'a Outbox,
    running_bots: &'a RunningBots,
    clock: &'a Clock,
    running: &'a RunningBot,
    to: &'a Conversation,
    place: &'a Place,
}

impl Stage<'_> {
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

    /// It stops only between calls, since one that was left in flight could land on top of the
    /// final text.
    async fn stream(
        &self,
        mut written: watch::Receiver<String>,
        disarm: impl Fn(&str) -> String,
    ) -> Option<Draft> {
        let capabilities = self.running.adapter.capabilities();
        let room_gap = if self.to.direct {
            capabilities.direct_gap
        } else {
            capabilities.group_gap
        };
        let mut pause = capabilities
            .edit_every
            .map_or(Duration::MAX, |_| DRAFT_AFTER);
        let mut draft: Option<Draft> = None;
        while self
            .clock
            .timeout(pause, written.wait_for(|_| false))
            .await
            .is_none()
        {
            pause = capabilities
                .edit_every
                .unwrap_or(Duration::MAX)
                .max(room_gap);
            let markdown = disarm(&written.borrow());
            let is_news = match &draft {
                Some(draft) => draft.markdown != markdown && !markdown.is_empty(),
                None => {
                    markdown.chars().count() >= DRAFT_FROM_CHARS && self.outbox_is_empty().await
                }
            };
            if !is_news {
                continue;
            }
            match self
                .clock
                .timeout(PATIENCE, self.show(draft.as_ref(), &markdown))
                .await
                .flatten()
            {
                Some(id) => draft = Some(Draft { id, markdown }),
                None => pause = Duration::MAX,
            }
        }
        draft
    }

    /// A draft must not overtake what is queued for its conversation.
    async fn outbox_is_empty(&self) -> bool {
        self.outbox
            .queue
            .is_empty(&self.to.outbox_lane())
            .await
            .unwrap_or(false)
    }

    async fn show(&self, draft: Option<&Draft>, markdown: &str) -> Option<MessageId> {
        let adapter = &self.running.adapter;
        let part = &adapter
            .render(&Text::Markdown(format!("{markdown} …")))
            .into_iter()
            .next()?;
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
                adapter
                    .send(
                        envelope,
                        Outbound {
                            part,
                            buttons: None,
                        },
                    )
                    .await
                    .map(|sent| sent.id)
            }
        };
        shown
            .inspect_err(|error| tracing::debug!(%error, "a draft could not be shown"))
            .ok()
    }
}
