//! Who calls a tool, and by which way in.

use assent_adapter::RoomId;
use assent_base::language::Language;
use assent_core::{
    delivery::{Conversation, ThreadId},
    files::Access,
    tenancy::{BotId, Member, OrgId, ToolLimit, tokens::TokenId},
};
use serde::{Deserialize, Serialize};

/// Who is calling a tool. It comes from authentication, never from a tool's arguments.
#[derive(Clone, Debug)]
pub struct Caller {
    pub member: Member,
    pub mode: Mode,
}

/// The way in, which decides what becomes of a write.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A linked member's chat turn: a write is parked until their YES.
    Comms(Conversation),
    /// The console or the API, with the thread of the agent's chat if it is that. The agent's write
    /// is parked until its card is approved, and the person's own click is their YES.
    User(Option<ThreadId>),
    /// Another agent, over MCP or A2A, with a member's token.
    Mcp(Grant),
    /// A run that nobody watches: a write is refused.
    Headless,
    /// A routine, in its room or its owner's direct chat. A write comes back as a step, which can
    /// only be [proposed](crate::Gate::propose).
    Routine(Conversation),
    /// A new account has sent a member's connect code, and their existing accounts are asked to
    /// confirm it. Nobody calls a tool in this mode.
    ConnectCode,
}

/// What the token of a calling agent allows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub token: TokenId,
    /// The name that prompts and the audit log give the calling agent.
    pub client: String,
    pub writes: Writes,
    #[serde(default)]
    pub tools: ToolLimit,
}

/// What a token's scopes make of a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Writes {
    /// The token can only read.
    Refused,
    /// A write waits for the token's owner to say YES in chat.
    Asked,
    /// A write by a built-in tool runs at once. Any other waits, as with `Asked`.
    BuiltInAtOnce,
}

impl Mode {
    /// The chat that the call came from, if it came from one.
    pub fn conversation(&self) -> Option<&Conversation> {
        match self {
            Self::Comms(conversation) => Some(conversation),
            Self::User(_)
            | Self::Mcp(_)
            | Self::Headless
            | Self::Routine(_)
            | Self::ConnectCode => None,
        }
    }

    /// The group that the call is made in, where others see its values and its result. A room's
    /// tools and instructions, and a policy's rooms, all go by this.
    pub fn group(&self) -> Option<(BotId, &RoomId)> {
        let shown_in = self.shown_in()?;
        Some((shown_in.account.bot, shown_in.group()?))
    }

    /// The chat that the call's result goes to, whether or not anyone there asked for it.
    pub fn shown_in(&self) -> Option<&Conversation> {
        match self {
            Self::Comms(conversation) | Self::Routine(conversation) => Some(conversation),
            Self::User(_) | Self::Mcp(_) | Self::Headless | Self::ConnectCode => None,
        }
    }

    /// Where the person is talking to the agent. Their unanswered request there is that thread's
    /// slot.
    pub(super) fn thread(&self) -> Option<ThreadId> {
        match self {
            Self::Comms(conversation) | Self::Routine(conversation) => Some(conversation.thread()),
            Self::User(thread) => thread.clone(),
            Self::Mcp(_) | Self::Headless | Self::ConnectCode => None,
        }
    }
}

impl Caller {
    pub fn org(&self) -> OrgId {
        self.member.org.id
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.mode.conversation()
    }

    /// The language of whoever reads what comes of the call. The console and other agents read
    /// English.
    pub fn language(&self) -> Language {
        match &self.mode {
            Mode::Comms(_) | Mode::ConnectCode => self.member.language(),
            Mode::Routine(conversation) => conversation.language_for(&self.member),
            Mode::Headless => self.member.org.language,
            Mode::User(_) | Mode::Mcp(_) => Language::ENGLISH,
        }
    }

    /// The org's library, the files that are private to this thread, and in a group those that
    /// anyone of the org sent in it. A file that is kept with this access is the caller's alone.
    pub fn file_access(&self) -> Access {
        let shared = self.shared_thread().map(|thread| thread.to_string());
        self.access_to(self.mode.thread()).sharing(shared)
    }

    /// What a file that the caller sent is kept with. In a group, their colleagues saw it too.
    pub fn sent_file_access(&self) -> Access {
        self.access_to(self.shared_thread().or_else(|| self.mode.thread()))
    }

    fn shared_thread(&self) -> Option<ThreadId> {
        self.mode.shown_in()?.shared_thread()
    }

    fn access_to(&self, thread: Option<ThreadId>) -> Access {
        let thread = thread.map(|thread| thread.to_string()).unwrap_or_default();
        Access::held_by(self.org(), format!("{}:{thread}", self.member.id))
    }
}
