//! A2A 1.0, over JSON-RPC: another agent gives assent's agent a task, or calls one tool.
//!
//! - A task belongs to the token that started it, and any node can report on it or cancel it.
//! - Its writes go to the gate as an MCP call's do. While one waits for its YES in chat the task is
//!   `input-required`, and nothing that the caller sends can stand in for that YES.
//! - A message that is sent again, with the same `messageId`, gets its first task and starts
//!   nothing.

mod card;
mod perform;
mod tasks;
mod wire;

use std::sync::Arc;

use assent_agent::Agent;
use assent_base::{config::Config, error::Error};
use assent_core::tenancy::tokens::Bearer;
use assent_gate::Gate;
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::HeaderMap,
    routing::{get, post},
};
use perform::TaskRequest;
use serde::Deserialize;
use serde_json::{Value, json};
use tasks::{Task, TaskPhase};
use wire::{Message, RpcError, TaskReport};

use super::oauth::{AgentAuth, Refusal, Resource};

const MAX_BODY_BYTES: usize = 1 << 20;

#[derive(Clone)]
struct A2aServer {
    auth: AgentAuth,
    gate: Gate,
    /// `None`: it is switched off, and only calls of tools are taken.
    agent: Option<Arc<Agent>>,
    turns_per_minute: u32,
}

pub fn routes(auth: &AgentAuth, gate: &Gate, agent: &Arc<Agent>, config: &Config) -> Router {
    if !auth.serves(Resource::A2a) {
        return Router::new();
    }
    let card = card::card(auth, config.agent.enabled);
    let card = get(move || std::future::ready(Json(card.clone())));
    let server = A2aServer {
        auth: auth.clone(),
        gate: gate.clone(),
        agent: config.agent.enabled.then(|| agent.clone()),
        turns_per_minute: config.limits.turns_per_minute,
    };
    Router::new()
        .route("/a2a", post(serve))
        .route("/.well-known/agent-card.json", card.clone())
        .route("/a2a/.well-known/agent-card.json", card)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(server)
}

#[derive(Deserialize)]
struct SendMessage {
    message: Message,
    #[serde(default)]
    configuration: Configuration,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Configuration {
    return_immediately: bool,
}

#[derive(Deserialize)]
struct TaskParams {
    id: String,
}

async fn serve(
    State(server): State<A2aServer>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    let bearer = server.auth.admit(Resource::A2a, &headers).await?;
    let (id, answer) = match assent_base::json::parse::<Value>(&body) {
        Ok(request) => (
            request["id"].clone(),
            server.answer(&bearer, &headers, &request).await,
        ),
        Err(cause) => (Value::Null, Err(RpcError::NotJson(cause))),
    };
    Ok(Json(match answer {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err(error) => json!({ "jsonrpc": "2.0", "id": id, "error": error.to_json() }),
    }))
}

impl A2aServer {
    async fn answer(
        &self,
        bearer: &Bearer,
        headers: &HeaderMap,
        request: &Value,
    ) -> Result<Value, RpcError> {
        let method = request["method"]
            .as_str()
            .filter(|_| request["jsonrpc"] == "2.0")
            .ok_or(RpcError::NotRpc)?;
        let version = headers
            .get("a2a-version")
            .and_then(|version| version.to_str().ok())
            .unwrap_or_default();
        if version
            .trim()
            .split('.')
            .take(2)
            .ne(wire::VERSION.split('.'))
        {
            return Err(RpcError::Version);
        }
        let params = &request["params"];
        match method {
            "SendMessage" => {
                let report = self.send(bearer, wire::parse(params)?).await?;
                Ok(json!({ "task": report.json }))
            }
            "GetTask" => {
                let TaskParams { id } = wire::parse(params)?;
                Ok(self.report(bearer, &id).await?.json)
            }
            "CancelTask" => {
                let TaskParams { id } = wire::parse(params)?;
                Ok(self.cancel(bearer, &id).await?.json)
            }
            "SendStreamingMessage" | "SubscribeToTask" | "ListTasks" | "GetExtendedAgentCard" => {
                Err(RpcError::Unsupported(
                    "only SendMessage, GetTask and CancelTask are served",
                ))
            }
            _ if method.contains("PushNotificationConfig") => Err(RpcError::NoPush),
            _ => Err(RpcError::NoMethod),
        }
    }

    async fn send(&self, bearer: &Bearer, request: SendMessage) -> Result<TaskReport, RpcError> {
        let SendMessage {
            message,
            configuration,
        } = request;
        if !message.task_id.is_empty() {
            // Whatever it says, it is no YES.
            let report = self.report(bearer, &message.task_id).await?;
            let over = RpcError::Unsupported(
                "that task has ended; send the message with its contextId and no taskId",
            );
            return if report.has_ended {
                Err(over)
            } else {
                Ok(report)
            };
        }
        let work = TaskRequest::of(&message, self.agent.as_ref())?;
        let is_turn = matches!(work, TaskRequest::Ask { .. });
        if is_turn
            && !self
                .auth
                .is_within(&format!("turns:{}", bearer.id), self.turns_per_minute)
                .await
        {
            return Err(RpcError::TooFast);
        }
        let (task, is_new) = tasks::open(
            &self.auth.store,
            bearer,
            &message.message_id,
            &message.context_id,
        )
        .await?;
        if is_new {
            // It goes on if the caller hangs up: A2A has CancelTask for giving up.
            let working = tokio::spawn(self.clone().perform(bearer.clone(), task.clone(), work));
            if !configuration.return_immediately {
                working.await.map_err(Error::unreadable)?;
            }
        }
        self.report(bearer, &task.id.to_string()).await
    }

    async fn cancel(&self, bearer: &Bearer, id: &str) -> Result<TaskReport, RpcError> {
        let task = self.find(bearer, id).await?;
        let store = &self.auth.store;
        let from = match task.action_id {
            None => TaskPhase::Working,
            Some(action) => {
                let waits = self
                    .gate
                    .find(task.org_id, action)
                    .await?
                    .is_some_and(|action| action.state().is_waiting());
                if !waits
                    || self.gate.abandon(task.org_id, action).await?.state()
                        != assent_gate::State::Cancelled
                {
                    return Err(RpcError::NotCancelable);
                }
                TaskPhase::Submitted
            }
        };
        if !task.change_phase(store, from, TaskPhase::Canceled).await? {
            return Err(RpcError::NotCancelable);
        }
        self.report(bearer, id).await
    }

    async fn find(&self, bearer: &Bearer, id: &str) -> Result<Task, RpcError> {
        let id = id.parse().map_err(|_| RpcError::NoTask)?;
        tasks::find(&self.auth.store, bearer, id)
            .await?
            .ok_or(RpcError::NoTask)
    }

    async fn report(&self, bearer: &Bearer, id: &str) -> Result<TaskReport, RpcError> {
        let task = self.find(bearer, id).await?;
        let action = match task.action_id {
            Some(id) => self.gate.find(task.org_id, id).await?,
            None => None,
        };
        Ok(wire::report(&self.auth.store, &task, action.as_ref())?)
    }
}
