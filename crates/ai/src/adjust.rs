//! Sends a chat call, and sends it again in another form if the provider refuses the form.
//!
//! A provider charges nothing for these refusals. What worked is [remembered](crate::learnt).

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use regex::Regex;
use tokio::sync::watch;

use crate::{
    chat::{Request, Response, ToolDef, clamp_tokens},
    endpoint::{ProviderError, ProviderErrorKind},
    learnt::LearntByModel,
    target::ModelTarget,
    vendors::{MIN_CONTEXT, Wire},
    wire::{self, ChatCall},
};

/// A provider names one refused schema at a time. Past this many, the rest are guessed.
const MAX_NAMED_SCHEMAS: usize = 4;

/// The smallest context that the agent works with.
const MIN_GUESSED_CONTEXT: u32 = 4096;
/// The keywords that a server is likeliest to choke on, where it names no tool.
const HARD_KEYWORDS: [&str; 2] = [r#""pattern":"#, r#""$ref":"#];

/// How Anthropic, Bedrock, Gemini and OpenAI point at a tool by its position.
static TOOL_POSITION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:tools|function_declarations)[.\[](\d+)").ok());

/// Makes one try at a call. `written` gets the reply's text as it arrives.
pub async fn send(
    learnt: &LearntByModel,
    target: &ModelTarget<'_>,
    request: Request<'_>,
    max_output: u32,
    written: Option<&watch::Sender<String>>,
) -> Result<Response, ProviderError> {
    let key = target.key(request.org.id);
    let known = learnt.get(&key);
    let mut refused_schemas = known.refused_schemas.clone();
    let mut lacks_responses = known.lacks_responses;
    let mut sends_thinking = true;
    loop {
        let tools = with_schemas_in_words(request.tools, &refused_schemas);
        let wire = match target.endpoint.vendor.wire {
            Wire::Responses if lacks_responses => Wire::Chat,
            wire => wire,
        };
        let call = ChatCall {
            target,
            request: Request {
                tools: &tools,
                ..request
            },
            max_output,
            wire,
            sends_thinking,
        };
        let error = match wire::stream(call, written).await {
            Ok(response) => {
                if lacks_responses != known.lacks_responses
                    || refused_schemas != known.refused_schemas
                {
                    learnt.update(key, |learnt| {
                        learnt.lacks_responses = lacks_responses;
                        learnt.refused_schemas = refused_schemas;
                    });
                }
                return Ok(response);
            }
            Err(error) => error,
        };
        match error.kind {
            ProviderErrorKind::NotFound if wire == Wire::Responses => lacks_responses = true,
            ProviderErrorKind::StaleThinking if sends_thinking => sends_thinking = false,
            ProviderErrorKind::BadSchema => {
                let tried = refused_schemas.len() - known.refused_schemas.len();
                let mut suspects = request.tools.to_vec();
                suspects.retain(|tool| !refused_schemas.contains(&tool.name));
                if suspects.is_empty() {
                    return Err(error);
                }
                if let Some(named) = named_tool(&error, request.tools)
                    && !refused_schemas.contains(&named.name)
                    && tried < MAX_NAMED_SCHEMAS
                {
                    suspects = vec![named.clone()];
                } else if suspects.iter().any(has_hard_keyword) {
                    suspects.retain(has_hard_keyword);
                }
                refused_schemas.extend(suspects.iter().map(|tool| tool.name.clone()));
            }
            ProviderErrorKind::TooLong(named) => {
                if let Some(context) = smaller_context(named, &call) {
                    learnt.update(key, |learnt| learnt.context = Some(context));
                }
                return Err(error);
            }
            _ => return Err(error),
        }
    }
}

/// The context to assume after a call was too long, given the size that the provider `named`.
///
/// If the call should have fitted that size, the estimate was low, and a quarter is taken off. That
/// stops at half the size, so that one odd request cannot leave a whole org with no room.
fn smaller_context(named: Option<u32>, call: &ChatCall<'_>) -> Option<u32> {
    let assumed = call.target.context();
    let sent = clamp_tokens(call.request.tokens()).saturating_add(call.max_output);
    let lowered = sent.min(assumed) / 4 * 3;
    let context = match named {
        Some(named) if named < sent.min(assumed) => named,
        // A picture's size is only guessed, so it shows nothing about the estimate of text.
        _ if call.request.has_pictures() => named?,
        Some(named) => lowered.max(named / 2),
        None => lowered.max(MIN_GUESSED_CONTEXT),
    };
    Some(context.min(assumed).max(MIN_CONTEXT))
}

fn with_schemas_in_words<'a>(
    tools: &'a [Arc<ToolDef>],
    refused: &[String],
) -> Cow<'a, [Arc<ToolDef>]> {
    if refused.is_empty() {
        return tools.into();
    }
    let offered = tools.iter().map(|tool| {
        if refused.contains(&tool.name) {
            Arc::new(tool.with_schema_in_words())
        } else {
            tool.clone()
        }
    });
    offered.collect()
}

fn has_hard_keyword(tool: &Arc<ToolDef>) -> bool {
    let schema = tool.schema.get();
    HARD_KEYWORDS.iter().any(|keyword| schema.contains(keyword))
}

/// The tool that an error points at, by its name or by its position.
fn named_tool<'a>(error: &ProviderError, tools: &'a [Arc<ToolDef>]) -> Option<&'a Arc<ToolDef>> {
    let message = &error.message;
    let is_quoted = |tool: &&Arc<ToolDef>| message.contains(&format!("'{}'", tool.name));
    tools.iter().find(is_quoted).or_else(|| {
        let found = TOOL_POSITION.as_ref()?.captures_iter(message).last()?;
        tools.get(found.get(1)?.as_str().parse::<usize>().ok()?)
    })
}
