//! The tools that are in a model's request: all of its role's if they fit, and otherwise those
//! that it has searched for.

use std::{
    collections::HashSet,
    sync::{Arc, LazyLock},
};

use assent_ai::{Capacity, MAX_OFFERED_TOOLS, ToolCall, ToolDef};
use assent_gate::ToolResult;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    arguments::OwnSchema,
    keywords::stems,
    record::TurnRecord,
    role_tools::{OfferedTool, RoleTools},
};

pub const SEARCH_TOOLS: &str = "searchTools";
const LOADED_BY_SEARCH: usize = 8;

static SCHEMA: LazyLock<OwnSchema<ToolSearch>> = LazyLock::new(OwnSchema::derive);

#[derive(Deserialize, JsonSchema)]
struct ToolSearch {
    /// A few keywords, or a tool's name.
    query: String,
}

/// The tools that one role can call right now.
pub struct LoadedTools<'a> {
    pub all: &'a RoleTools,
    /// The tool that loads others. There is none if every tool is loaded.
    search: Option<Arc<ToolDef>>,
    /// The most recently wanted come first.
    loaded: Vec<&'a OfferedTool>,
    max_tokens: usize,
}

impl<'a> LoadedTools<'a> {
    /// `history` is newest first. The tools that it used start out loaded, so that a follow-up
    /// needs no search.
    pub fn new(all: &'a RoleTools, capacity: Capacity, history: &[TurnRecord]) -> Self {
        let mut tools = Self {
            all,
            search: None,
            loaded: Vec::new(),
            max_tokens: capacity.tool_tokens(),
        };
        let tokens: usize = all.tools.iter().map(|tool| tool.def.tokens()).sum();
        if all.tools.len() <= MAX_OFFERED_TOOLS && tokens <= tools.max_tokens {
            tools.loaded = all.tools.iter().map(Arc::as_ref).collect();
            return tools;
        }
        tools.search = Some(all.search.get_or_init(|| search_among(all)).clone());
        let rounds = history.iter().flat_map(|turn| &turn.rounds);
        let calls = rounds.flat_map(|round| &round.reply.tool_calls);
        let used = calls.filter_map(|call| all.find(&call.name));
        tools.load(used.take(LOADED_BY_SEARCH).collect());
        tools
    }

    /// What goes into the request.
    pub fn definitions(&self) -> Vec<Arc<ToolDef>> {
        let loaded = self.loaded.iter().map(|tool| &tool.def);
        loaded.chain(&self.search).cloned().collect()
    }

    /// Answers a call of `searchTools`, and loads the best matches.
    pub fn search(&mut self, call: &ToolCall) -> ToolResult<Value> {
        let ToolSearch { query } = SCHEMA.parse(call)?;
        let mut found = rank(self.all, &query);
        let matches = found.len();
        found.truncate(LOADED_BY_SEARCH);
        if self.search.is_some() {
            self.load(found.clone());
        }
        let is_loaded = |name: &&str| self.loaded.iter().any(|tool| tool.def.name() == *name);
        let names = found.iter().map(|tool| tool.def.name());
        let (loaded, no_room): (Vec<_>, Vec<_>) = names.partition(is_loaded);
        Ok(json!({ "matches": matches, "loaded": loaded, "noRoomFor": no_room }))
    }

    /// Puts `wanted` first, and keeps as many of the earlier ones as still fit.
    fn load(&mut self, wanted: Vec<&'a OfferedTool>) {
        let mut tokens_left = self.max_tokens;
        let mut seen = HashSet::new();
        let earlier = std::mem::take(&mut self.loaded);
        for tool in wanted.into_iter().chain(earlier) {
            if seen.insert(tool.def.name()) && tool.def.tokens() <= tokens_left {
                tokens_left -= tool.def.tokens();
                self.loaded.push(tool);
            }
        }
        // Three places are left for `searchTools`, `readMore` and handing back.
        self.loaded.truncate(MAX_OFFERED_TOOLS - 3);
    }
}

fn search_among(all: &RoleTools) -> Arc<ToolDef> {
    let about = format!(
        "Finds and loads tools, so that you can call them. There are {}",
        all.overview
    );
    SCHEMA.tool(SEARCH_TOOLS, &about)
}

/// The tools that share a word with `query`, best first. A word counts for more the fewer tools
/// have it.
fn rank<'a>(role_tools: &'a RoleTools, query: &str) -> Vec<&'a OfferedTool> {
    let mut scored: Vec<_> = role_tools
        .tools
        .iter()
        .map(|tool| (0.0, tool.as_ref()))
        .collect();
    for word in stems(query) {
        let holders = scored
            .iter()
            .filter(|(_, tool)| tool.keywords.weight(&word) > 0.0)
            .count();
        let rarity = (1.0 + scored.len() as f64 / holders.max(1) as f64).ln();
        scored
            .iter_mut()
            .for_each(|(score, tool)| *score += rarity * tool.keywords.weight(&word));
    }
    scored.retain(|(score, _)| *score > 0.0);
    let is_named = |tool: &OfferedTool| tool.def.name().eq_ignore_ascii_case(query.trim());
    scored.sort_by(|one, other| {
        is_named(other.1)
            .cmp(&is_named(one.1))
            .then(other.0.total_cmp(&one.0))
    });
    scored.into_iter().map(|(_, tool)| tool).collect()
}
