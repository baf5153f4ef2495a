//! A chat call, and the views of it that several protocols share.

use std::borrow::Cow;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{
    chat::{Message, Reply, Request},
    target::ModelTarget,
    vendors::Wire,
};

/// A request, with the model that is to answer it.
#[derive(Clone, Copy)]
pub struct ChatCall<'a> {
    pub target: &'a ModelTarget<'a>,
    pub request: Request<'a>,
    /// The most tokens that the model may write.
    pub max_output: u32,
    pub wire: Wire,
    /// False once the provider has refused the thinking that was sent back.
    pub sends_thinking: bool,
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
        let is_own = thinking.model == self.target.qualified_name();
        (is_own && self.sends_thinking).then_some(&thinking.data)
    }

    /// Which of the request's thinking is still valid.
    ///
    /// Claude signs its thinking together with all that came before it, and refuses it after
    /// anything else. Loading a tool or abridging a result changes that, so each piece of thinking
    /// is stored with a digest of its request, and left out once that no longer matches.
    pub(super) fn binding(&self) -> Binding {
        let request = &self.request;
        let mut so_far = Sha256::new();
        let mut add = |text: &str| {
            so_far.update(text.len().to_le_bytes());
            so_far.update(text);
            hex::encode(so_far.clone().finalize())
        };
        let mut digest = add(&self.system_text());
        for tool in request.tools {
            add(&tool.name);
            add(&tool.description);
            digest = add(tool.schema.get());
        }
        let mut is_valid = Vec::with_capacity(request.messages.len());
        for message in request.messages {
            let still_matches = match message {
                Message::Assistant(reply) if self.thinking_of(reply).is_some() => {
                    let bound_to = reply.thinking.as_ref().and_then(|it| it.bound_to.as_ref());
                    bound_to == Some(&digest)
                }
                _ => false,
            };
            is_valid.push(still_matches);
            digest = add(&serde_json::json!([message, still_matches]).to_string());
        }
        Binding { is_valid, digest }
    }

    /// Converts each message with `turn_of`, which is also given the message's position, and joins
    /// neighbours that have the same role.
    pub(super) fn turns(&self, turn_of: impl Fn(&Message, usize) -> Turn) -> Vec<Turn> {
        let mut turns: Vec<Turn> = Vec::new();
        for (position, message) in self.request.messages.iter().enumerate() {
            let turn = turn_of(message, position);
            match turns.last_mut() {
                Some(last) if last.role == turn.role => last.blocks.extend(turn.blocks),
                _ if turn.blocks.is_empty() => {}
                _ => turns.push(turn),
            }
        }
        turns
    }
}

/// See [`ChatCall::binding`].
pub(super) struct Binding {
    /// For each message, whether its thinking may be sent back.
    pub is_valid: Vec<bool>,
    /// The digest of the whole request, to which the answer's thinking is bound.
    pub digest: String,
}

/// Puts each block of thinking back where it stood in its reply. The keys of `thinking` are those
/// positions.
pub(super) fn insert_thinking(
    blocks: &mut Vec<Value>,
    thinking: Option<&Value>,
    block_of: impl Fn(&Value) -> Option<Value>,
) {
    for (position, thought) in thinking.and_then(Value::as_object).into_iter().flatten() {
        if let Some(block) = block_of(thought) {
            let position: usize = position.parse().unwrap_or_default();
            blocks.insert(position.min(blocks.len()), block);
        }
    }
}

/// Some providers refuse a block of blank text.
pub(super) fn non_blank(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}
