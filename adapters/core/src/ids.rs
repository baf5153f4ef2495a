//! A platform's own identifiers. Only the adapter that made one may look inside it.

use serde::{Deserialize, Serialize};

macro_rules! opaque_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn new(id: impl ToString) -> Self {
                Self(id.to_string())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

opaque_id!(
    /// A person's stable id on the platform, never a name that they can change.
    AccountId
);
opaque_id!(
    /// A Slack workspace or a Discord server: the people whom one team has admitted.
    WorkspaceId
);
opaque_id!(
    /// A direct chat, group or channel.
    RoomId
);
opaque_id!(
    /// A thread or forum topic inside a room. A thread that starts from a message has that
    /// message's id.
    TopicId
);
opaque_id!(
    /// A message inside a room.
    MessageId
);
opaque_id!(
    /// Identifies an event, so that a repeat can be dropped. It must be the same for every delivery
    /// of one event to one bot, and different for every other event.
    EventId
);

/// What an adapter needs in order to answer one event in its platform's own way: the message to
/// reply to, or a short-lived right such as LINE's free reply or a Discord interaction. It is
/// stored with queued messages, so a later version must still be able to read it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ReplyToken(pub String);

impl std::fmt::Debug for ReplyToken {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ReplyToken(..)")
    }
}

/// A message's position in its room, by the platform's own counter or clock. A later message has a
/// greater one. The gateway uses it to refuse a "yes" that was sent before the question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MessageOrder(pub i64);

/// Where a conversation happens, and so where its replies go.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub room: RoomId,
    pub topic: Option<TopicId>,
}

impl Place {
    /// The room itself, outside any thread.
    pub fn room(room: impl ToString) -> Self {
        Self {
            room: RoomId::new(room),
            topic: None,
        }
    }
}
