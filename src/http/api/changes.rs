//! A change of settings, which may have to wait for a second person.

use assent_core::tenancy::Member;
use assent_gate::{Action, Called, Caller, Mode, State};
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;

use super::{ActionView, Api, ApiResult, Code, operation::Output};
use crate::admin::Outcome;

/// The answer to a change that may need a second person.
pub enum MayWait<T> {
    Made(T),
    /// Answered with 202.
    Waiting(Waiting),
}

/// Nothing has changed yet. `GET /actions/{id}` follows it from here.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WaitingChange")]
pub struct Waiting {
    action: Box<ActionView>,
}

impl<T: Output> Output for MayWait<T> {
    const MAY_WAIT: bool = true;

    fn respond(self) -> Response {
        match self {
            Self::Made(answer) => answer.respond(),
            Self::Waiting(waiting) => (StatusCode::ACCEPTED, Json(waiting)).into_response(),
        }
    }

    fn describe(schemas: &mut SchemaGenerator) -> Option<Value> {
        T::describe(schemas)
    }
}

impl<T> MayWait<T> {
    /// Answers with what `show` makes of a change that was made.
    pub fn new<Made>(
        outcome: Outcome<Made>,
        requester: &Member,
        show: impl FnOnce(Made) -> T,
    ) -> Self {
        match outcome {
            Outcome::Made(made) => Self::Made(show(made)),
            Outcome::Waiting(action) => Self::waiting(requester, &action),
        }
    }

    pub fn waiting(requester: &Member, action: &Action) -> Self {
        let action = Box::new(ActionView::to(requester, action));
        Self::Waiting(Waiting { action })
    }
}

/// Makes a change by calling a write through the gate, with the request as the member's YES.
/// Returns the tool's result, or the action if policy or a guardrail makes it wait.
pub async fn through_gate(
    api: &Api,
    member: &Member,
    tool: &str,
    args: Value,
) -> ApiResult<Outcome<Value>> {
    let caller = Caller {
        member: member.clone(),
        mode: Mode::User(None),
    };
    let Called::Write(step) = api.gate.call(&caller, tool, args).await? else {
        return Err(Code::Failed.because(format!("{tool} is a read")));
    };
    let action = api.gate.submit(&caller, vec![step]).await?;
    let action = api.gate.outcome(action).await;
    match action.state() {
        State::Succeeded => Ok(Outcome::Made(action.results().pop().unwrap_or_default())),
        state if state.has_ended() => {
            Err(Code::Failed.because(action.receipt().unwrap_or_default()))
        }
        _ => Ok(Outcome::Waiting(Box::new(action))),
    }
}
