//! The knowledge pack: an org's brands, and a searchable index of its documents and posts.
//!
//! - A source is cut into chunks in the transaction that saves it, and can be found by keyword at
//!   once. A job embeds the chunks later.
//! - A search stays inside one org, and compares only vectors of one model. If it cannot compare
//!   vectors, it searches by keyword and says why.
//! - The database holds everything, vectors too. pgvector's tables and Qdrant are filled from it.

mod add;
pub mod brands;
mod charset;
mod chunks;
pub mod config;
pub mod documents;
mod embed_job;
mod indexer;
mod keywords;
pub mod memory_limit;
mod pack;
mod pdf;
mod reads;
pub mod say;
mod search;
pub mod sources;
mod terms;
mod vectors;
mod word;

use std::path::PathBuf;

pub use add::AddedDocument;
use assent_ai::{Ai, AiError};
use assent_core::jobs::Queue;
use assent_gate::{ErrorCode, Owner, ToolError};
use assent_store::Store;
pub use chunks::ChunkedText;
use config::KnowledgeConfig;
pub use pack::KnowledgePack;
pub use reads::{BrandName, BrandOverview};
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
    /// This program's own executable, which is run again to parse HTML, PDF and Word.
    program: PathBuf,
}

impl Knowledge {
    pub fn new(store: &Store, queue: &Queue, ai: &Ai, config: &KnowledgeConfig) -> Self {
        let qdrant = Qdrant::from_config(config);
        let program = config.program.clone();
        Self {
            store: store.clone(),
            queue: queue.clone(),
            ai: ai.clone(),
            qdrant,
            program,
        }
    }
}

/// Converts the failure of a call to a model into a tool's error.
pub fn ai_tool_error(error: AiError) -> ToolError {
    let code = match error {
        AiError::Internal(error) => return error.into(),
        AiError::Off { .. } | AiError::PriceUnknown(_) | AiError::Unsuitable(_) => {
            ErrorCode::NotConfigured
        }
        AiError::OrgBudgetExceeded(_)
        | AiError::ProviderBudgetExceeded(_)
        | AiError::Blocked(_) => ErrorCode::Forbidden,
        AiError::Provider(_) | AiError::Rejected(_) | AiError::TooLong { .. } => ErrorCode::Failed,
    };
    ToolError::new(code, error)
}
