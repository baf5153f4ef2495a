//! What goes into a turn, and what comes out.

use std::{sync::Arc, time::Duration};

use assent_adapter::{MessageId, Quote};
use assent_ai::{AiError, Usd};
use assent_core::{catalogue::Locale, files::FileId, say, spell};
use assent_gate::{Action, Caller, Step, Tool, ToolError};
use serde_json::Value;
use tokio::sync::{mpsc::UnboundedSender, watch};

use crate::{activity::Activity, attachments::Attached, history::Thread, record::TurnRecord};

/// One message to the agent, with who sent it and where.
pub struct Turn<'a> {
    pub caller: &'a Caller,
    /// The thread whose history the model sees.
    pub thread: Thread,
    pub input: Input,
    pub chat: ChatContext,
    pub surface: Surface,
    /// How the agent's own words, such as why it stopped, are put.
    pub locale: Locale,
    /// The summary of the request that waits for this person's YES.
    pub pending: Option<String>,
    /// Other people's requests that wait for this person's approval.
    pub to_approve: Vec<Action>,
    /// This is set to the reply so far, as the model writes it.
    pub draft: watch::Sender<String>,
}

impl<'a> Turn<'a> {
    /// A turn of messages, with nothing pending and nobody reading its draft.
    pub fn new(caller: &'a Caller, thread: impl Into<Thread>, input: Input) -> Self {
        Self {
            caller,
            thread: thread.into(),
            input,
            chat: ChatContext::default(),
            surface: Surface::Messages,
            locale: Locale::default(),
            pending: None,
            to_approve: Vec::new(),
            draft: watch::Sender::default(),
        }
    }
}

/// What a chat platform tells of the message that is answered, beyond its words.
#[derive(Default)]
pub struct ChatContext {
    /// Its id, so that no later turn quotes it.
    pub message: Option<MessageId>,
    /// What came before it in its thread, oldest first. The model is given those that its history
    /// lacks.
    pub thread_so_far: Vec<Quote>,
    /// It is in a thread where the bot is talking to its sender, but does not address the bot. The
    /// model may leave it unanswered.
    pub is_follow_up: bool,
}

/// What the agent is to answer.
pub enum Input {
    /// The person's own words and files, and other people's words that they point at.
    Said {
        text: String,
        quoted: Vec<Quote>,
        attached: Vec<Attached>,
    },
    /// What the model asked for was confirmed and has run, so the job may go on.
    Outcome {
        receipt: String,
        results: Vec<Value>,
    },
}

impl Input {
    /// The person's words, with nothing else.
    pub fn text(text: String) -> Self {
        Self::Said {
            text,
            quoted: Vec::new(),
            attached: Vec::new(),
        }
    }
}

/// Where a turn is held, which decides what its model is told and offered.
pub enum Surface {
    /// A chat platform, or another agent's messages.
    Messages,
    /// The web console, which shows each call as it is made.
    Console {
        /// A description of what the person has open. It comes from their browser, so it is
        /// outside text.
        view: Option<String>,
        activity: UnboundedSender<Activity>,
    },
    /// The console's plain chat, in which nothing can be called.
    ConsoleWithoutTools { view: Option<String> },
    /// A run that nobody watches. It has no history and no supervisor, and only these tools.
    Unattended {
        tools: Vec<Arc<Tool>>,
        max_model_calls: usize,
        deadline: Duration,
    },
}

impl Surface {
    pub(crate) fn view(&self) -> Option<&str> {
        match self {
            Self::Console { view, .. } | Self::ConsoleWithoutTools { view } => view.as_deref(),
            Self::Messages | Self::Unattended { .. } => None,
        }
    }
}

/// What a turn came to. Nothing of it has been stored, sent or parked.
pub struct Answer {
    /// Markdown. What a person said to the bot always gets text or a plan, if only to say what went
    /// wrong.
    pub text: Option<String>,
    /// The writes to park, as one action.
    pub plan: Vec<Step>,
    /// What reads asked to have sent with the reply. Each must still be looked up for this caller.
    pub files: Vec<FileId>,
    /// The turn, for [`history::append`](crate::history::append).
    pub record: TurnRecord,
    /// What the model's answers cost. `None` if a price is unknown.
    pub cost: Option<Usd>,
    /// Why the turn did not finish. `text` says the same in words.
    pub failure: Option<TurnError>,
}

/// Why a turn ended without an answer.
#[derive(Debug)]
pub enum TurnError {
    /// The operator has turned the agent off.
    Disabled,
    Ai(AiError),
    /// The model said nothing, and asked for nothing.
    Empty,
    /// The model was called this many times.
    StepLimit(usize),
    Deadline(Duration),
    /// Not even the question fits a context of this many tokens.
    TooLarge(usize),
    /// The caller lost their access during the turn.
    NoAccess(ToolError),
    /// The person stopped it.
    Stopped,
}

impl TurnError {
    /// Whether every turn fails so until an admin changes something.
    pub(crate) fn is_lasting(&self) -> bool {
        use AiError::{Off, OrgBudgetExceeded, ProviderBudgetExceeded};
        matches!(
            self,
            Self::Disabled
                | Self::Ai(Off { .. } | OrgBudgetExceeded(_) | ProviderBudgetExceeded(_))
        )
    }

    /// What the person is told.
    pub fn text(&self, locale: Locale) -> String {
        let phrase = match self {
            Self::Ai(error) => return locale.language.show(error),
            Self::Disabled => say::agent::disabled(),
            Self::Empty => say::agent::empty_answer(),
            Self::StepLimit(steps) => say::agent::step_limit(*steps),
            Self::Deadline(limit) => say::agent::deadline(spell::duration(*limit)),
            Self::TooLarge(context) => say::agent::too_large(*context),
            Self::NoAccess(reason) => say::agent::no_access(reason.words()),
            Self::Stopped => say::agent::stopped(),
        };
        phrase.text(locale)
    }
}

impl From<AiError> for TurnError {
    fn from(error: AiError) -> Self {
        Self::Ai(error)
    }
}

impl From<assent_base::error::Error> for TurnError {
    fn from(error: assent_base::error::Error) -> Self {
        Self::Ai(error.into())
    }
}
