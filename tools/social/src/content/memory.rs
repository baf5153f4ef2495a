//! `brandMemoryReindex`: chooses the published posts that models learn the style from.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::{
    Caller, Done, Effect, LocalWrite, Permit, Prepare, Prepared, Preview, Spec, Tool, ToolError,
    ToolResult,
};
use assent_knowledge::{sources, sources::SourceKind};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ContentServices;
use crate::{posts, posts::Post, say, tools::names};

const REMEMBERED: u32 = 10;

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Args {}

/// The result of `brandMemoryReindex`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryRebuilt {
    pub indexed_items: usize,
}

pub(super) fn tool(content: &ContentServices) -> Result<Tool> {
    let about = "Rebuild brand memory from the ten published posts with most likes.";
    let effect = Effect::Local(Box::new(Reindex(content.clone())));
    Tool::new(
        Spec::of::<Args>(
            names::BRAND_MEMORY_REINDEX,
            assent_knowledge::CONTENT,
            about,
        ),
        effect,
    )
}

struct Reindex(ContentServices);

struct Plan {
    best: Vec<Post>,
    /// The ids of those that are remembered now, and no longer among the best.
    dropped: Vec<String>,
}

impl Plan {
    async fn new(db: &mut impl Reader, org: OrgId) -> ToolResult<Self> {
        let mut best = posts::most_liked(db, org, REMEMBERED).await?;
        best.retain(|post| !post.whole_text().is_empty());
        let remembered = sources::list(db, org, SourceKind::BrandMemory)
            .await?
            .into_iter()
            .map(|source| source.origin);
        let is_best = |id: &String| best.iter().any(|post| post.id.to_string() == *id);
        let dropped: Vec<_> = remembered.filter(|id| !is_best(id)).collect();
        if best.is_empty() && dropped.is_empty() {
            return Err(ToolError::invalid(
                "no post has been published yet, so there is nothing to remember",
            ));
        }
        Ok(Self { best, dropped })
    }

    /// Which posts they are. A like that only changes their order changes nothing.
    fn version(&self) -> Option<String> {
        let mut ids: Vec<_> = self.best.iter().map(|post| post.id).collect();
        ids.sort();
        Some(json!(ids).to_string())
    }
}

#[async_trait]
impl Prepare for Reindex {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let plan = Plan::new(&mut &self.0.store, caller.org()).await?;
        let mut preview = Preview::new(say::rebuild_brand_memory(plan.best.len()));
        for (number, post) in (1..).zip(&plan.best) {
            preview = preview.field(number, post.excerpt());
        }
        if !plan.dropped.is_empty() {
            preview = preview.field(
                say::label_it_forgets(),
                say::posts_forgotten(plan.dropped.len()),
            );
        }
        Ok(Prepared {
            args,
            preview,
            version: plan.version(),
            undoable: false,
        })
    }
}

#[async_trait]
impl LocalWrite for Reindex {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let org = permit.caller().org();
        let plan = Plan::new(tx, org).await?;
        permit.require_version(plan.version())?;
        for id in &plan.dropped {
            sources::index_post(tx, &self.0.queue, org, SourceKind::BrandMemory, id, "").await?;
        }
        for post in &plan.best {
            let id = post.id.to_string();
            let text = post.whole_text();
            sources::index_post(tx, &self.0.queue, org, SourceKind::BrandMemory, &id, &text)
                .await?;
        }
        Done::of(&MemoryRebuilt {
            indexed_items: plan.best.len(),
        })
    }
}
