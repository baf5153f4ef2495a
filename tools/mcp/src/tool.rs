//! One of a server's tools, as the gate sees it.

use std::{sync::Arc, time::Duration};

use assent_base::{
    error::Result,
    json,
    text::{first_and_last_words, first_words},
};
use assent_gate::{
    Caller, Done, Effect, ErrorCode, Permit, Prepare, Prepared, Preview, Read, RemoteWrite, Tool,
    ToolError, ToolResult, parse_args,
};
use async_trait::async_trait;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ResourceContents};
use serde_json::Value;

use super::{
    ListedTool, ToolStatus,
    connection::{LOOK_EVERY, ServerConnection},
    session::McpFailure,
};

const READ_LIMIT: Duration = Duration::from_mins(2);
const WRITE_LIMIT: Duration = Duration::from_mins(10);
/// A write has one try, so the session and the tool's definition are checked just before it.
const CHECKED_BEFORE_WRITE: Duration = Duration::from_secs(5);
const NOTE_CHARS: usize = 200;
const ERROR_CHARS: usize = 2_000;

struct RemoteTool {
    link: Arc<ServerConnection>,
    name: String,
    fingerprint: String,
    accepted: bool,
}

pub(super) fn build(
    link: &Arc<ServerConnection>,
    listed: &ListedTool,
    standing: ToolStatus,
) -> Result<Tool> {
    let name = listed.name.clone();
    let fingerprint = listed.fingerprint.clone();
    let tool = Box::new(RemoteTool {
        link: link.clone(),
        name,
        fingerprint,
        accepted: standing.is_accepted(),
    });
    let effect = if standing == ToolStatus::Unasked {
        Effect::Read(tool)
    } else {
        Effect::Remote(tool)
    };
    Tool::new(listed.spec(&link.name), effect)
}

impl RemoteTool {
    async fn call(
        &self,
        args: JsonObject,
        max_age: Duration,
        limit: Duration,
    ) -> Result<CallToolResult, McpFailure> {
        let unreached = |fault| McpFailure::NotDone(format!("it cannot be reached: {fault}"));
        let live = self.link.live(max_age).await.map_err(unreached)?;
        if !live.fingerprints.contains(&self.fingerprint) {
            return Err(McpFailure::NotDone(format!(
                "it has just changed or withdrawn {}; ask again",
                self.name
            )));
        }
        live.session.call(&self.name, args, limit).await
    }

    fn error(&self, code: ErrorCode, fault: &McpFailure) -> ToolError {
        ToolError::new(code, format!("the MCP server {}: {fault}", self.link.name))
    }
}

#[async_trait]
impl Read for RemoteTool {
    async fn read(&self, _: &Caller, args: Value) -> ToolResult<Value> {
        let args: JsonObject = parse_args(&args)?;
        let answer = match self.call(args.clone(), LOOK_EVERY, READ_LIMIT).await {
            Err(McpFailure::SessionOver | McpFailure::Unauthorized) => {
                self.call(args, LOOK_EVERY, READ_LIMIT).await
            }
            answer => answer,
        };
        outcome(answer.map_err(|fault| self.error(ErrorCode::Failed, &fault))?)
    }
}

#[async_trait]
impl Prepare for RemoteTool {
    async fn prepare(&self, _: &Caller, args: Value) -> ToolResult<Prepared> {
        let caution = if self.accepted {
            ""
        } else {
            ", a new or changed tool that no admin has accepted"
        };
        let preview = Preview::new(format!("Run {} on {}{caution}", self.name, self.link.name))
            .arguments(&args);
        let version = format!("{}:{}", self.link.address_hash, self.fingerprint);
        Ok(Prepared {
            args,
            preview,
            version: Some(version),
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for RemoteTool {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let answer = self
            .call(permit.args()?, CHECKED_BEFORE_WRITE, WRITE_LIMIT)
            .await
            .map_err(|fault| match fault {
                McpFailure::Unknown(_) => self.error(ErrorCode::OutcomeUnknown, &fault),
                McpFailure::NotDone(_) | McpFailure::SessionOver | McpFailure::Unauthorized => {
                    self.error(ErrorCode::Failed, &fault)
                }
            })?;
        let result = outcome(answer)?;
        let note = result
            .as_str()
            .map(|text| first_words(text.trim(), NOTE_CHARS))
            .unwrap_or_default();
        Ok(Done {
            result,
            note,
            undo: Vec::new(),
        })
    }
}

/// A result's text, or its structured content if it has no text.
fn outcome(answer: CallToolResult) -> ToolResult<Value> {
    let text = answer
        .content
        .into_iter()
        .map(words)
        .collect::<Vec<_>>()
        .join("\n");
    let result = match answer.structured_content.filter(|_| text.is_empty()) {
        // The call has been made, so its result is not refused. As text it can be stored and shown
        // safely.
        Some(content) if json::is_too_deep(&content) => Value::String(content.to_string()),
        Some(content) => content,
        None => Value::String(text),
    };
    if answer.is_error != Some(true) {
        return Ok(result);
    }
    let cause = result
        .as_str()
        .map_or_else(|| result.to_string(), |text| text.trim().to_owned());
    Err(ToolError::failed(if cause.is_empty() {
        "the tool gave no reason".into()
    } else {
        first_and_last_words(&cause, ERROR_CHARS)
    }))
}

fn words(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => format!("{}: {}", link.name, link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[a binary file, not shown]".to_owned(),
        },
        _ => "[a picture or sound, not shown]".to_owned(),
    }
}
