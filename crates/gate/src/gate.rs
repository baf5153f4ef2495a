//! [`Gate`], the one way into this crate. Each method hands its work to the part that does it.

mod run_views;
mod runs;
mod search;
mod work;

use std::sync::Arc;

use assent_adapter::{AccountId, MessageId, Place, ReplyToken, Verdict};
use assent_base::{
    config::GateConfig,
    error::Result,
    language::{Language, Localized},
};
use assent_core::{
    audit::Actor,
    delivery::{Conversation, Outbox, ThreadId, sent_prompts::PromptLost},
    jobs::{Lease, Queue, Runner},
    tenancy::{Account, BotId, Member, MemberId, OrgId, rooms::GroupSettings},
    time::Period,
};
use assent_store::{Reader, Store, Tx};
use futures::Stream;
pub use search::FoundActions;
use serde_json::Value;
use tokio::sync::watch;

use crate::{
    action::{Action, ActionId, Step, state_machine::Event},
    answers::{ChatAnswer, ChatAnswers, ConsoleAnswers},
    caller::{Caller, Mode},
    cancellation::Cancellation,
    checks::{Called, Checks, Reads, RuleReader, WriteFilter, rights::Rights},
    expiry,
    jobs::RunAction,
    ledger::{
        actions, group_activity, outcomes,
        standing::{self, StandingYes},
        stop_marks::{self, Stop, Stopped},
        waiting::{self, Waiting},
    },
    parking::{HeldChange, ParkRequest, Parker, Parking},
    proposal::Proposal,
    question::{QuestionTerms, ScriptMessage},
    rules::policy::Who,
    runner::{ActionRunner, Status},
    secrets::SecretSource,
    tool::{Tool, ToolSource},
    tool_error::ToolResult,
    transitions::Transitions,
    visibility::Visibility,
};

/// Checks every tool call, and holds each write until it has its YES.
#[derive(Clone)]
pub struct Gate {
    store: Store,
    tools: Arc<dyn ToolSource>,
    checks: Checks,
    transitions: Transitions,
    parker: Arc<Parker>,
    chat_answers: Arc<ChatAnswers>,
    console_answers: Arc<ConsoleAnswers>,
    cancellation: Cancellation,
    outbox: Outbox,
    running: watch::Sender<bool>,
}

impl Gate {
    pub fn new(
        store: &Store,
        queue: &Queue,
        outbox: &Outbox,
        inventory: Arc<dyn ToolSource>,
        config: GateConfig,
    ) -> Self {
        let rules = RuleReader::new(store, inventory.clone());
        let transitions = Transitions::new(queue, outbox);
        Self {
            store: store.clone(),
            tools: inventory,
            outbox: outbox.clone(),
            running: watch::Sender::default(),
            checks: Checks::new(store, &rules),
            parker: Arc::new(Parker::new(store, &rules, &transitions, config.ttl)),
            chat_answers: Arc::new(ChatAnswers::new(store, outbox, &rules, &transitions)),
            console_answers: Arc::new(ConsoleAnswers::new(store, &rules, &transitions)),
            cancellation: Cancellation::new(store, &transitions),
            transitions,
        }
    }

    /// Passes every write's arguments through this filter before they are prepared.
    #[must_use]
    pub fn with_write_filter(mut self, filter: impl WriteFilter + 'static) -> Self {
        self.checks.write_filter = Some(Arc::new(filter));
        self
    }

    /// Redacts these secrets from whatever a tool returns.
    #[must_use]
    pub fn with_secrets(mut self, secrets: impl SecretSource + 'static) -> Self {
        self.checks.secrets = Arc::new(secrets);
        self
    }

    /// Gives the gate the tools that change an org's settings. Their names start with `assent:`.
    #[must_use]
    pub fn with_settings_tools(mut self, tools: Vec<Tool>) -> Self {
        self.checks.settings_tools = tools.into_iter().map(Arc::new).collect();
        self
    }

    /// Lets this node run actions, and deal with prompts that could not be shown.
    pub fn register(&self, runner: &mut Runner) {
        runner.register::<RunAction>(ActionRunner {
            store: self.store.clone(),
            checks: self.checks.clone(),
            transitions: self.transitions.clone(),
            outbox: self.outbox.clone(),
            running: self.running.clone(),
        });
        runner.register::<PromptLost>(self.cancellation.clone());
    }

    // Calling a tool: `checks/`.

    /// Runs a read. Checks and prepares a write, refusing now whatever would be refused after its
    /// YES.
    pub async fn call(&self, caller: &Caller, name: &str, args: Value) -> ToolResult<Called> {
        self.checks.call(caller, name, args, Reads::RunAtOnce).await
    }

