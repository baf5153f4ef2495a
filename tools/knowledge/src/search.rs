//! One search: by keyword and by meaning, merged by reciprocal rank.

use std::collections::BTreeMap;

use assent_base::{error::Result, text::clip};
use assent_core::tenancy::{Member, Org, OrgId};
use assent_gate::{ErrorCode, ToolError, ToolResult};
use assent_store::record;
use serde::Serialize;

use super::{
    Knowledge, ai_tool_error, documents, keywords,
    sources::{SourceId, SourceKind},
    vectors::{Nearest, Vector},
};

/// How many chunks each of the two rankings puts forward.
const CANDIDATES: u32 = 40;
/// Added to each rank. The larger it is, the more a place in both rankings counts against a high
/// place in one.
const RANK_OFFSET: f64 = 60.0;
/// No longer than a chunk, so that any model that takes those takes this.
const EMBEDDED_QUERY_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum SearchMethod {
    Keyword,
    Vector,
    #[default]
    Both,
}

pub struct SearchQuery<'a> {
    pub org: &'a Org,
    /// Who the query's embedding is put down to.
    pub member: Option<&'a Member>,
    pub query: &'a str,
    /// `None`: the whole index.
    pub kind: Option<SourceKind>,
    pub limit: usize,
    pub method: SearchMethod,
}

#[derive(Debug, Default, Serialize)]
pub struct SearchResults {
    pub results: Vec<SearchHit>,
    /// Why the search was less than it could be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchHit {
    pub text: String,
    pub source_type: SourceKind,
    /// A document's id, or a post's.
    pub source_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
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

impl<'a> SearchQuery<'a> {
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
        let any = "SELECT EXISTS (SELECT 1 FROM knowledge_sources WHERE org_id = $1 AND kind = \
                   COALESCE($2, kind))";
        if !self
            .store
            .read(any)
            .bind(org.id)
            .bind(kind)
            .one::<bool>()
            .await?
        {
            let notice = match kind {
                Some(SourceKind::BrandMemory) => {
                    "Brand memory is empty. brandMemoryReindex fills it from published posts."
                }
                _ => {
                    "Nothing is indexed yet. knowledgeAdd, or `assent knowledge add`, adds a \
                     source."
                }
            };
            return Ok(SearchResults {
                results: Vec::new(),
                notice: Some(notice.to_owned()),
            });
        }

        let by_keyword = match method {
            SearchMethod::Vector => Vec::new(),
            _ => keywords::rank(&self.store, org.id, kind, query, CANDIDATES).await?,
        };
        let (by_meaning, notice) = match method {
            SearchMethod::Keyword => (Vec::new(), None),
            _ => match self.rank_by_meaning(&search).await {
                Ok(ranked) => ranked,
                // An empty list would pass for "nothing is known of this".
                Err(error) if method == SearchMethod::Vector => return Err(error),
                Err(error) if by_keyword.is_empty() && error.code != ErrorCode::NotConfigured => {
                    return Err(error);
                }
                Err(error) => (
                    Vec::new(),
                    Some(format!("Searched by keyword alone. {error}")),
                ),
            },
        };

        let mut results: Vec<SearchHit> = Vec::new();
        for (id, score) in fuse([by_meaning, by_keyword]) {
            if results.len() == limit {
                break;
            }
            // A post is in the index twice while it is in brand memory, and once more for each
            // channel that it went to.
            let hit = self.hit(org.id, id, score).await?;
            results
                .extend(hit.filter(|hit| !results.iter().any(|earlier| earlier.text == hit.text)));
        }
        Ok(SearchResults { results, notice })
    }

    async fn rank_by_meaning(
        &self,
        search: &SearchQuery<'_>,
    ) -> ToolResult<(Vec<i64>, Option<String>)> {
        let org = search.org.id;
        let vectors = self.vectors().await?;
        let query = [clip(search.query, EMBEDDED_QUERY_CHARS)];
        let embedded = self
            .ai
            .embed(search.org, search.member, &query)
            .await
            .map_err(ai_tool_error)?;
        let vector = embedded.vectors.into_iter().next().and_then(Vector::new);
        let vector = vector
            .ok_or_else(|| ToolError::failed("The embedding model gave no usable vector."))?;
        let wanted = Nearest {
            org,
            kind: search.kind,
            model: &embedded.model,
            to: &vector,
            limit: CANDIDATES,
        };
        let ranked = vectors.nearest(&self.store, wanted).await?;
        let space = vectors.space(&embedded.model);
        let waiting = self.count_outside(org, &space).await?;
        if waiting == 0 {
            return Ok((ranked, None));
        }
        // During a reindex, a store still holds old vectors under the model's name.
        let mut current = Vec::new();
        for chunk in ranked {
            let select = self.store.read(
                "SELECT id FROM knowledge_chunks WHERE org_id = $1 AND id = $2 AND space = $3",
            );
            current.extend(
                select
                    .bind(org)
                    .bind(chunk)
                    .bind(&space)
                    .optional::<i64>()
                    .await?,
            );
        }
        Ok((
            current,
            Some(format!(
                "Chunks that are not embedded yet, and were searched by keyword alone: {waiting}."
            )),
        ))
    }

    /// Whatever a ranking names, only the org's own chunks are ever read.
    async fn hit(&self, org: OrgId, chunk: i64, score: f64) -> Result<Option<SearchHit>> {
        let select = self.store.read(
            "SELECT text, chunk.kind, source_id, title, origin FROM knowledge_chunks chunk JOIN \
             knowledge_sources source ON source.id = source_id WHERE chunk.org_id = $1 AND \
             chunk.id = $2",
        );
        let found = select.bind(org).bind(chunk).optional().await?;
        Ok(found.map(
            |Chunk {
                 text,
                 kind,
                 source_id,
                 title,
                 origin,
             }| SearchHit {
                text,
                source_type: kind,
                source_id: if kind == SourceKind::Document {
                    source_id.into()
                } else {
                    origin.clone()
                },
                title,
                url: documents::address(&origin)
                    .ok()
                    .map(|url| documents::shown(&url).to_owned()),
                score: (score * 1e4).round() / 1e4,
            },
        ))
    }
}

/// Each chunk with its score, best first.
fn fuse(rankings: [Vec<i64>; 2]) -> Vec<(i64, f64)> {
    let mut scores = BTreeMap::<i64, f64>::new();
    for (rank, id) in rankings.into_iter().flat_map(|ranking| (1..).zip(ranking)) {
        *scores.entry(id).or_default() += 1.0 / (RANK_OFFSET + f64::from(rank));
    }
    let mut fused = Vec::from_iter(scores);
    fused.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    fused
}
