//! One double for each outside service.
//!
//! A double listens on loopback, keeps what it was sent, and refuses what its service refuses, so
//! a request that passes here has the documented shape. A test can also tell it to fail.
//!
//! The chat platforms' doubles implement [`assent_contract::Double`]. Matrix has none, because its
//! tests run against a real homeserver.

pub mod bluesky;
pub mod chat;
pub mod discord;
pub mod embedder;
pub mod line;
pub mod mastodon;
pub mod mcp;
pub mod media;
pub mod model;
pub mod proxy;
pub mod qdrant;
pub mod slack;
pub mod telegram;

/// Those of the things that a platform's double has recorded that are in one place.
fn at_place<T: Clone>(place: &assent_adapter::Place, all: &[(assent_adapter::Place, T)]) -> Vec<T> {
    all.iter()
        .filter(|(at, _)| at == place)
        .map(|(_, item)| item.clone())
        .collect()
}
