//! A chat call, and the views of it that several protocols share.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;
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
    /// The text to send for the user message at `position`. The latest begins with the situation.
    /// Many models take no system message but the first.
    pub(super) fn user_text<'t>(&self, position: usize, text: &'t str) -> Cow<'t, str> {
        let situation = self.request.situation;
        if situation.is_empty() {
            return text.into();
        }
        let text = without_situation_tags(text);
        if self.latest_user_message() != Some(position) {
            return text;
        }
        let situation = without_situation_tags(situation);
        format!("<situation>\n{situation}\n</situation>\n\n{text}").into()
    }

    /// Whether the message at `position` ends the earlier turns, which the next turn sends again.
    pub(super) fn ends_history(&self, position: usize) -> bool {
        self.latest_user_message() == Some(position + 1)
    }

    /// Whether a later request is likely to start with all up to and including this message. In a
    /// loop of tool calls, each request starts with the one before.
    pub(super) fn is_cache_point(&self, position: usize) -> bool {
        let rest = self.request.messages.get(position..);
        matches!(rest, Some([Message::Tool { .. }])) || self.ends_history(position)
    }

    fn latest_user_message(&self) -> Option<usize> {
        let mut messages = self.request.messages.iter();
        messages.rposition(|message| matches!(message, Message::User { .. }))
    }

    /// A reply's thinking, if it is this model's own.
    pub(super) fn thinking_of<'r>(&self, reply: &'r Reply) -> Option<&'r Value> {
        let thinking = reply.thinking.as_ref()?;
        let is_own = thinking.model == self.target.qualified_name();
        (is_own && self.sends_thinking).then_some(&thinking.data)
    }

    /// For each message, whether its thinking may be sent back.
    ///
    /// Claude signs its thinking together with all that came before it, and refuses it after
    /// anything else. Loading a tool or abridging a result changes that, so each piece of thinking
    /// is stored with a digest of its request, and left out once that no longer matches.
    pub(super) fn valid_thinking(&self) -> Vec<bool> {
        let messages = self.request.messages;
        if messages.iter().all(|it| self.bound_to(it).is_none()) {
            return vec![false; messages.len()];
        }
        self.binding().is_valid
    }

    /// The digest of the whole request, to which the answer's thinking is bound.
    pub(super) fn digest(&self) -> String {
        self.binding().so_far.finish()
    }

    /// The digest of the request that a message's thinking answered.
    fn bound_to<'m>(&self, message: &'m Message) -> Option<&'m str> {
        let Message::Assistant(reply) = message else {
            return None;
        };
        self.thinking_of(reply)?;
        reply.thinking.as_ref()?.bound_to.as_deref()
    }

    fn binding(&self) -> Binding {
        let request = &self.request;
        let mut so_far = RequestDigest::default();
        so_far.add(request.instructions);
        for tool in request.tools {
            so_far.add(&tool.name);
            so_far.add(&tool.description);
            so_far.add(tool.schema.get());
        }
        let latest_user_message = self.latest_user_message();
        let mut is_valid = Vec::with_capacity(request.messages.len());
        for (position, message) in request.messages.iter().enumerate() {
            if latest_user_message == Some(position) {
                so_far.add(request.situation);
            }
            let bound_to = self.bound_to(message);
            let still_matches = bound_to.is_some_and(|digest| digest == so_far.finish());
            is_valid.push(still_matches);
            so_far.add(&serde_json::json!([message, still_matches]).to_string());
        }
        Binding { is_valid, so_far }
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

/// See [`ChatCall::valid_thinking`].
struct Binding {
    is_valid: Vec<bool>,
    so_far: RequestDigest,
}

#[derive(Default)]
struct RequestDigest(Sha256);

impl RequestDigest {
    fn add(&mut self, text: &str) {
        self.0.update(text.len().to_le_bytes());
        self.0.update(text);
    }

    fn finish(&self) -> String {
        hex::encode(self.0.clone().finalize())
    }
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

/// People's words, in a message or quoted in the situation, must neither begin one nor end it.
fn without_situation_tags(text: &str) -> Cow<'_, str> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)<(/?situation)").expect("a valid pattern"));
    if !text.contains('<') {
        return text.into();
    }
    TAG.replace_all(text, "&lt;$1")
}

/// Some providers refuse a block of blank text.
pub(super) fn non_blank(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}
