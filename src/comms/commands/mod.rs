//! Chat commands: the gateway's own, and those that packs bring. They need no model, and a tool's
//! write is parked like any other.

mod account;
mod admin;
mod ai;
mod approvals;
mod built_in;
mod context;
mod files;
mod help;
mod invite;
mod mentions;
mod people;
mod registry;
mod results;
mod run;
mod tools;

pub use registry::Commands;
pub use run::run;
