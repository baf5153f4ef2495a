//! This pack's section of the operator's settings.

use std::path::PathBuf;

use assent_base::config::{Section, values};
use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

/// `[knowledge]`: where vectors are searched, if not in the database.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnowledgeConfig {
    #[serde(deserialize_with = "values::web_address")]
    pub qdrant_url: Option<Url>,
    #[serde(deserialize_with = "values::secret")]
    pub qdrant_api_key: Option<SecretString>,
    /// The `assent` binary, which reads each document in a process of its own. An operator cannot
    /// set it.
    #[serde(skip)]
    pub program: PathBuf,
}

impl Section for KnowledgeConfig {
    const NAME: &'static str = "knowledge";
}

impl Default for KnowledgeConfig {
    fn default() -> Self {
        Self {
            qdrant_url: None,
            qdrant_api_key: None,
            program: std::env::current_exe().unwrap_or_else(|_| "assent".into()),
        }
    }
}
