//! Doing a task: a turn of the agent or one call of a tool, and then its writes, through the gate.

use std::{sync::Arc, time::Duration};

use assent_agent::{Agent, Input, Turn, TurnRecord, history};
use assent_base::error::Result;
use assent_core::{delivery::ThreadId, tenancy::tokens::Bearer};
use assent_gate::{Called, Caller, State, Step, ToolError, ToolResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Server,
    tasks::{self, Phase, Task},
    wire::{self, Fault, Message, part},
};
use crate::http::oauth::caller;

const MAX_ID_BYTES: usize = 256;
/// How soon a turn stops once it has been cancelled, from whichever node.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// With the wait for a seat, so that a task which is taken for lost cannot go on to write.
const LONGEST_WORK: Duration = wire::LOST_AFTER.saturating_sub(Duration::from_mins(1));

pub enum Work {
    Ask { agent: Arc<Agent>, text: String },
    Call(Call),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    tool: String,
    arguments: Option<Value>,
}

#[derive(Default)]
struct Product {
    parts: Vec<Value>,
    plan: Vec<Step>,
    record: Option<TurnRecord>,
    /// The parts say what went wrong.
    failed: bool,
}

impl Work {
    pub fn of(message: &Message, agent: Option<&Arc<Agent>>) -> Result<Self, Fault> {
        if !(1..=MAX_ID_BYTES).contains(&message.message_id.len())
            || message.context_id.len() > MAX_ID_BYTES
        {
            return Err(Fault::Params(format!(
                "a messageId or contextId has 1 to {MAX_ID_BYTES} bytes"
            )));
        }
        if let [
            wire::Part {
                data: Some(data), ..
            },
        ] = &message.parts[..]
            && data.get("tool").is_some()
        {
            return wire::parse(data).map(Self::Call);
        }
        let words = |part: &wire::Part| {
            part.text
                .clone()
                .or_else(|| part.data.as_ref().map(Value::to_string))
        };
        let words: Option<Vec<_>> = message.parts.iter().map(words).collect();
        let text = words
            .ok_or(Fault::Content(
                "files are not taken; put a link in the text",
            ))?
            .join("\n\n");
        if text.trim().is_empty() {
            return Err(Fault::Params("the message is empty".to_owned()));
        }
        let off =
            Fault::Content("the agent is switched off; send one data part of {tool, arguments}");
        Ok(Self::Ask {
            agent: agent.ok_or(off)?.clone(),
            text,
        })
    }
}

impl Server {
    /// Returns once the task has ended, or waits for a person.
    pub(super) async fn perform(self, bearer: Bearer, task: Task, work: Work) {
        if let Err(error) = self.try_to_perform(&bearer, &task, work).await {
            tracing::warn!(%error, task = %task.id, "could not keep the outcome of an A2A task");
        }
    }

    async fn try_to_perform(&self, bearer: &Bearer, task: &Task, work: Work) -> Result<()> {
        let store = &self.guard.store;
        let caller = caller(bearer);
        let thread = ThreadId::named(&format!("a2a:{}:{}", bearer.id, task.context));
        let producing = store.clock().timeout(
            LONGEST_WORK,
            Box::pin(self.produce(bearer, &caller, task, &thread, work)),
        );
        let produced = tokio::select! {
            produced = producing => produced.unwrap_or_else(|| Err(ToolError::failed("it took too long; nothing was changed"))),
            () = self.called_off(bearer, task) => return Ok(()),
        };
        let failure = |error: ToolError| vec![part(error.message.clone()), part(error.to_json())];
        let Product {
            mut parts,
            plan,
            record,
            mut failed,
        } = produced.unwrap_or_else(|error| Product {
            parts: failure(error),
            failed: true,
            ..Product::default()
        });

        let mut action = None;
        let mut refusal = None;
        if !plan.is_empty() {
            if !task.shift(store, Phase::Working, Phase::Submitted).await? {
                return Ok(());
            }
            match self.gate.submit(&caller, plan).await {
                Ok(submitted) => action = Some(submitted),
                Err(error) => {
                    (refusal, parts, failed) =
                        (Some(format!("Not run: {error}")), failure(error), true)
                }
            }
        }
        let phase = match (&action, failed) {
            (Some(_), _) => Phase::Submitted,
            (None, true) => Phase::Failed,
            (None, false) => Phase::Completed,
        };
        let mut tx = store.begin().await?;
        task.conclude(
            &mut tx,
            phase,
            &parts,
            action.as_ref().map(|action| action.id),
        )
        .await?;
        if let Some(record) = record {
            history::append(&mut tx, &caller, &thread, &record).await?;
            if let Some(refusal) = refusal {
                history::note(&mut tx, &caller, &thread, &refusal).await?;
            }
        }
        tx.commit().await?;
        if let Some(action) = action.filter(|action| action.state() == State::Running) {
            self.gate.settled(action.org, action.id).await?;
        }
        Ok(())
    }

    async fn produce(
        &self,
        bearer: &Bearer,
        caller: &Caller,
        task: &Task,
        thread: &ThreadId,
        work: Work,
    ) -> ToolResult<Product> {
        let (agent, text) = match work {
            Work::Ask { agent, text } => (agent, text),
            Work::Call(Call { tool, arguments }) => {
                return Ok(
                    match self
                        .gate
                        .call(caller, &tool, arguments.unwrap_or(json!({})))
                        .await?
                    {
                        Called::Read(result) => Product {
                            parts: vec![part(result)],
                            ..Product::default()
                        },
                        Called::Write(step) => Product {
                            plan: vec![step],
                            ..Product::default()
                        },
                    },
                );
            }
        };
        self.note_endings(bearer, caller, task, thread).await?;
        let answer = agent
            .take_turn(Turn::new(caller, thread, Input::text(text)))
            .await?;
        let parts = Vec::from_iter(answer.text.map(part));
        let record = Some(answer.record);
        Ok(Product {
            parts,
            plan: answer.plan,
            record,
            failed: answer.failure.is_some(),
        })
    }

    /// Puts the receipts of this context's earlier writes where the agent will read them.
    async fn note_endings(
        &self,
        bearer: &Bearer,
        caller: &Caller,
        task: &Task,
        thread: &ThreadId,
    ) -> Result<()> {
        for id in task.unnoted(&self.guard.store, bearer).await? {
            let Some(receipt) = self
                .gate
                .find(task.org_id, id)
                .await?
                .and_then(|action| action.receipt())
            else {
                continue;
            };
            let mut tx = self.guard.store.begin().await?;
            if task.note(&mut tx, bearer, id).await? {
                history::note(&mut tx, caller, thread, &receipt).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Returns once the task is cancelled, or has gone with its token.
    async fn called_off(&self, bearer: &Bearer, task: &Task) {
        loop {
            self.guard.store.clock().sleep(LOOK_EVERY).await;
            let found = tasks::find(&self.guard.store, bearer, task.id).await;
            if found.is_ok_and(|task| task.is_none_or(|task| task.phase != Phase::Working)) {
                return;
            }
        }
    }
}
