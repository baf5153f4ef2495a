//! The part of a run that deals with cards: it takes their answers, and tells the agent how they
//! ended.

use assent_adapter::Verdict;
use assent_agent::{Input, console_threads::ThreadEntry, history};
use assent_base::error::Result;
use assent_gate::{Action, ActionId, Called, State, ToolError, ToolResult, WorkState};

use super::AgentRun;
use crate::http::copilot::{ChatKind, Copilot, input::CardAnswer};

impl AgentRun {
    pub(super) async fn answer(&mut self, id: &str, answer: CardAnswer) -> ToolResult<()> {
        let Copilot { gate, store, .. } = &self.copilot;
        let member = &self.caller.member;
        let untold = self.thread.untold(store).await?;
        let is_untold = |id: &ActionId| untold.iter().any(|(_, entry)| card_of(entry) == Some(*id));
        let id = id.parse().ok().filter(is_untold);
        let id =
            id.ok_or_else(|| ToolError::not_found("That request is not waiting in this thread."))?;
        let mut action = gate.find(member.org.id, id).await?;
        // It may have been answered elsewhere meanwhile, and then the run goes on from there.
        match (action.as_ref().map(|action| action.state()), answer) {
            (Some(State::Parked), CardAnswer::Edit { step, args }) => {
                return self.edit(id, step, args).await;
            }
            (Some(State::Parked), CardAnswer::Approve) => {
                action = Some(gate.answer_by_click(member, id, Verdict::Yes, None).await?)
            }
            (Some(State::Parked | State::Seconding), CardAnswer::Decline(reason)) => {
                action = Some(
                    gate.answer_by_click(member, id, Verdict::No, reason)
                        .await?,
                );
            }
            _ => {}
        }
        match action {
            Some(action) if action.state() == State::Seconding => {
                self.events.notice(&action.status_line())
            }
            Some(action) if action.state() == State::Running => tokio::select! {
                settled = gate.settled(action.org, id) => drop(settled?),
                () = self.events.hung_up() => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// Parks the request again with one step changed. If the gate refuses that, the old card still
    /// waits.
    async fn edit(&mut self, id: ActionId, step: usize, args: serde_json::Value) -> ToolResult<()> {
        let gate = &self.copilot.gate;
        let mut calls = gate
            .find(self.caller.org(), id)
            .await?
            .map(|action| action.calls())
            .unwrap_or_default();
        calls
            .get_mut(step)
            .ok_or_else(|| ToolError::invalid(format!("that request has no step {step}")))?
            .args = args;
        let mut steps = Vec::new();
        for call in calls {
            // Only a write was parked, but a tool may have been marked as a read since.
            let is_write = gate
                .offered(&self.caller)
                .await?
                .iter()
                .any(|it| it.name() == call.tool && it.is_write());
            let gone = || ToolError::forbidden(format!("{} can no longer be asked for", call.tool));
            match is_write
                .then(|| gate.call(&self.caller, &call.tool, call.args))
                .ok_or_else(gone)?
                .await?
            {
                Called::Write(step) => steps.push(step),
                Called::Read(_) => return Err(gone()),
            }
        }
        let action = gate.park_for_console(&self.caller, steps).await?;
        self.entries.push(ThreadEntry::Card { action: action.id });
        let mut tx = self.copilot.store.begin().await?;
        let edited = format!(
            "The person edited the request. It has not run, and is now: {}",
            action.summary()
        );
        history::note(&mut tx, &self.caller, &self.key, &edited).await?;
        Ok(self.commit(tx).await?)
    }

    /// Tells the agent, once, of each action that has ended, and of the work that it queued. If the
    /// agent `may_go_on` from the last card, returns what it is to go on from.
    pub(super) async fn tell_endings(&mut self, may_go_on: bool) -> Result<Option<Input>> {
        if self.kind != ChatKind::Agent {
            return Ok(None);
        }
        let mut outcome = None;
        for (number, entry) in self.thread.untold(&self.copilot.store).await? {
            match entry {
                ThreadEntry::Card { action } => outcome = self.tell_receipt(number, action).await?,
                ThreadEntry::AwaitedWork { action } => self.tell_work(number, action).await?,
                _ => {}
            }
        }
        Ok(outcome.filter(|_| may_go_on))
    }

    /// Returns what the agent could go on from, if the action went well.
    async fn tell_receipt(&mut self, entry: i64, id: ActionId) -> Result<Option<Input>> {
        let Copilot { gate, store, .. } = &self.copilot;
        let action = gate.find(self.caller.org(), id).await?;
        let receipt = action.as_ref().and_then(Action::receipt);
        let Some((action, mut receipt)) = action.zip(receipt) else {
            return Ok(None);
        };
        let work = gate.work_of(&action).await?;
        if work.belies_done() {
            receipt = format!("{receipt}\n{}", work.lines().join("\n"));
        }
        let mut tx = store.begin().await?;
        if !self.thread.mark_told(&mut tx, entry).await? || action.state() == State::Superseded {
            tx.commit().await?;
            return Ok(None);
        }
        history::note(&mut tx, &self.caller, &self.key, &receipt).await?;
        if !work.has_ended() {
            let awaited = [ThreadEntry::AwaitedWork { action: id }];
            self.thread.append(&mut tx, &awaited).await?;
        }
        tx.commit().await?;
        self.events.notice(&receipt);

        let went_wrong = matches!(work.state(), Some(WorkState::Failed | WorkState::Unknown));
        let went_well = action.state() == State::Succeeded && !went_wrong;
        let results = action.results();
        Ok(went_well.then_some(Input::Outcome { receipt, results }))
    }

    async fn tell_work(&mut self, entry: i64, id: ActionId) -> Result<()> {
        let Copilot { gate, store, .. } = &self.copilot;
        let Some(action) = gate.find(self.caller.org(), id).await? else {
            return Ok(());
        };
        let work = gate.work_of(&action).await?;
        if !work.has_ended() {
            return Ok(());
        }
        let news = work.lines().join("\n");
        let mut tx = store.begin().await?;
        if self.thread.mark_told(&mut tx, entry).await? && !news.is_empty() {
            history::note(&mut tx, &self.caller, &self.key, &news).await?;
            self.events.notice(&news);
        }
        tx.commit().await
    }
}

fn card_of(entry: &ThreadEntry) -> Option<ActionId> {
    match entry {
        ThreadEntry::Card { action } => Some(*action),
        _ => None,
    }
}
