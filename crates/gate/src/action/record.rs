//! An action: the steps that someone asked for, who was asked about them, and what each decided.

use std::time::Duration;

use assent_adapter::{Place, Verdict};
use assent_base::{
    clock::Clock,
    language::{Language, Localized},
};
use assent_core::{
    delivery::{Conversation, ThreadId},
    tenancy::{
        Account, BotId, MemberId, OrgId, ToolLimit,
        rooms::{NamedRoom, NamedRoomId},
    },
};
use assent_store::id;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    ask::{Ask, Decision, Person, StandingNote},
    card::RoomCard,
    proposed::Proposed,
    state::State,
    state_machine::{Event, SideEffect, transition},
    step::{Progress, Step, is_settings_tool},
    tally::{Candidate, Tally},
};
use crate::{
    caller::{Caller, Mode},
    preview::Preview,
    rules::policy::Quorum,
    tool::Call,
};

/// The most steps that one YES can cover.
pub const MAX_STEPS: usize = 20;

id!(ActionId);

/// A request to run one or more writes, from the moment that it is parked until it has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub id: ActionId,
    pub org: OrgId,
    /// Written only by [`Self::apply`].
    state: State,
    pub created_at: Timestamp,
    /// While it waits, the deadline for an answer. While it runs, the deadline for its next step to
    /// start.
    pub expires_at: Timestamp,
    /// When it stopped waiting.
    pub(crate) closed_at: Option<Timestamp>,
    /// When seconders who have not answered are reminded.
    pub(crate) remind_at: Option<Timestamp>,
    /// How often it has been saved. A save fails unless this is as it was read.
    pub(crate) revision: i64,
    /// `None` for a proposal that nobody has taken up.
    pub(crate) requester: Option<Person>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) proposed: Option<Proposed>,
    /// The requester's or the proposer's own words, which approvers are shown as a quote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) words: Option<String>,
    /// The way that it came in.
    pub(crate) origin: Mode,
    /// The platform that it was asked on.
    pub(crate) via: String,
    /// A model asked for it, so the agent is told how it ended.
    pub(crate) by_model: bool,
    pub(crate) steps: Vec<Step>,
    /// What its requester's prompt warns of, such as that the same call ran a moment ago.
    pub(crate) notes: Vec<Localized>,
    /// Whose approval it needs besides the requester's. Loosening a policy meanwhile takes none of
    /// these away.
    pub(crate) quorums: Vec<Quorum>,
    /// Everyone who was asked in chat, the requester first if they were.
    pub(crate) asks: Vec<Ask>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) cards: Vec<RoomCard>,
    /// Its org's language, which is that of its cards.
    #[serde(default)]
    pub(crate) language: Language,
    /// The rooms in which policy wants its seconders asked, as its requester was told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) ask_in_rooms: Vec<NamedRoomId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) standing: Option<StandingNote>,
    /// The accounts that the prompt could not be sent to.
    pub(crate) unreachable: Vec<Account>,
    pub(crate) decisions: Vec<Decision>,
    /// Why it ended, where its steps' outcomes do not say it all.
    pub(crate) why: Localized,
}

impl Action {
    /// A new action, about which nobody has been asked yet.
    pub(crate) fn parked(
        caller: &Caller,
        via: &str,
        steps: Vec<Step>,
        clock: &Clock,
        wait: Duration,
    ) -> Self {
        let mut action = Self::without_requester(caller.org(), via, steps, clock, wait);
        action.language = caller.member.org.language;
        action.take_up(caller);
        action
    }

    /// The same for a proposal.
    pub(crate) fn without_requester(
        org: OrgId,
        via: &str,
        steps: Vec<Step>,
        clock: &Clock,
        wait: Duration,
    ) -> Self {
        Self {
            id: ActionId::generate(),
            org,
            state: State::Parked,
            created_at: clock.now(),
            expires_at: clock.after(wait),
            closed_at: None,
            remind_at: None,
            revision: 0,
            requester: None,
            proposed: None,
            words: None,
            origin: Mode::Headless,
            via: via.to_owned(),
            by_model: false,
            steps,
            notes: Vec::new(),
            quorums: Vec::new(),
            asks: Vec::new(),
            cards: Vec::new(),
            language: Language::ENGLISH,
            ask_in_rooms: Vec::new(),
            standing: None,
            unreachable: Vec::new(),
            decisions: Vec::new(),
            why: Localized::default(),
        }
    }

