//! An org's settings for the cache of answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How long answers are cached, and which questions count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheSettings {
    pub ttl: Duration,
    /// The least cosine similarity at which two questions match. With `None`, they must be equal.
    pub similarity: Option<f64>,
}
