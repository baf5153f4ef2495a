//! Each change to an org's settings, written once for the command line, the console, the API and
//! chat.
//!
//! A way in parses its input, says who acts by making an [`Admin`], calls one function here, and
//! words the outcome. That function guarantees the rest:
//!
//! - Only the operator or an admin changes a setting. Any member may make a connect code or a token
//!   for themselves.
//! - The change, its audit entry and the signal that empties caches commit together. A function
//!   whose name ends in `_in` works in the caller's transaction, and leaves the commit to the
//!   caller.
//! - A change that could let one person act as two returns an [`Outcome`], since it may have to
//!   wait for a second person. The rules for that are in `second_person.rs`.
//! - An address that a member gives must pass the egress guard.
//!
//! The operator waits for nobody, may name private addresses, and may leave an org without an
//! admin.
//!
//! # Adding a change
//!
//! Write a function that takes `&Admin`, and get the audit log's actor from `Admin::authorize`. If
//! the change can give somebody more rights, make it a struct that implements
//! `second_person::SettingsChange`, pass it to `second_person::submit`, and list it in
//! `approved.rs`.

pub mod accounts;
mod approved;
pub mod bots;
pub mod brands;
pub mod budgets;
#[cfg(feature = "social")]
pub mod channels;
pub mod codes;
mod context;
pub mod custom_tools;
mod error;
pub mod firewall;
mod given;
pub mod groups;
pub mod guardrails;
mod held;
pub mod import;
pub mod instance;
pub mod invitations;
pub mod join_requests;
pub mod join_rules;
pub mod links;
#[cfg(feature = "media")]
pub mod media;
pub mod members;
pub mod memories;
pub mod names;
pub mod orgs;
pub mod policies;
pub mod prompts;
pub mod providers;
pub mod rooms;
pub mod routines;
mod second_person;
pub mod server_credentials;
pub mod servers;
pub mod tokens;

pub use approved::tools;
pub use context::{Admin, Requester};
pub use error::{AdminError, AdminResult};
pub use given::given;
pub use second_person::Outcome;
