//! This pack's section of the operator's settings.

use std::path::PathBuf;

use assent_base::config::Section;
use serde::Deserialize;

/// `[c2pa]`: what generated pictures are signed with.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct C2paConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub algorithm: Option<String>,
}

impl Section for C2paConfig {
    const NAME: &'static str = "c2pa";
}
