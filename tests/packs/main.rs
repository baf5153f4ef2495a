//! The social, media, knowledge and memory packs, through chat, in a whole node. They have a test
//! binary of their own so that an edit in a pack is quick to test.

#![allow(clippy::unwrap_used)]

mod knowledge;
mod media;
mod memory;
mod modes;
mod social;
#[path = "../support/mod.rs"]
mod support;
