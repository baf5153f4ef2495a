//! The agent: a model, in a loop with the tools that the gate offers.
//!
//! Chat, the console, A2A, routines and the digest all drive it through [`Agent::take_turn`]. They
//! differ only in who speaks, and in where the [`Answer`] goes.
//!
//! - It holds no power of its own. Every call goes through the gate. A write comes back as a step
//!   for the caller to park, and that ends the turn.
//! - Every request fits the model's context, and holds whole tool calls only.
//! - A turn has a step limit and a deadline. Dropping its future cancels whatever is in flight.
//! - It writes nothing. The caller commits the turn's [`TurnRecord`] together with the reply.

mod active_role;
mod activity;
mod addresses;
mod agent;
mod arguments;
mod attachments;
mod calls;
pub mod console_threads;
mod guidance;
pub mod history;
mod keywords;
mod limiter;
mod loaded_tools;
mod model_input;
mod outputs;
mod oversized;
mod prompts;
mod quoting;
mod recall;
mod record;
mod role_tools;
mod roles;
mod services;
mod shared_turns;
pub mod templates;
#[cfg(test)]
mod tests;
mod to_approve;
mod turn;
mod turn_loop;
mod turn_state;
mod window;

pub use activity::Activity;
pub use agent::Agent;
pub use attachments::Attached;
pub use loaded_tools::SEARCH_TOOLS;
pub use oversized::READ_MORE;
pub use prompts::{may_be_nothing, quote_as_json};
pub use record::TurnRecord;
pub use role_tools::tools_of_org;
pub use turn::{Answer, ChatContext, Input, Surface, Turn, TurnError};
