//! One run: the person's answers to their cards, then what the agent has to hear, then the card
//! that still waits.

use std::collections::HashMap;

use assent_adapter::Verdict;
use assent_agent::{
    Activity, Input, Surface, Turn,
    console_threads::{ConsoleThread, ThreadEntry},
    history,
};
use assent_base::text::clip;
use assent_core::delivery::ThreadId;
use assent_gate::{
    Action, ActionId, Called, Caller, ErrorCode, Mode, State, ToolError, ToolResult,
    quote_if_imitating,
};
use assent_store::Tx;
use tokio::sync::{mpsc, watch};

use super::{
    ChatKind, Copilot,
    events::EventStream,
    input::{CardAnswer, RunRequest},
    view::View,
};
use crate::http::api::ApiResult;

/// How much of a call's arguments, and of its result, a thread keeps to show.
const KEPT_CHARS: usize = 2_000;

/// One request of an AG-UI client, from its first event to its last.
pub struct AgentRun {
    copilot: Copilot,
    kind: ChatKind,
    thread: ConsoleThread,
    /// Where the model's memory of the thread is kept.
    key: ThreadId,
    caller: Caller,
    events: EventStream,
    /// What was shown, and is not stored yet.
    entries: Vec<ThreadEntry>,
    /// For each call under way, by its number: its event's id, and its place in `entries`.
    calls: HashMap<usize, (String, usize)>,
}

impl AgentRun {
    pub fn new(
        copilot: Copilot,
        kind: ChatKind,
        thread: ConsoleThread,
        events: EventStream,
    ) -> Self {
        let key = if kind == ChatKind::Agent {
            thread.key()
        } else {
            thread.key_without_tools()
        };
        let caller = Caller {
            member: thread.member.clone(),
            mode: Mode::User(Some(key.clone())),
        };
        Self {
            copilot,
            kind,
            thread,
            key,
            caller,
            events,
            entries: Vec::new(),
            calls: HashMap::new(),
        }
    }

    pub async fn run(mut self, request: RunRequest) {
        match self.steps(request).await {
            Ok(parked) => self.events.finish(&self.caller.member, parked.as_ref()),
            Err(error) => self.events.fail(&error),
        }
    }

    async fn steps(
        &mut self,
        RunRequest {
            answers,
            said,
            view,
        }: RunRequest,
    ) -> ApiResult<Option<Action>> {
        for (id, answer) in answers {
            let answered = self.answer(&id, answer).await;
            self.tell_refusal(answered)?;
        }
        let outcome = self.note_receipts(said.is_none()).await?;
        self.entries
            .extend(said.clone().map(|text| ThreadEntry::Said { text }));
        self.commit(self.copilot.store.begin().await?).await?;
        let said = said.map(Input::text);
        if let Some(input) = said.or(outcome) {
            self.ask_agent(input, view).await?;
        }
        self.parked().await
    }

    async fn parked(&self) -> ApiResult<Option<Action>> {
        Ok(self
            .copilot
            .gate
            .waiting(self.key.clone())
            .await?
            .own()
            .cloned())
    }

