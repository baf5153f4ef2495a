//! An action: the steps that someone asked for, who was asked about them, and what each decided.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_base::clock::Clock;
use assent_core::{
    delivery::{Conversation, ThreadId, sent_prompts::PromptId},
    tenancy::{Account, Member, MemberId, OrgId},
};
use assent_store::{id, stored_as_text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, Caller, Done, Mode, Prepared, Preview, policy::Quorum};

/// The most steps that one YES can cover.
pub const MAX_STEPS: usize = 20;

id!(ActionId);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// Waiting for its requester.
    Parked,
    /// Waiting for the others that policy names.
    Seconding,
    Running,
    Succeeded,
    Failed,
    /// A crash or a time-out hid the outcome.
    Unknown,
    Cancelled,
    Expired,
    /// A newer request took its slot.
    Superseded,
    /// What it acts on changed after the prompt.
    Stale,
}

stored_as_text!(State);

impl State {
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Parked | Self::Seconding)
    }

    pub fn has_ended(self) -> bool {
        !self.is_waiting() && self != Self::Running
    }
}

/// A write that has passed the gate's checks, exactly as it will be shown and run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub(super) tool: String,
    pub(super) is_built_in: bool,
    /// The screen changed its arguments, or warns of them.
    pub(super) is_flagged: bool,
    pub(super) prepared: Prepared,
    /// Calls of other tools that have the same effect, and whose policies therefore apply too.
    #[serde(default)]
    pub(super) counts_as: Vec<Call>,
    pub(super) progress: Progress,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Progress {
    NotRun,
    /// The requester's YES named other steps.
    LeftOut,
    Running,
    Succeeded(Done),
    Failed(String),
    Unknown(String),
}

impl Step {
    pub(super) fn new(tool: &str, prepared: Prepared) -> Self {
        let tool = tool.to_owned();
        Self {
            tool,
            is_built_in: false,
            is_flagged: false,
            prepared,
            counts_as: Vec::new(),
            progress: Progress::NotRun,
        }
    }

    pub fn summary(&self) -> String {
        self.prepared.preview.summary()
    }

    /// The state of its target, as it was prepared.
    pub fn version(&self) -> Option<&str> {
        self.prepared.version.as_deref()
    }

    pub(super) fn call(&self) -> Call {
        Call {
            tool: self.tool.clone(),
            args: self.prepared.args.clone(),
        }
    }

