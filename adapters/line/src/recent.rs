//! The ids of the bot's latest messages in each group. LINE names a quoted message by its id alone,
//! so these are the only way to tell that someone is replying to the bot.

use assent_adapter::{Host, MessageId, Result, RoomId, Sent};

const MAX_IDS: usize = 100;

pub async fn add(host: &dyn Host, room: &RoomId, sent: &[Sent]) -> Result<()> {
    let earlier = host.recall(&key(room)).await?.unwrap_or_default();
    let ids: Vec<_> = sent
        .iter()
        .rev()
        .map(|sent| sent.id.as_str())
        .chain(earlier.split_whitespace())
        .take(MAX_IDS)
        .collect();
    host.remember(&key(room), &ids.join(" ")).await
}

pub async fn contains(host: &dyn Host, room: &RoomId, message: &MessageId) -> Result<bool> {
    Ok(host
        .recall(&key(room))
        .await?
        .is_some_and(|ids| ids.split_whitespace().any(|id| id == message.as_str())))
}

fn key(room: &RoomId) -> String {
    format!("sent:{room}")
}
