//! A change of settings, which may have to wait for a second person.

use assent_core::tenancy::Member;
use assent_gate::{Caller, Mode};
use assent_store::Tx;
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;

use super::{ActionView, Api, ApiResult, operation::Output};
use crate::admin::{Admin, Change, Outcome};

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

/// Makes or parks the change, and commits. `None`: it is made.
pub async fn submit(
    api: &Api,
    admin: &Member,
    mut tx: Tx,
    change: Change,
) -> ApiResult<Option<Waiting>> {
    let caller = Caller {
        member: admin.clone(),
        mode: Mode::User(None),
    };
    let settings = Admin {
        gate: &api.gate,
        outbox: &api.outbox,
        caller: &caller,
        via: "console",
    };
    let outcome = settings.submit(&mut tx, change).await?;
    tx.commit().await?;
    Ok(match outcome {
        Outcome::Waiting(action) => Some(Waiting {
            action: Box::new(ActionView::to(admin, &action)),
        }),
        Outcome::Made | Outcome::Invited(..) => None,
    })
}
