//! The rules that an org's admins set for its tools: what they mean, and how they are stored.
//! `checks/` applies them to a call.

mod arguments;
pub mod condition;
pub mod firewall;
pub mod policy;
pub mod rule_check;
