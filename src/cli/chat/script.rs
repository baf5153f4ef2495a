//! `assent chat` for a script: each message waits for the last one's outcome, and the exit status
//! says whether all went well. That is read from the turns and the ledger, never from a reply.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use assent_adapter::Verdict;
use assent_base::language::Localized;
use assent_core::{audit::Actor, delivery::Conversation, jobs::Queue, say};
use assent_gate::{Action, Gate, ParsedAnswer, State};
use assent_store::Store;

use super::{input::Messages, terminal::Terminal};
use crate::comms::TurnFailures;

/// How often to look at a turn that is put off, as it is after an error.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);

/// The parts of a running node that the terminal uses.
#[derive(Clone, Copy)]
pub struct Gateway<'a> {
    pub store: &'a Store,
    pub queue: &'a Queue,
    pub gate: &'a Gate,
    pub failures: &'a TurnFailures,
}

pub struct Script<'a> {
    gateway: Gateway<'a>,
    terminal: &'a Terminal,
    conversation: Conversation,
    /// The actions that were requested or asked about here, as they were last seen.
    actions: Vec<Action>,
    /// What an earlier run confirmed and left to go on. Its outcome is not this run's.
    earlier: Vec<Action>,
    /// What went wrong so far, in words.
    problems: Vec<String>,
}

impl<'a> Script<'a> {
    pub fn new(gateway: Gateway<'a>, terminal: &'a Terminal) -> Self {
        Self {
            gateway,
            terminal,
            conversation: terminal.conversation(),
            actions: Vec::new(),
            earlier: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// Sends every message, even after one has failed, and then cancels what still waits for a YES.
    pub async fn run(
        mut self,
        messages: Messages,
        stop_asked: impl Future<Output = ()>,
    ) -> Result<()> {
        let sent = tokio::select! {
            sent = self.send_all(messages) => sent,
            () = stop_asked => Err(anyhow!("it was interrupted")),
        };
        self.notice_new_actions().await?;
        let has_cancelled = self.cancel_unconfirmed().await?;
        match sent {
            // This shows the receipt.
            Ok(()) if has_cancelled => self.gateway.queue.drain().await?,
            Ok(()) => {}
            Err(error) => self.problems.push(error.to_string()),
        }
        for action in &self.actions {
            if action.came_from(&self.conversation) {
                self.problems.extend(why_unfinished(action));
            }
            #[cfg(feature = "social")]
            self.problems
                .extend(super::posts::unpublished(self.gateway.store, action).await?);
        }
        self.problems.dedup();
        ensure!(self.problems.is_empty(), self.problems.join("; "));
        Ok(())
    }

    async fn send_all(&mut self, mut messages: Messages) -> Result<()> {
        // What an earlier run left unhandled is no failure of this one's.
        self.terminal.ready().await;
        self.finish_turns().await?;
        self.gateway.failures.take();
        self.earlier = self.unfinished().await?;
        self.earlier.retain(|action| {
            action.came_from(&self.conversation) && action.state() != State::Parked
        });
        self.notice_new_actions().await?;

        while let Some(message) = messages.recv().await {
            let message = message?;
            self.terminal.say(&message).await?;
            let is_no = ParsedAnswer::parse(&message).is_some_and(|it| it.verdict == Verdict::No);
            self.finish_work(is_no).await?;
            let failure = self.gateway.failures.take();
            self.problems.extend(failure.map(|it| it.to_string()));
        }
        Ok(())
    }

    /// Returns once the conversation's turns are over, and their replies are shown.
    async fn finish_turns(&self) -> Result<()> {
        let Gateway { store, queue, .. } = self.gateway;
        queue.drain().await?;
        while !queue.is_empty(&self.conversation.inbox_lane()).await? {
            store.clock().sleep(LOOK_AGAIN_AFTER).await;
        }
        Ok(queue.drain().await?)
    }

    /// Waits for all that a message set off. Another node may run its write, after which the agent
    /// resumes here and may ask for the next.
    async fn finish_work(&mut self, is_no: bool) -> Result<()> {
        let gate = self.gateway.gate;
        let mut may_be_more = true;
        while may_be_more {
            self.finish_turns().await?;
            may_be_more = self.notice_new_actions().await?;
            for seen in &mut self.actions {
                if seen.state().has_ended() {
                    continue;
                }
                let now = match gate.find(seen.org, seen.id).await? {
                    Some(now) if now.state() == State::Running => {
                        gate.settled(now.org, now.id).await?
                    }
                    Some(now) => now,
                    None => continue,
                };
                may_be_more |= now.state() != seen.state();
                let is_declined = is_no && now.state() == State::Cancelled;
                if !is_declined {
                    let is_own = now.came_from(&self.conversation);
                    self.problems.extend(why_not_done(&now, is_own));
                }
                *seen = now;
            }
        }
        Ok(())
    }

    /// The actions that were requested or asked about here, and have not ended.
    async fn unfinished(&self) -> Result<Vec<Action>> {
        let gate = self.gateway.gate;
        let mut found = gate.stoppable(&self.conversation).await?;
        found.retain(|action| action.came_from(&self.conversation));
        let waiting = gate.waiting(self.conversation.thread()).await?;
        let asked = waiting.actions().iter();
        found.extend(asked.filter(|it| it.state().is_waiting()).cloned());
        Ok(found)
    }

    /// Returns whether there were any.
    async fn notice_new_actions(&mut self) -> Result<bool> {
        let count_before = self.actions.len();
        for action in self.unfinished().await? {
            let mut known = self.actions.iter().chain(&self.earlier);
            if known.all(|known| known.id != action.id) {
                self.actions.push(action);
            }
        }
        Ok(self.actions.len() > count_before)
    }

    /// Nobody is left to say YES, and the next run's YES must not confirm what it never saw.
    /// Returns whether anything was cancelled.
    async fn cancel_unconfirmed(&mut self) -> Result<bool> {
        let Gateway { store, gate, .. } = self.gateway;
        let cause = Localized::new(say::chat::input_ended());
        let mut has_cancelled = false;
        for action in &mut self.actions {
            if action.state() == State::Parked && action.came_from(&self.conversation) {
                let mut tx = store.begin().await?;
                gate.cancel_because(&mut tx, action, Actor::Gateway, &cause)
                    .await?;
                tx.commit().await?;
                if let Some(now) = gate.find(action.org, action.id).await? {
                    *action = now;
                }
                if action.state() == State::Cancelled {
                    let summary = action.summary();
                    self.problems
                        .push(format!("cancelled, because no YES came: {summary}"));
                    has_cancelled = true;
                }
            }
        }
        Ok(has_cancelled)
    }
}

/// Why an action that has ended counts as a failure. Someone else's counts only if it went wrong
/// in running.
fn why_not_done(action: &Action, is_own: bool) -> Option<String> {
    let ending = match action.state() {
        State::Failed => "failed",
        State::Unknown => "its outcome is unknown",
        State::Stale => "not run, because its target changed",
        State::Cancelled if is_own => "cancelled",
        State::Expired if is_own => "expired",
        State::Superseded if is_own => "replaced by a later request",
        _ => return None,
    };
    Some(format!("{ending}: {}", action.summary()))
}

fn why_unfinished(action: &Action) -> Option<String> {
    let state = match action.state() {
        State::Seconding => "still waiting for someone else's YES",
        State::Running => "its outcome was not waited for",
        _ => return None,
    };
    Some(format!("{state}: {}", action.summary()))
}
