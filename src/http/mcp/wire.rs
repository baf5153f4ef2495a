//! Tools and their outcomes, in MCP's terms.

use assent_gate::{Action, ErrorCode, State, Tool, ToolError, ToolResult};
use rmcp::model::{self, CallToolResult, ContentBlock, ToolAnnotations};
use serde_json::{Value, json};

/// The writes that only ever add something. Of any other, a client is told that it may change or
/// remove what is there.
const ADDITIVE: [&str; 9] = [
    "campaignCreate",
    "commentReply",
    "generateImageTool",
    "generateVideoTool",
    "knowledgeAdd",
    "mediaStudioGenerate",
    "runGenerator",
    "schedulePostTool",
    "uploadFromUrlTool",
];

pub fn describe(tool: &Tool) -> model::Tool {
    let spec = &tool.spec;
    let is_write = tool.is_write();
    let hints = ToolAnnotations::new()
        .read_only(!is_write)
        .destructive(is_write && !ADDITIVE.contains(&tool.name()));
    let schema = spec.schema.as_object().cloned().unwrap_or_default();
    model::Tool::new(spec.name.clone(), spec.description.clone(), schema).with_annotations(hints)
}

/// What an action that has ended comes to, for whoever called its one tool.
pub fn outcome(action: &Action) -> ToolResult<Value> {
    let code = match action.state() {
        State::Succeeded => return Ok(action.results().into_iter().next().unwrap_or_default()),
        State::Cancelled | State::Expired | State::Superseded => ErrorCode::Forbidden,
        State::Failed | State::Stale => ErrorCode::Failed,
        State::Unknown | State::Parked | State::Seconding | State::Running => {
            ErrorCode::OutcomeUnknown
        }
    };
    Err(ToolError::new(code, action.receipt().unwrap_or_default()))
}

pub fn result(outcome: ToolResult<Value>) -> CallToolResult {
    match outcome {
        Ok(Value::String(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Ok(object @ Value::Object(_)) => CallToolResult::structured(object),
        // Before 2026-07-28, structured content has to be an object.
        Ok(other) => CallToolResult::structured(json!({ "result": other })),
        Err(error) => CallToolResult::structured_error(error.to_json()),
    }
}
