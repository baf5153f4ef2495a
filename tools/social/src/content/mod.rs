//! Writing copy in a brand's voice. Models here have no tools, and nothing here schedules a post.

pub mod generator;
pub mod memory;
pub mod pipeline;
pub mod platforms;
pub mod post;
mod writer;

use assent_ai::Ai;
use assent_base::error::Result;
use assent_core::jobs::Queue;
use assent_gate::{Tool, pack::Pack};
use assent_knowledge::Knowledge;
use assent_media::Media;
use assent_store::Store;

use crate::config::PipelineConfig;

/// What the content tools work with. Cheap to clone.
#[derive(Clone)]
pub struct ContentServices {
    store: Store,
    queue: Queue,
    ai: Ai,
    knowledge: Knowledge,
    media: Media,
}

impl ContentServices {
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

/// The tools that write copy. They belong to the knowledge pack's specialist.
pub struct ContentPack {
    pub content: ContentServices,
    pub pipeline: PipelineConfig,
}

impl Pack for ContentPack {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        Ok(vec![
            post::tool(&self.content)?,
            generator::tool(&self.content)?,
            pipeline::tool(&self.content, self.pipeline)?,
            memory::tool(&self.content)?,
        ])
    }
}