    /// Moves to the state that the [state machine](super::state_machine) gives, and returns the
    /// side effects to carry out. There are none if the event does not apply.
    #[must_use]
    pub(crate) fn apply<'a>(&mut self, event: &'a Event<'_>) -> Vec<SideEffect<'a>> {
        let Some(transition) = transition(self.state, event) else {
            return Vec::new();
        };
        self.state = transition.next;
        if let Some(explanation) = transition.explanation {
            self.why = explanation.into();
        }
        transition.effects
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// `None` for a proposal that nobody has taken up.
    pub fn requester(&self) -> Option<MemberId> {
        self.requester.as_ref().map(|person| person.id)
    }

    pub fn is_requested_by(&self, member: MemberId) -> bool {
        self.requester() == Some(member)
    }

    /// The requester's name, or else the proposer's.
    pub fn requester_name(&self) -> &str {
        let requester = self.requester.as_ref().map(|person| person.name.as_str());
        let proposer = self.proposed.as_ref().map(|proposed| proposed.by.as_str());
        requester.or(proposer).unwrap_or_default()
    }

    /// The words in which it was asked for, if it was in chat.
    pub fn words(&self) -> Option<&str> {
        self.words.as_deref()
    }

    /// What its prompt shows of each step that would run.
    pub fn previews(&self) -> Vec<&Preview> {
        let steps = self.chosen_steps();
        steps.map(|step| &step.prepared.preview).collect()
    }

    /// The exact call of each step that would run.
    pub fn calls(&self) -> Vec<Call> {
        self.chosen_steps().map(Step::call).collect()
    }

    /// The names of the packs' built-in tools that it would call.
    pub fn built_in_tools(&self) -> impl Iterator<Item = &str> {
        let built_in = self.chosen_steps().filter(|step| step.is_built_in);
        built_in.map(|step| step.tool.as_str())
    }

    /// The results of the steps that succeeded.
    pub fn results(&self) -> Vec<Value> {
        let done = self.steps.iter().filter_map(Step::done);
        done.map(|done| done.result.clone()).collect()
    }

    /// Whether this member may approve it in the console. If not, they must say YES in chat, where
    /// its prompt was shown.
    pub fn takes_click_from(&self, member: MemberId) -> bool {
        !self.is_requested_by(member) || matches!(self.origin, Mode::User(_))
    }

    /// Whether it was requested in this conversation.
    pub fn came_from(&self, conversation: &Conversation) -> bool {
        self.origin.thread() == Some(conversation.thread())
    }

    /// Whether its prompt was sent to this conversation, or its card to this place.
    pub fn was_asked_in(&self, conversation: &Conversation) -> bool {
        self.ask_in(&conversation.thread()).is_some() || self.has_card_at(conversation)
    }

    /// Whether its prompt was sent to anyone through this bot.
    pub fn asks_on(&self, bot: BotId) -> bool {
        self.asked_bots().any(|asked| asked == bot)
    }

    /// Whether its prompt was sent to this member.
    pub fn asks_member(&self, member: MemberId) -> bool {
        self.asks.iter().any(|ask| ask.person.id == member)
    }

    /// Whether its requester can answer it, or hear how it ends, only through this bot.
    pub fn needs_bot(&self, bot: BotId) -> bool {
        if let Some(conversation) = self.origin.conversation() {
            return conversation.account.bot == bot;
        }
        let is_asked_only_there = self.asked_bots().all(|asked| asked == bot);
        self.state == State::Parked && self.asks_on(bot) && is_asked_only_there
    }

    /// Whether a step is a call of one of these tools.
    pub fn calls_any(&self, tools: &[String]) -> bool {
        self.chosen_steps().any(|step| tools.contains(&step.tool))
    }

    /// Whether it was requested in this room, or is proposed there and has no requester yet.
    pub fn came_from_room(&self, room: &NamedRoom) -> bool {
        let there = Conversation::with_room(room.bot_id, Place::room(&room.room));
        let is_proposed_there = self.open_proposal().and(self.card_in_room_of(&there));
        is_proposed_there.is_some() || self.origin.group() == Some((room.bot_id, &room.room))
    }

    /// Whether a token with this limit may use each of its tools. No limit lets one change
    /// settings.
    pub fn is_within(&self, limit: &ToolLimit) -> bool {
        let is_permitted = |step: &Step| !is_settings_tool(&step.tool) && limit.permits(&step.tool);
        limit.is_unlimited() || self.steps.iter().all(is_permitted)
    }

    /// Whether a step has this id among its arguments.
    pub fn refers_to(&self, id: &str) -> bool {
        let mut steps = self.chosen_steps();
        steps.any(|step| contains_string(&step.prepared.args, id))
    }

    /// Whether any step was begun, whatever came of it.
    pub fn has_started(&self) -> bool {
        let was_begun =
            |step: &Step| !matches!(step.progress, Progress::NotRun | Progress::LeftOut);
        self.steps.iter().any(was_begun)
    }

    /// Whether its values are shown to its requester alone.
    pub fn is_personal(&self) -> bool {
        self.steps.iter().any(|step| step.is_personal)
    }

    /// The pictures and logs that follow its receipt.
    pub(crate) fn attachments(&self) -> impl Iterator<Item = &assent_core::delivery::Outgoing> {
        self.steps.iter().flat_map(|step| &step.run.attachments)
    }

    /// Whether any step succeeded.
    pub fn had_effect(&self) -> bool {
        self.steps.iter().any(|step| step.done().is_some())
    }

    /// The calls that reverse what it did, or `None` if some of that cannot be undone.
    pub fn inverse(&self) -> Option<Vec<Call>> {
        let mut calls = Vec::new();
        for done in self.steps.iter().rev().filter_map(Step::done) {
            if done.undo.is_empty() {
                return None;
            }
            calls.extend_from_slice(&done.undo);
        }
        (!calls.is_empty()).then_some(calls)
    }

    /// The steps that the YES covers, with the numbers that the prompt gave them.
    pub(crate) fn numbered_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        let numbered = (1..).zip(&self.steps);
        numbered.filter(|(_, step)| step.progress != Progress::LeftOut)
    }

