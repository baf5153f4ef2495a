//! A chat call, and the views of it that several protocols share.

use std::borrow::Cow;

use serde_json::Value;

use crate::{
    chat::{Message, Reply, Request},
    target::ModelTarget,
};

/// A request, with the model that is to answer it.
#[derive(Clone, Copy)]
pub struct ChatCall<'a> {
    pub target: &'a ModelTarget<'a>,
    pub request: Request<'a>,
    /// The most tokens that the model may write.
    pub max_output: u32,
}

/// What one role says before the other speaks, in a protocol's own blocks.
pub(super) struct Turn {
    pub role: &'static str,
    pub blocks: Vec<Value>,
}

impl ChatCall<'_> {
    /// All of the system text as one, since many models take only one system message. The stable
    /// part comes first, so that the provider can cache it.
    pub(super) fn system_text(&self) -> Cow<'_, str> {
        match (self.request.instructions, self.request.situation) {
            (only, "") | ("", only) => only.into(),
            (stable, changing) => format!("{stable}\n\n{changing}").into(),
        }
    }

    /// A reply's thinking, if it is this model's own.
    pub(super) fn thinking_of<'r>(&self, reply: &'r Reply) -> Option<&'r Value> {
        let thinking = reply.thinking.as_ref()?;
        (thinking.model == self.target.qualified_name()).then_some(&thinking.data)
    }

    /// Converts each message with `turn_of`, and joins neighbours that have the same role.
    ///
    /// `turn_of` is also told whether the message follows the person's last one. Only there must
    /// signed thinking be sent back.
    pub(super) fn turns(&self, turn_of: impl Fn(&Message, bool) -> Turn) -> Vec<Turn> {
        let messages = self.request.messages;
        let last_question = messages
            .iter()
            .rposition(|message| matches!(message, Message::User { .. }));
        let mut turns: Vec<Turn> = Vec::new();
        for (position, message) in messages.iter().enumerate() {
            let turn = turn_of(message, Some(position) > last_question);
            match turns.last_mut() {
                Some(last) if last.role == turn.role => last.blocks.extend(turn.blocks),
                _ if turn.blocks.is_empty() => {}
                _ => turns.push(turn),
            }
        }
        turns
    }
}

/// Some providers refuse a block of blank text.
pub(super) fn non_blank(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}