    async fn answer(&mut self, id: &str, answer: CardAnswer) -> ToolResult<()> {
        let Copilot { gate, store, .. } = &self.copilot;
        let member = &self.caller.member;
        let untold = self.thread.untold(store).await?;
        let id = id.parse().ok().filter(|id| untold.contains(id));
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

    /// Tells the agent, once, of each action that has ended. If it `may_go_on` from the last, that
    /// is returned instead.
    async fn note_receipts(&mut self, may_go_on: bool) -> ApiResult<Option<Input>> {
        let Copilot { gate, store, .. } = &self.copilot;
        let mut outcome = None;
        let untold = if self.kind == ChatKind::Agent {
            self.thread.untold(store).await?
        } else {
            Vec::new()
        };
        let last = untold.last().copied();
        for id in untold {
            let Some(action) = gate.find(self.caller.org(), id).await? else {
                continue;
            };
            let Some(receipt) = action.receipt() else {
                continue;
            };
            let mut tx = store.begin().await?;
            if self.thread.mark_told(&mut tx, id).await? && action.state() != State::Superseded {
                self.events.notice(&receipt);
                history::note(&mut tx, &self.caller, &self.key, &receipt).await?;
                if may_go_on && action.state() == State::Succeeded && Some(id) == last {
                    outcome = Some(Input::Outcome {
                        receipt,
                        results: action.results(),
                    });
                }
            }
            tx.commit().await?;
        }
        Ok(outcome)
    }

    async fn ask_agent(&mut self, input: Input, view: Option<View>) -> ApiResult<()> {
        let Some(assent_agent::Answer {
            text,
            plan,
            files,
            record,
            ..
        }) = self.watch_agent(input, view).await?
        else {
            self.entries.push(ThreadEntry::Notice {
                text: "Stopped.".to_owned(),
            });
            return Ok(self.commit(self.copilot.store.begin().await?).await?);
        };
        let text = quote_if_imitating(&text.unwrap_or_default());
        let new = self.events.conclude(&text);
        self.entries
            .extend((!new.is_empty()).then(|| ThreadEntry::Reply {
                markdown: new.to_owned(),
            }));
        self.entries
            .extend(files.into_iter().map(|file| ThreadEntry::File { file }));
        let mut refusal = None;
        if !plan.is_empty() {
            let proposed = self.copilot.gate.park_for_console(&self.caller, plan).await;
            refusal = proposed
                .as_ref()
                .err()
                .map(|error| format!("That request was refused: {error}"));
            let card =
                proposed.map(|action| self.entries.push(ThreadEntry::Card { action: action.id }));
            self.tell_refusal(card)?;
        }
        let mut tx = self.copilot.store.begin().await?;
        history::append(&mut tx, &self.caller, &self.key, &record).await?;
        if let Some(refusal) = refusal {
            history::note(&mut tx, &self.caller, &self.key, &refusal).await?;
        }
        Ok(self.commit(tx).await?)
    }

    /// Shows the agent's turn as it goes. `None`: the client hung up, which cancels it.
    async fn watch_agent(
        &mut self,
        input: Input,
        view: Option<View>,
    ) -> ApiResult<Option<assent_agent::Answer>> {
        let agent = self.copilot.agent.clone();
        let caller = self.caller.clone();
        let thread = self.key.clone();
        let (draft, mut drafts) = watch::channel(String::new());
        let (activity, mut activities) = mpsc::unbounded_channel();
        let view = view.as_ref().map(View::describe);
        let turn = Turn {
            surface: match self.kind {
                ChatKind::Agent => Surface::Console { view, activity },
                ChatKind::WithoutTools => Surface::ConsoleWithoutTools { view },
            },
            pending: self.parked().await?.map(|action| action.summary()),
            draft,
            ..Turn::new(&caller, &thread, input)
        };
        let mut answering = Box::pin(agent.take_turn(turn));
        let answer = loop {
            tokio::select! {
                biased;
                () = self.events.hung_up() => break None,
                Some(activity) = activities.recv() => {
                    // The draft is of a reply that is over.
                    drafts.mark_unchanged();
                    self.show(activity);
                }
                Ok(()) = drafts.changed() => {
                    let draft = quote_if_imitating(&drafts.borrow_and_update());
                    self.events.draft(&draft);
                }
                answer = &mut answering => break Some(answer?),
            }
        };
        while let Ok(activity) = activities.try_recv() {
            self.show(activity);
        }
        Ok(answer)
    }

    fn show(&mut self, activity: Activity) {
        match activity {
            Activity::Said(text) => {
                let markdown = quote_if_imitating(&text);
                self.events.draft(&markdown);
                self.entries.push(ThreadEntry::Reply { markdown });
            }
            Activity::Called { number, name, args } => {
                self.calls
                    .insert(number, (self.events.call(&name, &args), self.entries.len()));
                self.entries.push(ThreadEntry::Call {
                    name,
                    args: clip(&args, KEPT_CHARS),
                    result: None,
                });
            }
            Activity::Answered {
                number,
                result: text,
            } => {
                let Some((id, place)) = self.calls.remove(&number) else {
                    return;
                };
                self.events.result(&id, &text);
                if let Some(ThreadEntry::Call { result, .. }) = self.entries.get_mut(place) {
                    *result = Some(clip(&text, KEPT_CHARS));
                }
            }
        }
    }

    /// The gate's refusal is part of the conversation. Only a store that is away fails the run.
    fn tell_refusal(&mut self, outcome: ToolResult<()>) -> ToolResult<()> {
        match outcome {
            Err(ToolError { code, message, .. }) if code != ErrorCode::Unavailable => {
                self.events.notice(&message);
                self.entries.push(ThreadEntry::Notice { text: message });
                Ok(())
            }
            other => other,
        }
    }

    /// Commits `tx`, with what was shown since the last time. A chat without tools is in no list,
    /// and keeps none.
    async fn commit(&mut self, mut tx: Tx) -> assent_base::error::Result<()> {
        let entries = std::mem::take(&mut self.entries);
        if self.kind == ChatKind::Agent {
            self.thread.append(&mut tx, &entries).await?;
        }
        tx.commit().await
    }
}