    /// The steps that the YES covers.
    pub(crate) fn chosen_steps(&self) -> impl Iterator<Item = &Step> {
        self.numbered_steps().map(|(_, step)| step)
    }

    /// Leaves out the steps whose numbers a YES does not name. One that names none covers them all.
    pub(crate) fn choose_steps(&mut self, numbers: &[usize]) {
        for (number, step) in (1..).zip(&mut self.steps) {
            if !numbers.is_empty() && !numbers.contains(&number) {
                step.progress = Progress::LeftOut;
            }
        }
    }

    /// The positions of the steps that have yet to run, in order.
    pub(crate) fn remaining_steps(&self) -> Vec<usize> {
        let is_remaining = |position: &usize| self.steps[*position].progress == Progress::NotRun;
        (0..self.steps.len()).filter(is_remaining).collect()
    }

    pub(crate) fn ask_in(&self, thread: &ThreadId) -> Option<&Ask> {
        let mut asks = self.asks.iter();
        asks.find(|ask| ask.conversation.thread() == *thread)
    }

    pub(crate) fn ask_in_mut(&mut self, thread: &ThreadId) -> Option<&mut Ask> {
        let mut asks = self.asks.iter_mut();
        asks.find(|ask| ask.conversation.thread() == *thread)
    }

    /// The question as it was first put to the requester, if they were asked in chat.
    pub(crate) fn requesters_ask(&self) -> Option<&Ask> {
        self.asks.iter().find(|ask| self.is_requester(ask))
    }

    pub(crate) fn is_requester(&self, ask: &Ask) -> bool {
        self.is_requested_by(ask.person.id)
    }

    /// Whether the question follows from the person's own message, so that they expect it.
    pub(crate) fn is_expected(&self, ask: &Ask) -> bool {
        self.is_requester(ask) && self.origin.conversation().is_some() && self.proposed.is_none()
    }

    pub(crate) fn decision_of(&self, member: MemberId) -> Option<&Decision> {
        let mut decisions = self.decisions.iter();
        decisions.rfind(|decision| decision.person.id == member)
    }

    pub(crate) fn has_answered(&self, member: MemberId) -> bool {
        self.decision_of(member).is_some()
    }

    /// Whether it can still take an answer at this time.
    pub(crate) fn is_open_at(&self, now: Timestamp) -> bool {
        self.state.is_waiting() && now < self.expires_at
    }

    /// Adds to the approvals that it needs.
    pub(crate) fn require(&mut self, quorums: Vec<Quorum>) {
        for quorum in quorums {
            if !self.quorums.contains(&quorum) {
                self.quorums.push(quorum);
            }
        }
    }

    /// Counts its approvals among those candidates that its prompt can reach. A card reaches all.
    pub(crate) fn tally(&self, mut candidates: Vec<Candidate>) -> Tally {
        candidates.retain_mut(|Candidate { accounts, .. }| {
            accounts.retain(|account| !self.unreachable.contains(account));
            !accounts.is_empty() || !self.cards.is_empty()
        });
        Tally::count(&self.quorums, candidates, |member| {
            let decision = self.decision_of(member);
            decision.is_some_and(|decision| decision.verdict == Verdict::Yes)
        })
    }

    /// When its reminder or its expiry falls due, if it waits.
    pub(crate) fn due_at(&self) -> Option<Timestamp> {
        let due_at = self.remind_at.unwrap_or(self.expires_at);
        self.state.is_waiting().then_some(due_at)
    }

    fn asked_bots(&self) -> impl Iterator<Item = BotId> {
        let of_asks = self.asks.iter().map(|ask| &ask.conversation);
        let of_cards = self.cards.iter().map(|card| &card.conversation);
        of_asks.chain(of_cards).map(|asked| asked.account.bot)
    }
}

fn contains_string(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text == wanted,
        Value::Array(items) => items.iter().any(|item| contains_string(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| contains_string(field, wanted)),
        _ => false,
    }
}
