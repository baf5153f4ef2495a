//! A conversation with a model, in no provider's terms.

use std::sync::Arc;

use assent_core::tenancy::{Member, Org};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

/// What a role, an id and the separators cost around each message or tool.
const FRAMING_TOKENS: usize = 8;
const PICTURE_TOKENS: usize = 1600;
/// Some models count a large picture as tens of thousands.
const MOST_PICTURE_TOKENS: usize = 50_000;
const MOST_ADDED_TOKENS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pictures: Vec<Picture>,
    },
    Assistant(Reply),
    /// The result of one of the calls in the reply before it. Each call needs one. It is sent
    /// marked as data.
    Tool {
        call_id: String,
        name: String,
        content: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// Such as `image/png`.
    pub media_type: String,
    pub base64: Arc<str>,
}

/// What a model said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// Keep it with the reply: some models refuse a tool's result without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thinking: Option<Thinking>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique within its reply.
    pub id: String,
    pub name: String,
    /// As the model wrote them, so perhaps cut off or malformed. Such a call is still safe to keep
    /// in a history.
    pub arguments: String,
}

/// A model's reasoning or signatures, in its provider's own form. It is sent back only to the model
/// that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thinking {
    pub(super) model: String,
    pub(super) data: Value,
}

/// A tool as a model is told of it. Make it once and keep it: its schema is serialised here, not at
/// each call.
#[derive(Debug)]
pub struct ToolDef {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) schema: Box<RawValue>,
    tokens: usize,
}

/// What a call is for. It picks the model, and labels the spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum CallScope {
    Utility,
    Generator,
    Agent,
    Mcp,
    Workflow,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub org: &'a Org,
    /// Who the spend is put down to; nobody, for scheduled work.
    pub member: Option<&'a Member>,
    pub scope: CallScope,
    /// Takes the reasoning model, whatever the scope.
    pub reasoning: bool,
    /// System text that is the same from call to call, so that providers can cache it.
    pub instructions: &'a str,
    /// System text that changes: the time, the person, what is pending.
    pub situation: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [Arc<ToolDef>],
}

/// What the model that would answer can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// Its whole context.
    pub context: usize,
    /// The most that [`Request::tokens`] may be. The rest is left for the answer.
    pub input: usize,
    pub vision: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    pub reply: Reply,
    /// It hit its output limit, so its text or its last call is unfinished.
    pub cut_off: bool,
    pub usage: Usage,
    /// What a guardrail that only warns has found, in words for the person.
    pub warnings: Vec<String>,
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// All of the input, cached or not.
    pub input: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// Reasoning included.
    pub output: u32,
}

/// An estimate that errs on the high side: three ASCII characters to a token, and any other script
/// by its bytes.
pub fn estimate_tokens(text: &str) -> usize {
    let ascii = if text.is_ascii() {
        text.len()
    } else {
        text.bytes().filter(u8::is_ascii).count()
    };
    ascii.div_ceil(3) + (text.len() - ascii).div_ceil(2)
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User {
            text: text.into(),
            pictures: Vec::new(),
        }
    }

    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant(Reply {
            text: text.into(),
            ..Reply::default()
        })
    }

    pub fn result_of(call: &ToolCall, content: impl Into<String>) -> Self {
        Self::Tool {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: content.into(),
        }
    }

    pub fn tokens(&self) -> usize {
        self.measure(estimate_tokens, PICTURE_TOKENS)
    }

    fn measure(&self, of: fn(&str) -> usize, picture: usize) -> usize {
        FRAMING_TOKENS
            + match self {
                Self::User { text, pictures } => of(text) + pictures.len() * picture,
                Self::Tool {
                    call_id, content, ..
                } => of(call_id) + of(content) + FRAMING_TOKENS,
                Self::Assistant(Reply {
                    text,
                    tool_calls,
                    thinking,
                }) => {
                    let call = |call: &ToolCall| {
                        FRAMING_TOKENS + of(&call.id) + of(&call.name) + of(&call.arguments)
                    };
                    let thinking = thinking
                        .as_ref()
                        .map_or(0, |thinking| of(&thinking.data.to_string()));
                    of(text) + tool_calls.iter().map(call).sum::<usize>() + thinking
                }
            }
    }
}

impl Capacity {
    /// What fits both, with pictures if either takes them.
    #[must_use]
    pub fn shared_with(self, other: Self) -> Self {
        let context = self.context.min(other.context);
        let input = self.input.min(other.input);
        Self {
            context,
            input,
            vision: self.vision || other.vision,
        }
    }
}

impl Picture {
    pub fn new(media_type: &str, bytes: &[u8]) -> Self {
        use base64::{Engine, prelude::BASE64_STANDARD};
        Self {
            media_type: media_type.to_owned(),
            base64: BASE64_STANDARD.encode(bytes).into(),
        }
    }
}

impl ToolDef {
    pub fn new(name: &str, description: &str, schema: &Value) -> Self {
        let schema = serde_json::value::to_raw_value(schema).unwrap_or_default();
        let tokens = 2 * FRAMING_TOKENS
            + [name, description, schema.get()]
                .map(estimate_tokens)
                .iter()
                .sum::<usize>();
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            schema,
            tokens,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its description and its schema.
    pub fn texts(&self) -> [&str; 2] {
        [&self.description, self.schema.get()]
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }
}

impl<'a> Request<'a> {
    /// A request with no system text and no tools.
    pub fn new(
        org: &'a Org,
        member: Option<&'a Member>,
        scope: CallScope,
        messages: &'a [Message],
    ) -> Self {
        Self {
            org,
            member,
            scope,
            reasoning: false,
            instructions: "",
            situation: "",
            messages,
            tools: &[],
        }
    }

    /// An estimate of all that is sent.
    pub fn tokens(&self) -> usize {
        estimate_tokens(self.instructions)
            + estimate_tokens(self.situation)
            + self.tools.iter().map(|tool| tool.tokens).sum::<usize>()
            + self.messages.iter().map(Message::tokens).sum::<usize>()
    }

    /// The most tokens that it can be counted as: one for each byte, and what a provider adds to
    /// explain tools.
    pub(super) fn most_tokens(&self) -> usize {
        let tool = |tool: &Arc<ToolDef>| {
            2 * FRAMING_TOKENS + tool.name.len() + tool.description.len() + tool.schema.get().len()
        };
        MOST_ADDED_TOKENS
            + self.instructions.len()
            + self.situation.len()
            + self.tools.iter().map(tool).sum::<usize>()
            + self
                .messages
                .iter()
                .map(|message| message.measure(str::len, MOST_PICTURE_TOKENS))
                .sum::<usize>()
    }

    pub(super) fn has_pictures(&self) -> bool {
        self.messages.iter().any(
            |message| matches!(message, Message::User { pictures, .. } if !pictures.is_empty()),
        )
    }
}
