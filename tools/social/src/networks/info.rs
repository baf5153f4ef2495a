//! What a network is and can do, as data.

use assent_adapter::{Error, ErrorKind, Setting};

/// A network's limits and abilities. Other code asks these, and not which network it is.
pub struct NetworkInfo {
    /// Its name as typed in `assent channel add`.
    pub kind: &'static str,
    pub label: &'static str,
    /// The `--set` keys that it takes.
    pub credentials: &'static [Setting],
    pub max_length: u32,
    /// For whoever writes the text: how it counts, and what it does with links and mentions.
    pub rules: &'static str,
    pub settings: &'static [PostSetting],
    pub lookups: &'static [Lookup],
    pub max_picture_bytes: u64,
    pub alt_text: bool,

    /// One of the gateway's chat bots posts for it.
    pub needs_bot: bool,
    /// Sending one item several times still makes one post.
    pub idempotent: bool,
    /// It can take a published post down.
    pub retracts: bool,
    /// It reports likes, comments and followers, and takes replies.
    pub reactions: bool,
    /// A reply reaches its reader only if it mentions them.
    pub replies_mention: bool,
}

/// A choice that is made for each post.
pub struct PostSetting {
    pub key: &'static str,
    pub about: &'static str,
    /// The allowed values. If there are none, any text is allowed.
    pub choices: &'static [&'static str],
    /// Its text counts towards each item's length.
    pub counts_towards_length: bool,
}

/// A read-only question for the network, with one argument.
pub struct Lookup {
    pub method: &'static str,
    pub about: &'static str,
    pub argument: &'static str,
}

impl NetworkInfo {
    /// A network that takes plain text in threads, with pictures, and reports nothing back.
    pub(super) const fn basic(kind: &'static str, label: &'static str, max_length: u32) -> Self {
        Self {
            kind,
            label,
            credentials: &[],
            max_length,
            rules: "Plain text.",
            settings: &[],
            lookups: &[],
            max_picture_bytes: 8 << 20,
            alt_text: true,

            needs_bot: false,
            idempotent: false,
            retracts: false,
            reactions: false,
            replies_mention: false,
        }
    }

    pub(super) fn cannot(&self, what: &str) -> Error {
        Error::new(
            ErrorKind::Refused,
            format!("a {} channel cannot {what}", self.kind),
        )
    }
}

pub(super) const LANGUAGE: PostSetting = PostSetting {
    key: "language",
    about: "The text's language, such as en",
    choices: &[],
    counts_towards_length: false,
};

pub(super) const PROFILE: Lookup = Lookup {
    method: "profile",
    about: "Find an account, to check a mention",
    argument: "handle",
};
