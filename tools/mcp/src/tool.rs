//! One of a server's tools, as the gate sees it.

use std::{sync::Arc, time::Duration};

use assent_base::{error::Result, text::first_words};
use assent_gate::{
    Caller, Done, Effect, ErrorCode, Output, Permit, Prepare, Prepared, Preview, Read, RemoteWrite,
    Tool, ToolError, ToolResult, parse_args, usage::first_sentence,
};
use async_trait::async_trait;
use rmcp::model::{CallToolResult, JsonObject};
use serde_json::Value;

use super::{
    ListedTool, ToolStatus,
    connection::{REFRESH_INTERVAL, ServerConnection},
    failure::McpFailure,
    result::{CallOutput, read_result, words_of},
    say,
};

/// A write has one try, so the session and the tool's definition are checked just before it.
const MAX_LISTING_AGE_FOR_WRITE: Duration = Duration::from_secs(5);
const NOTE_CHARS: usize = 200;

struct ServerTool {
    connection: Arc<ServerConnection>,
    name: String,
    /// What it does, in its server's words.
    about: Option<String>,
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
        about: own_words(listed),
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

/// From the description, which an admin accepts, and not the title, which a server could change
/// unnoticed. Its quotation marks are made single, so that it cannot end the quote that holds it.
fn own_words(listed: &ListedTool) -> Option<String> {
    let sentence = first_sentence(&listed.description)?;
    let says_more = !sentence.eq_ignore_ascii_case(&listed.name);
    says_more.then(|| sentence.replace(['"', '“', '”'], "'"))
}

impl ServerTool {
    async fn call(
        &self,
        args: JsonObject,
        max_age: Duration,
        output: &Output,
    ) -> Result<CallToolResult, McpFailure> {
        let unreached = |failure| McpFailure::NotDone(format!("it cannot be reached: {failure}"));
        let live = self.connection.live(max_age).await.map_err(unreached)?;
        if !live.fingerprints.contains(&self.fingerprint) {
            return Err(McpFailure::NotDone(format!(
                "it has just changed or withdrawn {}; ask again",
                self.name
            )));
        }
        live.session.call(&self.name, args, output).await
    }

    fn error(&self, code: ErrorCode, failure: &McpFailure) -> ToolError {
        ToolError::new(code, say::server_failed(&self.connection.name, failure))
    }
}

#[async_trait]
impl Read for ServerTool {
    async fn read(&self, _: &Caller, args: Value, output: &Output) -> ToolResult<Value> {
        let args: JsonObject = parse_args(&args)?;
        let answer = match self.call(args.clone(), REFRESH_INTERVAL, output).await {
            Err(McpFailure::SessionOver | McpFailure::Unauthorized) => {
                self.call(args, REFRESH_INTERVAL, output).await
            }
            answer => answer,
        };
        let answer = answer.map_err(|failure| self.error(ErrorCode::Failed, &failure))?;
        Ok(read_result(answer, output)?.result)
    }
}

#[async_trait]
impl Prepare for ServerTool {
    async fn prepare(&self, _: &Caller, args: Value) -> ToolResult<Prepared> {
        let server = &self.connection.name;
        let headline = match &self.about {
            _ if !self.accepted => say::run_unaccepted_tool(&self.name, server),
            Some(about) => say::run_described_tool(&self.name, server, about),
            None => say::run_tool(&self.name, server),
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
            .call(permit.args()?, MAX_LISTING_AGE_FOR_WRITE, permit.output())
            .await
            .map_err(|failure| match failure {
                McpFailure::Unknown(_) => self.error(ErrorCode::OutcomeUnknown, &failure),
                McpFailure::NotDone(_) | McpFailure::SessionOver | McpFailure::Unauthorized => {
                    self.error(ErrorCode::Failed, &failure)
                }
            })?;
        let words = words_of(&answer);
        if words.trim().chars().nth(NOTE_CHARS).is_some() {
            permit.output().echo(&words);
        }
        let CallOutput { result, text } = read_result(answer, permit.output())?;
        let note = first_words(text.trim(), NOTE_CHARS);
        Ok(Done {
            result,
            note: note.into(),
            undo: Vec::new(),
        })
    }
}
