//! Conversations: who a message is from or to, and the job lanes that keep their messages in order.

use assent_adapter::{AccountId, MessageId, Place, RoomId};
use assent_store::ToSql;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    jobs::Placement,
    tenancy::{Account, BotId},
};

/// One person, in one place, on one bot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub account: Account,
    /// The room, and the platform's thread in it. `None` is the person's direct chat, which is
    /// found or started when something is sent to it.
    pub place: Option<Place>,
    /// Whether the place holds this person and the bot alone.
    pub direct: bool,
}

/// The stable key of a [`Conversation`]. Its pending request, the order of its turns and, in a
/// direct chat, its history are all kept under it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ThreadId(String);

impl ThreadId {
    /// Makes the id of a thread outside chat. `name` must include the org and the member, so that
    /// no two people share a thread.
    pub fn named(name: &str) -> Self {
        Self(format!("named:{name}"))
    }
}

impl std::fmt::Display for ThreadId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl ToSql for ThreadId {
    type Raw = String;
    fn to_sql(&self) -> String {
        self.0.clone()
    }
}

impl Conversation {
    /// The conversation in an account's direct chat.
    pub fn direct_with(account: Account) -> Self {
        Self {
            account,
            place: None,
            direct: true,
        }
    }

    /// What is said to everyone in a group, and in answer to nobody there.
    pub fn with_room(bot: BotId, place: Place) -> Self {
        let id = AccountId::new("");
        Self {
            account: Account { bot, id },
            place: Some(place),
            direct: false,
        }
    }

    /// Whether it is [with a whole room](Self::with_room), and so has no person.
    pub fn is_with_room(&self) -> bool {
        self.account.id.as_str().is_empty()
    }

    pub fn room(&self) -> Option<&RoomId> {
        self.place.as_ref().map(|place| &place.room)
    }

    /// The room, unless it is a direct chat.
    pub fn group(&self) -> Option<&RoomId> {
        self.room().filter(|_| !self.direct)
    }

    /// Whether both are in the same group on the same bot, in whichever of its threads.
    pub fn shares_group_with(&self, other: &Self) -> bool {
        self.account.bot == other.account.bot
            && self.group().is_some()
            && self.group() == other.group()
    }

    /// The message that its platform thread hangs under, if it is in one.
    pub fn thread_root(&self) -> Option<MessageId> {
        let topic = self.place.as_ref()?.topic.as_ref()?;
        Some(MessageId::new(topic))
    }

    /// For a conversation in a platform's thread, the same person's conversation in the room
    /// itself.
    pub fn above(&self) -> Option<Self> {
        let place = self.place.as_ref().filter(|place| place.topic.is_some())?;
        Some(Self {
            place: Some(Place::room(&place.room)),
            ..self.clone()
        })
    }

    /// This conversation's key. That of a direct chat depends on the person and not on the room,
    /// which is unknown until the chat is started.
    pub fn thread(&self) -> ThreadId {
        let topic = self.place.as_ref().and_then(|place| place.topic.as_ref());
        let topic = topic.map_or("", |topic| topic.as_str());
        ThreadId(self.digest(&[self.account.id.as_str(), self.shared_room(), topic]))
    }

    /// The key that everyone in this thread of a group has, or `None` for a direct chat. Their
    /// history, and the files that they send, are kept under it.
    pub fn shared_thread(&self) -> Option<ThreadId> {
        let place = self.place.clone().filter(|_| !self.direct)?;
        Some(Self::with_room(self.account.bot, place).thread())
    }

    /// Where this conversation's turns queue, one behind the other.
    pub fn inbox(&self) -> Placement {
        self.placement(self.inbox_lane())
    }

    pub fn inbox_lane(&self) -> String {
        format!("in:{}", self.thread())
    }

    /// Where its `/freeze` and `/unfreeze` queue, so that no turn holds them up.
    pub fn freeze_inbox(&self) -> Placement {
        self.placement(format!("brake:{}", self.thread()))
    }

    /// Where messages to this conversation queue, one behind the other.
    pub(super) fn outbox(&self) -> Placement {
        self.placement(self.outbox_lane())
    }

    pub(super) fn outbox_lane(&self) -> String {
        format!("out:{}", self.thread())
    }

    /// A key that all conversations in this room share. Platforms limit the rate of messages by
    /// room.
    pub fn room_key(&self) -> String {
        let person = if self.direct {
            self.account.id.as_str()
        } else {
            ""
        };
        format!("room:{}", self.digest(&[person, self.shared_room()]))
    }

    fn placement(&self, lane: String) -> Placement {
        Placement {
            lane: Some(lane),
            host: Some(self.account.bot.to_string()),
            not_before: None,
        }
    }

    /// The room's id, or nothing for a direct chat.
    fn shared_room(&self) -> &str {
        self.group().map_or("", RoomId::as_str)
    }

    /// Platform ids can be long and hold any separator, so they are hashed, each with its length.
    fn digest(&self, parts: &[&str]) -> String {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        let digest = hex::encode(&hash.finalize()[..16]);
        format!("{}:{digest}", self.account.bot)
    }
}
