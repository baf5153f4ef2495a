//! The one place that carries out what the [state machine](crate::action::state_machine) decides.
//!
//! All the side effects of a transition are written in the caller's transaction. So an ending
//! commits together with its audit entry, its receipt and its rewritten prompts, or not at all.

mod cards;
mod messages;
mod trigger;

use std::time::Duration;

use assent_adapter::ReplyToken;
use assent_base::{error::Result, metrics};
use assent_core::{
    audit::{self, Actor},
    delivery::{Outbox, ThreadId},
    jobs::{Lease, Placement, Queue},
    say,
    tenancy::orgs,
};
use assent_store::{Signal, Tx};
use cards::Cards;
pub use messages::direct_ask;
use messages::{Messages, Receipts};
use serde_json::{Value, json};
pub use trigger::Trigger;

use crate::{
    action::{
        Action, Candidate, Progress, Step, Tally,
        state_machine::{Event, SideEffect},
    },
    caller::Mode,
    checks::seconders,
    history,
    jobs::{Resume, RunAction},
    ledger::{actions, slot, stop_marks::LaterStop, waiting},
    wording::{prompts, receipts},
};

/// An approved step that an outage holds up for longer than this is not run: the moment may have
/// passed.
const START_WITHIN: Duration = Duration::from_mins(15);

/// Enters actions in the ledger, and moves them from state to state.
#[derive(Clone)]
pub struct Transitions {
    queue: Queue,
    messages: Messages,
    cards: Cards,
}

impl Transitions {
    pub fn new(queue: &Queue, outbox: &Outbox) -> Self {
        Self {
            queue: queue.clone(),
            messages: Messages::new(outbox),
            cards: Cards::new(outbox),
        }
    }

    /// Writes a new action into the audit log and the ledger, and sends its prompt to whoever is
    /// asked in chat.
    pub async fn enter(
        &self,
        tx: &mut Tx,
        action: &Action,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        let mut detail = json!({
            "action": action.id,
            "via": action.via,
            "calls": action.calls(),
            "prompt": prompts::prompt(action, action.asks.first(), &action.notes).full,
        });
        if let Some(words) = action.words() {
            detail["words"] = words.into();
        }
        if action.is_personal() {
            // The log is kept for ever, and the operator can read all of it.
            let tools: Vec<_> = action.steps.iter().map(|step| &step.tool).collect();
            detail =
                json!({ "action": action.id, "via": action.via, "tools": tools, "withheld": true });
        }
        if let Mode::Mcp(grant) = &action.origin {
            detail["client"] = json!(grant.client);
        }
        history::record_origin(tx, action, &mut detail).await?;
        let mut requester = Actor::Member(action.requester_name());
        if let Some(proposed) = action.open_proposal() {
            detail["proposed_by"] = json!(proposed.by.english());
            requester = Actor::Gateway;
        }
        audit::record(tx, action.org, requester, "action.parked", detail).await?;
        actions::insert(tx, action).await?;
        if let Mode::User(Some(thread)) = &action.origin {
            waiting::add(tx, thread, action.id).await?;
        }
        self.cards.post_all(tx, action).await?;
        self.messages.ask_requester(tx, action, reply_token).await
    }

    /// Tells a requester who had no prompt that the action waits for others, if it does.
    pub async fn tell_if_seconding(
        &self,
        tx: &mut Tx,
        action: &Action,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        self.messages
            .tell_if_seconding(tx, action, reply_token)
            .await
    }

    /// Moves an action by an event, or does nothing if the event does not apply in its state. A
    /// waiting action must have been read under its org's lock, in `tx`.
    pub async fn apply(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        event: Event<'_>,
        trigger: Trigger<'_>,
    ) -> Result<()> {
        // Boxed, so that callers' futures stay small.
        match Box::pin(self.carry_out(tx, action, event, trigger)).await? {
            Some(resume) => self.enqueue_resume(tx, &resume).await,
            None => Ok(()),
        }
    }

