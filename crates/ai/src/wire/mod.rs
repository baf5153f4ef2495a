//! The protocols that providers speak.
//!
//! Each protocol's file has a `request`, which writes a [`ChatCall`] as an address and a body, and
//! a `read`, which adds one streamed event to a `PartialResponse`.
//!
//! - Every call streams, so that a silent provider is noticed and a cancelled call stops costing.
//! - A history is valid for every provider, whichever one wrote it: ids and arguments that a
//!   provider would refuse are replaced, and thinking goes back only to the model that did it.
//! - Thinking and tool calls that a model writes into its text are taken out of it, also while it
//!   streams.
//! - What changes from turn to turn comes after the instructions, the tools and the history, so that
//!   a provider can cache those. Where it caches only what is marked, they are marked.
//! - A tool's result is always sent wrapped by [`as_data`](crate::as_data).

mod anthropic;
mod bedrock;
mod call;
pub mod embeddings;
mod frames;
mod gemini;
mod inline;
mod lenient;
mod ollama;
mod openai;
mod partial;
mod responses;
mod stream;
mod text_calls;
mod tools;

pub use call::ChatCall;
pub use stream::stream;