    /// Like [`call`](Self::call), for arguments that could carry data out: a read comes back as a
    /// step too.
    pub async fn call_asking(
        &self,
        caller: &Caller,
        name: &str,
        args: Value,
    ) -> ToolResult<Called> {
        self.checks.call(caller, name, args, Reads::Asked).await
    }

    /// A member as they are at this moment, if they may still come in that way.
    pub async fn caller_now(
        &self,
        mode: &Mode,
        org: OrgId,
        member: MemberId,
    ) -> ToolResult<Caller> {
        self.checks.caller_now(mode, org, member).await
    }

    /// The tools that this caller could call.
    pub async fn offered(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        self.checks.offered(caller).await
    }

    /// The [offered](Self::offered) tools, less those with nothing set up behind them.
    pub async fn offered_to_model(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        self.checks.offered_to_model(caller).await
    }

    /// Fails, saying why, unless the tool is [offered](Self::offered) to this caller.
    pub async fn require_offered(&self, caller: &Caller, tool: &Tool) -> ToolResult<()> {
        self.checks.require_offered(caller, tool).await
    }

    /// The settings of the group that the caller is in, if they are in one. They are cached.
    pub async fn group_settings(&self, caller: &Caller) -> Result<Option<Arc<GroupSettings>>> {
        self.checks.rooms.cached(caller).await
    }

