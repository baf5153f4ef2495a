//! This pack's sections of the operator's settings.

use std::time::Duration;

use assent_base::config::{Section, values};
use serde::Deserialize;

/// `[digest]`: whether each org gets the weekly digest.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DigestConfig {
    pub enabled: bool,
}

impl Section for DigestConfig {
    const NAME: &'static str = "digest";
}

/// `[pipeline]`: how long one run of the content pipeline may take.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PipelineConfig {
    #[serde(deserialize_with = "values::duration")]
    pub timeout: Duration,
}

impl Section for PipelineConfig {
    const NAME: &'static str = "pipeline";
}

impl Default for PipelineConfig {
    fn default() -> Self {
        Self {
            timeout: Duration::from_mins(5),
        }
    }
}
