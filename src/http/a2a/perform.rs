//! Doing a task: a turn of the agent or one call of a tool, and then its writes, through the gate.

use std::{sync::Arc, time::Duration};

use assent_agent::{Agent, Input, Turn, TurnRecord, history};
use assent_base::error::Result;
use assent_core::{delivery::ThreadId, tenancy::tokens::Bearer};
use assent_gate::{Called, Caller, State, Step, ToolError, ToolResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    A2aServer,
    tasks::{self, Task, TaskPhase},
    wire::{self, Message, RpcError, part},
};
use crate::http::oauth::caller;

const MAX_ID_BYTES: usize = 256;
/// How soon a turn stops once it has been cancelled, from whichever node.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// It includes the wait for the agent, so that a task which is taken for lost cannot go on to
/// write.
const TIMEOUT: Duration = wire::LOST_AFTER.saturating_sub(Duration::from_mins(1));

/// What a message asks for.
pub enum TaskRequest {
    Ask { agent: Arc<Agent>, text: String },
    Call(DirectCall),
}

/// One call of a tool, with no model between.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DirectCall {
    tool: String,
    arguments: Option<Value>,
}

/// What a task came to, before its writes have gone to the gate.
#[derive(Default)]
struct TaskOutput {
    parts: Vec<Value>,
    plan: Vec<Step>,
    record: Option<TurnRecord>,
    /// The parts say what went wrong.
    failed: bool,
}

impl TaskOutput {
    fn fail(&mut self, error: &ToolError) {
        self.parts = vec![part(error.message.clone()), part(error.to_json())];
        self.failed = true;
    }
}

impl TaskRequest {
    pub fn of(message: &Message, agent: Option<&Arc<Agent>>) -> Result<Self, RpcError> {
        if !(1..=MAX_ID_BYTES).contains(&message.message_id.len())
            || message.context_id.len() > MAX_ID_BYTES
        {
            return Err(RpcError::Params(format!(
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
            .ok_or(RpcError::Content(
                "files are not taken; put a link in the text",
            ))?
            .join("\n\n");
        if text.trim().is_empty() {
            return Err(RpcError::Params("the message is empty".to_owned()));
        }
        let off =
            RpcError::Content("the agent is switched off; send one data part of {tool, arguments}");
        Ok(Self::Ask {
            agent: agent.ok_or(off)?.clone(),
            text,
        })
    }
}

impl A2aServer {
    /// Returns once the task has ended, or waits for a person.
    pub(super) async fn perform(self, bearer: Bearer, task: Task, work: TaskRequest) {
        if let Err(error) = self.try_to_perform(&bearer, &task, work).await {
            tracing::warn!(%error, task = %task.id, "could not keep the outcome of an A2A task");
        }
    }

    async fn try_to_perform(&self, bearer: &Bearer, task: &Task, work: TaskRequest) -> Result<()> {
        let store = &self.auth.store;
        let caller = caller(bearer);
        let thread = ThreadId::named(&format!("a2a:{}:{}", bearer.id, task.context));
        let producing = store.clock().timeout(
            TIMEOUT,
            Box::pin(self.produce(bearer, &caller, task, &thread, work)),
        );
        let produced = tokio::select! {
            produced = producing => produced,
            () = self.cancellation(bearer, task) => return Ok(()),
        };
        let mut output = TaskOutput::default();
        match produced {
            Some(Ok(produced)) => output = produced,
            Some(Err(error)) => output.fail(&error),
            None => output.fail(&ToolError::failed("it took too long; nothing was changed")),
        }

        let mut action = None;
        let mut refusal = None;
        if !output.plan.is_empty() {
            if !task
                .change_phase(store, TaskPhase::Working, TaskPhase::Submitted)
                .await?
            {
                return Ok(());
            }
            match self
                .gate
                .submit(&caller, std::mem::take(&mut output.plan))
                .await
            {
                Ok(submitted) => action = Some(submitted),
                Err(error) => {
                    refusal = Some(format!("Not run: {error}"));
                    output.fail(&error);
                }
            }
        }
        let phase = if action.is_some() {
            TaskPhase::Submitted
        } else if output.failed {
            TaskPhase::Failed
        } else {
            TaskPhase::Completed
        };
        let mut tx = store.begin().await?;
        task.conclude(
            &mut tx,
            phase,
            &output.parts,
            action.as_ref().map(|action| action.id),
        )
        .await?;
        if let Some(record) = output.record {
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
        work: TaskRequest,
    ) -> ToolResult<TaskOutput> {
        let (agent, text) = match work {
            TaskRequest::Ask { agent, text } => (agent, text),
            TaskRequest::Call(DirectCall { tool, arguments }) => {
                let mut output = TaskOutput::default();
                match self
                    .gate
                    .call(caller, &tool, arguments.unwrap_or(json!({})))
                    .await?
                {
                    Called::Read(result) => output.parts.push(part(result)),
                    Called::Write(step) => output.plan.push(step),
                }
                return Ok(output);
            }
        };
        self.note_receipts(bearer, caller, task, thread).await?;
        let answer = agent
            .take_turn(Turn::new(caller, thread, Input::text(text)))
            .await?;
        let parts = answer.text.into_iter().map(part).collect();
        let record = Some(answer.record);
        Ok(TaskOutput {
            parts,
            plan: answer.plan,
            record,
            failed: answer.failure.is_some(),
        })
    }

    /// Puts the receipts of this context's earlier writes where the agent will read them.
    async fn note_receipts(
        &self,
        bearer: &Bearer,
        caller: &Caller,
        task: &Task,
        thread: &ThreadId,
    ) -> Result<()> {
        for id in task.actions_not_noted(&self.auth.store, bearer).await? {
            let Some(receipt) = self
                .gate
                .find(task.org_id, id)
                .await?
                .and_then(|action| action.receipt())
            else {
                continue;
            };
            let mut tx = self.auth.store.begin().await?;
            if task.note(&mut tx, bearer, id).await? {
                history::note(&mut tx, caller, thread, &receipt).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Returns once the task is cancelled, or has gone with its token.
    async fn cancellation(&self, bearer: &Bearer, task: &Task) {
        loop {
            self.auth.store.clock().sleep(LOOK_EVERY).await;
            let found = tasks::find(&self.auth.store, bearer, task.id).await;
            if found.is_ok_and(|task| task.is_none_or(|task| task.phase != TaskPhase::Working)) {
                return;
            }
        }
    }
}
