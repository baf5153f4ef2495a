//! The origin of an event, which decides whom the audit log names and where replies go.

use assent_adapter::ReplyToken;
use assent_core::{audit::Actor, delivery::ThreadId};

/// Who brought an event about, and where.
#[derive(Clone, Copy)]
pub struct Trigger<'a> {
    /// The audit log names this actor.
    pub by: Actor<'a>,
    /// The thread that the event came from. Its person is told of the event even if they have not
    /// answered.
    pub thread: Option<&'a ThreadId>,
    /// The token of the message that brought the event, on platforms that reply by token.
    pub reply_token: Option<&'a ReplyToken>,
}

impl<'a> Trigger<'a> {
    /// A timer, a job or a program, outside any thread.
    pub const GATEWAY: Self = Self::by(Actor::Gateway);

    pub const fn by(by: Actor<'a>) -> Self {
        Self {
            by,
            thread: None,
            reply_token: None,
        }
    }

    pub fn in_thread(self, thread: &'a ThreadId, reply_token: Option<&'a ReplyToken>) -> Self {
        Self {
            thread: Some(thread),
            reply_token,
            ..self
        }
    }
}
