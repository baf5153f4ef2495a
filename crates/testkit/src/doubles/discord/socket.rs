//! Serves one WebSocket connection to Discord's gateway.

use axum::{
    Router,
    extract::{
        State,
        ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade},
    },
    routing::get,
};
use serde_json::{Value, json};

use super::{
    api::{Shared, TOKEN, change},
    gateway::MESSAGE_CONTENT,
};

pub(super) fn router(state: Shared) -> Router {
    let connect = async |State(state): State<Shared>, upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |socket| serve(state, socket).await.unwrap_or_default())
    };
    Router::new().route("/", get(connect)).with_state(state)
}

async fn serve(state: Shared, mut socket: WebSocket) -> Option<()> {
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
            frame = hear(&mut socket) => {
                let is_heartbeat = frame?["op"] == 1;
                if is_heartbeat && !state.borrow().gateway.ignores_heartbeats {
                    say(&mut socket, json!({ "op": 11 })).await?;
                }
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
