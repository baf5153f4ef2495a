//! How every action ends: its state, its audit entry, its receipt and its rewritten prompts, in one
//! transaction.

use assent_adapter::ReplyToken;
use assent_base::{error::Result, metrics};
use assent_core::{
    audit,
    audit::Actor,
    delivery::{Conversation, Outgoing, ThreadId},
    jobs::{Job, Lease},
    tenancy::{MemberId, OrgId},
};
use assent_store::{Signal, Tx};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Action, Gate, Mode, State, Step,
    action::{Ask, Progress},
    ledger, wording,
};

pub(super) struct Ending<'a> {
    state: State,
    by: Actor<'a>,
    /// For the receipt, where the steps' outcomes do not say it all.
    why: &'a str,
    /// The thread whose message brought it about.
    thread: Option<&'a ThreadId>,
    reply_token: Option<&'a ReplyToken>,
}

impl<'a> Ending<'a> {
    pub fn new(state: State, by: Actor<'a>, why: &'a str) -> Self {
        Self {
            state,
            by,
            why,
            thread: None,
            reply_token: None,
        }
    }

    pub fn heard_in(
        self,
        thread: impl Into<Option<&'a ThreadId>>,
        reply_token: Option<&'a ReplyToken>,
    ) -> Self {
        Self {
            thread: thread.into(),
            reply_token,
            ..self
        }
    }
}

/// Tells the agent how an action that it asked for ended. The gate only enqueues it.
#[derive(Serialize, Deserialize)]
pub struct Resume {
    pub conversation: Conversation,
    pub org: OrgId,
    pub member: MemberId,
    pub receipt: String,
    /// Each step's result, if the action succeeded and the agent should go on.
    pub results: Option<Vec<Value>>,
}

impl Job for Resume {
    const KIND: &'static str = "resume";
}

impl Gate {
    /// Takes an action out of the threads where it waits, but for those whose person has yet to
    /// learn that it is over.
    pub(super) async fn close(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        heard_in: Option<&ThreadId>,
    ) -> Result<()> {
        if !action.state.is_waiting() {
            return Ok(());
        }
        action.closed_at = Some(tx.now());
        if action.state == State::Parked {
            self.empty_slot_after(tx, action);
        }
        if let Mode::User(Some(thread)) = &action.origin {
            ledger::leave(tx, thread, action.id).await?;
        }
        for ask in &action.asks {
            let thread = ask.conversation.thread();
            if heard_in == Some(&thread) || action.decision_of(ask.person.id).is_some() {
                ledger::leave(tx, &thread, action.id).await?;
            }
        }
        Ok(())
    }

    /// Ends an action. Pass what it returns to [`finish`](Self::finish) or
    /// [`resume`](Self::resume).
    pub(super) async fn end(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        ending: Ending<'_>,
    ) -> Result<Option<Resume>> {
        let Ending {
            state,
            by,
            why,
            thread,
            reply_token,
        } = ending;
        let outcomes: Vec<_> = action.steps.iter().map(outcome).collect();
        let detail = json!({ "action": action.id, "steps": outcomes, "why": why });
        audit::record(tx, action.org, by, &format!("action.{state}"), detail).await?;
        self.close(tx, action, thread).await?;
        action.state = state;
        action.why = why.to_owned();
        let via = action.via.clone();
        tx.after_commit(move || metrics::ACTIONS.add([&via, &state.to_string()]));
        ledger::save(tx, action).await?;
        tx.signal(Signal::Ended).await?;

        for ask in &action.asks {
            let is_here = thread == Some(&ask.conversation.thread());
            // A replacement says so in its own prompt; and someone who never answered is not chased
            // with a receipt.
            let gets_receipt = state != State::Superseded
                && (is_here || action.decision_of(ask.person.id).is_some());
            if gets_receipt {
                let receipt = Outgoing::Receipt(wording::receipt(action, Some(ask), why));
                self.outbox
                    .answer(
                        tx,
                        &ask.conversation,
                        reply_token.filter(|_| is_here),
                        receipt,
                    )
                    .await?;
            }
            self.rewrite_prompts(tx, action, ask, !gets_receipt && !action.is_expected(ask))
                .await?;
        }

        let request = action.asks.iter().find(|ask| action.is_requester(ask));
        let receipt = wording::receipt(action, request, why);
        // Someone who asked outside chat may have stopped looking, by the time that others have
        // answered.
        if request.is_none() && (!action.asks.is_empty() || state == State::Unknown) {
            self.outbox
                .tell_member(tx, action.org, action.requester.id, &receipt)
                .await?;
        }
        let resumed = action
            .origin
            .conversation()
            .filter(|_| action.by_model && state != State::Superseded);
        Ok(resumed.map(|conversation| Resume {
            conversation: conversation.clone(),
            org: action.org,
            member: action.requester.id,
            receipt,
            results: (state == State::Succeeded).then(|| action.results()),
        }))
    }

    async fn rewrite_prompts(
        &self,
        tx: &mut Tx,
        action: &Action,
        ask: &Ask,
        must_learn: bool,
    ) -> Result<()> {
        let otherwise = must_learn.then(|| wording::too_late(action, Some(ask)));
        let prompt = Outgoing::Decided {
            prompt: ask.prompt,
            card: wording::decided(action, ask),
            otherwise,
        };
        let reminders = ask.reminders.iter().map(|&prompt| Outgoing::Decided {
            prompt,
            card: wording::decided_reminder(action, ask),
            otherwise: None,
        });
        for rewrite in std::iter::once(prompt).chain(reminders).collect::<Vec<_>>() {
            self.outbox.send(tx, &ask.conversation, rewrite).await?;
        }
        Ok(())
    }

    /// Commits an ending together with the job that brought it about.
    pub(super) async fn finish(
        &self,
        mut tx: Tx,
        resume: Option<Resume>,
        lease: &mut Lease,
    ) -> Result<()> {
        match resume {
            // Ahead of the person's later messages, so that the agent knows the outcome when it
            // answers them.
            Some(resume) if resume.conversation.inbox_lane() == lease.lane() => {
                lease.hand_over(tx, &resume).await
            }
            other => {
                self.resume(&mut tx, other).await?;
                lease.finish(tx).await
            }
        }
    }

    pub(super) async fn resume(&self, tx: &mut Tx, resume: Option<Resume>) -> Result<()> {
        let Some(resume) = resume else { return Ok(()) };
        self.queue
            .enqueue(tx, resume.conversation.inbox(), &resume)
            .await
    }
}

/// A step's outcome for the audit log, which keeps a result's note and not its bulk.
fn outcome(step: &Step) -> Value {
    match &step.progress {
        Progress::Succeeded(done) => {
            json!({ "tool": step.tool, "outcome": { "succeeded": done.note } })
        }
        other => json!({ "tool": step.tool, "outcome": other }),
    }
}
