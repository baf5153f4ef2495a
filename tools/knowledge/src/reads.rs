//! The pack's read tools: `ragSearch`, `brandMemorySearch` and `brandProfile`.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::{
    Caller, Tool, ToolResult,
    typed::{self, NoArguments},
};
use assent_store::{Store, record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, SearchQuery, SearchResults,
    brands::{self, Brand, BrandId, BrandProfile},
    sources::SourceKind,
};

const SEARCH: &str = "ragSearch";
const BRAND_MEMORY_SEARCH: &str = "brandMemorySearch";
const BRAND_PROFILE: &str = "brandProfile";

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
            SEARCH,
            owner,
            "Search the team's documents and posts. Name the sources in your answer.",
            |knowledge, caller, args| search(knowledge, caller, args, None),
        ),
        typed::read(
            knowledge,
            BRAND_MEMORY_SEARCH,
            owner,
            "Search the org's best published posts.",
            |knowledge, caller, args| {
                search(knowledge, caller, args, Some(SourceKind::BrandMemory))
            },
        ),
        typed::read(
            knowledge,
            BRAND_PROFILE,
            owner,
            "The org's brands, and the default one's voice.",
            brand_overview,
        ),
    ]
}

record! {
    struct InUse {
        has_source: bool,
        has_brand_memory: bool,
        has_brand: bool,
    }
}

/// The names of the tools that have nothing to read in this org.
pub async fn unconfigured(store: &Store, org: OrgId) -> Result<Vec<&'static str>> {
    let select = store.read(
        "SELECT EXISTS (SELECT 1 FROM knowledge_sources WHERE org_id = $1) AS has_source,
           EXISTS (SELECT 1 FROM knowledge_sources WHERE org_id = $1 AND kind = $2)
             AS has_brand_memory,
           EXISTS (SELECT 1 FROM brands WHERE org_id = $1 AND enabled) AS has_brand",
    );
    let in_use: InUse = select.bind(org).bind(SourceKind::BrandMemory).one().await?;
    let mut names = Vec::new();
    if !in_use.has_source {
        names.push(SEARCH);
    }
    if !in_use.has_brand_memory {
        names.push(BRAND_MEMORY_SEARCH);
    }
    if !in_use.has_brand {
        names.push(BRAND_PROFILE);
    }
    Ok(names)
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
