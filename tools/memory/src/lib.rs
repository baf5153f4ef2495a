//! The memory pack: notes that the agent is given in every turn where they apply.
//!
//! - Nothing is remembered without a person's YES, whatever a token's scopes allow.
//! - A memory is one person's, one room's or the whole org's. [`Scope`] alone decides where each
//!   applies, for the model, the search and the list alike.
//! - A person's own is shown to nobody else, and never reaches a group or the audit log.
//! - Its text is sealed, and is deleted with its member, room, bot or org.

mod add;
mod cache;
mod commands;
mod forget;
pub mod memories;
mod notes;
mod pack;
pub mod say;
mod scope;
mod search;

pub use add::NAME as ADD_TOOL;
pub use forget::NAME as FORGET_TOOL;
pub use pack::MemoryPack;
pub use scope::Scope;
