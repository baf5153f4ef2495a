//! Chat commands: the gateway's own, those that packs bring, and a team's own tools. They need no
//! model, and a tool's write is parked like any other.

mod account;
mod admin;
mod ai;
mod approvals;
mod built_in;
mod context;
mod files;
mod help;
mod invite;
mod language;
mod mentions;
mod people;
mod registry;
mod results;
mod room;
mod room_limits;
mod run;
mod tools;

pub use registry::Commands;
pub use run::{run, run_team_command};
pub use tools::TeamCommand;
