//! AG-UI 1.0's events, in the order that its clients insist on.

use assent_core::tenancy::Member;
use assent_gate::Action;
use assent_store::RandomId;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::input::ResumePayload;
use crate::http::api::{ActionView, ApiError};

/// The `name` of a message that code wrote. A model's has none.
const GATEWAY: &str = "assent";

/// The events of one run. The channel needs no bound, since a turn has a limit of steps, and each
/// step one of tokens.
pub struct EventStream {
    to: UnboundedSender<Value>,
    thread: String,
    run: String,
    /// The message that the model is writing.
    open: Option<String>,
    /// The text of its latest message, as far as it was sent.
    said: String,
}

impl EventStream {
    pub fn start(thread: &str, run: &str) -> (Self, UnboundedReceiver<Value>) {
        let (to, sent) = unbounded_channel();
        let events = Self {
            to,
            thread: thread.to_owned(),
            run: run.to_owned(),
            open: None,
            said: String::new(),
        };
        events.send(json!({
            "type": "RUN_STARTED",
            "threadId": thread,
            "runId": run,
            "protocolVersion": "1.0",
        }));
        (events, sent)
    }

    /// Ends when the client has gone.
    pub fn hung_up(&self) -> impl Future<Output = ()> + use<> {
        let to = self.to.clone();
        async move { to.closed().await }
    }

    /// The model's reply so far. One that does not go on from the last, as when another provider
    /// takes over, is a new message.
    pub fn draft(&mut self, text: &str) {
        let text = text.trim();
        if !text.starts_with(&self.said) || self.open.is_none() {
            self.end_message();
            self.said.clear();
        }
        let delta = &text[self.said.len()..];
        if !delta.is_empty() {
            let id = self.open.take().unwrap_or_else(|| self.start_message(None));
            self.send(json!({ "type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": delta }));
            self.said.push_str(delta);
            self.open = Some(id);
        }
    }

    /// Sends what the turn's last words add to those that were sent, and returns the part that no
    /// ended message had.
    pub fn conclude<'a>(&mut self, text: &'a str) -> &'a str {
        // The words that came with a plan were sent ahead of its calls, and only remarks can follow
        // them.
        let remarks = text
            .strip_prefix(&self.said)
            .filter(|rest| rest.is_empty() || rest.starts_with("\n\n"));
        let new = remarks
            .filter(|_| self.open.is_none())
            .unwrap_or(text)
            .trim();
        self.draft(new);
        self.end_message();
        new
    }

    /// Code's own words, such as a receipt.
    pub fn notice(&mut self, text: &str) {
        self.end_message();
        let id = self.start_message(Some(GATEWAY));
        self.send(json!({ "type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": text }));
        self.send(json!({ "type": "TEXT_MESSAGE_END", "messageId": id }));
    }

    /// Returns the call's id. A model's own is unique only within its reply.
    pub fn call(&mut self, name: &str, args: &str) -> String {
        self.end_message();
        let id = RandomId::generate().to_string();
        self.send(json!({ "type": "TOOL_CALL_START", "toolCallId": id, "toolCallName": name }));
        self.send(json!({ "type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": args }));
        self.send(json!({ "type": "TOOL_CALL_END", "toolCallId": id }));
        id
    }

    pub fn result(&mut self, call: &str, content: &str) {
        let id = format!("{call}-result");
        self.send(json!({
            "type": "TOOL_CALL_RESULT",
            "messageId": id,
            "toolCallId": call,
            "content": content,
        }));
    }

    pub fn finish(mut self, member: &Member, parked: Option<&Action>) {
        self.end_message();
        let outcome = match parked {
            Some(action) => {
                json!({ "type": "interrupt", "interrupts": [interrupt(member, action)] })
            }
            None => json!({ "type": "success" }),
        };
        self.send(json!({
            "type": "RUN_FINISHED",
            "threadId": self.thread,
            "runId": self.run,
            "outcome": outcome,
        }));
    }

    pub fn fail(mut self, error: &ApiError) {
        self.end_message();
        self.send(json!({ "type": "RUN_ERROR", "code": error.code, "message": error.message }));
    }

    fn start_message(&self, name: Option<&str>) -> String {
        let id = RandomId::generate().to_string();
        let mut event =
            json!({ "type": "TEXT_MESSAGE_START", "messageId": id, "role": "assistant" });
        if let Some(name) = name {
            event["name"] = name.into();
        }
        self.send(event);
        id
    }

    fn end_message(&mut self) {
        if let Some(id) = self.open.take() {
            self.send(json!({ "type": "TEXT_MESSAGE_END", "messageId": id }));
        }
    }

    fn send(&self, event: Value) {
        // A client that has gone finds the rest in the thread.
        let _ = self.to.send(event);
    }
}

fn interrupt(member: &Member, action: &Action) -> Value {
    let prompt: Vec<_> = action
        .previews()
        .iter()
        .map(|preview| preview.in_full())
        .chain(action.warning())
        .collect();
    json!({
        "id": action.id,
        "reason": "confirmation",
        "message": prompt.join("\n\n"),
        "expiresAt": action.expires_at,
        "responseSchema": schemars::schema_for!(ResumePayload),
        "metadata": { "action": ActionView::to(member, action) },
    })
}
