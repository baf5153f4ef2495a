//! Text that is too long to show a model at once. It sees the head and tail, and can page through
//! the rest until the turn ends.

use std::sync::{Arc, LazyLock};

use assent_ai::{ToolCall, ToolDef, estimate_tokens};
use assent_gate::{ToolError, ToolResult};
use regex::RegexBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::OwnSchema;

pub const READ_MORE: &str = "readMore";
const MAX_BYTES: usize = 64 << 20;
/// What the words around a cut cost.
const MARKER_TOKENS: usize = 48;
const BEFORE_MATCH_BYTES: usize = 80;

static SCHEMA: LazyLock<OwnSchema<ReadMore>> = LazyLock::new(OwnSchema::derive);
static TOOL: LazyLock<Arc<ToolDef>> =
    LazyLock::new(|| SCHEMA.tool(READ_MORE, "Reads on in a text that was cut, or in a log."));

#[derive(Deserialize, JsonSchema)]
pub struct ReadMore {
    /// The number of a text that was cut in this turn.
    id: Option<usize>,
    /// Or the name of a log, from any turn.
    pub log: Option<String>,
    #[serde(default)]
    offset: usize,
    /// Skips to where these words next occur.
    find: Option<String>,
}

impl ReadMore {
    pub fn of(call: &ToolCall) -> ToolResult<Self> {
        SCHEMA.parse(call)
    }

    /// Some models fill every argument, with an empty value for one that they don't mean.
    pub fn names_a_log(&self) -> bool {
        self.log.as_ref().is_some_and(|log| !log.trim().is_empty())
    }
}

/// The whole of each text that was cut during a turn.
#[derive(Default)]
pub struct OversizedResults {
    texts: Vec<String>,
    /// The model has been told of a log, which `readMore` reads too.
    pub has_logs: bool,
}

impl OversizedResults {
    /// Offered once there is something to read.
    pub fn tool(&self) -> Option<Arc<ToolDef>> {
        (self.has_logs || !self.texts.is_empty()).then(|| TOOL.clone())
    }

    /// Returns `text` in at most `tokens`, and keeps the whole of it if it had to be cut.
    pub fn fit(&mut self, text: String, tokens: usize) -> String {
        if estimate_tokens(&text) <= tokens {
            return text;
        }
        if self.texts.iter().map(String::len).sum::<usize>() + text.len() > MAX_BYTES {
            return abridge(text, tokens);
        }
        let (head, tail) = ends(&text, tokens);
        let id = self.texts.len() + 1;
        let offset = head.len();
        let left_out = text.len() - head.len() - tail.len();
        let shown = format!(
            "{head}\n[{left_out} bytes cut; {READ_MORE} with id {id}, offset {offset}]\n{tail}"
        );
        self.texts.push(text);
        shown
    }

    /// Answers a call of `readMore` that names no log.
    pub fn page(&self, request: ReadMore, tokens: usize) -> ToolResult<String> {
        let id = request.id.unwrap_or(0);
        let text = id.checked_sub(1).and_then(|index| self.texts.get(index));
        let text = text.ok_or_else(|| {
            ToolError::not_found("an id lasts for one turn; give a log, or call its tool again")
        })?;
        page_of(text, &format!("id {id}"), request, tokens)
    }
}

/// The part of a text that a call of `readMore` asks for.
pub fn page_of(text: &str, label: &str, request: ReadMore, tokens: usize) -> ToolResult<String> {
    let ReadMore { offset, find, .. } = request;
    if offset >= text.len() {
        return Err(ToolError::invalid(format!(
            "it ends at offset {}",
            text.len()
        )));
    }
    let mut start = text.floor_char_boundary(offset);
    if let Some(words) = find.filter(|words| !words.is_empty()) {
        let pattern = RegexBuilder::new(&regex::escape(&words))
            .case_insensitive(true)
            .build();
        let found = pattern
            .map_err(|_| ToolError::invalid("find is too long"))?
            .find_at(text, start);
        let found = found.ok_or_else(|| {
            ToolError::not_found(format!("that does not occur after offset {start}"))
        })?;
        start = text
            .floor_char_boundary(found.start().saturating_sub(BEFORE_MATCH_BYTES))
            .max(start);
    }
    let rest = &text[start..];
    let page = &rest[..rest.floor_char_boundary(bytes_for(tokens))];
    Ok(format!(
        "[{label}, offsets {start} to {} of {}]\n{page}",
        start + page.len(),
        text.len()
    ))
}

/// `text`, in at most `tokens`, with nothing kept of the middle.
pub fn abridge(text: String, tokens: usize) -> String {
    if estimate_tokens(&text) <= tokens {
        return text;
    }
    let (head, tail) = ends(&text, tokens);
    format!(
        "{head}\n[{} bytes cut]\n{tail}",
        text.len() - head.len() - tail.len()
    )
}

/// The head and tail that fit. They never meet, since `text` is longer than `tokens`.
fn ends(text: &str, tokens: usize) -> (&str, &str) {
    let bytes = bytes_for(tokens).min(text.len());
    (
        &text[..text.floor_char_boundary(bytes - bytes / 4)],
        &text[text.ceil_char_boundary(text.len() - bytes / 4)..],
    )
}

/// No script is estimated at fewer than two bytes a token.
fn bytes_for(tokens: usize) -> usize {
    2 * tokens.saturating_sub(MARKER_TOKENS).max(tokens / 2)
}
