//! What a reply token holds: the message to reply to, or the token of an interaction.

use assent_adapter::ReplyToken;
use serenity::all::MessageId;

/// What is being answered, in a server. A direct chat needs no token.
#[derive(Clone, Copy)]
pub enum Question<'a> {
    Message(MessageId),
    /// A slash command, with a token that is good for 15 minutes.
    Command(&'a str),
    /// A press of a button, with the same.
    Press(&'a str),
}

impl<'a> Question<'a> {
    pub fn to_token(self) -> ReplyToken {
        ReplyToken(match self {
            Self::Message(id) => format!("message {id}"),
            Self::Command(token) => format!("command {token}"),
            Self::Press(token) => format!("press {token}"),
        })
    }

    pub fn from_token(token: &'a ReplyToken) -> Option<Self> {
        match token.0.split_once(' ')? {
            ("message", id) => id.parse().ok().map(Self::Message),
            ("command", token) => Some(Self::Command(token)),
            ("press", token) => Some(Self::Press(token)),
            _ => None,
        }
    }
}