    /// Like [`apply`](Self::apply), and then commits `tx` together with the end of the job that
    /// brought the event.
    pub async fn apply_and_finish(
        &self,
        mut tx: Tx,
        action: &mut Action,
        event: Event<'_>,
        trigger: Trigger<'_>,
        lease: &mut Lease,
    ) -> Result<()> {
        if let Some(resume) = Box::pin(self.carry_out(&mut tx, action, event, trigger)).await? {
            // It goes ahead of the person's later messages, so that the agent knows the outcome
            // when it answers them.
            if resume.conversation.inbox_lane() == lease.lane() {
                return lease.hand_over(tx, &resume).await;
            }
            self.enqueue_resume(&mut tx, &resume).await?;
        }
        lease.finish(tx).await
    }

    /// Returns the agent's job, if there is one, because where it is queued depends on the caller.
    async fn carry_out(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        event: Event<'_>,
        trigger: Trigger<'_>,
    ) -> Result<Option<Resume>> {
        let messages = &self.messages;
        let mut resume = None;
        let mut stop = None;
        if matches!(event, Event::LastStepSucceeded) && action.by_model {
            // It is read together with the end of the audit log.
            orgs::defer_lock(tx, action.org).await?;
            stop = Some(LaterStop::read(tx, action).await?);
        }
        for effect in action.apply(&event) {
            match effect {
                SideEffect::MarkStepsUnknown => mark_steps_unknown(action),
                SideEffect::AuditEnding => audit_ending(tx, action, trigger.by).await?,
                SideEffect::FreeSlot => slot::free_after_commit(tx, action),
                SideEffect::StopWaiting => stop_waiting(tx, action, trigger.thread).await?,
                SideEffect::SetSecondingDeadline => set_seconding_deadline(tx, action),
                SideEffect::SetStartDeadline => action.expires_at = tx.now() + START_WITHIN,
                SideEffect::AskSeconders(people) => self.ask_seconders(tx, action, people).await?,
                SideEffect::AskInDirectChats(people) => {
                    messages.ask_seconders(tx, action, people).await?;
                }
                SideEffect::CloseCards => self.cards.close(tx, action).await?,
                SideEffect::SendReminder(kind) => {
                    messages.remind(tx, action, kind, trigger).await?
                }
                SideEffect::RemindSeconders => self.remind_seconders(tx, action).await?,
                SideEffect::Save => actions::save(tx, action).await?,
                SideEffect::EnqueueRun => self.enqueue_run(tx, action, trigger).await?,
                SideEffect::SignalEnding => signal_ending(tx, action).await?,
                SideEffect::SendReceiptsAndRewritePrompts => {
                    messages
                        .tell_ending(tx, action, Receipts::Sent, trigger)
                        .await?;
                    self.cards.tell_ending(tx, action, trigger).await?;
                }
                SideEffect::RewritePrompts => {
                    messages
                        .tell_ending(tx, action, Receipts::Omitted, trigger)
                        .await?;
                }
                SideEffect::TellAbsentRequester => {
                    messages.tell_absent_requester(tx, action).await?;
                }
                SideEffect::TellAgent => resume = report_to_agent(action),
                SideEffect::ResumeAgent => resume = results_for_agent(action, stop.take())?,
            }
        }
        Ok(resume)
    }

    /// Where policy asks in a room, nobody is asked in a direct chat until the reminder. Nobody
    /// ever is about a script's question.
    async fn ask_seconders(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        people: &[Candidate],
    ) -> Result<()> {
        let is_in_policys_rooms = self.cards.ask_seconders(tx, action).await?;
        let is_before_reminder = action.remind_at.is_some();
        if action.is_question() || (is_in_policys_rooms && is_before_reminder) {
            return Ok(());
        }
        self.messages.ask_seconders(tx, action, people).await
    }

    async fn remind_seconders(&self, tx: &mut Tx, action: &mut Action) -> Result<()> {
        self.messages.remind_seconders(tx, action).await?;
        match seconders::tally(tx, action).await? {
            Tally::Short(people) => self.messages.ask_seconders(tx, action, &people).await,
            Tally::Enough | Tally::Impossible(_) => Ok(()),
        }
    }

    async fn enqueue_run(&self, tx: &mut Tx, action: &Action, trigger: Trigger<'_>) -> Result<()> {
        let job = RunAction {
            org: action.org,
            action: action.id,
            thread: trigger.thread.cloned(),
            reply_token: trigger.reply_token.cloned(),
        };
        // In a lane of its own, so that the conversation goes on meanwhile.
        self.queue.enqueue(tx, Placement::default(), &job).await
    }

