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
    connection::{REFRESH_INTERVAL, ServerConnection},
    failure::McpFailure,
    say,
};

const READ_TIMEOUT: Duration = Duration::from_mins(2);
const WRITE_TIMEOUT: Duration = Duration::from_mins(10);
/// A write has one try, so the session and the tool's definition are checked just before it.
const MAX_LISTING_AGE_FOR_WRITE: Duration = Duration::from_secs(5);
const NOTE_CHARS: usize = 200;
const ERROR_CHARS: usize = 2_000;

struct ServerTool {
    connection: Arc<ServerConnection>,
    name: String,
    fingerprint: String,
    accepted: bool,
}

pub(super) fn build(
    connection: &Arc<ServerConnection>,
    listed: &ListedTool,
    status: ToolStatus,
) -> Result<Tool> {
    let name = listed.name.clone();
    let fingerprint = listed.fingerprint.clone();
    let tool = Box::new(ServerTool {
        connection: connection.clone(),
        name,
        fingerprint,
        accepted: status.is_accepted(),
    });
    let effect = if status == ToolStatus::Unasked {
        Effect::Read(tool)
    } else {
        Effect::Remote(tool)
    };
    Tool::new(listed.spec(&connection.name), effect)
}

impl ServerTool {
    async fn call(
        &self,
        args: JsonObject,
        max_age: Duration,
        limit: Duration,
    ) -> Result<CallToolResult, McpFailure> {
        let unreached = |failure| McpFailure::NotDone(format!("it cannot be reached: {failure}"));
        let live = self.connection.live(max_age).await.map_err(unreached)?;
        if !live.fingerprints.contains(&self.fingerprint) {
            return Err(McpFailure::NotDone(format!(
                "it has just changed or withdrawn {}; ask again",
                self.name
            )));
        }
        live.session.call(&self.name, args, limit).await
    }

    fn error(&self, code: ErrorCode, failure: &McpFailure) -> ToolError {
        ToolError::new(code, say::server_failed(&self.connection.name, failure))
    }
}

#[async_trait]
impl Read for ServerTool {
    async fn read(&self, _: &Caller, args: Value) -> ToolResult<Value> {
        let args: JsonObject = parse_args(&args)?;
        let answer = match self
            .call(args.clone(), REFRESH_INTERVAL, READ_TIMEOUT)
            .await
        {
            Err(McpFailure::SessionOver | McpFailure::Unauthorized) => {
                self.call(args, REFRESH_INTERVAL, READ_TIMEOUT).await
            }
            answer => answer,
        };
        read_result(answer.map_err(|failure| self.error(ErrorCode::Failed, &failure))?)
    }
}

#[async_trait]
impl Prepare for ServerTool {
    async fn prepare(&self, _: &Caller, args: Value) -> ToolResult<Prepared> {
        let server = &self.connection.name;
        let headline = if self.accepted {
            say::run_tool(&self.name, server)
        } else {
            say::run_unaccepted_tool(&self.name, server)
        };
        let preview = Preview::new(headline).arguments(&args);
        let version = format!("{}:{}", self.connection.address_hash, self.fingerprint);
        Ok(Prepared {
            args,
            preview,
            version: Some(version),
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for ServerTool {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let answer = self
            .call(permit.args()?, MAX_LISTING_AGE_FOR_WRITE, WRITE_TIMEOUT)
            .await
            .map_err(|failure| match failure {
                McpFailure::Unknown(_) => self.error(ErrorCode::OutcomeUnknown, &failure),
                McpFailure::NotDone(_) | McpFailure::SessionOver | McpFailure::Unauthorized => {
                    self.error(ErrorCode::Failed, &failure)
                }
            })?;
        let result = read_result(answer)?;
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
fn read_result(answer: CallToolResult) -> ToolResult<Value> {
    let text = answer
        .content
        .into_iter()
        .map(block_text)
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
        say::tool_gave_no_reason().to_string()
    } else {
        first_and_last_words(&cause, ERROR_CHARS)
    }))
}

fn block_text(block: ContentBlock) -> String {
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
