//! The agent's chat outside the chat platforms: AG-UI at `/copilot/agent` and `/copilot/chat`, and
//! the console's page.
//!
//! The server keeps each thread. Of the messages that a client sends it reads only the newest, so
//! no client can put words in the mouth of the model, a tool or a receipt. A card is an action in
//! the gate's ledger, as in chat.

mod events;
mod input;
mod markdown;
mod page;
mod run;
mod transcript;
mod view;

use std::{convert::Infallible, sync::Arc};

use assent_agent::{Agent, console_threads::ConsoleThread};
use assent_ai::Ai;
use assent_core::{
    files::Files,
    tenancy::{Member, Role, sign_in::Principal},
};
use assent_gate::Gate;
use assent_store::Store;
use axum::{
    Router,
    extract::{Request, State},
    http::request::Parts,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use events::EventStream;
use futures::{StreamExt, stream};
use input::RunInput;
use run::AgentRun;

use super::{
    api::{self, ApiAuth, ApiResult, Code},
    page::Audience,
    session::Sessions,
};

/// A client sends its whole thread each time.
const MAX_BODY_MIB: usize = 8;

/// What the console's chat works with.
#[derive(Clone)]
pub struct Copilot {
    pub auth: ApiAuth,
    pub store: Store,
    pub agent: Arc<Agent>,
    pub gate: Gate,
    pub files: Files,
    pub turns_per_minute: u32,
}

/// Which of the two chats a request is for.
#[derive(Clone, Copy, PartialEq)]
enum ChatKind {
    Agent,
    WithoutTools,
}

pub fn routes(copilot: Copilot, sessions: &Sessions, ai: &Ai) -> Router {
    let routes = Router::new()
        .route(
            "/agent",
            post(|State(copilot), request| start(copilot, ChatKind::Agent, request)),
        )
        .route(
            "/chat",
            post(|State(copilot), request| start(copilot, ChatKind::WithoutTools, request)),
        )
        .route("/threads", get(transcript::list))
        .route(
            "/threads/{id}",
            get(transcript::show).delete(transcript::remove),
        );
    Router::new()
        .nest(
            "/copilot",
            api::answering_in_json(routes).with_state(copilot),
        )
        .merge(page::routes(sessions, ai))
}

impl Copilot {
    async fn admit(&self, parts: &mut Parts) -> ApiResult<Member> {
        let who = self.auth.admit(parts, Audience::Role(Role::Viewer)).await?;
        who.member
            .ok_or_else(|| Code::Forbidden.because("this needs a member of an org"))
    }
}

async fn start(copilot: Copilot, kind: ChatKind, request: Request) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let member = copilot.admit(&mut parts).await?;
    let input: RunInput = api::read_json(&api::read_body(body, MAX_BODY_MIB).await?)?;
    let request = input.request(kind)?;
    // Answers are not counted, so that someone who has hit the limit can still decline.
    if request.said.is_some() {
        let who = Principal {
            member: Some(member.clone()),
            operator: false,
        };
        copilot
            .auth
            .count(&who, "messages", copilot.turns_per_minute)
            .await?;
    }
    let thread = ConsoleThread::new(member, &input.thread_id)?;
    let (events, mut sent) = EventStream::start(&input.thread_id, &input.run_id);
    // A task of its own: a client that hangs up stops the model, and never a step half way.
    tokio::spawn(AgentRun::new(copilot, kind, thread, events).run(request));
    let events = stream::poll_fn(move |context| sent.poll_recv(context));
    let events = events.map(|event| Ok::<_, Infallible>(Event::default().data(event.to_string())));
    // Or nginx would hold the events back.
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(events).keep_alive(KeepAlive::default()),
    )
        .into_response())
}
