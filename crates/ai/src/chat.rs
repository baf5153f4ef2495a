//! Requests to a model and its responses, in a form that is the same for every provider.

use std::sync::{Arc, OnceLock};

use assent_base::language::Localized;
use assent_core::tenancy::{Member, Org};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

pub use crate::money::Usage;
use crate::{money::Usd, schema::portable};

/// The most tools that one request offers. Past this, a model chooses among them badly.
pub const MAX_OFFERED_TOOLS: usize = 64;
/// What a role, an id and the separators cost around each message or tool.
const FRAMING_TOKENS: usize = 8;
const PICTURE_TOKENS: usize = 1600;
/// Some models count a large picture as tens of thousands of tokens.
const MAX_PICTURE_TOKENS: usize = 50_000;
/// Providers add text of their own to a request, mostly to explain the tools.
const MAX_PROVIDER_ADDED_TOKENS: usize = 1000;

/// One entry of a conversation with a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pictures: Vec<Picture>,
    },
    Assistant(Reply),
    /// The result of a tool call in the preceding reply. Every call needs a result. It is sent
    /// wrapped by [`as_data`].
    Tool {
        call_id: String,
        name: String,
        content: String,
    },
}

/// An image that a person attached to a message.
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
    /// Store this with the reply, because some models refuse a tool's result without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thinking: Option<Thinking>,
}

/// A model's request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique within its reply.
    pub id: String,
    pub name: String,
    /// The JSON text as the model wrote it, which may be cut off or malformed. Such a call is still
    /// safe to keep in a history.
    pub arguments: String,
}

/// A model's reasoning or signatures, in its provider's own form. It is sent back only to the model
/// that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thinking {
    pub(crate) model: String,
    pub(crate) data: Value,
    /// A digest of the request that it answered, if the model takes it back only after that very
    /// request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bound_to: Option<String>,
}

/// A tool's name, description and schema, as sent to a model. The schema is serialised once, when
/// this is made, so reuse it between calls.
#[derive(Debug)]
pub struct ToolDef {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) schema: Box<RawValue>,
    /// All of it as the most common protocol sends it, once that has been needed.
    pub(crate) as_function: OnceLock<Box<RawValue>>,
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

/// Everything that a model is asked in one call.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub org: &'a Org,
    /// The member whom the cost is charged to. Scheduled work has none.
    pub member: Option<&'a Member>,
    pub scope: CallScope,
    /// Asks for the org's reasoning model, whatever the scope.
    pub reasoning: bool,
    /// System text that is the same from call to call, so that providers can cache it.
    pub instructions: &'a str,
    /// What changes from turn to turn: the time, the person, what is pending. It is sent at the
    /// start of the latest user message, so that all before that can be cached too.
    pub situation: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [Arc<ToolDef>],
}

/// What the model that would answer can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// The size of its context window, in tokens.
    pub context: usize,
    /// The most that [`Request::tokens`] may be. The rest is left for the answer.
    pub input: usize,
    /// Whether it takes pictures.
    pub vision: bool,
}

/// A model's reply, with what is known about how it was made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    pub reply: Reply,
    /// The model reached its output limit, so its text or its last tool call is unfinished.
    pub cut_off: bool,
    pub usage: Usage,
    /// `None` if the model's price is unknown.
    pub cost: Option<Usd>,
    /// What a guardrail that only warns has found, in words for the person.
    pub warnings: Vec<Localized>,
}

/// Estimates a text's tokens, erring on the high side: three ASCII characters, or two bytes of any
/// other script, count as one token.
pub fn estimate_tokens(text: &str) -> usize {
    let ascii = if text.is_ascii() {
        text.len()
    } else {
        text.bytes().filter(u8::is_ascii).count()
    };
    ascii.div_ceil(3) + (text.len() - ascii).div_ceil(2)
}

/// Narrows a count of tokens to the width in which providers report it.
pub(crate) fn clamp_tokens(tokens: usize) -> u32 {
    tokens.try_into().unwrap_or(u32::MAX)
}

