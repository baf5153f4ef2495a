//! Writing copy in a brand's voice. Models here have no tools, and nothing here schedules a post.

mod generator;
mod memory;
pub mod pipeline;
pub mod platforms;
mod post;
mod writer;

use assent_ai::Ai;
use assent_base::{config::PipelineConfig, error::Result};
use assent_core::jobs::Queue;
use assent_gate::Tool;
use assent_knowledge::Knowledge;
use assent_media::Media;
use assent_store::Store;

/// What the content tools work with. Cheap to clone.
#[derive(Clone)]
pub struct Content {
    store: Store,
    queue: Queue,
    ai: Ai,
    knowledge: Knowledge,
    media: Media,
}

impl Content {
    pub fn new(
        store: &Store,
        queue: &Queue,
        ai: &Ai,
        knowledge: &Knowledge,
        media: &Media,
    ) -> Self {
        Self {
            store: store.clone(),
            queue: queue.clone(),
            ai: ai.clone(),
            knowledge: knowledge.clone(),
            media: media.clone(),
        }
    }
}

pub fn tools(content: &Content, pipeline: PipelineConfig) -> Result<Vec<Tool>> {
    Ok(vec![
        post::tool(content)?,
        generator::tool(content)?,
        pipeline::tool(content, pipeline)?,
        memory::tool(content)?,
    ])
}
