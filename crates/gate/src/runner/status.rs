//! What a chat sees of an action while it runs, and the files that follow its receipt.

use std::time::Duration;

use assent_adapter::ReplyToken;
use assent_base::{error::Result, language::Language};
use assent_core::delivery::{Conversation, Outbox};
use assent_store::{Store, Tx};
use jiff::Timestamp;
use tokio::sync::oneshot;

use crate::{
    action::Action,
    output::Output,
    secrets::Secrets,
    wording::running::{self, SLOW_AFTER},
};

/// Updates come often at first, and then at a tenth of the time that has passed.
const SHORTEST_PAUSE: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// The one `Running:` message of an action, whichever of its steps runs.
pub struct Status {
    store: Store,
    outbox: Outbox,
    started_at: Timestamp,
    due_at: Timestamp,
    /// If not, ending it costs nothing.
    may_be_shown: bool,
}

/// The step that is running, and what it prints.
#[derive(Clone, Copy)]
pub struct RunningStep<'a> {
    pub action: &'a Action,
    pub step: usize,
    pub output: &'a Output,
    pub secrets: &'a Secrets,
}

impl Status {
    pub fn new(store: &Store, outbox: &Outbox, action: &Action) -> Self {
        let now = store.clock().now();
        Self {
            store: store.clone(),
            outbox: outbox.clone(),
            started_at: now,
            due_at: now + SLOW_AFTER,
            // A node that died may have left it standing.
            may_be_shown: action.has_started(),
        }
    }

    /// Keeps the message up to date until `ended` completes. It stops only between updates, so that
    /// none is queued after the last.
    pub async fn show(&mut self, running: RunningStep<'_>, mut ended: oneshot::Receiver<()>) {
        let Some(chat) = progress_chat(running.action) else {
            return;
        };
        let clock = self.store.clock().clone();
        loop {
            tokio::select! {
                biased;
                _ = &mut ended => return,
                () = clock.sleep_until(self.due_at) => {}
            }
            let elapsed = clock.now().duration_since(self.started_at).unsigned_abs();
            self.due_at = clock.after((elapsed / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
            self.may_be_shown = true;
            if let Err(error) = self.update(&running, chat, elapsed).await {
                tracing::debug!(%error, "cannot show an action's progress");
            }
        }
    }

    async fn update(
        &self,
        running: &RunningStep<'_>,
        chat: &Conversation,
        elapsed: Duration,
    ) -> Result<()> {
        let action = running.action;
        // A room that was only asked to second is shown no result.
        let sees_result =
            action.origin.conversation().is_some() || receipt_chat(action) == Some(chat);
        let latest = match sees_result {
            true => running.output.latest(),
            false => String::new(),
        };
        let latest = running.secrets.redact_unfinished(action.org, latest);
        let words = || running::running(action, running.step, elapsed, &latest);
        let text = language_in(action, chat).scope(words);
        let id = action.id.to_string();
        let mut tx = self.store.begin().await?;
        self.outbox.show_status(&mut tx, chat, &id, text).await?;
        tx.commit().await
    }

    /// Queues the action's files, and the last words of the message. Call it once the receipt has
    /// been queued.
    pub async fn end(
        &self,
        tx: &mut Tx,
        action: &Action,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        if let Some(chat) = receipt_chat(action) {
            for file in action.attachments() {
                let file = file.clone();
                self.outbox.reply(tx, chat, reply_token, file).await?;
            }
        }
        if let Some(chat) = progress_chat(action).filter(|_| self.may_be_shown) {
            let id = action.id.to_string();
            let text = language_in(action, chat).scope(|| running::ended(action));
            self.outbox.end_status(tx, chat, &id, text).await?;
        }
        Ok(())
    }
}

/// The language in which an action was put to that chat.
fn language_in(action: &Action, chat: &Conversation) -> Language {
    let ask = action.ask_in(&chat.thread());
    ask.map_or(action.language, |ask| ask.language)
}

/// Where an action was asked for. With no such chat, the room of its card, or else where its
/// requester was asked.
fn progress_chat(action: &Action) -> Option<&Conversation> {
    let card = action.cards.first().map(|card| &card.conversation);
    let asked_in = action.origin.conversation();
    asked_in.or(card).or_else(|| receipt_chat(action))
}

/// Where its requester gets the receipt, and so its files.
pub fn receipt_chat(action: &Action) -> Option<&Conversation> {
    match action.cards.first() {
        Some(card) if action.proposed.is_some() => Some(&card.conversation),
        _ => {
            let confirmed_in = action.requesters_ask().map(|ask| &ask.conversation);
            action.origin.conversation().or(confirmed_in)
        }
    }
}
