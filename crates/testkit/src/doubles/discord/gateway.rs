//! Discord's side of the gateway. A session keeps its events, and replays them to a connection that
//! resumes it.

use serde_json::{Value, json};

/// The intent that lets a bot read every message.
pub const MESSAGE_CONTENT: u64 = 1 << 15;

/// The state of Discord's event stream.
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
    pub(super) connections: usize,
}

impl Gateway {
    /// Returns how many of the session's events the bot already has.
    pub(super) fn greet(&mut self, greeting: &Value, url: String) -> Option<usize> {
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
