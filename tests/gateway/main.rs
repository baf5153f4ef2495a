//! The whole gateway in one process, on a clock that the tests move, between an in-memory chat
//! platform, a scripted model on loopback, and tools that count their runs. `cli` drives the real
//! binary.

#![allow(clippy::unwrap_used)]

mod agents;
mod ai;
mod api;
mod approvals;
mod brakes;
mod cli;
mod commands;
mod console;
mod delivery;
mod files;
mod gate;
mod group_answers;
mod group_property;
mod guarded_bots;
mod hostile;
mod identity;
mod knowledge;
mod layers;
mod leaks;
mod limits;
mod losses;
mod media;
mod outside_chat;
mod parsers;
mod policy;
mod property;
mod social;
mod tools;
mod world;
