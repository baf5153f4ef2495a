//! The checks that every call passes, in order: mode and role, firewall, policy, room, freeze,
//! size, schema, and the tool's own.
//!
//! A call that would be refused after its YES is refused before anyone is asked. The runner makes
//! the same checks again before each step.

pub mod ask_in;
pub mod asked_read;
mod calls;
mod dry_run;
mod offers;
mod org_rules;
pub mod rights;
mod rooms;
pub mod seconders;

pub use calls::{Called, Checks, Reads, WriteFilter};
pub use org_rules::{OrgRules, RuleReader, require_among_tools};