    pub(super) fn done(&self) -> Option<&Done> {
        match &self.progress {
            Progress::Succeeded(done) => Some(done),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Person {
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

/// The question, as put to one person in one conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ask {
    pub person: Person,
    pub conversation: Conversation,
    /// For a person in several orgs, the name of this one.
    pub org_name: Option<String>,
    pub asked_at: Timestamp,
    /// The prompt in full. No YES counts unless this one was shown.
    pub prompt: PromptId,
    /// The latest short forms of it, oldest first.
    pub reminders: Vec<PromptId>,
    /// The reminder that a bare YES must follow, because something else was said after the prompt,
    /// and its time.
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
            conversation,
            org_name: name_org.then(|| member.org.name.clone()),
            asked_at,
            prompt: PromptId::for_new_prompt(),
            reminders: Vec::new(),
            renewed: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Decision {
    pub person: Person,
    pub verdict: Verdict,
    pub at: Timestamp,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub id: ActionId,
    pub org: OrgId,
    pub(super) state: State,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// When it stopped waiting.
    pub(super) closed_at: Option<Timestamp>,
    pub(super) remind_at: Option<Timestamp>,
    pub(super) revision: i64,
    pub(super) requester: Person,
    /// The way that it came in.
    pub(super) origin: Mode,
    /// The platform that it was asked on.
    pub(super) via: String,
    /// A model asked for it, so the agent hears how it ended.
    pub(super) by_model: bool,
    pub(super) steps: Vec<Step>,
    /// What its requester's prompt warns of, such as that the same call ran a moment ago.
    pub(super) notes: Vec<String>,
    /// Whose approval it needs besides the requester's. A policy that is loosened meanwhile takes
    /// none away.
    pub(super) quorums: Vec<Quorum>,
    /// Everyone who was asked in chat, the requester first if they were.
    pub(super) asks: Vec<Ask>,
    /// Seconders' accounts that the prompt could not be sent to.
    pub(super) unreachable: Vec<Account>,
    pub(super) decisions: Vec<Decision>,
    /// Why it ended, where its steps' outcomes do not say it all.
    pub(super) why: String,
}

impl Action {
    /// A new action, about which nobody has been asked yet.
    pub(super) fn parked(
        caller: &Caller,
        via: &str,
        steps: Vec<Step>,
        clock: &Clock,
        wait: Duration,
    ) -> Self {
        Self {
            id: ActionId::generate(),
            org: caller.org(),
            state: State::Parked,
            created_at: clock.now(),
            expires_at: clock.after(wait),
            closed_at: None,
            remind_at: None,
            revision: 0,
            requester: Person::of(&caller.member),
            origin: caller.mode.clone(),
            via: via.to_owned(),
            by_model: false,
            steps,
            notes: Vec::new(),
            quorums: Vec::new(),
            asks: Vec::new(),
            unreachable: Vec::new(),
            decisions: Vec::new(),
            why: String::new(),
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn requester(&self) -> MemberId {
        self.requester.id
    }

    pub fn requester_name(&self) -> &str {
        &self.requester.name
    }

    /// Where it was asked for, in words: "in a group on slack".
    pub fn place(&self) -> String {
        super::wording::place(self)
    }

    /// The words of its receipt, once it has ended.
    pub fn receipt(&self) -> Option<String> {
        self.state
            .has_ended()
            .then(|| super::wording::receipt(self, None, &self.why))
    }

    /// What its prompt shows of each step that would run.
    pub fn previews(&self) -> Vec<&Preview> {
        self.chosen()
            .map(|(_, step)| &step.prepared.preview)
            .collect()
    }

    /// What its prompt says besides, such as that it can't be undone.
    pub fn warning(&self) -> Option<String> {
        let notes = self
            .notes
            .iter()
            .filter(|_| self.state == State::Parked)
            .cloned();
        Some(Vec::from_iter(notes.chain(super::wording::lasting(self))).join(" "))
            .filter(|words| !words.is_empty())
    }

    pub fn calls(&self) -> Vec<Call> {
        self.chosen().map(|(_, step)| step.call()).collect()
    }

    /// The results of the steps that succeeded.
    pub fn results(&self) -> Vec<Value> {
        self.steps
            .iter()
            .filter_map(Step::done)
            .map(|done| done.result.clone())
            .collect()
    }

    /// Whether this member, if it waits for them, can approve it in the console and need not go to
    /// chat.
    pub fn takes_click_from(&self, member: MemberId) -> bool {
        member != self.requester.id || matches!(self.origin, Mode::User(_))
    }

    pub fn summary(&self) -> String {
        let steps: Vec<_> = self.chosen().map(|(_, step)| step.summary()).collect();
        steps.join(", then ")
    }

    /// Where it stands and who decided, in a line.
    pub fn verdict(&self) -> String {
        super::wording::verdict(self)
    }

    pub fn was_asked_in(&self, conversation: &Conversation) -> bool {
        self.ask_in(&conversation.thread()).is_some()
    }

    /// Whether any step was begun, whatever came of it.
    pub fn has_started(&self) -> bool {
        self.steps
            .iter()
            .any(|step| !matches!(step.progress, Progress::NotRun | Progress::LeftOut))
    }

    pub fn had_effect(&self) -> bool {
        self.steps.iter().any(|step| step.done().is_some())
    }

    /// The calls that reverse what it did, or `None` if some of that cannot be undone.
    pub fn inverse(&self) -> Option<Vec<Call>> {
        let done = self.steps.iter().rev().filter_map(Step::done);
        let undo: Option<Vec<_>> = done
            .map(|done| (!done.undo.is_empty()).then(|| done.undo.clone()))
            .collect();
        undo.map(|undo| undo.concat())
            .filter(|calls| !calls.is_empty())
    }

    /// The steps that the YES covers, with the numbers that the prompt gave them.
    pub(super) fn chosen(&self) -> impl Iterator<Item = (usize, &Step)> {
        (1..)
            .zip(&self.steps)
            .filter(|(_, step)| step.progress != Progress::LeftOut)
    }

    pub(super) fn ask_in(&self, thread: &ThreadId) -> Option<&Ask> {
        self.asks
            .iter()
            .find(|ask| ask.conversation.thread() == *thread)
    }

    pub(super) fn ask_in_mut(&mut self, thread: &ThreadId) -> Option<&mut Ask> {
        self.asks
            .iter_mut()
            .find(|ask| ask.conversation.thread() == *thread)
    }

    pub(super) fn is_requester(&self, ask: &Ask) -> bool {
        ask.person.id == self.requester.id
    }

    /// The question follows from the person's own message, so they expect it.
    pub(super) fn is_expected(&self, ask: &Ask) -> bool {
        self.is_requester(ask) && self.origin.conversation().is_some()
    }

    pub(super) fn decision_of(&self, member: MemberId) -> Option<&Decision> {
        self.decisions
            .iter()
            .rfind(|decision| decision.person.id == member)
    }

    pub(super) fn require(&mut self, quorums: Vec<Quorum>) {
        for quorum in quorums {
            if !self.quorums.contains(&quorum) {
                self.quorums.push(quorum);
            }
        }
    }

    pub(super) fn due_at(&self) -> Option<Timestamp> {
        self.state
            .is_waiting()
            .then(|| self.remind_at.unwrap_or(self.expires_at))
    }
}
