//! The kinds of message that the gateway sends, and how one is stored while it waits.

use std::{sync::LazyLock, time::Duration};

use assent_adapter::{Buttons, MessageId, Outbound, Part, Purpose, ReplyToken};
use assent_base::{clock::Clock, language::Language};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Conversation, sent_prompts::PromptId};
use crate::{
    files::{Access, FileId},
    jobs::Job,
    say,
};

const STALE_AFTER: Duration = Duration::from_hours(2);

/// The text on the Yes and the No button, in each language.
static BUTTON_LABELS: LazyLock<Vec<(Language, [String; 2])>> = LazyLock::new(|| {
    let labels = |language: Language| {
        let labels = [say::gate::yes_button(), say::gate::no_button()];
        (language, labels.map(|label| language.show(label)))
    };
    Language::all().map(labels).collect()
});

/// The buttons that answer an action.
pub(super) fn buttons(action: &str, language: Language) -> Buttons<'_> {
    let found = BUTTON_LABELS.iter().find(|(it, _)| *it == language);
    let (_, [yes, no]) = found.unwrap_or(&BUTTON_LABELS[0]);
    Buttons { action, yes, no }
}

/// A message to a chat. Only a reply is Markdown: whatever code writes is plain text, which is
/// shown character for character.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outgoing {
    /// A model's answer.
    Reply {
        markdown: String,
        /// The message that showed the answer while it was written, which this one replaces.
        draft: Option<MessageId>,
    },
    /// An answer that is only worth having soon, such as a command's.
    Notice(String),
    /// News of an outcome, such as an action's. It is never dropped for being late.
    Receipt(String),
    /// News that nobody asked for just now, such as an alert. It is never dropped for being late,
    /// and [`sent_prompts`](super::sent_prompts) records its id, so that it can be answered under.
    Announcement { id: PromptId, text: String },
    /// A stored file. One that is too large for the platform goes as a link.
    File { access: Access, id: FileId },
    /// A question with Yes and No buttons. [`sent_prompts`](super::sent_prompts) records when it
    /// was shown.
    Prompt {
        id: PromptId,
        /// The id of the action that the buttons answer.
        action: String,
        card: Card,
        expires_at: Timestamp,
    },
    /// Rewrites a prompt that still waits, and keeps its buttons. It is left as it is where the
    /// platform cannot edit, or the text needs several messages.
    Revised {
        prompt: PromptId,
        action: String,
        text: String,
        #[serde(default)]
        language: Language,
    },
    /// Rewrites a prompt once it is decided. A platform that cannot edit gets `otherwise` instead.
    Decided {
        prompt: PromptId,
        card: Card,
        otherwise: Option<String>,
    },
}

impl Outgoing {
    /// Whether it is sent until the platform accepts it, and ahead of other conversations' replies.
    pub(super) fn must_arrive(&self) -> bool {
        matches!(
            self,
            Self::Prompt { .. } | Self::Receipt(_) | Self::Announcement { .. }
        )
    }

    /// Whether it is a call's log, which may be large and is never urgent.
    pub(super) fn is_log(&self) -> bool {
        matches!(self, Self::File { access, .. } if access.is_to_logs())
    }

    /// One part of it, as an adapter takes it. A prompt's buttons go on its last part.
    pub(super) fn outbound<'a>(&'a self, part: &'a Part, is_last: bool) -> Outbound<'a> {
        let purpose = match self {
            Self::Reply { .. } | Self::File { .. } => Purpose::Reply,
            Self::Notice(_) | Self::Revised { .. } | Self::Decided { .. } => Purpose::Notice,
            Self::Prompt { .. } => Purpose::Prompt,
            Self::Receipt(_) | Self::Announcement { .. } => Purpose::Receipt,
        };
        let buttons = match self {
            Self::Prompt { action, card, .. } if is_last => Some(buttons(action, card.language)),
            _ => None,
        };
        Outbound {
            part,
            purpose,
            buttons,
        }
    }
}

/// The text of a prompt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Card {
    pub full: String,
    /// Shown instead when `full` is so long that it goes as a file.
    pub short: String,
    #[serde(default)]
    pub language: Language,
}

/// The job that sends one message, with its progress. A long message is sent in several parts.
#[derive(Serialize, Deserialize)]
pub struct QueuedMessage {
    pub(super) to: Conversation,
    pub(super) message: Outgoing,
    pub(super) reply_token: Option<ReplyToken>,
    /// The idempotency key of the first part, from which the other parts' keys derive.
    pub(super) key: u128,
    pub(super) queued_at: Timestamp,
    pub(super) parts_sent: usize,
    /// How often sending the next part has failed.
    pub(super) tries: u32,
    /// How many of those tries got no answer, and so may have arrived.
    #[serde(rename = "doubts")]
    pub(super) unanswered_tries: u32,
    /// If its platform refuses it, it is dropped, and these words are said there instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) if_refused: Option<Box<(Conversation, String)>>,
}

impl QueuedMessage {
    pub(super) fn new(to: &Conversation, message: Outgoing, now: Timestamp) -> Self {
        Self {
            to: to.clone(),
            message,
            reply_token: None,
            key: rand::random(),
            queued_at: now,
            parts_sent: 0,
            tries: 0,
            unanswered_tries: 0,
            if_refused: None,
        }
    }

    /// Whether it has waited too long to be worth sending.
    pub(super) fn is_stale(&self, clock: &Clock) -> bool {
        match self.message {
            Outgoing::Receipt(_) | Outgoing::Announcement { .. } => false,
            Outgoing::Prompt { expires_at, .. } => clock.now() >= expires_at,
            _ => self.queued_at < clock.ago(STALE_AFTER),
        }
    }

    /// Moves on to the part that follows the first `parts_sent`.
    pub(super) fn advance_to(&mut self, parts_sent: usize) {
        self.parts_sent = parts_sent;
        self.tries = 0;
        self.unanswered_tries = 0;
    }
}

impl Job for QueuedMessage {
    const KIND: &'static str = "send";
    const WHILE_STOPPING: bool = true;
}
