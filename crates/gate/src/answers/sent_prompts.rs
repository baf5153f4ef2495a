//! Looking up whether, when and as which message a prompt reached its platform.

use assent_adapter::MessageId;
use assent_base::error::Result;
use assent_core::delivery::{
    Outbox,
    sent_prompts::{PromptId, PromptStatus},
};
use assent_store::Store;

use crate::{
    action::{Action, Ask, RoomCard},
    ledger::waiting::Waiting,
};

pub struct SentPrompts {
    store: Store,
    outbox: Outbox,
}

impl SentPrompts {
    pub fn new(store: &Store, outbox: &Outbox) -> Self {
        Self {
            store: store.clone(),
            outbox: outbox.clone(),
        }
    }

    /// What became of the prompt, once any send of it that is under way has ended.
    pub async fn status(&self, ask: &Ask, prompt: PromptId) -> Result<PromptStatus> {
        self.outbox
            .prompt_status(&self.store, &ask.conversation, prompt)
            .await
    }

    /// The same for a card.
    pub async fn status_of_card(&self, card: &RoomCard) -> Result<PromptStatus> {
        self.outbox
            .prompt_status(&self.store, &card.conversation, card.prompt)
            .await
    }

    /// The action of this thread whose prompt, or a short form of it, is this message.
    pub async fn action_of<'a>(
        &self,
        waiting: &'a Waiting,
        message: &MessageId,
    ) -> Result<Option<(&'a Action, &'a Ask)>> {
        for (action, ask) in waiting.asks() {
            for prompt in ask.reminders.iter().chain([&ask.prompt]) {
                if let PromptStatus::Shown(shown) = self.status(ask, *prompt).await?
                    && shown.sent.id == *message
                {
                    return Ok(Some((action, ask)));
                }
            }
        }
        Ok(None)
    }
}
