//! Turns a server's answer to a call into the tool's result.

use assent_base::{json, text::first_and_last_words};
use assent_gate::{Output, ToolError, ToolResult};
use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};

use super::say;

const ERROR_CHARS: usize = 2_000;

/// What a call that succeeded came to.
pub struct CallOutput {
    /// Its text, or its structured content, or an object with both if each says something.
    pub result: Value,
    pub text: String,
}

/// All that an answer says, for a person to read.
pub fn words_of(answer: &CallToolResult) -> String {
    let blocks: Vec<_> = answer.content.iter().map(block_text).collect();
    match &answer.structured_content {
        Some(content) if blocks.is_empty() && !json::is_too_deep(content) => format!("{content:#}"),
        _ => blocks.join("\n"),
    }
}

/// Its pictures go to `output`.
pub fn read_result(answer: CallToolResult, output: &Output) -> ToolResult<CallOutput> {
    for encoded in answer.content.iter().filter_map(picture_in) {
        // The gate says so of a picture that is none.
        output.add_picture(BASE64_STANDARD.decode(encoded).unwrap_or_default());
    }
    let blocks: Vec<_> = answer.content.iter().map(block_text).collect();
    let text = blocks.join("\n");
    let structured = answer.structured_content.map(|content| {
        // The call has been made, so its result is not refused. As text it can be stored and shown
        // safely.
        if json::is_too_deep(&content) {
            Value::String(content.to_string())
        } else {
            content
        }
    });
    if answer.is_error == Some(true) {
        let cause = match structured {
            Some(content) if text.is_empty() => content.to_string(),
            _ => text.trim().to_owned(),
        };
        return Err(ToolError::failed(if cause.is_empty() {
            say::tool_gave_no_reason().to_string()
        } else {
            first_and_last_words(&cause, ERROR_CHARS)
        }));
    }
    let result = match structured {
        Some(content) if text.is_empty() => content,
        Some(content) if !is_repeated(&content, &blocks) => {
            json!({ "text": text, "structuredContent": content })
        }
        _ => Value::String(text.clone()),
    };
    Ok(CallOutput { result, text })
}

/// Whether the text says all that the structured content does. The SDKs wrap a value that is no
/// object in one with a single field, and write each item of a list as a block of its own.
fn is_repeated(content: &Value, blocks: &[String]) -> bool {
    let spells = |block: &String, value: &Value| {
        value == block.as_str() || serde_json::from_str(block).is_ok_and(|it: Value| it == *value)
    };
    let in_one_block = |value: &Value| blocks.iter().any(|block| spells(block, value));
    let in_a_block_each = |items: &Vec<Value>| {
        items.len() == blocks.len() && blocks.iter().zip(items).all(|(it, item)| spells(it, item))
    };
    let fields = content.as_object().filter(|fields| fields.len() == 1);
    let wrapped = fields.and_then(|fields| fields.values().next());
    in_one_block(content)
        || wrapped.is_some_and(|it| in_one_block(it) || it.as_array().is_some_and(in_a_block_each))
}

/// A picture, in base64.
fn picture_in(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Image(image) => Some(&image.data),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::BlobResourceContents {
                mime_type: Some(media_type),
                blob,
                ..
            } if media_type.starts_with("image/") => Some(blob),
            _ => None,
        },
        _ => None,
    }
}

fn block_text(block: &ContentBlock) -> String {
    match block {
        _ if picture_in(block).is_some() => "[a picture]".to_owned(),
        ContentBlock::Text(text) => text.text.clone(),
        ContentBlock::ResourceLink(link) => format!("{}: {}", link.name, link.uri),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text.clone(),
            _ => "[a binary file, not shown]".to_owned(),
        },
        _ => "[a sound, not shown]".to_owned(),
    }
}
