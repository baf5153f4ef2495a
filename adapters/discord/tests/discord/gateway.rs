//! Discord's side of the gateway. A session keeps its events, and replays them to a connection that
//! resumes it.

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use serde_json::{Value, json};

use crate::rest::{Shared, TOKEN, change};

pub const MESSAGE_CONTENT: u64 = 1 << 15;

#[derive(Default)]
pub struct Gateway {
    /// The events of the current session; one's sequence is its index plus one.
    pub session: Option<Vec<(&'static str, Value)>>,
    pub sessions_started: u64,
    /// Each Identify and Resume.
    pub greetings: Vec<Value>,
    pub heartbeat_interval: Option<u64>,
    pub ignores_heartbeats: bool,
    pub refuses_content: bool,
    /// A frame for the current connection, or a code to close it with.
    pub interruption: Option<Result<Value, u16>>,
    /// Only the latest is served.
    connections: usize,
}

impl Gateway {
    /// Returns how many of the session's events the bot already has.
    fn greet(&mut self, greeting: &Value, url: String) -> Option<usize> {
        if greeting["op"] == 6 {
            let current = self.sessions_started.to_string();
            let session = self
                .session
                .as_mut()
                .filter(|_| greeting["d"]["session_id"] == current)?;
            session.push(("RESUMED", Value::Null));
            return greeting["d"]["seq"]
                .as_u64()
                .map(|sequence| sequence as usize);
        }
        self.sessions_started += 1;
        let ready =
            json!({ "session_id": self.sessions_started.to_string(), "resume_gateway_url": url });
        self.session = Some(vec![("READY", ready)]);
        Some(0)
    }
}

pub async fn serve(state: Shared, mut socket: WebSocket) -> Option<()> {
    let pace = state
        .borrow()
        .gateway
        .heartbeat_interval
        .unwrap_or(3_600_000);
    say(
        &mut socket,
        json!({ "op": 10, "d": { "heartbeat_interval": pace } }),
    )
    .await?;
    let greeting = hear(&mut socket).await?;
    let asks_content = greeting["d"]["intents"]
        .as_u64()
        .is_some_and(|intents| intents & MESSAGE_CONTENT != 0);
    let greeted = change(&state, |state| {
        let gateway = &mut state.gateway;
        gateway.greetings.push(greeting.clone());
        gateway.connections += 1;
        if state.revoked || greeting["d"]["token"] != TOKEN {
            Err(4004)
        } else if asks_content && (gateway.refuses_content || !state.content_intent) {
            Err(4014)
        } else {
            Ok((
                gateway.connections,
                gateway.greet(&greeting, state.origin.replace("http", "ws")),
            ))
        }
    });
    let (connection, mut sent) = match greeted {
        Ok((connection, Some(sent))) => (connection, sent),
        Ok((_, None)) => return say(&mut socket, json!({ "op": 9, "d": false })).await,
        Err(code) => return close(&mut socket, code).await,
    };
    let mut changes = state.subscribe();
    while changes.borrow_and_update().gateway.connections == connection {
        let fresh = state.borrow().gateway.session.as_ref()?[sent..].to_vec();
        for (name, data) in fresh {
            sent += 1;
            say(
                &mut socket,
                json!({ "op": 0, "s": sent, "t": name, "d": data }),
            )
            .await?;
        }
        if state.borrow().gateway.interruption.is_some() {
            return match change(&state, |state| state.gateway.interruption.take())? {
                Ok(frame) => say(&mut socket, frame).await,
                Err(code) => close(&mut socket, code).await,
            };
        }
        tokio::select! {
            _ = changes.changed() => {}
            frame = hear(&mut socket) => if frame?["op"] == 1 && !state.borrow().gateway.ignores_heartbeats {
                say(&mut socket, json!({ "op": 11 })).await?;
            }
        }
    }
    None
}

async fn hear(socket: &mut WebSocket) -> Option<Value> {
    serde_json::from_str(socket.recv().await?.ok()?.to_text().ok()?).ok()
}

async fn say(socket: &mut WebSocket, frame: Value) -> Option<()> {
    socket.send(Message::text(frame.to_string())).await.ok()
}

async fn close(socket: &mut WebSocket, code: u16) -> Option<()> {
    socket
        .send(Message::Close(Some(CloseFrame {
            code,
            reason: "".into(),
        })))
        .await
        .ok()
}
