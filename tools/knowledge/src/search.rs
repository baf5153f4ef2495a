//! Searches an org's index by keyword and by meaning, and merges the two rankings by reciprocal
//! rank.

use std::collections::BTreeMap;

use assent_base::{error::Result, text::clip};
use assent_core::tenancy::{Member, Org, OrgId};
use assent_gate::{ErrorCode, ToolError, ToolResult};
use assent_store::record;
use serde::{Deserialize, Serialize};

use super::{
    Knowledge, ai_tool_error, documents, keywords,
    sources::{SourceId, SourceKind},
    vectors::{NearestQuery, Vector},
};

/// How many chunks each of the two rankings puts forward.
const CANDIDATES: u32 = 40;
/// Added to each rank. The larger it is, the more a place in both rankings counts against a high
/// place in one.
const RANK_OFFSET: f64 = 60.0;
/// No longer than a chunk, so that any model that takes those takes this.
const EMBEDDED_QUERY_CHARS: usize = 500;

/// Which of the two rankings a search uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum SearchMethod {
    Keyword,
    Vector,
    #[default]
    Both,
}

/// What to search an org's index for.
pub struct SearchQuery<'a> {
    pub org: &'a Org,
    /// The member whom the cost of embedding the query is charged to.
    pub member: Option<&'a Member>,
    pub query: &'a str,
    /// `None` searches sources of every kind.
    pub kind: Option<SourceKind>,
    pub limit: usize,
    pub method: SearchMethod,
}

/// The result of a search, and of the tools `ragSearch` and `brandMemorySearch`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SearchResults {
    pub results: Vec<SearchHit>,
    /// Why the results may be incomplete. It is written for the model that searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

/// A chunk that a search found.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchHit {
    pub text: String,
    pub source_type: SourceKind,
    /// A document's id, or a post's.
    pub source_id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Its reciprocal-rank score. Higher is better, within one search.
    pub score: f64,
}

record! {
    struct Chunk {
        text: String,
        kind: SourceKind,
        source_id: SourceId,
        title: String,
        origin: String,
    }
}

/// The ids of the chunks that one method found, best first.
#[derive(Default)]
struct Ranking {
    chunks: Vec<i64>,
    /// Why it may be incomplete.
    notice: Option<String>,
}

impl<'a> SearchQuery<'a> {
    /// A member's search of their own org, by both methods.
    pub fn by(member: &'a Member, query: &'a str, kind: Option<SourceKind>, limit: usize) -> Self {
        Self {
            org: &member.org,
            member: Some(member),
            query,
            kind,
            limit,
            method: SearchMethod::Both,
        }
    }
}

impl Knowledge {
    pub async fn search(&self, search: SearchQuery<'_>) -> ToolResult<SearchResults> {
        let SearchQuery {
            org,
            query,
            kind,
            limit,
            method,
            ..
        } = search;
        if query.trim().is_empty() {
            return Err(ToolError::invalid("the query is empty"));
        }
        if !self.has_sources(org.id, kind).await? {
            return Ok(SearchResults {
                results: Vec::new(),
                notice: Some(empty_index_notice(kind).to_owned()),
            });
        }

        let by_keyword = match method {
            SearchMethod::Vector => Vec::new(),
            _ => keywords::rank(&self.store, org.id, kind, query, CANDIDATES).await?,
        };
        let by_meaning = match method {
            SearchMethod::Keyword => Ranking::default(),
            SearchMethod::Vector => self.rank_by_meaning(&search).await?,
            SearchMethod::Both => match self.rank_by_meaning(&search).await {
                Ok(ranking) => ranking,
                // An empty list would pass for "nothing is known of this".
                Err(error) if by_keyword.is_empty() && error.code != ErrorCode::NotConfigured => {
                    return Err(error);
                }
                Err(error) => Ranking {
                    chunks: Vec::new(),
                    notice: Some(format!("Searched by keyword alone. {error}")),
                },
            },
        };

        let mut results: Vec<SearchHit> = Vec::new();
        for (id, score) in fuse([by_meaning.chunks, by_keyword]) {
            if results.len() == limit {
                break;
            }
            // A post is in the index twice while it is in brand memory, and once more for each
            // channel that it went to.
            if let Some(hit) = self.hit(org.id, id, score).await?
                && !results.iter().any(|earlier| earlier.text == hit.text)
            {
                results.push(hit);
            }
        }
        Ok(SearchResults {
            results,
            notice: by_meaning.notice,
        })
    }

