//! What the contract asks of a platform's double.

use std::time::Duration;

use assent_adapter::{AccountId, MessageId, Part, Place, Settings, Verdict};
use async_trait::async_trait;
use bytes::Bytes;
use http::HeaderMap;

/// A stand-in for a platform, on loopback. It refuses what the platform refuses.
#[async_trait]
pub trait Double: Send + Sync {
    /// One thing that happened, in the platform's wire format.
    type Event: Send + Sync;

    /// Settings that it accepts, with `api_url` pointing at it.
    fn settings(&self) -> Settings;

    /// A new person, who has a direct chat with the bot.
    async fn person(&self) -> Person;

    /// A new group that holds the bot and several people.
    async fn group(&self) -> Place;

    /// A new thread in that group, as the adapter should name it. `None`: the platform has no
    /// threads.
    async fn thread(&self, _group: &Place) -> Option<Place> {
        None
    }

    /// Writes an event, with a new id, without delivering it. `None`: that cannot happen on this
    /// platform.
    fn event(&self, from: &Person, place: &Place, act: Act<'_>) -> Option<Self::Event>;

    /// Delivers an event, perhaps not for the first time. A webhook's double returns the signed
    /// requests, for the rig to hand over. Any other returns none and does not wait for the
    /// bot: like its platform, it keeps the event and offers it on each new connection or poll,
    /// until the bot has acknowledged it or moved past it.
    async fn deliver(&self, event: &Self::Event) -> Vec<Request>;

    /// The bot's text messages in exactly that place, oldest first, as they now stand.
    fn posts(&self, place: &Place) -> Vec<Post>;

    /// The files that the bot has sent there.
    fn uploads(&self, place: &Place) -> Vec<Upload>;

    /// Reads a part as the platform would. An error says why it would refuse it: too long, empty,
    /// broken markup.
    fn read(part: &Part) -> Result<Shown, String>;

    /// Answers the next send with a rate limit. Returns the wait that the answer will name, if any.
    fn limit_next_send(&self) -> Option<Duration>;

    /// Refuses the bot's credentials from now on.
    fn revoke(&self);
}

/// An account on the platform, and its direct chat with the bot.
#[derive(Clone, Debug)]
pub struct Person {
    pub account: AccountId,
    pub direct: Place,
}

/// What a person, or something else in a room, does.
#[derive(Clone, Copy, Debug)]
pub enum Act<'a> {
    Say(&'a str),
    /// Mentions the bot, and then says this.
    Mention(&'a str),
    /// Edits an earlier message into this.
    Edit(&'a str),
    /// Another bot says this.
    OtherBot(&'a str),
    /// The bot's own message comes back to it.
    Echo(&'a str),
    Press(&'a Post, Verdict),
    Attach {
        name: &'a str,
        media_type: &'a str,
        bytes: &'a [u8],
    },
}

/// A webhook, as the platform would send it.
#[derive(Clone, Debug)]
pub struct Request {
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// A message from the bot.
#[derive(Clone, Debug)]
pub struct Post {
    pub id: MessageId,
    pub shown: Shown,
    /// The payload of each button, or the key of each reaction that stands for one.
    pub buttons: Vec<String>,
    pub pings: bool,
    /// The platform would fetch a link or picture in it, and the bot could have prevented that.
    pub unfurls: bool,
}

/// What a reader sees of one message.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    /// All of it, code included, with markup and escapes resolved.
    pub text: String,
    /// What is inside its code blocks. `None`: the platform has none.
    pub code: Option<String>,
    /// The targets of links that show a label in place of their address.
    pub links: Vec<String>,
}

/// A file that the bot has sent.
#[derive(Clone, Debug, PartialEq)]
pub enum Upload {
    Bytes(Bytes),
    /// The address from which the platform, or the reader, fetches it.
    Link(String),
}
