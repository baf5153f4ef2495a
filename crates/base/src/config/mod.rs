//! The operator's settings. `config/assent.toml` is the commented sample.
//!
//! - They come from `assent.toml`, and `ASSENT_*` variables override it.
//! - An unknown or malformed setting is refused by name, before anything starts.
//! - [`Config`] has the gateway's own settings. A crate further up declares a [`Section`] for its
//!   settings, and the program names it to the [`Loader`].

mod loader;
mod sections;
#[cfg(test)]
mod tests;
pub mod values;

use std::{
    net::SocketAddr,
    num::NonZeroU16,
    path::{Path, PathBuf},
    time::Duration,
};

pub use loader::Loader;
use secrecy::SecretString;
pub use sections::{Section, Sections};
use serde::Deserialize;
use url::Url;

use crate::error::{Error, Result};

/// The gateway's settings. Each field is the setting of the same name.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "values::path")]
    pub data_dir: PathBuf,
    #[serde(deserialize_with = "values::socket")]
    pub listen: SocketAddr,
    #[serde(deserialize_with = "values::web_address")]
    pub public_url: Option<Url>,
    #[serde(deserialize_with = "values::secret")]
    pub database_url: Option<SecretString>,
    #[serde(deserialize_with = "values::secret")]
    pub redis_url: Option<SecretString>,
    #[serde(deserialize_with = "values::secret")]
    pub secret_key: Option<SecretString>,
    pub gate: GateConfig,
    pub agent: AgentConfig,
    pub mcp: McpConfig,
    pub a2a: A2aConfig,
    pub budget: BudgetConfig,
    pub limits: LimitsConfig,
    pub retention: RetentionConfig,
    pub telemetry: TelemetryConfig,
    pub s3: Option<S3Config>,
    /// The settings of crates further up.
    #[serde(skip)]
    pub sections: Sections,
}

/// `[gate]`: how writes are confirmed.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateConfig {
    /// How long an action waits for its YES.
    #[serde(deserialize_with = "values::duration")]
    pub ttl: Duration,
}

/// `[agent]`: the model that answers messages.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub enabled: bool,
    /// Whether a supervisor hands work to specialists. Otherwise one agent has all the tools.
    pub supervisor: bool,
}

/// `[mcp]`: which addresses of the gateway's own MCP server are served.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpConfig {
    /// Otherwise none of the MCP addresses is served.
    pub enabled: bool,
    pub token_in_url: bool,
    pub oauth: bool,
    pub media: bool,
    pub sse: bool,
    /// For each token, over MCP and A2A together.
    pub requests_per_minute: u32,
}

/// `[a2a]`: whether other agents can reach this one over A2A.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct A2aConfig {
    pub enabled: bool,
}

/// `[budget]`: what a spending cap does.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetConfig {
    /// Whether a call that would pass a cap is refused. Otherwise caps only alert.
    pub enforce: bool,
}

/// `[limits]`: how much one sender, org or node may do at a time.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitsConfig {
    pub turns_per_minute: u32,
    pub turns_at_once: NonZeroU16,
    pub turns_at_once_per_org: NonZeroU16,
    pub api_requests_per_minute: u32,
}

/// `[telemetry]`: where traces go.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TelemetryConfig {
    #[serde(deserialize_with = "values::web_address")]
    pub otlp_url: Option<Url>,
    /// Traces also carry prompts and answers.
    pub content: bool,
}

/// `[s3]`: a bucket for files. Its keys must be given: the machine's own are never looked for.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct S3Config {
    pub bucket: String,
    /// Amazon's own, if none.
    #[serde(default, deserialize_with = "values::web_address")]
    pub endpoint: Option<Url>,
    pub region: Option<String>,
    pub prefix: Option<String>,
    pub access_key_id: String,
    #[serde(deserialize_with = "values::required_secret")]
    pub secret_access_key: SecretString,
}

/// `[retention]`: how long old rows are kept.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionConfig {
    #[serde(deserialize_with = "values::retention")]
    pub history: Duration,
    #[serde(deserialize_with = "values::retention")]
    pub actions: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data_dir: dirs::data_dir().unwrap_or_default().join("assent"),
            listen: SocketAddr::from(([127, 0, 0, 1], 8080)),
            public_url: None,
            database_url: None,
            redis_url: None,
            secret_key: None,
            gate: GateConfig::default(),
            agent: AgentConfig::default(),
            mcp: McpConfig::default(),
            a2a: A2aConfig::default(),
            budget: BudgetConfig::default(),
            limits: LimitsConfig::default(),
            retention: RetentionConfig::default(),
            telemetry: TelemetryConfig::default(),
            s3: None,
            sections: Sections::default(),
        }
    }
}

impl Default for GateConfig {
    fn default() -> Self {
        Self {
            ttl: Duration::from_mins(15),
        }
    }
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            supervisor: true,
        }
    }
}

impl Default for McpConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            token_in_url: true,
            oauth: true,
            media: true,
            sse: true,
            requests_per_minute: 1200,
        }
    }
}

impl Default for A2aConfig {
    fn default() -> Self {
        Self { enabled: true }
    }
}

impl Default for BudgetConfig {
    fn default() -> Self {
        Self { enforce: true }
    }
}

impl Default for LimitsConfig {
    fn default() -> Self {
        const AT_ONCE: NonZeroU16 = NonZeroU16::new(8192).unwrap();
        const PER_ORG: NonZeroU16 = NonZeroU16::new(256).unwrap();
        Self {
            turns_per_minute: 30,
            turns_at_once: AT_ONCE,
            turns_at_once_per_org: PER_ORG,
            api_requests_per_minute: 1200,
        }
    }
}

impl Default for RetentionConfig {
    fn default() -> Self {
        let days = |count: u64| Duration::from_hours(24 * count);
        Self {
            history: days(90),
            actions: days(90),
        }
    }
}

impl Config {
    /// Where people reach this gateway: its public address, or else the one it listens on. Ends in
    /// a slash.
    pub fn base_url(&self) -> Result<Url> {
        if let Some(url) = &self.public_url {
            return Ok(url.clone());
        }
        let mut address = self.listen;
        if address.ip().is_unspecified() {
            address.set_ip([127, 0, 0, 1].into());
        }
        Url::parse(&format!("http://{address}/")).map_err(Error::invalid)
    }
}

/// Resolves a leading `~`, which no shell does inside a file or a word.
pub fn in_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
