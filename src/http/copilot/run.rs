//! One run: the person's answers to their cards, then what the agent has to hear, then the card
//! that still waits.

mod cards;

use std::collections::HashMap;

use assent_agent::{
    Activity, Answer, Input, Surface, Turn, TurnError,
    console_threads::{ConsoleThread, ThreadEntry},
    history,
};
use assent_base::text::clip;
use assent_core::{catalogue::Locale, delivery::ThreadId};
use assent_gate::{Action, Caller, ErrorCode, Mode, ToolError, ToolResult, quote_if_imitating};
use assent_store::Tx;
use tokio::sync::{mpsc, watch};

use super::{ChatKind, Copilot, events::EventStream, input::RunRequest, view::View};
use crate::http::{advice, api::ApiResult};

/// How much of a call's arguments, and of its result, a thread keeps to show.
const KEPT_CHARS: usize = 2_000;
/// What later turns are told after a turn that was stopped.
const STOPPED: &str = "The person stopped your last answer before it was finished.";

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
    /// What was shown of the reply that the model is writing.
    unfinished: String,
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
            unfinished: String::new(),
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
        let outcome = self.tell_endings(said.is_none()).await?;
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

    async fn ask_agent(&mut self, input: Input, view: Option<View>) -> ApiResult<()> {
        let is_going_on = matches!(input, Input::Outcome { .. });
        let Answer {
            mut text,
            plan,
            files,
            record,
            failure,
            ..
        } = self.watch_agent(input, view).await?;
        let mut note = None;
        match failure {
            Some(TurnError::Stopped) => {
                let markdown = std::mem::take(&mut self.unfinished);
                let partial = (!markdown.is_empty()).then_some(ThreadEntry::Reply { markdown });
                self.entries.extend(partial);
                self.tell("Stopped.".to_owned());
                note = Some(STOPPED.to_owned());
            }
            // The agent says nothing of it, since in chat a receipt is enough. Here the person is
            // watching for the next step.
            Some(failure) if is_going_on => {
                let why = advice::for_page(&failure.text(Locale::default()));
                self.tell(format!(
                    "The agent stopped after that request, so any further steps were not taken. \
                     {why}"
                ));
            }
            Some(_) => text = text.as_deref().map(advice::for_page),
            None => {}
        }
        let text = quote_if_imitating(&text.unwrap_or_default());
        let new = self.events.conclude(&text);
        self.entries
            .extend((!new.is_empty()).then(|| ThreadEntry::Reply {
                markdown: new.to_owned(),
            }));
        self.entries
            .extend(files.into_iter().map(|file| ThreadEntry::File { file }));
        if !plan.is_empty() {
            let proposed = self.copilot.gate.park_for_console(&self.caller, plan).await;
            note = proposed
                .as_ref()
                .err()
                .map(|error| format!("That request was refused: {error}"));
            let card =
                proposed.map(|action| self.entries.push(ThreadEntry::Card { action: action.id }));
            self.tell_refusal(card)?;
        }
        let mut tx = self.copilot.store.begin().await?;
        history::append(&mut tx, &self.caller, &self.key, &record).await?;
        if let Some(note) = note {
            history::note(&mut tx, &self.caller, &self.key, &note).await?;
        }
        Ok(self.commit(tx).await?)
    }

    /// Shows the agent's turn as it goes. A client that hangs up stops it.
    async fn watch_agent(&mut self, input: Input, view: Option<View>) -> ApiResult<Answer> {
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
        let mut answering = Box::pin(agent.take_turn_until(turn, self.events.hung_up()));
        let answer = loop {
            tokio::select! {
                biased;
                Some(activity) = activities.recv() => {
                    // The draft is of a reply that is over.
                    drafts.mark_unchanged();
                    self.show(activity);
                }
                Ok(()) = drafts.changed() => {
                    self.unfinished = quote_if_imitating(drafts.borrow_and_update().trim());
                    self.events.draft(&self.unfinished);
                }
                answer = &mut answering => break answer?,
            }
        };
        while let Ok(activity) = activities.try_recv() {
            self.show(activity);
        }
        Ok(answer)
    }

    fn show(&mut self, activity: Activity) {
        self.unfinished.clear();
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
                self.tell(message);
                Ok(())
            }
            other => other,
        }
    }

    /// Shows code's own words, and keeps them in the thread.
    fn tell(&mut self, text: String) {
        self.events.notice(&text);
        self.entries.push(ThreadEntry::Notice { text });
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
