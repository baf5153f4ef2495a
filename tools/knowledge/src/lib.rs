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
mod pack;
mod reads;
mod search;
pub mod sources;
mod vectors;

use std::path::PathBuf;

use assent_ai::{Ai, AiError};
use assent_base::config::Config;
use assent_core::jobs::Queue;
use assent_gate::{ErrorCode, Owner, ToolError};
use assent_store::Store;
pub use chunks::ChunkedText;
pub use pack::KnowledgePack;
pub use search::{SearchHit, SearchMethod, SearchQuery, SearchResults};
use vectors::Qdrant;

/// The specialist that writes copy and looks things up.
pub const CONTENT: Owner = Owner("content");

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
