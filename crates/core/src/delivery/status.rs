//! Status messages: one message that is kept up to date while something runs.
//!
//! - Updates are jobs, so they reach the node that has the bot. Each message has a lane of its own,
//!   and no prompt, receipt or reply waits behind one.
//! - An update is dropped if another is still waiting, or if the platform's pace has no room. The
//!   last words are never dropped, and commit with whatever ended.
//! - Where messages cannot be edited, the typing signal stands in. Where there is none either, as
//!   in a terminal, a new message is sent now and then.

use std::time::Duration;

use assent_adapter::{
    Envelope, Error as AdapterError, ErrorKind, MessageId, Outbound, Part, Place, Purpose, RoomId,
    Text,
};
use assent_base::error::Result;
use assent_store::{Reader, Store, Tx, record};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Conversation, Outbox, RunningBot, RunningBots, attempt::SendError, best_effort};
use crate::jobs::{Job, Lease, Placement, Worker};

const NEW_MESSAGE_EVERY: Duration = Duration::from_secs(10);
/// How often an update that waits for its slot looks for the last words behind it.
const END_CHECK_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(10);
const GIVE_UP_AFTER: Duration = Duration::from_hours(24);

/// The job that brings a status message up to date.
#[derive(Serialize, Deserialize)]
pub struct StatusUpdate {
    id: String,
    to: Conversation,
    text: String,
    is_last: bool,
    /// The idempotency key, if this update starts the message.
    key: u128,
    queued_at: Timestamp,
}

impl Job for StatusUpdate {
    const KIND: &'static str = "status";
    const WHILE_STOPPING: bool = true;
}

record! {
    struct Shown {
        room: RoomId,
        message_id: Option<MessageId>,
        text_hash: String,
        shown_at: Timestamp,
    }
}

impl StatusUpdate {
    fn new(to: &Conversation, id: &str, text: String, now: Timestamp) -> Self {
        Self {
            id: id.to_owned(),
            to: to.clone(),
            text,
            is_last: false,
            key: rand::random(),
            queued_at: now,
        }
    }

    fn lane(&self) -> String {
        format!("status:{}", self.id)
    }

    fn placement(&self) -> Placement {
        Placement {
            lane: Some(self.lane()),
            ..self.to.outbox()
        }
    }
}

impl Outbox {
    /// Shows `text` in the status message `id`, which the first call starts.
    pub async fn show_status(
        &self,
        tx: &mut Tx,
        to: &Conversation,
        id: &str,
        text: String,
    ) -> Result<()> {
        let update = StatusUpdate::new(to, id, text, tx.now());
        self.queue.offer(tx, update.placement(), &update, 1).await?;
        Ok(())
    }

    /// Gives the status message `id` its last words, if it was ever shown.
    pub async fn end_status(
        &self,
        tx: &mut Tx,
        to: &Conversation,
        id: &str,
        text: String,
    ) -> Result<()> {
        let update = StatusUpdate {
            is_last: true,
            ..StatusUpdate::new(to, id, text, tx.now())
        };
        self.queue.enqueue(tx, update.placement(), &update).await
    }
}

/// The worker that sends and edits status messages.
pub struct StatusSender {
    pub store: Store,
    pub running_bots: RunningBots,
    pub outbox: Outbox,
}

#[async_trait]
impl Worker<StatusUpdate> for StatusSender {
    async fn work(&self, update: StatusUpdate, lease: &mut Lease) -> Result<()> {
        let clock = self.store.clock();
        let outcome = match self.running_bots.get(update.to.account.bot) {
            Some(running) => self.show(&running, &update).await,
            None => Err(AdapterError::new(ErrorKind::TryLater(None), "its bot is away").into()),
        };
        let pause = match outcome {
            Ok(()) => None,
            Err(SendError::Gateway(error)) => return Err(error),
            Err(SendError::Platform(error)) => match error.kind {
                ErrorKind::TryLater(Some(asked)) => Some(asked.min(GIVE_UP_AFTER)),
                ErrorKind::Refused => None,
                _ => update.is_last.then_some(RETRY_AFTER),
            },
        };
        let mut tx = self.store.begin().await?;
        if let Some(pause) = pause.filter(|_| update.queued_at > clock.ago(GIVE_UP_AFTER)) {
            return lease.postpone(tx, clock.after(pause)).await;
        }
        if update.is_last {
            let delete = tx.sql("DELETE FROM status_messages WHERE id = $1");
            delete.bind(&update.id).run().await?;
        }
        lease.finish(tx).await
    }

