//! What an org has set for AI. It is stored as one sealed record, and [`change`] is the only way to
//! write it, so every change is audited and reaches every node.

mod cache;
mod cap;
mod guardrail;
mod org;
mod provider;

pub use cache::CacheSettings;
pub use cap::{Cap, CapChange, Period};
pub use guardrail::{Concern, GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity};
pub use org::{AiSettings, ModelChoice};
pub(crate) use org::{change, change_in};
pub(crate) use provider::clean_model_id;
pub use provider::{ModelCategory, Provider, ProviderChange};
