//! The people in an action: who was asked about it, and what each decided.

use assent_adapter::Verdict;
use assent_base::language::{Language, Localized};
use assent_core::{
    delivery::{Conversation, sent_prompts::PromptId},
    tenancy::{Member, MemberId},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// How many of a prompt's short forms are remembered, to be answered by a reply and rewritten once
/// the action is decided.
const REMINDERS_KEPT: usize = 3;

/// A member, with the name that they had at the time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Person {
    pub id: MemberId,
    pub name: String,
}

impl Person {
    pub fn of(member: &Member) -> Self {
        Self {
            id: member.id,
            name: member.name.clone(),
        }
    }
}

/// An action's question, as it was put to one person in one conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub person: Person,
    pub conversation: Conversation,
    /// The org's name, if the person is in several orgs and must be told which one asks.
    pub org_name: Option<String>,
    /// The language of its prompt and its receipt.
    #[serde(default)]
    pub language: Language,
    pub asked_at: Timestamp,
    /// The prompt in full. No YES counts unless this one was shown.
    pub prompt: PromptId,
    /// The latest short forms of the prompt, oldest first.
    pub reminders: Vec<PromptId>,
    /// The reminder that a bare YES must follow, because something else was said after the prompt,
    /// and when it was queued.
    pub renewed: Option<(PromptId, Timestamp)>,
}

impl Ask {
    pub fn new(
        member: &Member,
        conversation: Conversation,
        name_org: bool,
        asked_at: Timestamp,
    ) -> Self {
        Self {
            person: Person::of(member),
            language: conversation.language_for(member),
            conversation,
            org_name: name_org.then(|| member.org.name.clone()),
            asked_at,
            prompt: PromptId::for_new_prompt(),
            reminders: Vec::new(),
            renewed: None,
        }
    }

    /// Notes a new short form of the prompt, and returns its id.
    pub fn add_reminder(&mut self, kind: ReminderKind, now: Timestamp) -> PromptId {
        let id = PromptId::for_new_prompt();
        self.reminders.push(id);
        let excess = self.reminders.len().saturating_sub(REMINDERS_KEPT);
        self.reminders.drain(..excess);
        if kind.renews_question() {
            self.renewed = Some((id, now));
        }
        id
    }

    /// The prompt, or the short form of it, that a bare YES must follow.
    pub fn latest_question(&self) -> PromptId {
        self.renewed.map_or(self.prompt, |(reminder, _)| reminder)
    }
}

/// Why the short form of a prompt is sent.
#[derive(Clone, Copy, Debug)]
pub enum ReminderKind {
    /// The bot has replied to something else since the prompt.
    AfterReply,
    /// An answer came that may have been meant for something else.
    AnswerInDoubt,
    /// An answer came that was written before the prompt was shown.
    AnswerTooEarly,
    /// A seconder has not answered yet.
    Unanswered,
}

impl ReminderKind {
    /// Whether a bare YES must follow this reminder from now on.
    fn renews_question(self) -> bool {
        match self {
            Self::AfterReply | Self::AnswerInDoubt => true,
            // If the next YES had to follow this reminder, a quick typist could be too early for
            // ever.
            Self::AnswerTooEarly | Self::Unanswered => false,
        }
    }
}

/// One person's YES or NO that counted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub person: Person,
    pub verdict: Verdict,
    pub at: Timestamp,
    pub reason: Option<String>,
    /// It was given on a card in a room, and not to a prompt of their own.
    #[serde(default)]
    pub on_card: bool,
}

/// What an action has to do with a standing YES. `until` is in its requester's own time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StandingNote {
    /// Its YES also covers further calls.
    Granted { until: Localized },
    /// It had no prompt, because the YES to this earlier request covers it.
    Used { until: Localized, request: String },
}

impl StandingNote {
    /// As the audit log keeps it.
    pub fn in_english(&self) -> Self {
        let mut note = self.clone();
        let (Self::Granted { until } | Self::Used { until, .. }) = &mut note;
        *until = Localized::from(until.english());
        note
    }
}
