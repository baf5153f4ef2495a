//! The whole gateway in one process, on a clock that the tests move, between an in-memory chat
//! platform, a scripted model on loopback, and tools that count their runs. `cli` drives the real
//! binary. The packs' own tests are in `tests/packs`.

#![allow(clippy::unwrap_used)]

mod agents;
mod ai;
mod answering;
mod api;
mod approvals;
mod auditor;
mod brakes;
mod cards;
mod cli;
mod commands;
mod console;
#[cfg(unix)]
mod custom_tools;
mod delivery;
mod files;
mod gate;
mod group_answers;
mod group_property;
mod guarded_bots;
mod hostile;
mod identity;
mod languages;
mod leaks;
mod limits;
mod losses;
mod model_calls;
mod outside_chat;
mod parsers;
mod people;
mod policy;
mod property;
mod replacing;
mod rooms;
mod runs;
mod scripts;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;
mod team_commands;
mod threads;
mod tools;
mod writing;