    async fn has_sources(&self, org: OrgId, kind: Option<SourceKind>) -> Result<bool> {
        let select = self.store.read(
            "SELECT EXISTS (
                 SELECT 1 FROM knowledge_sources WHERE org_id = $1 AND kind = COALESCE($2, kind)
             )",
        );
        select.bind(org).bind(kind).one().await
    }

    async fn rank_by_meaning(&self, search: &SearchQuery<'_>) -> ToolResult<Ranking> {
        let org = search.org.id;
        let vectors = self.vector_store().await?;
        let query = [clip(search.query, EMBEDDED_QUERY_CHARS)];
        let embedded = self
            .ai
            .embed(search.org, search.member, &query)
            .await
            .map_err(ai_tool_error)?;
        let vector = embedded.vectors.into_iter().next().and_then(Vector::new);
        let vector = vector
            .ok_or_else(|| ToolError::failed("The embedding model gave no usable vector."))?;
        let wanted = NearestQuery {
            org,
            kind: search.kind,
            model: &embedded.model,
            to: &vector,
            limit: CANDIDATES,
        };
        let ranked = vectors.nearest(&self.store, wanted).await?;
        let space = vectors.space(&embedded.model);
        let waiting = self.count_pending(org, &space).await?;
        if waiting == 0 {
            return Ok(Ranking {
                chunks: ranked,
                notice: None,
            });
        }
        // During a reindex, a store still holds old vectors under the model's name.
        let mut current = Vec::new();
        for chunk in ranked {
            let select = self.store.read(
                "SELECT id FROM knowledge_chunks WHERE org_id = $1 AND id = $2 AND space = $3",
            );
            let select = select.bind(org).bind(chunk).bind(&space);
            if select.optional::<i64>().await?.is_some() {
                current.push(chunk);
            }
        }
        let notice = format!(
            "Chunks that are not embedded yet, and were searched by keyword alone: {waiting}."
        );
        Ok(Ranking {
            chunks: current,
            notice: Some(notice),
        })
    }

    /// Reads a ranked chunk. Whatever id a vector store returns, only the org's own chunks are
    /// read.
    async fn hit(&self, org: OrgId, chunk: i64, score: f64) -> Result<Option<SearchHit>> {
        let select = self.store.read(
            "SELECT text, chunk.kind, source_id, title, origin
             FROM knowledge_chunks chunk
             JOIN knowledge_sources source ON source.id = source_id
             WHERE chunk.org_id = $1 AND chunk.id = $2",
        );
        let found: Option<Chunk> = select.bind(org).bind(chunk).optional().await?;
        Ok(found.map(|chunk| chunk.into_hit(score)))
    }
}

/// Merges rankings into each chunk's id with its score, best first.
fn fuse(rankings: [Vec<i64>; 2]) -> Vec<(i64, f64)> {
    let mut scores = BTreeMap::<i64, f64>::new();
    for (rank, id) in rankings.into_iter().flat_map(|ranking| (1..).zip(ranking)) {
        *scores.entry(id).or_default() += 1.0 / (RANK_OFFSET + f64::from(rank));
    }
    let mut fused: Vec<_> = scores.into_iter().collect();
    fused.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    fused
}

impl Chunk {
    fn into_hit(self, score: f64) -> SearchHit {
        let address = documents::address(&self.origin).ok();
        let source_id = match self.kind {
            SourceKind::Document => self.source_id.into(),
            SourceKind::Post | SourceKind::BrandMemory => self.origin,
        };
        SearchHit {
            text: self.text,
            source_type: self.kind,
            source_id,
            title: self.title,
            url: address.map(|url| documents::without_query(&url).to_owned()),
            score: (score * 1e4).round() / 1e4,
        }
    }
}

fn empty_index_notice(kind: Option<SourceKind>) -> &'static str {
    if kind == Some(SourceKind::BrandMemory) {
        "Brand memory is empty. brandMemoryReindex fills it from published posts."
    } else {
        "Nothing is indexed yet. knowledgeAdd, or `assent knowledge add`, adds a source."
    }
}
