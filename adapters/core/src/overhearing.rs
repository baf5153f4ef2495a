//! What a bot hears of the messages in a group that are not for it, and how it answers under one.

use serde::{Deserialize, Serialize};

use crate::ids::{MessageId, Place, ReplyToken, RoomId, TopicId};

/// Whose messages in a group reach the bot, although they do not address it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overhears {
    Nobody,
    /// The platform passes on no other bot's messages.
    People,
    /// Bots' messages arrive too, but anyone can write one that looks like a bot's.
    PeopleAndClaimedBots,
    PeopleAndBots,
}

/// A message from another bot or an integration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BotMessage {
    pub id: MessageId,
    /// The name that it is shown under, which its sender chose.
    pub author: Option<String>,
    /// With its blocks and embeds as text.
    pub text: String,
    /// Whether the platform says that a bot sent it. Otherwise only the message itself says so.
    pub is_verified: bool,
}

/// Where the answers to one message go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplyPlace {
    pub place: Place,
    /// Shows an answer as a reply, where there is no thread to put it in.
    pub reply_token: Option<ReplyToken>,
}

impl ReplyPlace {
    /// The thread that starts from a message.
    pub fn thread(room: &RoomId, root: &MessageId) -> Self {
        Self::from(Place {
            room: room.clone(),
            topic: Some(TopicId::new(root)),
        })
    }

    /// The room itself, in replies to the message that `token` stands for.
    pub fn replies(room: &RoomId, token: ReplyToken) -> Self {
        Self {
            place: Place::room(room),
            reply_token: Some(token),
        }
    }
}

impl From<Place> for ReplyPlace {
    fn from(place: Place) -> Self {
        Self {
            place,
            reply_token: None,
        }
    }
}
