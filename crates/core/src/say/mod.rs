//! What the gateway itself says in chat, by topic. Each function stands for the message of the same
//! name in `catalogue/en/`. A pack keeps its own messages in the same way.

pub mod admin_changes;
pub mod agent;
pub mod ai;
pub mod chat;
pub mod commands;
pub mod delivery;
pub mod dry_runs;
pub mod file_kinds;
pub mod gate;
pub mod gate_answers;
pub mod gate_cards;
pub mod gate_receipts;
pub mod gate_rules;
pub mod people;
pub mod rooms;
pub mod runs;
pub mod stored_files;
pub mod tenancy;
pub mod threads;
pub mod time;
pub mod usage;
