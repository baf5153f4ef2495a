//! Finds memories by their words. They are sealed, so this is done outside the database.

use std::{cmp::Reverse, collections::BTreeSet};

use assent_base::error::Result;
use assent_core::tenancy::name_key;
use assent_gate::{Caller, ToolResult};
use assent_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    memories::{self, Memory},
    notes::Note,
    scope::Scope,
};

const MAX_FOUND: usize = 20;
const MAX_WORDS: usize = 32;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchArgs {
    /// A few keywords.
    query: String,
}

#[derive(Serialize)]
pub struct Found {
    /// How many there are in all. Only the best are given.
    matches: usize,
    notes: Vec<Note>,
}

/// The tool `memorySearch`.
pub async fn search(store: Store, caller: Caller, args: SearchArgs) -> ToolResult<Found> {
    let found = matching(&store, &caller, &args.query).await?;
    let best = found.iter().take(MAX_FOUND);
    Ok(Found {
        matches: found.len(),
        notes: best.map(|it| Note::of(it, caller.member.zone())).collect(),
    })
}

/// The memories that apply to the caller and hold any word of `query`, in their text or their
/// author's name. Those with more of its words come first, and then the newest. With no words, it
/// gives them all.
pub async fn matching(mut store: &Store, caller: &Caller, query: &str) -> Result<Vec<Memory>> {
    let query = name_key(query);
    let words: BTreeSet<_> = query.unicode_words().take(MAX_WORDS).map(stem).collect();
    let mut scored = Vec::new();
    for scope in Scope::applying(&mut store, caller).await? {
        for memory in memories::of(&mut store, caller.org(), &scope).await? {
            let text = name_key(&format!("{} {}", memory.author.name, memory.text));
            let score = words.iter().filter(|word| text.contains(**word)).count();
            if score > 0 || words.is_empty() {
                scored.push((score, memory));
            }
        }
    }
    scored.sort_by_key(|(score, memory)| Reverse((*score, memory.created_at)));
    Ok(scored.into_iter().map(|(_, memory)| memory).collect())
}

/// A word is looked for inside longer ones, so without a plural's s it finds both forms.
fn stem(word: &str) -> &str {
    let singular = word.strip_suffix('s');
    singular.filter(|it| it.len() > 2).unwrap_or(word)
}
