//! Socket Mode. Envelopes are handled one at a time, and each is acknowledged only once it is
//! stored.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind, Host, Result};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_tungstenite::{client_async_tls, tungstenite::Message};
use url::Url;

use crate::{
    api::{Api, CONNECT_TIMEOUT},
    errors::connection_failed,
};

/// After this much silence Slack is pinged, and after as much again the connection is given up.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// Asks for an address that is good for one connection.
pub async fn address(app: &Api) -> Result<Url> {
    let answer = app.call("apps.connections.open", json!({})).await;
    answer
        .and_then(|answer| app.address(&answer["url"]))
        .map_err(|error| match error.kind {
            ErrorKind::Refused => Error {
                kind: ErrorKind::BadSettings,
                ..error
            },
            _ => error,
        })
}

/// Holds one connection, and passes each payload to `accept`. A notice that `accept` returns goes
/// into the acknowledgement.
pub async fn listen<F>(app: &Api, host: &dyn Host, accept: impl Fn(Value) -> F) -> Result<()>
where
    F: Future<Output = Result<Option<String>>>,
{
    let url = address(app).await?;
    let connecting = timeout(CONNECT_TIMEOUT, async {
        client_async_tls(url.as_str(), app.network.dial(&url).await?).await
    });
    let (mut socket, _) = connecting
        .await
        .map_err(connection_failed)?
        .map_err(connection_failed)?;
    loop {
        let frame = match timeout(IDLE_TIMEOUT, socket.next()).await {
            Ok(frame) => frame,
            Err(_) => {
                socket
                    .send(Message::Ping(Default::default()))
                    .await
                    .map_err(connection_failed)?;
                timeout(IDLE_TIMEOUT, socket.next())
                    .await
                    .map_err(|_| connection_failed("Slack went silent"))?
            }
        };
        let frame = frame.ok_or_else(|| connection_failed("Slack closed it"))?;
        let Message::Text(text) = frame.map_err(connection_failed)? else {
            continue;
        };
        let Ok(mut envelope) = serde_json::from_str::<Value>(&text) else {
            tracing::warn!("skipped a Socket Mode frame that is not JSON");
            continue;
        };
        match envelope["type"].as_str() {
            Some("hello") => host.connected(),
            Some("disconnect") => {
                return disconnect_outcome(envelope["reason"].as_str().unwrap_or_default());
            }
            _ if envelope["envelope_id"].is_string() => {
                let mut ack = json!({ "envelope_id": envelope["envelope_id"] });
                if let Some(notice) = accept(envelope["payload"].take()).await? {
                    ack["payload"] = json!({ "text": notice });
                }
                socket
                    .send(Message::text(ack.to_string()))
                    .await
                    .map_err(connection_failed)?;
            }
            _ => {}
        }
    }
}

fn disconnect_outcome(reason: &str) -> Result<()> {
    match reason {
        "warning" | "refresh_requested" => Ok(()),
        "link_disabled" => Err(Error::new(
            ErrorKind::BadSettings,
            "Socket Mode was turned off in the app's settings",
        )),
        other => Err(connection_failed(other)),
    }
}