    async fn enqueue_resume(&self, tx: &mut Tx, resume: &Resume) -> Result<()> {
        let inbox = resume.conversation.inbox();
        self.queue.enqueue(tx, inbox, resume).await
    }
}

fn mark_steps_unknown(action: &mut Action) {
    for step in &mut action.steps {
        if matches!(step.progress, Progress::NotRun | Progress::Running) {
            step.progress = Progress::Unknown(say::gate_receipts::restored_from_backup().into());
        }
    }
}

async fn audit_ending(tx: &mut Tx, action: &Action, by: Actor<'_>) -> Result<()> {
    let outcomes: Vec<_> = action.steps.iter().map(audited_outcome).collect();
    let detail = json!({ "action": action.id, "steps": outcomes, "why": action.why.english() });
    let event = format!("action.{}", action.state());
    audit::record(tx, action.org, by, &event, detail).await
}

/// The audit log keeps a result's note, and not its bulk.
fn audited_outcome(step: &Step) -> Value {
    match &step.progress {
        Progress::Succeeded(done) => {
            json!({ "tool": step.tool, "outcome": { "succeeded": done.note.english() } })
        }
        Progress::Failed(cause) => {
            json!({ "tool": step.tool, "outcome": { "failed": cause.english() } })
        }
        Progress::Unknown(cause) => {
            json!({ "tool": step.tool, "outcome": { "unknown": cause.english() } })
        }
        other => json!({ "tool": step.tool, "outcome": other }),
    }
}

/// The action stays in the threads of people who have yet to learn that it no longer waits.
async fn stop_waiting(tx: &mut Tx, action: &mut Action, here: Option<&ThreadId>) -> Result<()> {
    action.closed_at = Some(tx.now());
    if let Mode::User(Some(thread)) = &action.origin {
        waiting::remove(tx, thread, action.id).await?;
    }
    for card in &action.cards {
        waiting::remove_card(tx, card, action.id).await?;
    }
    for ask in &action.asks {
        let thread = ask.conversation.thread();
        if here == Some(&thread) || action.has_answered(ask.person.id) {
            waiting::remove(tx, &thread, action.id).await?;
        }
    }
    Ok(())
}

fn set_seconding_deadline(tx: &Tx, action: &mut Action) {
    // The script that asked has set its one deadline.
    if action.is_question() {
        return;
    }
    let waits = action.quorums.iter().map(|quorum| quorum.wait);
    let wait = waits.min().unwrap_or_default();
    let now = tx.now();
    action.expires_at = now + wait;
    action.remind_at = Some(now + wait / 2);
}

async fn signal_ending(tx: &mut Tx, action: &Action) -> Result<()> {
    let via = action.via.clone();
    let state = action.state();
    tx.after_commit(move || metrics::ACTIONS.add([&via, &state.to_string()]));
    tx.signal(Signal::Ended).await
}

fn report_to_agent(action: &Action) -> Option<Resume> {
    let conversation = action.origin.conversation()?;
    let member = action.requester()?;
    // What a command ran enters the history too, unless it changed settings.
    let mut tools = action.steps.iter().map(|step| step.tool.as_str());
    let ran_a_tool = action.has_started() && !tools.any(crate::action::is_settings_tool);
    (action.by_model || ran_a_tool).then(|| Resume {
        conversation: conversation.clone(),
        org: action.org,
        member,
        words: action.words.clone(),
        receipt: receipts::receipt(action, action.requesters_ask()),
        calls: action.calls(),
        results: None,
    })
}

/// `stop` is there if a model asked for the action.
fn results_for_agent(action: &Action, stop: Option<LaterStop>) -> Result<Option<Resume>> {
    let Some(mut resume) = report_to_agent(action) else {
        return Ok(None);
    };
    // After a `stop` that came too late for the last step, the agent is told, and does not go on.
    if let Some(stop) = stop
        && !stop.is_marked()?
    {
        resume.results = Some(action.results());
    }
    Ok(Some(resume))
}
