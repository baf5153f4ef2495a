//! Messages, tasks and errors, in A2A's terms.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_gate::{Action, State, ToolError};
use assent_store::Store;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::tasks::{Task, TaskPhase};

pub const VERSION: &str = "1.0";
/// Longer than any turn may take. A task that has worked for longer was on a node that stopped.
pub const LOST_AFTER: Duration = Duration::from_mins(15);
const LOST_BEFORE_WRITE: &str = "assent stopped meanwhile. Nothing was changed.";
const LOST_WITH_WRITE: &str =
    "What became of this task's write is not known here. Check before you repeat it.";

/// What the calling agent sends.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub message_id: String,
    #[serde(default)]
    pub context_id: String,
    #[serde(default)]
    pub task_id: String,
    pub parts: Vec<Part>,
}

/// One part of a message. A part with neither field is a file.
#[derive(Deserialize)]
pub struct Part {
    pub text: Option<String>,
    pub data: Option<Value>,
}

/// The errors of JSON-RPC, and those that A2A adds.
#[derive(Debug, thiserror::Error)]
pub enum RpcError {
    #[error("the request is not JSON: {0}")]
    NotJson(assent_base::json::ParseError),
    #[error("the request is not a JSON-RPC 2.0 call")]
    NotRpc,
    #[error("there is no such method")]
    NoMethod,
    #[error("{0}")]
    Params(String),
    #[error("this token has no such task")]
    NoTask,
    #[error("that task has ended, or its write has started")]
    NotCancelable,
    #[error("push notifications are not sent; poll with GetTask")]
    NoPush,
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("{0}")]
    Content(&'static str),
    #[error("send the header A2A-Version: {VERSION}")]
    Version,
    #[error("this token has started too many tasks in the last minute")]
    TooFast,
    #[error("{0}")]
    Internal(ToolError),
}

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        Self::Internal(error.into())
    }
}

impl RpcError {
    pub fn to_json(&self) -> Value {
        let code = match self {
            Self::NotJson(_) => -32700,
            Self::NotRpc => -32600,
            Self::NoMethod => -32601,
            Self::Params(_) => -32602,
            Self::Internal(_) | Self::TooFast => -32603,
            Self::NoTask => -32001,
            Self::NotCancelable => -32002,
            Self::NoPush => -32003,
            Self::Unsupported(_) => -32004,
            Self::Content(_) => -32005,
            Self::Version => -32009,
        };
        json!({ "code": code, "message": self.to_string() })
    }
}

pub fn parse<T: DeserializeOwned>(params: &Value) -> Result<T, RpcError> {
    T::deserialize(params).map_err(|cause| RpcError::Params(cause.to_string()))
}

/// A tool's result, or anything else that is either text or data.
pub fn part(value: impl Into<Value>) -> Value {
    match value.into() {
        Value::String(text) => json!({ "text": text }),
        data => json!({ "data": data, "mediaType": "application/json" }),
    }
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
enum TaskState {
    Working,
    InputRequired,
    Completed,
    Failed,
    Rejected,
    Canceled,
}

/// A task as its caller is shown it.
pub struct TaskReport {
    pub json: Value,
    pub has_ended: bool,
}

/// `action` is the one that holds the task's writes, if it has any.
pub fn report(store: &Store, task: &Task, action: Option<&Action>) -> Result<TaskReport> {
    let mut artifact = task.parts(store)?;
    let is_lost = task.updated_at < store.clock().ago(LOST_AFTER);
    let (state, message) = match (task.phase, action) {
        (TaskPhase::Canceled, _) => (TaskState::Canceled, Vec::new()),
        (_, Some(action)) => {
            artifact.extend(action.results().into_iter().map(part));
            let (state, words) = state_of_action(action);
            (state, vec![part(words)])
        }
        (TaskPhase::Completed, None) => (TaskState::Completed, Vec::new()),
        (TaskPhase::Failed, None) => (TaskState::Failed, std::mem::take(&mut artifact)),
        (TaskPhase::Working, None) if is_lost => (TaskState::Failed, vec![part(LOST_BEFORE_WRITE)]),
        (TaskPhase::Submitted, None) if is_lost => (TaskState::Failed, vec![part(LOST_WITH_WRITE)]),
        (TaskPhase::Working | TaskPhase::Submitted, None) => (TaskState::Working, Vec::new()),
    };
    let Task { id, context, .. } = task;
    let mut json = json!({
        "id": id,
        "contextId": context,
        "status": { "state": format!("TASK_STATE_{state}") },
    });
    if !message.is_empty() {
        json["status"]["message"] = json!({
            "messageId": format!("{id}-{}", state.to_string().to_lowercase()),
            "contextId": context,
            "taskId": id,
            "role": "ROLE_AGENT",
            "parts": message,
        });
    }
    if !artifact.is_empty() {
        json["artifacts"] = json!([{ "artifactId": "answer", "parts": artifact }]);
    }
    let has_ended = !matches!(state, TaskState::Working | TaskState::InputRequired);
    Ok(TaskReport { json, has_ended })
}

fn state_of_action(action: &Action) -> (TaskState, String) {
    let summary = action.summary();
    let receipt = action.receipt().unwrap_or_default();
    let waiting_for = |whom: &str| {
        let words = format!(
            "Waiting for {whom} to approve this in chat: {summary}. No message here can. Poll \
             with GetTask."
        );
        (TaskState::InputRequired, words)
    };
    match action.state() {
        State::Parked => waiting_for(action.requester_name()),
        State::Seconding => waiting_for("a second person"),
        State::Running => (TaskState::Working, format!("Running: {summary}")),
        State::Succeeded => (TaskState::Completed, receipt),
        State::Cancelled | State::Expired | State::Superseded => (TaskState::Rejected, receipt),
        State::Failed | State::Unknown | State::Stale => (TaskState::Failed, receipt),
    }
}
