//! The wire protocols. Each has a `request` that writes a [`Call`], and a `read` that adds one
//! streamed event to an [`Answer`]. Every call streams, so that a silent provider shows, and a
//! cancelled call stops costing.

mod answer;
mod chat;
mod converse;
pub mod embeddings;
mod frames;
mod gemini;
mod messages;
mod ollama;

use std::borrow::Cow;

use answer::{Answer, End};
use assent_base::json;
use frames::Frames;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::{
    Message, Reply, Request, Response, ToolCall, ToolDef, endpoint::ProviderError, resolve::Target,
};

const MAX_ANSWER_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Wire {
    Chat,
    Messages,
    Gemini,
    Converse,
    /// Ollama's own, since its version of `chat` cannot set the context size.
    Ollama,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub target: &'a Target<'a>,
    pub request: Request<'a>,
    pub max_output: u32,
}

impl Call<'_> {
    pub async fn stream(
        self,
        written: Option<&watch::Sender<String>>,
    ) -> Result<Response, ProviderError> {
        let endpoint = self.target.endpoint;
        let wire = self.target.endpoint.vendor.wire;
        let (url, body) = match wire {
            Wire::Chat => chat::request(&self),
            Wire::Messages => messages::request(&self),
            Wire::Gemini => gemini::request(&self),
            Wire::Converse => converse::request(&self),
            Wire::Ollama => ollama::request(&self),
        }?;
        if let Some(written) = written {
            written.send_if_modified(|earlier| !std::mem::take(earlier).is_empty());
        }
        let mut response = endpoint.send(url, Some(body)).await?;
        let mut frames = Frames::new(wire);
        let mut answer = Answer::default();
        let mut received = 0;
        loop {
            let chunk = endpoint
                .patiently(async { Ok(response.chunk().await?) })
                .await?;
            received += chunk.as_ref().map_or(0, |chunk| chunk.len());
            if received > MAX_ANSWER_BYTES {
                return Err(ProviderError::broken(format!(
                    "its answer passed {} MiB",
                    MAX_ANSWER_BYTES >> 20
                )));
            }
            let shown = answer.text.len();
            let mut read = |name: &str, data: &[u8]| match wire {
                Wire::Chat => chat::read(&mut answer, data),
                Wire::Messages => messages::read(&mut answer, &serde_json::from_slice(data)?),
                Wire::Gemini => gemini::read(&mut answer, &serde_json::from_slice(data)?),
                Wire::Converse => converse::read(&mut answer, name, &serde_json::from_slice(data)?),
                Wire::Ollama => ollama::read(&mut answer, &serde_json::from_slice(data)?),
            };
            frames.feed(chunk.as_deref(), |name, data| {
                read(name, &json::repair(data))
            })?;
            if let Some((written, news)) =
                written.zip(answer.text.get(shown..).filter(|news| !news.is_empty()))
            {
                written.send_modify(|text| text.push_str(news));
            }
            if chunk.is_none() {
                return answer.finish(&self);
            }
        }
    }

    /// The stable part first, so that it can be cached. One text, since many models' templates take
    /// only one.
    fn system(&self) -> Cow<'_, str> {
        match (self.request.instructions, self.request.situation) {
            (only, "") | ("", only) => only.into(),
            (stable, changing) => format!("{stable}\n\n{changing}").into(),
        }
    }

    fn thinking_of<'r>(&self, reply: &'r Reply) -> Option<&'r Value> {
        let own = reply
            .thinking
            .as_ref()
            .filter(|thinking| thinking.model == self.target.origin());
        own.map(|thinking| &thinking.data)
    }

    /// The messages as turns of parts, with neighbours of one role joined. `parts_of` is also told
    /// whether the message is in the turn under way, which is the only one whose signed
    /// thinking must go back.
    fn turns(
        &self,
        parts_of: impl Fn(&Message, bool) -> (&'static str, Vec<Value>),
    ) -> Vec<(&'static str, Vec<Value>)> {
        let messages = self.request.messages;
        let asked = messages
            .iter()
            .rposition(|message| matches!(message, Message::User { .. }));
        let mut turns: Vec<(_, Vec<_>)> = Vec::new();
        for (position, message) in messages.iter().enumerate() {
            let (role, parts) = parts_of(message, Some(position) > asked);
            match turns.last_mut() {
                Some((last, earlier)) if *last == role => earlier.extend(parts),
                _ if parts.is_empty() => {}
                _ => turns.push((role, parts)),
            }
        }
        turns
    }
}

/// Marks text that someone other than the person asking wrote, so that a model does not take orders
/// from it.
pub fn as_data(text: &str) -> String {
    format!(
        "<untrusted_data>\n{}\n</untrusted_data>",
        text.replace("untrusted_data", "untrusted-data")
    )
}

/// A body whose tools are written out as they were first serialised.
#[derive(Serialize)]
struct WithTools<Tool> {
    #[serde(flatten)]
    rest: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool>,
}

/// A tool, as the `chat` wire and Ollama's declare one.
#[derive(Serialize)]
struct FunctionTool<'a> {
    r#type: &'static str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
}

impl<'a> FunctionTool<'a> {
    fn new(
        ToolDef {
            name,
            description,
            schema,
            ..
        }: &'a ToolDef,
    ) -> Self {
        Self {
            r#type: "function",
            function: Function {
                name,
                description,
                parameters: schema,
            },
        }
    }
}

impl ToolCall {
    /// Providers refuse a history whose arguments are not an object, or are very deep, even when
    /// their own model wrote them.
    fn sound_arguments(&self) -> &str {
        let parsed = serde_json::from_str::<&RawValue>(&self.arguments)
            .ok()
            .map(RawValue::get);
        parsed
            .filter(|text| text.starts_with('{') && !json::is_text_too_deep(text.as_bytes()))
            .unwrap_or("{}")
    }

    fn input(&self) -> Value {
        serde_json::from_str(self.sound_arguments())
            .unwrap_or_else(|_| Value::Object(Default::default()))
    }
}

/// An id that every provider takes, in place of one that another provider made.
fn short_id(id: &str) -> String {
    hex::encode(Sha256::digest(id)).chars().take(9).collect()
}

fn plain_id(id: &str) -> Cow<'_, str> {
    let plain = id.len() <= 64
        && id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if plain {
        id.into()
    } else {
        short_id(id).into()
    }
}

/// Some wires refuse a blank text.
fn filled(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u32 {
    value
        .as_u64()
        .map_or(0, |count| count.try_into().unwrap_or(u32::MAX))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
