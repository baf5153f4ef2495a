//! `ragSearch`, `brandMemorySearch` and `brandProfile`

use assent_base::error::Result;
use assent_gate::{Caller, Effect, Read, Spec, Tool, ToolResult, parse_args};
use assent_store::Store;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Knowledge, SearchQuery,
    brands::{self, Brand},
    sources::SourceKind,
};

const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 20;

pub fn tools(knowledge: &Knowledge) -> [Result<Tool>; 3] {
    let search = |name, about, kind| {
        let effect = Effect::Read(Box::new(Searching(knowledge.clone(), kind)));
        Tool::new(Spec::of::<SearchArgs>(name, crate::CONTENT, about), effect)
    };
    let profile = Spec::of::<ProfileArgs>(
        "brandProfile",
        crate::CONTENT,
        "The org's brands, and the default one's voice.",
    );
    [
        search(
            "ragSearch",
            "Search the team's documents and posts. Name the sources in your answer.",
            None,
        ),
        search(
            "brandMemorySearch",
            "Search the org's best published posts.",
            Some(SourceKind::BrandMemory),
        ),
        Tool::new(
            profile,
            Effect::Read(Box::new(Profile(knowledge.store.clone()))),
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArgs {
    query: String,
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    limit: Option<usize>,
}

struct Searching(Knowledge, Option<SourceKind>);

#[async_trait]
impl Read for Searching {
    async fn read(&self, caller: &Caller, args: Value) -> ToolResult<Value> {
        let SearchArgs { query, limit } = parse_args(&args)?;
        let search = SearchQuery::by(
            &caller.member,
            &query,
            self.1,
            limit.unwrap_or(DEFAULT_LIMIT),
        );
        Ok(json!(self.0.search(search).await?))
    }
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct ProfileArgs {}

struct Profile(Store);

#[async_trait]
impl Read for Profile {
    async fn read(&self, caller: &Caller, _: Value) -> ToolResult<Value> {
        let mut all = brands::all(&mut &self.0, caller.org()).await?;
        all.retain(|brand| brand.enabled);
        Ok(json!({
            "default": all.iter().find(|brand| brand.is_default).map(Brand::profile),
            "all": Vec::from_iter(all.iter().map(|brand| json!({ "id": brand.id, "name": brand.name }))),
        }))
    }
}