    /// What this caller may call, for judging which earlier results they are given.
    pub async fn rights<'a>(&self, caller: &'a Caller) -> Result<Rights<'a>> {
        Rights::of(&self.checks, caller).await
    }

    /// For a change that has a tool's effect but is no call of it, such as an upload. Fails unless
    /// the member could have any call of that tool run on their own YES.
    pub async fn require_own_yes_is_enough(&self, member: &Member, tool: &str) -> ToolResult<()> {
        let rules = self.checks.rules.current(member.org.id).await?;
        rules.require_own_yes_is_enough(member, tool)
    }

    // Parking a write: `parking.rs`.

    /// Does the part of parking that must not hold a transaction open. It fails if Redis is away.
    pub async fn begin_parking(&self, request: ParkRequest<'_>) -> Result<Parking> {
        self.parker.begin(request).await
    }

    /// Parks the action in place of the thread's earlier one, and sends its prompt.
    pub async fn park(
        &self,
        tx: &mut Tx,
        parking: Parking,
        waiting: &Waiting,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        self.parker.park(tx, parking, waiting, reply_token).await
    }

    /// Takes a write that the caller makes themselves, outside chat. A person's own click is their
    /// YES, unless the write filter has something to show them first. Another agent's write starts
    /// at once if its grant allows, and is otherwise put to the token's owner in chat. Policy
    /// applies either way.
    pub async fn submit(&self, caller: &Caller, steps: Vec<Step>) -> ToolResult<Action> {
        self.parker.submit(caller, steps).await
    }

    /// Parks what the console's agent asked for, in place of its thread's earlier request, until it
    /// is [answered](Self::answer).
    pub async fn park_for_console(&self, caller: &Caller, steps: Vec<Step>) -> ToolResult<Action> {
        self.parker.park_for_console(caller, steps).await
    }

    /// Parks steps that no member asked for, until somebody's YES makes them their requester. It
    /// takes the org's lock, so call it before anything is enqueued.
    pub async fn propose(&self, tx: &mut Tx, proposal: Proposal<'_>) -> ToolResult<Action> {
        proposal.enter(&self.transitions, tx).await
    }

    /// Puts a script's question to a room.
    pub async fn ask_room(
        &self,
        question: &ScriptMessage<'_>,
        terms: QuestionTerms<'_>,
    ) -> ToolResult<Action> {
        question.ask(&self.store, &self.transitions, terms).await
    }

    /// Puts an admin's change of settings to those who can second. Asking for it was the admin's
    /// own YES. `tx` must hold the org's lock.
    pub async fn ask_for_second(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        change: HeldChange<'_>,
        seconders: Who,
    ) -> ToolResult<Action> {
        self.parker
            .ask_for_second(tx, caller, change, seconders)
            .await
    }

    /// Puts a change that was asked for in a member's name to each of their accounts. `tx` must
    /// hold the org's lock.
    pub async fn ask_member(
        &self,
        tx: &mut Tx,
        member: &Member,
        change: HeldChange<'_>,
    ) -> ToolResult<Action> {
        self.parker.ask_member(tx, member, change).await
    }

    // Taking a YES or NO: `answers/`.

    /// Judges an answer from chat, acts on it, and ends its job. Returns `false`, having done
    /// nothing, if it answers nothing here.
    pub async fn answer_in_chat(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        lease: &mut Lease,
    ) -> Result<bool> {
        self.chat_answers.take(answer, waiting, lease).await
    }

    /// Takes a member's click in the console. They may decline or second an action wherever it was
    /// asked, but their YES to their own counts only where its prompt was shown.
    pub async fn answer_by_click(
        &self,
        member: &Member,
        id: ActionId,
        verdict: Verdict,
        reason: Option<String>,
    ) -> ToolResult<Action> {
        self.console_answers.take(member, id, verdict, reason).await
    }

    /// Whether a message is the prompt, or a short form of it, of something that waits.
    pub async fn is_prompt(&self, waiting: &Waiting, message: &MessageId) -> Result<bool> {
        self.chat_answers.is_prompt(waiting, message).await
    }

    /// Whether an answer quotes an open card or, if it quotes nothing, is beside one that asks its
    /// sender.
    pub async fn is_on_card(
        &self,
        here: &Conversation,
        quoted: Option<&MessageId>,
    ) -> Result<bool> {
        self.chat_answers.is_on_card(here, quoted).await
    }

    /// The requests that wait for this member's YES on a card in this conversation's group.
    pub async fn cards_for(&self, member: &Member, here: &Conversation) -> Result<Vec<Action>> {
        let mut actions = waiting::with_cards_in(&mut &self.store, here).await?;
        let now = self.store.clock().now();
        actions.retain(|action| {
            let asks_them = action.card_asks_to_second(member) || action.is_proposed_to(member);
            action.org == member.org.id && action.is_open_at(now) && asks_them
        });
        Ok(actions)
    }

    /// Notes that someone spoke in a group, after which a bare YES from anyone else there is in
    /// doubt. With no prompt waiting there, it writes nothing.
    pub async fn note_group_message(
        &self,
        bot: BotId,
        place: &Place,
        speaker: Option<&AccountId>,
    ) -> Result<()> {
        group_activity::note_message(&self.store, bot, place, speaker).await
    }

    // A standing YES: `standing.rs`.

    /// Each standing YES of this member's that holds in this conversation.
    pub async fn standing(&self, member: &Member, here: &Conversation) -> Result<Vec<StandingYes>> {
        standing::list(&self.store, member, &here.thread()).await
    }

    pub async fn has_standing(&self, here: &Conversation) -> Result<bool> {
        standing::any_in(&self.store, &here.thread()).await
    }

    /// Ends every standing YES of this account's. Returns whether it had one.
    pub async fn end_standing_of(&self, account: &Account) -> Result<bool> {
        standing::end_of_account(&self.store, account).await
    }

    /// Ends every standing YES in this place, in the transaction that adds words of nobody's to its
    /// history.
    pub async fn end_standing_in(&self, tx: &mut Tx, here: &Conversation) -> Result<()> {
        standing::end_in_place(tx, here).await
    }

    /// Ends everyone else's standing YES in this place. Call it before a turn there, whose words
    /// could otherwise steer calls that nobody is asked about.
    pub async fn end_standing_of_others(&self, here: &Conversation) -> Result<()> {
        standing::end_of_others(&self.store, here).await
    }

    // While nobody answers: `expiry.rs`.

    /// Expires, or sends the reminder of, every action whose time has come. Any node may call it at
    /// any time.
    pub async fn expire_and_remind(&self) -> Result<()> {
        expiry::expire_and_remind(&self.store, &self.transitions).await
    }

    /// Takes the actions that are over out of a thread, now that its person has said something
    /// else. It may take an org's lock, so call it before anything is enqueued.
    pub async fn forget_ended(&self, tx: &mut Tx, waiting: &Waiting) -> Result<()> {
        expiry::forget_ended(&self.transitions, tx, waiting).await
    }

    /// Follows a reply with the short form of the person's own prompt, so that the last question
    /// that they see is the gate's.
    pub async fn ask_again(
        &self,
        tx: &mut Tx,
        waiting: &Waiting,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        expiry::remind_requester(&self.transitions, tx, waiting, reply_token).await
    }

    /// Has what waits for a person in their direct chat go on in this language.
    pub async fn set_language(
        &self,
        tx: &mut Tx,
        waiting: &Waiting,
        org: OrgId,
        language: Language,
    ) -> Result<()> {
        expiry::set_language(tx, waiting, org, language).await
    }

    // Stopping and cancelling: `ledger/stop_marks.rs` and `cancellation.rs`.

    /// The actions that this account's members asked for, and that wait or run.
    pub async fn stoppable(&self, said_in: &Conversation) -> Result<Vec<Action>> {
        actions::unfinished_of(&self.store, &said_in.account).await
    }

    /// Whether one of the [stoppable](Self::stoppable) actions was stopped, and has yet to end.
    pub async fn is_stopping(&self, said_in: &Conversation) -> Result<bool> {
        stop_marks::any_unfinished(&self.store, &said_in.account).await
    }

    /// From the commit of `tx` on, no step of these actions starts. It takes their orgs' locks, so
    /// call it before anything is enqueued.
    pub async fn stop(&self, tx: &mut Tx, actions: &[Action], stop: Stop) -> Result<Vec<Stopped>> {
        stop_marks::mark(tx, actions, stop).await
    }

    /// Cancels a stopped action that still waits, and returns it as it then is. A running action is
    /// ended by its own job.
    pub async fn cancel_stopped(
        &self,
        stopped: Stopped,
        said_in: &Conversation,
        via: &str,
        reply_token: Option<&ReplyToken>,
    ) -> Result<Option<Action>> {
        self.cancellation
            .cancel_stopped(stopped, said_in, via, reply_token)
            .await
    }

    /// Cancels the person's own unanswered request, and ends their standing YES there.
    pub async fn withdraw(&self, tx: &mut Tx, waiting: &Waiting) -> Result<()> {
        self.cancellation.withdraw(tx, waiting).await
    }

    /// Cancels an action whose caller has given up on it, unless it has started to run.
    pub async fn abandon(&self, org: OrgId, id: ActionId) -> Result<Action> {
        self.cancellation.abandon(org, id).await
    }

    /// Cancels an action if it still waits, and tells its requester why.
    pub async fn cancel_because(
        &self,
        tx: &mut Tx,
        seen: &Action,
        by: Actor<'_>,
        cause: &Localized,
    ) -> Result<()> {
        let event = Event::Blocked { cause };
        self.cancellation
            .end_and_tell_requester(tx, seen, event, by)
            .await
    }

    /// Cancels an action that too few people are left to approve. Returns whether it did.
    pub async fn cancel_if_short_of_approvers(
        &self,
        tx: &mut Tx,
        seen: &Action,
        by: Actor<'_>,
    ) -> Result<bool> {
        self.cancellation
            .cancel_if_short_of_approvers(tx, seen, by)
            .await
    }

    /// Ends an unfinished action that a restored backup held. It may have run after the backup was
    /// made, so its outcome is unknown.
    pub async fn void(&self, tx: &mut Tx, seen: &Action) -> Result<()> {
        self.cancellation
            .end_and_tell_requester(tx, seen, Event::Restored, Actor::Gateway)
            .await?;
        let status = Status::new(&self.store, &self.outbox, seen);
        status.end(tx, seen, None).await
    }

    // Reading: `ledger/` and `visibility.rs`.

    pub async fn find(&self, org: OrgId, id: ActionId) -> Result<Option<Action>> {
        actions::load(&mut &self.store, org, id).await
    }

    /// A page of the org's actions, newest first, that starts after the action `before`.
    pub async fn actions(
        &self,
        org: OrgId,
        before: Option<ActionId>,
        limit: u32,
    ) -> Result<Vec<Action>> {
        let page = actions::page(&self.store, org, Period::default(), None, before, limit);
        Ok(page.await?.0)
    }

    /// A member's latest actions, newest first. Each is loaded only when it is asked for.
    pub async fn latest_actions(
        &self,
        member: &Member,
        limit: u32,
    ) -> Result<impl Stream<Item = Result<Action>>> {
        actions::latest_of(&self.store, member, limit).await
    }

    /// The org's actions that wait or run. An action that cannot be read cannot run either, and is
    /// left out.
    pub async fn unfinished(&self, db: &mut impl Reader, org: OrgId) -> Result<Vec<Action>> {
        actions::unfinished(db, org).await
    }

    /// What a thread has been asked about.
    pub async fn waiting(&self, thread: ThreadId) -> Result<Waiting> {
        Waiting::read(&mut &self.store, thread).await
    }

    /// What waits for a member's answer, anywhere, and then what of theirs waits for others'.
    pub async fn pending(&self, member: &Member) -> Result<(Vec<Action>, Vec<Action>)> {
        actions::pending(&self.store, member).await
    }

    /// Waits until an action has ended, on whichever node.
    pub async fn settled(&self, org: OrgId, id: ActionId) -> Result<Action> {
        outcomes::until_ended(&self.store, org, id).await
    }

    /// Returns a running action once it has ended, or as it was if that is slow. The action has
    /// started, so this never fails.
    pub async fn outcome(&self, action: Action) -> Action {
        outcomes::wait_briefly(&self.store, action).await
    }

    /// Which of the org's actions this member may see in full.
    pub async fn visibility(&self, member: &Member) -> Result<Visibility> {
        let rules = self.checks.rules.current(member.org.id).await?;
        Ok(Visibility::new(&self.store, member, rules))
    }
}
