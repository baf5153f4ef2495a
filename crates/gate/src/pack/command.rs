//! Chat commands. They need no model, and a write that one calls is parked like any other.

use assent_base::error::{Error, Result};
use assent_core::{
    catalogue::{Locale, Phrase},
    delivery::Outgoing,
    files::{File, FileId},
    say, spell,
    tenancy::Member,
};
use assent_store::{Store, Tx};
use async_trait::async_trait;
use futures::future::BoxFuture;
use serde_json::Value;

use crate::{Call, Caller};

/// A command that a pack brings, such as `/post`.
pub struct Command {
    /// In lower case, with no prefix.
    pub name: &'static str,
    /// How the words after the name are written, such as `ID [NOTE]`.
    pub usage: &'static str,
    /// What it does, for `/help` and the platforms' menus.
    pub about: fn() -> Phrase,
    pub who: WhoMayUse,
    /// It may be written as a picture's caption. Such a command must do nothing but show a prompt,
    /// since a caption is not surely its sender's own words.
    pub takes_pictures: bool,
    /// It works in a room that is shared with another organisation. Such a command must reach the
    /// org's data only through tools, which the room's limits cover.
    pub works_in_shared_rooms: bool,
    pub run: for<'a> fn(&'a CommandContext<'a>) -> BoxFuture<'a, Result<CommandResponse>>,
}

/// Who may use a command, and where.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhoMayUse {
    Anyone,
    /// Its answer is a secret, so it works only where nobody else can read along.
    AnyoneInPrivate,
    Admins,
    AdminsInPrivate,
}

impl WhoMayUse {
    pub fn is_admins_only(self) -> bool {
        matches!(self, Self::Admins | Self::AdminsInPrivate)
    }

    pub fn is_private_only(self) -> bool {
        matches!(self, Self::AnyoneInPrivate | Self::AdminsInPrivate)
    }
}

/// One use of a command: who typed what, and where.
pub struct CommandContext<'a> {
    pub store: &'a Store,
    pub caller: &'a Caller,
    pub locale: Locale,
    pub name: &'static str,
    pub usage: &'static str,
    /// What follows the command's name, trimmed.
    pub rest: &'a str,
    pub chat: &'a dyn Chat,
}

/// What a command can ask of the chat turn that runs it.
#[async_trait]
pub trait Chat: Send + Sync {
    /// Calls a read tool through the gate, as the person.
    async fn read(&self, tool: &str, args: Value) -> Result<Value>;

    /// Stores the files that came with the message. It fails if any of them cannot be taken.
    async fn receive_files(&self) -> Result<Vec<File>>;
}

/// What a command comes to. If it fails with a [refusal](Error::is_refusal) instead, the person is
/// told its words.
pub enum CommandResponse {
    Say(String),
    /// These words are said after the files are sent.
    SayWithFiles(String, Vec<FileId>),
    Send(Outgoing),
    /// These words are said once the transaction commits, which it does with the end of the turn.
    Commit(Tx, String),
    /// One read, whose result is shown, or writes, which are parked as one plan.
    Call(Vec<Call>),
    /// This goes to the agent, as if the person had typed it.
    AskAgent(String),
}

impl CommandContext<'_> {
    pub fn member(&self) -> &Member {
        &self.caller.member
    }

    /// A message, worded for this person.
    pub fn text(&self, phrase: Phrase) -> String {
        phrase.text(self.locale)
    }

    /// Calls `write` in the scope of this person's language, for text that is put together from
    /// strings.
    pub fn write<T>(&self, write: impl FnOnce() -> T) -> T {
        self.locale.language.scope(write)
    }

    pub fn say(&self, phrase: Phrase) -> CommandResponse {
        CommandResponse::Say(self.text(phrase))
    }

    /// Commits `tx` with the end of the turn, and says this.
    pub fn commit(&self, tx: Tx, phrase: Phrase) -> CommandResponse {
        CommandResponse::Commit(tx, self.text(phrase))
    }

    /// The error that tells the person why the command cannot be done.
    pub fn refuse(&self, reason: Phrase) -> Error {
        Error::invalid(self.text(reason))
    }

    /// The error that shows the person how the command is written.
    pub fn wrong_usage(&self) -> Error {
        self.refuse(say::commands::wrong_usage(
            self.name,
            spell::usage(self.usage),
        ))
    }
}
