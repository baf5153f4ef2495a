//! Pairs a forward with its comment. Discord sends the comment second, so in a server the forward
//! has been passed over as chatter by the time that the comment mentions the bot.

use std::collections::VecDeque;

use assent_adapter::{Content, Inbound, Piece};
use tokio::sync::Mutex;

use crate::wire::Message;

const MAX_FORWARDS: usize = 100;
/// How much later than its forward a comment may be dated. Ids are read to the second.
const COMMENT_WITHIN_SECONDS: i64 = 2;

/// The latest forwards in servers, each with when it was sent. They are never stored.
#[derive(Default)]
pub struct LastForwards(Mutex<VecDeque<(i64, Inbound)>>);

impl LastForwards {
    /// Keeps `event` if it is a forward. If it mentions the bot just after a forward by the same
    /// person, returns that forward, now addressed to the bot too.
    pub async fn commented_on(&self, source: &Message, event: &Inbound) -> Option<Inbound> {
        let Content::Message(message) = &event.content else {
            return None;
        };
        let sent_at = source.id.created_at().unix_timestamp();
        let mut forwards = self.0.lock().await;
        forwards.retain(|(at, _)| sent_at - at <= COMMENT_WITHIN_SECONDS);
        if message.piece == Some(Piece::Forward) && !event.direct {
            forwards.truncate(MAX_FORWARDS - 1);
            forwards.push_front((sent_at, event.clone()));
            return None;
        }
        let (_, forward) = forwards.iter().find(|(_, forward)| {
            message.mentioned && forward.place == event.place && forward.sender == event.sender
        })?;
        let mut forward = forward.clone();
        if let Content::Message(message) = &mut forward.content {
            message.mentioned = true;
        }
        Some(forward)
    }
}
