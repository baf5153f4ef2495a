//! The pack's read tools: `ragSearch`, `brandMemorySearch` and `brandProfile`.

use assent_base::error::Result;
use assent_gate::{
    Caller, Tool, ToolResult,
    typed::{self, NoArguments},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, SearchQuery, SearchResults,
    brands::{self, Brand, BrandId, BrandProfile},
    sources::SourceKind,
};

const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArgs {
    query: String,
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    limit: Option<usize>,
}

/// The result of `brandProfile`. Disabled brands are left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrandOverview {
    pub default: Option<BrandProfile>,
    pub all: Vec<BrandName>,
}

/// A brand as a list names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrandName {
    pub id: BrandId,
    pub name: String,
}

pub fn tools(knowledge: &Knowledge) -> [Result<Tool>; 3] {
    let owner = crate::CONTENT;
    [
        typed::read(
            knowledge,
            "ragSearch",
            owner,
            "Search the team's documents and posts. Name the sources in your answer.",
            |knowledge, caller, args| search(knowledge, caller, args, None),
        ),
        typed::read(
            knowledge,
            "brandMemorySearch",
            owner,
            "Search the org's best published posts.",
            |knowledge, caller, args| {
                search(knowledge, caller, args, Some(SourceKind::BrandMemory))
            },
        ),
        typed::read(
            knowledge,
            "brandProfile",
            owner,
            "The org's brands, and the default one's voice.",
            brand_overview,
        ),
    ]
}

async fn search(
    knowledge: Knowledge,
    caller: Caller,
    args: SearchArgs,
    kind: Option<SourceKind>,
) -> ToolResult<SearchResults> {
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
    let query = SearchQuery::by(&caller.member, &args.query, kind, limit);
    knowledge.search(query).await
}

async fn brand_overview(
    knowledge: Knowledge,
    caller: Caller,
    _: NoArguments,
) -> ToolResult<BrandOverview> {
    let mut enabled = brands::all(&mut &knowledge.store, caller.org()).await?;
    enabled.retain(|brand| brand.enabled);
    let default = enabled
        .iter()
        .find(|brand| brand.is_default)
        .map(Brand::profile);
    let names = enabled.into_iter().map(|brand| BrandName {
        id: brand.id,
        name: brand.name,
    });
    Ok(BrandOverview {
        default,
        all: names.collect(),
    })
}
