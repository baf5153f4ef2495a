//! Memories as a model is given them.

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;

use crate::memories::{Memory, MemoryId};

/// One memory, for a model or a client.
#[derive(Serialize)]
pub struct Note {
    id: MemoryId,
    /// `person`, `room` or `org`.
    scope: &'static str,
    author: String,
    date: String,
    text: String,
}

impl Note {
    pub fn of(memory: &Memory, zone: &TimeZone) -> Self {
        Self {
            id: memory.id,
            scope: memory.scope.kind(),
            author: memory.author.name.clone(),
            date: zone.to_datetime(memory.created_at).date().to_string(),
            text: memory.text.clone(),
        }
    }
}

/// A line of JSON for each of the newest memories that fit in `max_chars`, and then how many are
/// left out. The scopes take turns, so that none crowds out another.
pub fn present(scopes: &[Arc<Vec<Memory>>], zone: &TimeZone, max_chars: usize) -> Option<String> {
    let longest = scopes.iter().map(|memories| memories.len()).max()?;
    let of_age = |age: usize| scopes.iter().filter_map(move |memories| memories.get(age));
    let mut lines = Vec::new();
    let mut chars = 0;
    for memory in (0..longest).flat_map(of_age) {
        let line = json!(Note::of(memory, zone)).to_string();
        chars += line.chars().count();
        if chars > max_chars {
            break;
        }
        lines.push(line);
    }
    let total: usize = scopes.iter().map(|memories| memories.len()).sum();
    if lines.len() < total {
        let rest = json!({ "olderNotes": total - lines.len(), "foundWith": "memorySearch" });
        lines.push(rest.to_string());
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
