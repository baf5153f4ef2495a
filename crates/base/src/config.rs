//! Settings, from `assent.toml` and then `ASSENT_*` variables. `config/assent.toml` is the
//! commented sample.

use std::{
    collections::HashMap,
    net::SocketAddr,
    num::NonZeroU16,
    path::{Path, PathBuf},
    time::Duration,
};

use secrecy::SecretString;
use serde::{Deserialize, Deserializer, de::Error as _};
use url::Url;

use crate::{
    clock::parse_duration,
    error::{Error, Result},
    text::read_file,
};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "path")]
    pub data_dir: PathBuf,
    #[serde(deserialize_with = "socket")]
    pub listen: SocketAddr,
    #[serde(deserialize_with = "web_address")]
    pub public_url: Option<Url>,
    #[serde(deserialize_with = "secret")]
    pub database_url: Option<SecretString>,
    #[serde(deserialize_with = "secret")]
    pub redis_url: Option<SecretString>,
    #[serde(deserialize_with = "secret")]
    pub secret_key: Option<SecretString>,
    pub gate: GateConfig,
    pub agent: AgentConfig,
    pub digest: DigestConfig,
    pub pipeline: PipelineConfig,
    pub knowledge: KnowledgeConfig,
    pub mcp: McpConfig,
    pub a2a: A2aConfig,
    pub budget: BudgetConfig,
    pub limits: LimitsConfig,
    pub retention: RetentionConfig,
    pub telemetry: TelemetryConfig,
    pub s3: Option<S3Config>,
    pub c2pa: Option<C2paConfig>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateConfig {
    #[serde(deserialize_with = "duration")]
    pub ttl: Duration,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub enabled: bool,
    pub supervisor: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DigestConfig {
    pub enabled: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PipelineConfig {
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnowledgeConfig {
    #[serde(deserialize_with = "web_address")]
    pub qdrant_url: Option<Url>,
    #[serde(deserialize_with = "secret")]
    pub qdrant_api_key: Option<SecretString>,
    /// No setting: the `assent` binary, which reads documents in a process of their own.
    #[serde(skip)]
    pub program: PathBuf,
}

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

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct A2aConfig {
    pub enabled: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetConfig {
    /// Otherwise caps only alert.
    pub enforce: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitsConfig {
    pub turns_per_minute: u32,
    pub turns_at_once: NonZeroU16,
    pub turns_at_once_per_org: NonZeroU16,
    pub api_requests_per_minute: u32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TelemetryConfig {
    #[serde(deserialize_with = "web_address")]
    pub otlp_url: Option<Url>,
    /// Traces also carry prompts and answers.
    pub content: bool,
}

/// A bucket for files. Its keys must be given: the machine's own are never looked for.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct S3Config {
    pub bucket: String,
    /// Amazon's own, if none.
    #[serde(default, deserialize_with = "web_address")]
    pub endpoint: Option<Url>,
    pub region: Option<String>,
    pub prefix: Option<String>,
    pub access_key_id: String,
    #[serde(deserialize_with = "required_secret")]
    pub secret_access_key: SecretString,
}

/// What generated pictures are signed with.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct C2paConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub algorithm: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionConfig {
    #[serde(deserialize_with = "retention")]
    pub history: Duration,
    #[serde(deserialize_with = "retention")]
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
            digest: DigestConfig::default(),
            pipeline: PipelineConfig::default(),
            knowledge: KnowledgeConfig::default(),
            mcp: McpConfig::default(),
            a2a: A2aConfig::default(),
            budget: BudgetConfig::default(),
            limits: LimitsConfig::default(),
            retention: RetentionConfig::default(),
            telemetry: TelemetryConfig::default(),
            s3: None,
            c2pa: None,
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

impl Default for PipelineConfig {
    fn default() -> Self {
        Self {
            timeout: Duration::from_mins(5),
        }
    }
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
    /// Reads `file`, or `assent.toml` in the working folder if there is one, and then `variables`.
    pub fn load(file: Option<&Path>, variables: HashMap<String, String>) -> Result<Self> {
        let path = file.unwrap_or(Path::new("assent.toml"));
        let text = match read_file(path) {
            Err(cause) if file.is_none() && cause.kind() == std::io::ErrorKind::NotFound => {
                String::new()
            }
            read => read.map_err(|cause| {
                Error::invalid(format!("cannot read {}: {cause}", path.display()))
            })?,
        };
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name, value.trim().to_owned()))
            .collect();
        let environment = config::Environment::with_prefix("ASSENT")
            .prefix_separator("_")
            .separator("__");
        config::Config::builder()
            .add_source(config::File::from_str(&text, config::FileFormat::Toml))
            .add_source(environment.ignore_empty(true).source(Some(variables)))
            .build()
            .and_then(config::Config::try_deserialize)
            .map_err(|cause| {
                Error::invalid(format!(
                    "bad setting in {} or an ASSENT_ variable: {cause}",
                    path.display()
                ))
            })
    }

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

pub fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    parse_duration(&String::deserialize(from)?).map_err(D::Error::custom)
}

/// `3M` is three minutes, and would delete what was meant to be kept for three months.
fn retention<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let too_short =
        || D::Error::custom("things are kept for a day at least; write it in days, like 90d");
    Some(duration(from)?)
        .filter(|kept| *kept >= Duration::from_hours(24))
        .ok_or_else(too_short)
}

fn socket<'de, D: Deserializer<'de>>(from: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(from)?;
    let wrong = |_| {
        D::Error::custom(format!(
            "{text:?} is not an address and port like 127.0.0.1:8080"
        ))
    };
    text.trim()
        .to_lowercase()
        .replace("localhost", "127.0.0.1")
        .parse()
        .map_err(wrong)
}

fn path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    let typed = Some(String::deserialize(from)?).filter(|typed| !typed.trim().is_empty());
    typed
        .map(|typed| in_home(Path::new(&typed)))
        .ok_or_else(|| D::Error::custom("the path is empty"))
}

/// Resolves a leading `~`, which no shell does inside a file or a word.
pub fn in_home(path: &Path) -> PathBuf {
    path.strip_prefix("~")
        .ok()
        .zip(dirs::home_dir())
        .map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
}

fn secret<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SecretString>, D::Error> {
    required_secret(from).map(Some)
}

fn required_secret<'de, D: Deserializer<'de>>(from: D) -> Result<SecretString, D::Error> {
    Ok(String::deserialize(from)?.trim().into())
}

/// The closing slash makes `Url::join` keep a path prefix.
fn web_address<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Url>, D::Error> {
    let text = String::deserialize(from)?;
    match Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(D::Error::custom(
            "expected an address such as https://assent.example.org",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(file: &str, variables: &[(&str, &str)]) -> Result<Config> {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("assent.toml");
        std::fs::write(&path, file).unwrap();
        Config::load(
            Some(&path),
            variables
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
        )
    }

    #[test]
    fn variables_override_the_file() {
        let file = "\u{feff}public_url = 'https://example.org/bot'\r\n[gate]\r\nttl = \
                    '1h'\r\n[agent]\r\nenabled = false\r\n";
        let config = load(
            file,
            &[
                ("ASSENT_GATE__TTL", " 2s"),
                ("ASSENT_AGENT__SUPERVISOR", "False"),
            ],
        )
        .unwrap();
        assert_eq!(config.gate.ttl, Duration::from_secs(2));
        assert!(!config.agent.supervisor && !config.agent.enabled);
        assert_eq!(
            config.base_url().unwrap().as_str(),
            "https://example.org/bot/"
        );
    }

    #[test]
    fn the_home_folder_and_localhost_are_understood() {
        let config = load("data_dir = '~/data'\nlisten = 'localhost:81'", &[]).unwrap();
        assert_eq!(config.data_dir, dirs::home_dir().unwrap().join("data"));
        assert_eq!(config.listen.to_string(), "127.0.0.1:81");
    }

    #[test]
    fn a_bad_setting_is_named() {
        for (file, variables, named) in [
            ("lisen = '127.0.0.1:1'", &[][..], "lisen"),
            ("", &[("ASSENT_GATE__TTI", "2s")], "tti"),
            ("", &[("ASSENT_GATE__TTL", "soon")], "gate.ttl"),
            ("", &[("ASSENT_LISTEN", "8080")], "listen"),
            ("[retention]\nhistory = '3M'", &[], "90d"),
            ("public_url = 'example.org'", &[], "public_url"),
            ("data_dir = ' '", &[], "data_dir"),
        ] {
            let error = load(file, variables).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }

    #[test]
    fn secrets_do_not_print() {
        let config = load(
            "",
            &[("ASSENT_DATABASE_URL", "postgres://u:hunter2@db/assent")],
        )
        .unwrap();
        assert!(!format!("{config:?}").contains("hunter2"));
    }
}
