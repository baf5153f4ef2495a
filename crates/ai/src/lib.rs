//! The one way to call a language model, whichever surface the request came from.
//!
//! # Guarantees
//!
//! - Providers and their keys belong to an org. No key is ever read from the environment, and one
//!   org's failing provider does not affect another org.
//! - Every call takes the same steps: choose the model, apply the org's [`guardrails`], check the
//!   provider's circuit breaker, reserve from the [`budget`], send, and record the cost.
//! - Dropping a call's future cancels the call. It is then charged what it had reserved.
//! - The text of an [`AiError`] holds no credential, and can be shown in chat.
//!
//! # Layers
//!
//! Each file imports only from the rows below its own, or from earlier in its own row.
//!
//! | Files | Job |
//! |---|---|
//! | `client`, `providers` | [`Ai`]: its calls, and its management of an org's providers |
//! | `routing`, `retry` | Which models to try; one model's call with its retries |
//! | `breaker`, `budget`, `cache`, `guardrails`, `trace` | What surrounds a call |
//! | `wire`, `models` | The providers' protocols, and their lists of models |
//! | `endpoint`, `target` | Authenticated HTTP to a provider; one model there |
//! | `vendors`, `settings`, `prompts` | The built-in table of vendors; what an org has set |
//! | `error`, `chat`, `money` | Plain types |
//!
//! `docs/ai.md` is the operator's manual.

mod breaker;
pub mod budget;
pub mod cache;
mod chat;
mod client;
mod endpoint;
mod error;
pub mod guardrails;
mod models;
mod money;
pub mod prompts;
mod providers;
mod retry;
mod routing;
mod settings;
mod target;
#[cfg(test)]
mod tests;
mod trace;
mod vendors;
mod wire;

pub use breaker::{Outage, outages};
pub use chat::{
    CallScope, Capacity, Message, Picture, Reply, Request, Response, Thinking, ToolCall, ToolDef,
    Usage, as_data, estimate_tokens,
};
pub use client::{Ai, Embeddings};
pub use endpoint::{ProviderError, ProviderErrorKind, Signer, base_url, secret_header, successful};
pub use error::{AiError, AiResult};
pub use models::{Model, ModelKind, ModelList};
pub use money::{Price, Usd};
pub use providers::{NewProvider, ProviderCheck, ProviderUse};
pub use settings::{AiSettings, ModelCategory, ModelChoice, Provider, ProviderChange};
pub use vendors::{Auth, ModelFacts, Vendor, provider_settings};
