//! Each kind of setting: `export` turns what is stored into the file's entries, `apply` adds and
//! changes, and `prune` removes.
//!
//! An entry from the file is first brought to the form that `export` would give it. If it then
//! equals the stored one, nothing is written.

pub mod budgets;
mod context;
pub mod firewall;
pub mod guardrails;
pub mod imports;
pub mod org;
pub mod people;
pub mod policies;
pub mod prompts;
pub mod rooms;
mod roster;
pub mod routine_entry;
pub mod routines;
mod server_choices;
pub mod server_plan;
pub mod servers;
mod tool_list;
pub mod tools;
pub mod watches;

pub use context::{Context, Preparation};
pub use roster::Roster;
pub use tool_list::ToolList;
