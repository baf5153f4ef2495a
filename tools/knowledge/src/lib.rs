//! What an org knows: its brands, and an index of its documents and posts.
//!
//! - A source is cut into chunks, and can be found by keyword, in the transaction that saves it. A
//!   job embeds it later.
//! - A search is inside one org, and compares vectors of one model only. Whatever keeps it from
//!   comparing meaning, it goes on by keyword and says why.
//! - The database holds all of it, vectors too. pgvector's tables and Qdrant are filled from there.

mod add;
pub mod brands;
mod charset;
mod chunks;
pub mod documents;
mod embed_job;
mod indexer;
mod keywords;
pub mod memory_limit;
mod reads;
mod search;
pub mod sources;
mod vectors;

use std::path::PathBuf;

use assent_ai::{Ai, AiError};
use assent_base::{config::Config, error::Result};
use assent_core::{
    files::Files,
    jobs::{Queue, Runner},
};
use assent_gate::{ErrorCode, Tool, ToolError};
use assent_store::Store;
pub use chunks::ChunkedText;
pub use search::{SearchHit, SearchMethod, SearchQuery, SearchResults};
use vectors::Qdrant;

/// What the knowledge tools and jobs work with. Cheap to clone.
#[derive(Clone)]
pub struct Knowledge {
    store: Store,
    queue: Queue,
    ai: Ai,
    qdrant: Option<Qdrant>,
    program: PathBuf,
}

impl Knowledge {
    pub fn new(store: &Store, queue: &Queue, ai: &Ai, config: &Config) -> Self {
        let qdrant = Qdrant::from_config(&config.knowledge);
        let program = config.knowledge.program.clone();
        Self {
            store: store.clone(),
            queue: queue.clone(),
            ai: ai.clone(),
            qdrant,
            program,
        }
    }

    /// Lets this node embed.
    pub fn register(&self, runner: &mut Runner) {
        runner.register::<embed_job::Embed>(self.clone());
    }
}

pub fn tools(knowledge: &Knowledge, files: &Files) -> Result<Vec<Tool>> {
    reads::tools(knowledge)
        .into_iter()
        .chain([add::tool(knowledge, files)])
        .collect()
}

/// Why a model gave no answer, as a tool reports it.
pub fn ai_tool_error(error: AiError) -> ToolError {
    let code = match error {
        AiError::Internal(error) => return error.into(),
        AiError::Off { .. } | AiError::Unsuitable(_) => ErrorCode::NotConfigured,
        AiError::OrgBudgetExceeded(_)
        | AiError::ProviderBudgetExceeded(_)
        | AiError::Blocked(_) => ErrorCode::Forbidden,
        AiError::Provider(_) | AiError::Rejected(_) => ErrorCode::Failed,
    };
    ToolError::new(code, error)
}
