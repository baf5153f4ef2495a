//! Messages, tasks and errors, in A2A's terms.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_gate::{Action, State, ToolError};
use assent_store::Store;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::tasks::{Phase, Task};

pub const VERSION: &str = "1.0";
/// Longer than any turn may take. A task that has worked for longer was on a node that stopped.
pub const LOST_AFTER: Duration = Duration::from_mins(15);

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

/// With neither field, it is a file.
#[derive(Deserialize)]
pub struct Part {
    pub text: Option<String>,
    pub data: Option<Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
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

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Internal(error.into())
    }
}

impl Fault {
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

pub fn parse<T: DeserializeOwned>(params: &Value) -> Result<T, Fault> {
    T::deserialize(params).map_err(|cause| Fault::Params(cause.to_string()))
}

/// A tool's result, or anything else that is either text or data.
pub fn part(value: impl Into<Value>) -> Value {
    match value.into() {
        Value::String(text) => json!({ "text": text }),
        data => json!({ "data": data, "mediaType": "application/json" }),
    }
}

pub struct Standing {
    pub json: Value,
    pub has_ended: bool,
}

pub fn standing(store: &Store, task: &Task, action: Option<&Action>) -> Result<Standing> {
    let mut answered = task.parts(store)?;
    let is_lost = task.updated_at < store.clock().ago(LOST_AFTER);
    let (state, said) = match (task.phase, action) {
        (Phase::Canceled, _) => ("CANCELED", Vec::new()),
        (_, Some(action)) => {
            answered.extend(action.results().into_iter().map(part));
            let (state, words) = of_action(action);
            (state, vec![part(words)])
        }
        (Phase::Completed, None) => ("COMPLETED", Vec::new()),
        (Phase::Failed, None) => ("FAILED", std::mem::take(&mut answered)),
        (Phase::Working, None) if is_lost => (
            "FAILED",
            vec![part("assent stopped meanwhile. Nothing was changed.")],
        ),
        (Phase::Submitted, None) if is_lost => (
            "FAILED",
            vec![part(
                "What became of this task's write is not known here. Check before you repeat it.",
            )],
        ),
        (Phase::Working | Phase::Submitted, None) => ("WORKING", Vec::new()),
    };
    let Task { id, context, .. } = task;
    let mut json = json!({ "id": id, "contextId": context, "status": { "state": format!("TASK_STATE_{state}") } });
    if !said.is_empty() {
        let message_id = format!("{id}-{}", state.to_lowercase());
        json["status"]["message"] = json!({ "messageId": message_id, "contextId": context, "taskId": id, "role": "ROLE_AGENT", "parts": said });
    }
    if !answered.is_empty() {
        json["artifacts"] = json!([{ "artifactId": "answer", "parts": answered }]);
    }
    Ok(Standing {
        json,
        has_ended: !["WORKING", "INPUT_REQUIRED"].contains(&state),
    })
}

fn of_action(action: &Action) -> (&'static str, String) {
    let summary = action.summary();
    let receipt = action.receipt().unwrap_or_default();
    let waiting_for = |whom: &str| {
        let words = format!(
            "Waiting for {whom} to approve this in chat: {summary}. No message here can. Poll \
             with GetTask."
        );
        ("INPUT_REQUIRED", words)
    };
    match action.state() {
        State::Parked => waiting_for(action.requester_name()),
        State::Seconding => waiting_for("a second person"),
        State::Running => ("WORKING", format!("Running: {summary}")),
        State::Succeeded => ("COMPLETED", receipt),
        State::Cancelled | State::Expired | State::Superseded => ("REJECTED", receipt),
        State::Failed | State::Unknown | State::Stale => ("FAILED", receipt),
    }
}
