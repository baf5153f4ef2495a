//! `tools/list` and `tools/call`, whatever the transport.

use std::{sync::Arc, time::Duration};

use assent_base::{error::Result, text::clip};
use assent_core::tenancy::{tokens, tokens::Bearer};
use assent_gate::{Action, Called, Caller, ErrorCode, Gate, State, Tool, ToolError, ToolResult};
use assent_store::Store;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{waits::McpSession, wire};
use crate::http::oauth::caller;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
const INSTRUCTIONS: &str = "A tool that is not marked read-only may need a person's approval in \
                            their chat. The call then waits, for minutes if need be, and returns \
                            the tool's result or their refusal. Don't repeat a refused call, or \
                            one whose outcome is unknown.";

type Context = RequestContext<RoleServer>;

/// Answers one MCP client, as the member whom its token acts for.
#[derive(Clone)]
pub struct Handler {
    pub store: Store,
    pub gate: Gate,
    /// The token that the client connected with. A message on a long-lived stream carries a fresher
    /// one, which overrides it.
    pub bearer: Bearer,
    pub session: Option<McpSession>,
    /// The names of the tools at this address, if it does not have them all.
    pub only: Option<Arc<[String]>>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("assent", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.offered(&self.caller(&context)).await?;
        Ok(ListToolsResult::with_all_items(
            tools.iter().map(|tool| wire::describe(tool)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = self.caller(&context);
        let name = &*call.name;
        let unknown = || {
            ErrorData::invalid_params(
                format!("there is no tool named {} here", clip(name, 100)),
                None,
            )
        };
        if !self.has(name) {
            return Err(unknown());
        }
        let outcome = self
            .call(
                &caller,
                name,
                call.arguments.unwrap_or_default().into(),
                &context,
            )
            .await;
        let is_missing = outcome
            .as_ref()
            .is_err_and(|error| error.code == ErrorCode::NotFound);
        if is_missing
            && self
                .offered(&caller)
                .await?
                .iter()
                .all(|tool| tool.name() != name)
        {
            return Err(unknown());
        }
        Ok(wire::result(outcome).into())
    }
}

impl Handler {
    fn caller(&self, context: &Context) -> Caller {
        caller(context.extensions.get().unwrap_or(&self.bearer))
    }

    fn has(&self, tool: &str) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| only.iter().any(|name| name == tool))
    }

    async fn offered(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>, ErrorData> {
        let offered = self.gate.offered(caller).await;
        let offered = offered
            .map_err(|error| ErrorData::internal_error(ToolError::from(error).message, None))?;
        Ok(offered
            .into_iter()
            .filter(|tool| self.has(tool.name()))
            .collect())
    }

    async fn call(
        &self,
        caller: &Caller,
        name: &str,
        args: Value,
        context: &Context,
    ) -> ToolResult<Value> {
        let called = context
            .ct
            .run_until_cancelled(Box::pin(self.gate.call(caller, name, args)))
            .await;
        let step = match called.ok_or_else(|| ToolError::failed("the call was cancelled"))?? {
            Called::Read(result) => return Ok(result),
            Called::Write(step) => step,
        };
        let action = self.gate.submit(caller, vec![step]).await?;
        // It may run whatever becomes of this call, so from here on no failure may read as "nothing
        // happened".
        let ended = self.wait_for_end(&action, context).await.map_err(|error| {
            tracing::warn!(%error, action = %action.id, "lost track of an MCP call");
            let words = format!(
                "assent lost track of action {}; its receipt goes to the chat",
                action.id
            );
            ToolError::new(ErrorCode::OutcomeUnknown, words)
        })?;
        wire::outcome(&ended)
    }

    /// Waits for an action's end, and withdraws it if the client goes first.
    async fn wait_for_end(&self, action: &Action, context: &Context) -> Result<Action> {
        let is_wanted = match &self.session {
            Some(session) if action.state().is_waiting() => {
                session.hold(&json!(context.id), action.id).await?
            }
            _ => true,
        };
        if is_wanted {
            tokio::select! {
                ended = self.gate.settled(action.org, action.id) => return ended,
                () = context.ct.cancelled() => {}
                () = self.report_while_token_lives(action, context) => {}
            }
        }
        self.gate.abandon(action.org, action.id).await?;
        // If the YES came first, it runs all the same.
        self.gate.settled(action.org, action.id).await
    }

    async fn report_while_token_lives(&self, action: &Action, context: &Context) {
        let mut state = action.state();
        for beat in 1u32.. {
            let next_beat = self.store.clock().after(PROGRESS_EVERY);
            if let Some(token) = context.meta.get_progress_token() {
                let words = match state {
                    State::Parked => {
                        format!("Waiting for {}'s YES in chat", self.bearer.member.name)
                    }
                    State::Seconding => "Waiting for a second approval".to_owned(),
                    _ => "Running".to_owned(),
                };
                // A client that has gone is noticed by its cancellation.
                let progress =
                    ProgressNotificationParam::new(token, beat.into()).with_message(words);
                let _ = context.peer.notify_progress(progress).await;
            }
            self.store.clock().sleep_until(next_beat).await;
            if let Ok(false) = tokens::is_live(&self.store, action.org, self.bearer.id).await {
                return;
            }
            state = self
                .gate
                .find(action.org, action.id)
                .await
                .ok()
                .flatten()
                .map_or(state, |action| action.state());
        }
    }
}