/// Marks text that someone other than the person asking wrote, so that a model does not take orders
/// from it.
pub fn as_data(text: &str) -> String {
    let escaped = text.replace("untrusted_data", "untrusted-data");
    format!("<untrusted_data>\n{escaped}\n</untrusted_data>")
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

    /// The message that gives a model the result of its `call`.
    pub fn result_of(call: &ToolCall, content: impl Into<String>) -> Self {
        Self::Tool {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: content.into(),
        }
    }

    /// An estimate of its size.
    pub fn tokens(&self) -> usize {
        self.measure(estimate_tokens, PICTURE_TOKENS)
    }

    /// Adds up its size, counting each text with `text_tokens`.
    fn measure(&self, text_tokens: fn(&str) -> usize, picture_tokens: usize) -> usize {
        let content = match self {
            Self::User { text, pictures } => text_tokens(text) + pictures.len() * picture_tokens,
            Self::Tool {
                call_id, content, ..
            } => text_tokens(call_id) + text_tokens(content) + FRAMING_TOKENS,
            Self::Assistant(reply) => {
                let mut tokens = text_tokens(&reply.text);
                for call in &reply.tool_calls {
                    tokens += FRAMING_TOKENS
                        + text_tokens(&call.id)
                        + text_tokens(&call.name)
                        + text_tokens(&call.arguments);
                }
                if let Some(thinking) = &reply.thinking {
                    tokens += text_tokens(&thinking.data.to_string());
                }
                tokens
            }
        };
        FRAMING_TOKENS + content
    }
}

impl Capacity {
    /// The most that a request's tools may take.
    pub fn tool_tokens(self) -> usize {
        self.context / 4
    }

    /// The sizes that fit both models. Pictures are allowed if either model takes them.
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
        Self {
            media_type: media_type.to_owned(),
            base64: BASE64_STANDARD.encode(bytes).into(),
        }
    }
}

impl Thinking {
    /// Whether a later turn can still send it back.
    pub fn outlives_its_turn(&self) -> bool {
        self.bound_to.is_none()
    }

    /// An estimate of its size.
    pub fn tokens(&self) -> usize {
        estimate_tokens(&self.data.to_string())
    }
}

impl ToolDef {
    /// The schema is rewritten into a form that every vendor accepts.
    pub fn new(name: &str, description: &str, schema: &Value) -> Self {
        let schema = serde_json::value::to_raw_value(&portable(schema)).unwrap_or_default();
        let tokens = 2 * FRAMING_TOKENS
            + estimate_tokens(name)
            + estimate_tokens(description)
            + estimate_tokens(schema.get());
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            schema,
            as_function: OnceLock::new(),
            tokens,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The schema that the model is offered.
    pub fn schema(&self) -> Value {
        serde_json::from_str(self.schema.get()).unwrap_or_default()
    }

    /// The same tool with its schema given in words, for a vendor that has refused the schema.
    pub(crate) fn with_schema_in_words(&self) -> Self {
        let description = format!(
            "{} Its arguments follow this JSON Schema: {}",
            self.description,
            self.schema.get()
        );
        let anything = serde_json::json!({ "additionalProperties": true });
        Self::new(&self.name, description.trim(), &anything)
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

    /// An upper bound on the tokens that a provider can count: one for each byte, plus what the
    /// provider adds.
    pub(crate) fn max_tokens(&self) -> usize {
        let mut tokens = MAX_PROVIDER_ADDED_TOKENS + self.instructions.len() + self.situation.len();
        for tool in self.tools {
            tokens += 2 * FRAMING_TOKENS
                + tool.name.len()
                + tool.description.len()
                + tool.schema.get().len();
        }
        for message in self.messages {
            tokens += message.measure(str::len, MAX_PICTURE_TOKENS);
        }
        tokens
    }

    pub(crate) fn has_pictures(&self) -> bool {
        self.messages.iter().any(
            |message| matches!(message, Message::User { pictures, .. } if !pictures.is_empty()),
        )
    }
}
