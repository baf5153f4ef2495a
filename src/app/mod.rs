//! The wiring. This is the only part of the program that lists the adapters and the packs, and it
//! hands each part only what it uses.

mod config;
mod credentials;
mod guardrail;
mod node;
mod offline;
mod packs;
mod platforms;
mod routes;

pub use config::load_config;
pub use node::{Node, NodeOptions};
#[cfg(feature = "media")]
pub use offline::media;
#[cfg(feature = "social")]
pub use offline::social;
pub use offline::{gate, inventory, knowledge, own_settings, removals, restore};
pub use platforms::platforms;
