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
//! | `client`, `check`, `providers` | [`Ai`]: its calls, its checks, and an org's providers |
//! | `routing`, `retry`, `adjust` | Which models to try; retries; other forms of a request |
//! | `breaker`, `budget`, `cache`, `guardrails`, `trace` | What surrounds a call |
//! | `wire`, `models` | The providers' protocols, and their lists of models |
//! | `endpoint`, `learnt`, `target` | HTTP to a provider; what it has refused; one model there |
//! | `vendors`, `settings`, `prompts` | The built-in table of vendors; what an org has set |
//! | `error`, `schema`, `chat`, `money` | Plain types, and schemas that every vendor accepts |
//!
//! `docs/ai.md` is the operator's manual.

mod adjust;
mod breaker;
pub mod budget;
pub mod cache;
mod chat;
mod check;
mod client;
mod endpoint;
mod error;
pub mod guardrails;
mod learnt;
mod models;
mod money;
pub mod prompts;
mod providers;
mod retry;
mod routing;
mod schema;
mod settings;
mod target;
#[cfg(test)]
mod tests;
mod trace;
mod vendors;
mod wire;

pub use breaker::{Outage, outages};
pub use chat::{
    CallScope, Capacity, MAX_OFFERED_TOOLS, Message, Picture, Reply, Request, Response, Thinking,
    ToolCall, ToolDef, Usage, as_data, estimate_tokens,
};
pub use check::{CheckReport, ProviderCheck};
pub use client::{Ai, Embeddings};
pub use endpoint::{ProviderError, ProviderErrorKind, Signer, base_url, secret_header, successful};
pub use error::{AiError, AiResult};
pub use models::{Model, ModelKind, ModelList};
pub use money::{Price, Usd};
pub use providers::{NewProvider, ProviderUse};
pub use settings::{AiSettings, ModelCategory, ModelChoice, Provider, ProviderChange};
pub use vendors::{Auth, ModelFacts, Vendor, provider_settings};
