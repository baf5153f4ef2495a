//! Sends a chat call in its provider's protocol, and reads the response as it streams in.

use assent_base::json;
use assent_core::say;
use tokio::sync::watch;

use super::{
    anthropic, bedrock,
    call::ChatCall,
    frames::Frames,
    gemini,
    inline::{Habits, InlineText},
    ollama, openai,
    partial::PartialResponse,
    responses,
};
use crate::{chat::Response, endpoint::ProviderError, vendors::Wire};

const MAX_RESPONSE_BYTES: usize = 32 << 20;
/// Words in the ids of models whose prompt already holds `<think>`, and that write only its end.
const THINK_UNMARKED: [&str; 5] = ["deepseek-r1", "minimax", "qwen3.", "qwq", "thinking"];

/// Makes one try at a call. `written` is emptied, and then gets the reply's text as it arrives.
pub async fn stream(
    call: ChatCall<'_>,
    written: Option<&watch::Sender<String>>,
) -> Result<Response, ProviderError> {
    let endpoint = call.target.endpoint;
    let wire = call.wire;
    let (url, body) = match wire {
        Wire::Chat => openai::request(&call)?,
        Wire::Responses => responses::request(&call)?,
        Wire::Messages => anthropic::request(&call)?,
        Wire::Gemini => gemini::request(&call)?,
        Wire::Converse => bedrock::request(&call)?,
        Wire::Ollama => ollama::request(&call)?,
    };
    if let Some(written) = written {
        written.send_if_modified(|earlier| !std::mem::take(earlier).is_empty());
    }
    let mut response = endpoint.send(url, Some(body)).await?;
    let mut frames = Frames::new(wire);
    let mut received = 0;
    let model = call.target.model.to_lowercase();
    let habits = Habits {
        is_parsed: matches!(wire, Wire::Messages | Wire::Gemini | Wire::Responses),
        thinks_unmarked: THINK_UNMARKED.iter().any(|word| model.contains(word)),
    };
    let mut partial = PartialResponse {
        sorted: InlineText::new(habits),
        ..PartialResponse::default()
    };
    loop {
        let next_chunk = async { Ok(response.chunk().await?) };
        let chunk = endpoint.with_timeout(next_chunk).await?;
        received += chunk.as_ref().map_or(0, |chunk| chunk.len());
        if received > MAX_RESPONSE_BYTES {
            return Err(ProviderError::broken(say::ai::cause_too_large(
                MAX_RESPONSE_BYTES >> 20,
            )));
        }
        frames.feed(chunk.as_deref(), |name, data| {
            read_event(wire, &mut partial, name, &json::repair(data))
        })?;
        partial.sort_text();
        if chunk.is_none() {
            let response = partial.finish(&call)?;
            if let Some(written) = written {
                written.send_if_modified(|draft| {
                    let differs = *draft != response.reply.text;
                    draft.clone_from(&response.reply.text);
                    differs
                });
            }
            return Ok(response);
        }
        if let Some(written) = written.filter(|_| !partial.sorted.may_be_thinking()) {
            written.send_if_modified(|draft| partial.sorted.update_draft(draft));
        }
    }
}

fn read_event(
    wire: Wire,
    partial: &mut PartialResponse,
    name: &str,
    data: &[u8],
) -> Result<(), ProviderError> {
    match wire {
        Wire::Chat => openai::read(partial, serde_json::from_slice(data)?),
        Wire::Responses => responses::read(partial, &serde_json::from_slice(data)?),
        Wire::Messages => anthropic::read(partial, &serde_json::from_slice(data)?),
        Wire::Gemini => gemini::read(partial, &serde_json::from_slice(data)?),
        Wire::Converse => bedrock::read(partial, name, &serde_json::from_slice(data)?),
        Wire::Ollama => ollama::read(partial, &serde_json::from_slice(data)?),
    }
}
