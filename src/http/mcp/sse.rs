//! The transport of protocol 2024-11-05: answers come down one long event stream, and messages are
//! posted beside it.
//!
//! A post may reach another node than the one that holds the stream, so each passes through the
//! database.

use std::{collections::HashMap, convert::Infallible, sync::Arc, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::{MemberId, members, tokens, tokens::Bearer};
use assent_store::{Reader, Sealed, Signal, Store, random_token, record};
use axum::{
    body::Bytes,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{
    SinkExt, StreamExt,
    channel::mpsc::{self, Sender},
};
use parking_lot::Mutex;
use rmcp::{
    ServiceExt,
    model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::{Handler, Server, waits::McpSession};
use crate::http::oauth::{Refusal, Resource};

/// How many messages may wait for one stream, each way.
const BACKLOG: u32 = 64;
const ORG_BACKLOG: u32 = 256;
const STREAMS_PER_MEMBER: usize = 32;
/// How soon the stream of a revoked token is closed. It is served nothing meanwhile.
const CHECK_EVERY: Duration = Duration::from_mins(1);

/// The streams that are open on this node.
#[derive(Clone, Default)]
pub struct Streams(Arc<Mutex<HashMap<MemberId, Arc<Semaphore>>>>);

impl Streams {
    fn permit(&self, member: MemberId) -> Result<OwnedSemaphorePermit, Refusal> {
        let permits = self
            .0
            .lock()
            .entry(member)
            .or_insert_with(|| Arc::new(Semaphore::new(STREAMS_PER_MEMBER)))
            .clone();
        permits.try_acquire_owned().map_err(|_| Refusal::TooFast)
    }
}

pub async fn open(
    State(server): State<Server>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let Server {
        auth,
        gate,
        streams,
        ..
    } = server;
    let bearer = auth.admit(Resource::Sse, &headers).await?;
    let id = random_token();
    let permit = streams.permit(bearer.member.id)?;
    let endpoint = Event::default()
        .event("endpoint")
        .data(format!("{}sse/{id}", auth.base.path()));
    let store = auth.store;
    let over = CancellationToken::new();
    let session = McpSession::new(&store, &bearer, id.as_bytes());

    let (inbound, received) = mpsc::channel(BACKLOG as usize);
    let (outbound, answers) = mpsc::channel::<ServerJsonRpcMessage>(BACKLOG as usize);
    let handler = Handler {
        store: store.clone(),
        gate,
        bearer: bearer.clone(),
        session: None,
        only: None,
    };
    let serving = handler.serve_with_ct((outbound, received), over.clone());
    tokio::spawn(async move { serving.await.ok()?.waiting().await.ok() });
    tokio::spawn(over.clone().run_until_cancelled_owned(async move {
        if let Err(error) = relay(&store, &session, bearer, inbound).await {
            tracing::warn!(%error, "closed an MCP event stream");
        }
    }));

    let held = (over.drop_guard(), permit);
    let answers = answers.map(move |answer| {
        let _lives_as_long_as_the_stream = &held;
        Event::default()
            .event("message")
            .data(serde_json::json!(answer).to_string())
    });
    let events = futures::stream::iter([endpoint])
        .chain(answers)
        .map(Ok::<_, Infallible>);
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

pub async fn deliver(
    State(server): State<Server>,
    Path(id): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<StatusCode, Refusal> {
    let bearer = server.auth.admit(Resource::Sse, &headers).await?;
    let store = &server.auth.store;
    if assent_base::json::require_exact_numbers(&body).is_err() {
        return Ok(StatusCode::BAD_REQUEST);
    }
    // Arguments too deep to parse must still reach the gate, which refuses them with the limit.
    let body = assent_base::json::flatten(&body).map_or(body, Bytes::from);
    let Ok(message) = serde_json::from_slice::<ClientJsonRpcMessage>(&body) else {
        return Ok(StatusCode::BAD_REQUEST);
    };
    let McpSession { org, key, .. } = McpSession::new(store, &bearer, id.as_bytes());
    let body = store.vault().seal(&key, &message)?;
    let mut tx = store.begin().await?;
    // The lock makes a session's messages commit in the order of their ids.
    tx.lock(&key).await?;
    let unread = tx.sql("DELETE FROM mcp_messages WHERE org_id = $1 AND created_at < $2");
    unread
        .bind(org)
        .bind(store.clock().ago(2 * CHECK_EVERY))
        .run()
        .await?;
    let insert = tx.sql(
        "INSERT INTO mcp_messages (session, org_id, body, created_at) \
         SELECT $1, $2, $3, $4 \
         WHERE (SELECT COUNT(*) FROM mcp_messages WHERE session = $1) < $5 \
         AND (SELECT COUNT(*) FROM mcp_messages WHERE org_id = $2) < $6",
    );
    let insert = insert
        .bind(&key)
        .bind(org)
        .bind(body)
        .bind(store.clock().now());
    if insert.bind(BACKLOG).bind(ORG_BACKLOG).run().await? == 0 {
        // Nobody is reading them.
        return Ok(StatusCode::NOT_FOUND);
    }
    tx.signal(Signal::Mcp).await?;
    tx.commit().await?;
    Ok(StatusCode::ACCEPTED)
}

/// Hands the session's messages to its handler, each with the member as they are now, for as long
/// as the token lives.
async fn relay(
    mut store: &Store,
    session: &McpSession,
    bearer: Bearer,
    mut handler: Sender<ClientJsonRpcMessage>,
) -> Result<()> {
    let mut posted = store.watch(Signal::Mcp);
    loop {
        let messages = take(store, session).await?;
        let member = members::get(&mut store, session.org, bearer.member.id).await?;
        let (Some(member), true) = (
            member,
            tokens::is_live(store, session.org, bearer.id).await?,
        ) else {
            return Ok(());
        };
        for mut message in messages {
            if let ClientJsonRpcMessage::Request(request) = &mut message {
                request.request.extensions_mut().insert(Bearer {
                    member: member.clone(),
                    ..bearer.clone()
                });
            }
            if handler.send(message).await.is_err() {
                return Ok(());
            }
        }
        store.clock().timeout(CHECK_EVERY, posted.changed()).await;
    }
}

record! {
    struct QueuedMessage {
        id: i64,
        body: Sealed,
    }
}

/// Removes the messages that wait for a session, and returns them in order.
async fn take(
    store: &Store,
    McpSession { org, key, .. }: &McpSession,
) -> Result<Vec<ClientJsonRpcMessage>> {
    let select = store
        .read("SELECT id, body FROM mcp_messages WHERE org_id = $1 AND session = $2 ORDER BY id");
    let rows: Vec<QueuedMessage> = select.bind(org).bind(key).all().await?;
    if let Some(last) = rows.last() {
        let mut tx = store.begin().await?;
        let delete =
            tx.sql("DELETE FROM mcp_messages WHERE org_id = $1 AND session = $2 AND id <= $3");
        delete.bind(org).bind(key).bind(last.id).run().await?;
        tx.commit().await?;
    }
    rows.iter()
        .map(|row| store.vault().open(key, &row.body))
        .collect()
}
