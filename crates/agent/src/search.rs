//! The tools that a model has at hand: all of its own if they fit, and otherwise those that it has
//! searched for.

use std::{collections::HashSet, sync::Arc};

use assent_ai::ToolDef;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    keywords::stems,
    record::Record,
    roster::{Desk, Entry, own_tool},
};

pub const SEARCH_TOOLS: &str = "searchTools";
const MAX_AT_HAND: usize = 64;
const LOADED_BY_SEARCH: usize = 8;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// A few keywords, or a tool's name.
    query: String,
}

pub struct Hand<'a> {
    desk: &'a Desk,
    /// `None`: every tool is at hand.
    search: Option<Arc<ToolDef>>,
    /// The most recently wanted first.
    loaded: Vec<&'a Entry>,
    tokens: usize,
}

impl<'a> Hand<'a> {
    /// `history` is newest first. The tools that it used start out loaded, so that a follow-up
    /// needs no search.
    pub fn new(desk: &'a Desk, context: usize, history: &[Record]) -> Self {
        let all = desk.entries.iter().map(Arc::as_ref);
        let tokens = context / 4;
        if all.len() <= MAX_AT_HAND
            && all.clone().map(|entry| entry.def.tokens()).sum::<usize>() <= tokens
        {
            return Self {
                desk,
                search: None,
                loaded: all.collect(),
                tokens,
            };
        }
        let about = format!(
            "Finds and loads tools, so that you can call them. There are {}",
            desk.overview
        );
        let mut hand = Self {
            desk,
            search: Some(own_tool::<Search>(SEARCH_TOOLS, &about)),
            loaded: Vec::new(),
            tokens,
        };
        let used = history
            .iter()
            .flat_map(|turn| &turn.rounds)
            .flat_map(|round| &round.reply.tool_calls);
        hand.load(
            used.filter_map(|call| desk.entry(&call.name))
                .map(Arc::as_ref)
                .take(LOADED_BY_SEARCH)
                .collect(),
        );
        hand
    }

    pub fn desk(&self) -> &'a Desk {
        self.desk
    }

    pub fn tools(&self) -> Vec<Arc<ToolDef>> {
        self.loaded
            .iter()
            .map(|entry| &entry.def)
            .chain(&self.search)
            .cloned()
            .collect()
    }

    pub fn search(&mut self, Search { query }: &Search) -> Value {
        let mut found = rank(self.desk, query);
        let matches = found.len();
        found.truncate(LOADED_BY_SEARCH);
        if self.search.is_some() {
            self.load(found.clone());
        }
        let (loaded, no_room): (Vec<_>, Vec<_>) = found
            .iter()
            .map(|entry| entry.def.name())
            .partition(|name| self.loaded.iter().any(|entry| entry.def.name() == *name));
        json!({ "matches": matches, "loaded": loaded, "noRoomFor": no_room })
    }

    /// Puts `wanted` first, and keeps as many of the earlier ones as still fit.
    fn load(&mut self, wanted: Vec<&'a Entry>) {
        let mut room = self.tokens;
        let mut seen = HashSet::new();
        let all = wanted.into_iter().chain(std::mem::take(&mut self.loaded));
        let fitting = all
            .filter(|entry| seen.insert(entry.def.name()))
            .filter(|entry| {
                room.checked_sub(entry.def.tokens())
                    .map(|left| room = left)
                    .is_some()
            });
        self.loaded = fitting.take(MAX_AT_HAND - 2).collect();
    }
}

/// The tools that share a word with `query`, best first. A word counts for more the fewer tools
/// have it.
fn rank<'a>(desk: &'a Desk, query: &str) -> Vec<&'a Entry> {
    let mut scored: Vec<_> = desk
        .entries
        .iter()
        .map(|entry| (0.0, entry.as_ref()))
        .collect();
    for word in stems(query) {
        let holders = scored
            .iter()
            .filter(|(_, entry)| entry.keywords.weight(&word) > 0.0)
            .count();
        let rarity = (1.0 + scored.len() as f64 / holders.max(1) as f64).ln();
        scored
            .iter_mut()
            .for_each(|(score, entry)| *score += rarity * entry.keywords.weight(&word));
    }
    scored.retain(|(score, _)| *score > 0.0);
    let is_named = |entry: &Entry| entry.def.name().eq_ignore_ascii_case(query.trim());
    scored.sort_by(|one, other| {
        is_named(other.1)
            .cmp(&is_named(one.1))
            .then(other.0.total_cmp(&one.0))
    });
    scored.into_iter().map(|(_, entry)| entry).collect()
}
