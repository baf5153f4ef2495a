//! What a test can tell the model to answer.

use futures::{FutureExt, future::Shared};
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// The API key that the double's errors repeat, as some providers' errors do.
pub const KEY: &str = "the-orgs-own-key";

/// One answer in the model's script.
#[derive(Clone)]
pub enum ModelReply {
    /// Text and tool calls, in OpenAI's chat format. It counts as 100 tokens in and 10 out.
    Completion(Completion),
    /// The documented answer of whichever [wire](super::wires) was asked, with this as its text.
    Documented(&'static str),
    /// A body that is sent exactly as written.
    Raw(String),
    Error {
        status: u16,
        retry_after: Option<&'static str>,
        message: String,
    },
    /// An error with this status and exactly this body.
    ErrorBody(u16, Value),
    /// The request is never answered.
    Hang,
}

/// The contents of a [`ModelReply::Completion`].
#[derive(Clone, Default)]
pub struct Completion {
    pub(super) text: String,
    pub(super) calls: Vec<ScriptedCall>,
    pub(super) is_cut_off: bool,
    /// The answer ends only once this fires or its sender is dropped.
    pub(super) release: Option<Shared<oneshot::Receiver<()>>>,
}

#[derive(Clone)]
pub(super) struct ScriptedCall {
    pub tool: String,
    pub arguments: String,
}

impl ModelReply {
    pub fn saying(text: &str) -> Self {
        Self::Completion(Completion {
            text: text.into(),
            ..Completion::default()
        })
    }

    pub fn calling(tool: &str, args: Value) -> Self {
        Self::saying("").and_calling(tool, args)
    }

    /// Calls each tool with its arguments as they are written, which need not be JSON.
    pub fn calling_all(calls: &[(&str, &str)]) -> Self {
        let mut reply = Self::saying("");
        for (tool, arguments) in calls {
            reply.add_call(tool, arguments);
        }
        reply
    }

    /// Calls the tool `deploy` once for each service.
    pub fn deploying(services: &[&str]) -> Self {
        let mut reply = Self::saying("");
        for service in services {
            reply = reply.and_calling("deploy", json!({ "service": service }));
        }
        reply
    }

    /// A 400 whose message is "not today".
    pub fn refusing() -> Self {
        Self::error(400, "not today")
    }

    /// An error with this status and message.
    pub fn error(status: u16, message: &str) -> Self {
        Self::Error {
            status,
            retry_after: None,
            message: message.into(),
        }
    }

    /// An error whose message repeats the [`KEY`].
    pub fn failing(status: u16, retry_after: &'static str) -> Self {
        Self::Error {
            status,
            retry_after: Some(retry_after),
            message: format!("no, not with {KEY}"),
        }
    }

    pub fn and_calling(mut self, tool: &str, args: Value) -> Self {
        self.add_call(tool, &args.to_string());
        self
    }

    /// Ends as if it had reached the output limit.
    pub fn cut_off(mut self) -> Self {
        self.completion().is_cut_off = true;
        self
    }

    /// Holds the end of the answer back until the returned sender fires or is dropped.
    pub fn held(mut self) -> (Self, oneshot::Sender<()>) {
        let (release, released) = oneshot::channel();
        self.completion().release = Some(released.shared());
        (self, release)
    }

    fn add_call(&mut self, tool: &str, arguments: &str) {
        self.completion().calls.push(ScriptedCall {
            tool: tool.into(),
            arguments: arguments.into(),
        });
    }

    fn completion(&mut self) -> &mut Completion {
        match self {
            Self::Completion(completion) => completion,
            _ => panic!("only a completion can have calls, be cut off or be held"),
        }
    }
}
