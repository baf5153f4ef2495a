//! Hands updates to the gateway, whichever transport they came by.

use std::sync::Arc;

use assent_adapter::{Error, Host, Result, with_question_as_token};
use teloxide_core::{payloads::AnswerCallbackQuery, types::CallbackQueryId};

use crate::{
    api::Api,
    inbound::{self, UpdateParser},
    wire::Update,
};

/// The receiving half of a bot.
pub struct Receiver {
    pub api: Api,
    pub host: Arc<dyn Host>,
    pub parser: UpdateParser,
}

impl Receiver {
    /// Hands an update to the host. `Ok` means that Telegram may forget the update, which is also
    /// true of one that cannot be read.
    pub async fn receive(&self, update: serde_json::Result<Update>) -> Result<()> {
        let Ok(update) = update else {
            // serde's description could quote the message.
            tracing::warn!("skipped a Telegram update that could not be read");
            return Ok(());
        };
        if let Some((from, to)) = inbound::migration(&update) {
            self.host.room_moved(from, to).await?;
        }
        if let Some(event) = self.parser.event(&update) {
            self.host.receive(with_question_as_token(event)).await?;
        }
        if let Some(query) = update.callback_query {
            self.stop_spinner(query.id);
        }
        Ok(())
    }

    /// A pressed button spins until it is answered. Later updates do not wait for that.
    fn stop_spinner(&self, query: String) {
        let api = self.api.clone();
        let answer = AnswerCallbackQuery::new(CallbackQueryId(query));
        tokio::spawn(async move {
            if let Err(error) = api.execute(answer).await.map_err(Error::from) {
                tracing::debug!(%error, "a Telegram button press was not answered");
            }
        });
    }
}
