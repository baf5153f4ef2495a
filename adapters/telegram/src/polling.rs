//! Long polling. Telegram keeps an update until a later poll's offset passes it, so nothing is
//! stored about the position: after a crash or an error, what was not confirmed comes again.

use std::{collections::BTreeMap, time::Duration};

use assent_adapter::Result;
use futures::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use teloxide_core::payloads::{DeleteWebhook, GetUpdates};

use crate::{
    api::{ALLOWED_UPDATES, Api, CALL_TIMEOUT},
    receiver::Receiver,
    wire::Update,
};

const POLL_TIMEOUT: Duration = CALL_TIMEOUT.saturating_sub(Duration::from_secs(5));

/// Telegram refuses polls while a webhook is set. Updates that wait for it are kept.
pub async fn register(api: &Api) -> Result<()> {
    Ok(api.execute(DeleteWebhook::new()).await?)
}

pub async fn listen(receiver: &Receiver) -> Result<()> {
    let mut updates = poll(&receiver.api, None, Duration::ZERO).await?;
    receiver.host.connected();
    loop {
        // Not a high-water mark: after a quiet week the next id is random, and may be lower.
        let newest = updates
            .iter()
            .filter_map(|update| i32::try_from(update["update_id"].as_i64()?).ok())
            .max();
        receive_all(receiver, updates).await?;
        let offset = newest.map(|id| id.saturating_add(1));
        updates = poll(&receiver.api, offset, POLL_TIMEOUT).await?;
    }
}

/// Each chat's updates are stored in order, and chats side by side, so that they share the
/// gateway's flushes.
async fn receive_all(receiver: &Receiver, updates: Vec<Value>) -> Result<()> {
    let mut by_chat = BTreeMap::<_, Vec<_>>::new();
    for update in updates {
        by_chat.entry(chat_of(&update)).or_default().push(update);
    }
    let in_order = |updates: Vec<Value>| async move {
        for update in updates {
            receiver.receive(Update::deserialize(update)).await?;
        }
        Ok(())
    };
    join_all(by_chat.into_values().map(in_order))
        .await
        .into_iter()
        .collect()
}

fn chat_of(update: &Value) -> Option<i64> {
    let chat_id = |event: &Value| {
        event["chat"]["id"]
            .as_i64()
            .or(event["message"]["chat"]["id"].as_i64())
    };
    update.as_object()?.values().find_map(chat_id)
}

/// Returns updates unparsed, so that one that cannot be read does not hold up the rest.
async fn poll(api: &Api, offset: Option<i32>, wait: Duration) -> Result<Vec<Value>> {
    let request = GetUpdates {
        offset,
        timeout: wait.as_secs().try_into().ok(),
        allowed_updates: Some(ALLOWED_UPDATES.to_vec()),
        limit: None,
    };
    Ok(api.call(request).await?)
}