    async fn give_up(&self, _: StatusUpdate, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}

impl StatusSender {
    async fn show(&self, running: &RunningBot, update: &StatusUpdate) -> Result<(), SendError> {
        let select = self.store.read(
            "SELECT room, message_id, text_hash, shown_at FROM status_messages WHERE id = $1",
        );
        let shown: Option<Shown> = select.bind(&update.id).optional().await?;
        let text_hash = self.store.vault().hash("status", &update.text);
        if !self.is_worth_a_call(running, update, shown.as_ref(), &text_hash)
            || !self.wait_for_slot(running, update).await
        {
            return Ok(());
        }
        let adapter = &running.adapter;
        let clock = self.store.clock();
        let place = match (&update.to.place, &shown) {
            (Some(place), _) => place.clone(),
            (None, Some(shown)) => Place::room(&shown.room),
            (None, None) => {
                best_effort::call(clock, adapter.open_direct(&update.to.account.id)).await?
            }
        };
        let parts = adapter.render(&Text::Plain(update.text.clone()));
        let Some(part) = parts.first() else {
            return Ok(());
        };
        let message_id = match shown.and_then(|shown| shown.message_id) {
            Some(id) => {
                best_effort::call(clock, adapter.edit(&place, &id, part)).await?;
                Some(id)
            }
            None => self.start(running, update, &place, part).await?,
        };
        let mut tx = self.store.begin().await?;
        let now = tx.now();
        let upsert = tx.sql(
            "INSERT INTO status_messages (id, room, message_id, text_hash, shown_at)
             VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET text_hash = $4, shown_at = $5",
        );
        let upsert = upsert.bind(&update.id).bind(&place.room).bind(message_id);
        upsert.bind(text_hash).bind(now).run().await?;
        Ok(tx.commit().await?)
    }

    fn is_worth_a_call(
        &self,
        running: &RunningBot,
        update: &StatusUpdate,
        shown: Option<&Shown>,
        text_hash: &str,
    ) -> bool {
        let Some(shown) = shown else {
            return !update.is_last;
        };
        if update.is_last {
            return shown.message_id.is_some();
        }
        let has_stood_for = |time| shown.shown_at <= self.store.clock().ago(time);
        let has_changed = shown.text_hash != text_hash;
        let capabilities = running.adapter.capabilities();
        match (capabilities.edit_every, capabilities.typing_every) {
            (Some(every), _) => shown.message_id.is_some() && has_changed && has_stood_for(every),
            (None, Some(every)) => has_stood_for(every / 2),
            (None, None) => has_changed && has_stood_for(NEW_MESSAGE_EVERY),
        }
    }

    /// Returns `false` if the last words have been queued, and so this update is out of date.
    async fn wait_for_slot(&self, running: &RunningBot, update: &StatusUpdate) -> bool {
        let slot = self.running_bots.pace_status(running, &update.to);
        if update.is_last {
            slot.await;
            return true;
        }
        let until_ended = async {
            loop {
                self.store.clock().sleep(END_CHECK_EVERY).await;
                if self.has_ended(update).await {
                    return;
                }
            }
        };
        tokio::select! {
            biased;
            () = slot => !self.has_ended(update).await,
            () = until_ended => false,
        }
    }

    async fn has_ended(&self, update: &StatusUpdate) -> bool {
        let queued = self.outbox.queue.peek(&update.lane(), 2).await;
        let queued: Vec<StatusUpdate> = queued.unwrap_or_default();
        queued.iter().any(|update| update.is_last)
    }

    /// Shows the first sign, or a further one where nothing can be edited. Returns the message to
    /// edit from now on.
    async fn start(
        &self,
        running: &RunningBot,
        update: &StatusUpdate,
        place: &Place,
        part: &Part,
    ) -> Result<Option<MessageId>, AdapterError> {
        let adapter = &running.adapter;
        let clock = self.store.clock();
        let capabilities = adapter.capabilities();
        let can_edit = capabilities.edit_every.is_some();
        if !can_edit && capabilities.typing_every.is_some() {
            return best_effort::call(clock, adapter.typing(place, None))
                .await
                .map(|()| None);
        }
        let envelope = Envelope::new(place, update.key);
        let sending = adapter.send(envelope, Outbound::new(part, Purpose::Notice));
        match best_effort::call(clock, sending).await {
            Ok(sent) => Ok(can_edit.then_some(sent.id)),
            // It may have arrived, and a second would stand beside it.
            Err(error) if matches!(error.kind, ErrorKind::Unknown | ErrorKind::Refused) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
