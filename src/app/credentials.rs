//! Finds every credential that assent holds, so that the gate can strike them out of tools'
//! results.

use std::{path::PathBuf, sync::Arc};

use assent_base::{config::Config, error::Result};
use assent_core::tenancy::OrgId;
use assent_gate::{Secret, SecretSource, Secrets};
use assent_knowledge::config::KnowledgeConfig;
use assent_store::{KEY_FILE, Sealed, SettingsCache, Store};
use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

/// Each sealed value that can hold a credential, with its org and its binding.
const SEALED: &str = "\
    SELECT org_id, 'bot:' || id, settings FROM bots UNION ALL SELECT b.org_id, 'bot:' || b.id || \
                      ':' || m.key, m.value FROM bot_memory m JOIN bots b ON b.id = m.bot_id \
                      UNION ALL SELECT org_id, 'ai:' || org_id, settings FROM ai_settings UNION \
                      ALL SELECT org_id, 'media:' || org_id, settings FROM media_settings UNION \
                      ALL SELECT org_id, 'channel:' || id, credentials FROM channels UNION ALL \
                      SELECT org_id, 'mcp:' || id, address FROM mcp_servers UNION ALL SELECT \
                      org_id, 'mcp login:' || id, login FROM mcp_servers WHERE login IS NOT NULL";

/// How the name of a setting, header, variable or flag ends, if its value is a credential. A
/// server's other variables, such as its folder or its project, must stay readable in its results.
const SECRET_NAMES: &[&str] = &[
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "pass",
    "pwd",
    "passphrase",
    "authorization",
    "auth",
    "cookie",
    "credentials",
    "access",
    "refresh",
    "_pat",
    "dsn",
    "webhook",
    "webhook_url",
    "sig",
];

/// Reads the stored and configured credentials, and caches them until settings change.
pub struct Credentials {
    store: Store,
    data_dir: PathBuf,
    /// Those in the operator's settings.
    configured: Vec<SecretString>,
    known: SettingsCache<(), Secrets>,
}

impl Credentials {
    pub fn new(store: &Store, config: &Config) -> Self {
        let exposed =
            |secret: Option<&SecretString>| secret.map(|secret| secret.expose_secret().to_owned());
        let knowledge: KnowledgeConfig = config.sections.get_or_default();
        let settings = json!({
            "database_url": exposed(config.database_url.as_ref()),
            "redis_url": exposed(config.redis_url.as_ref()),
            "secret_key": exposed(config.secret_key.as_ref()),
            "qdrant_api_key": exposed(knowledge.qdrant_api_key.as_ref()),
            "s3_key": exposed(config.s3.as_ref().map(|s3| &s3.secret_access_key)),
        });
        let data_dir = config.data_dir.clone();
        let known = SettingsCache::new(store);
        Self {
            store: store.clone(),
            data_dir,
            configured: secrets_in("", &settings),
            known,
        }
    }

    async fn gather(&self) -> Result<Secrets> {
        let operators = self.configured.iter().cloned().chain(self.key_files()?);
        let mut secrets: Vec<_> = operators.map(|value| Secret { value, org: None }).collect();
        let rows: Vec<(Option<OrgId>, String, Sealed)> = self.store.read(SEALED).all().await?;
        for (org, binding, sealed) in rows {
            // What cannot be opened is in use nowhere.
            let Ok(stored) = self.store.vault().open(&binding, &sealed) else {
                continue;
            };
            secrets.extend(
                secrets_in_row(&binding, &stored)
                    .into_iter()
                    .map(|value| Secret { value, org }),
            );
        }
        Secrets::new(&secrets)
    }

    /// The key in the data folder, and those that rotations have left beside it.
    fn key_files(&self) -> Result<Vec<SecretString>> {
        let entries = std::fs::read_dir(&self.data_dir)?.flatten();
        let keys =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(KEY_FILE));
        Ok(keys
            .filter_map(|entry| std::fs::read_to_string(entry.path()).ok())
            .map(Into::into)
            .collect())
    }
}

#[async_trait]
impl SecretSource for Credentials {
    async fn load(&self) -> Result<Arc<Secrets>> {
        self.known.get((), || self.gather()).await
    }
}

/// A bot's memory may be a bare value, named only in its binding: `bot:ID:recovery key of ACCOUNT`.
fn secrets_in_row(binding: &str, stored: &Value) -> Vec<SecretString> {
    secrets_in(
        binding
            .split(' ')
            .find(|word| is_secret(word))
            .unwrap_or_default(),
        stored,
    )
}

fn secrets_in(name: &str, value: &Value) -> Vec<SecretString> {
    match value {
        Value::Object(entries) => entries
            .iter()
            .flat_map(|(name, value)| secrets_in(name, value))
            .collect(),
        // A header, a variable and a program's flag each stand just before their value.
        Value::Array(items) => {
            let names = std::iter::once("")
                .chain(items.iter().map(|item| item.as_str().unwrap_or_default()));
            names
                .zip(items)
                .flat_map(|(name, item)| secrets_in(name, item))
                .collect()
        }
        Value::String(text) => secrets_in_text(name, text),
        _ => Vec::new(),
    }
}

fn secrets_in_text(name: &str, text: &str) -> Vec<SecretString> {
    // A service account's file, or a session that an adapter keeps.
    if let Ok(inner @ (Value::Object(_) | Value::String(_))) = serde_json::from_str(text) {
        return secrets_in(name, &inner);
    }
    if is_secret(name) {
        return vec![text.into()];
    }
    if let Some(url) = Url::parse(text).ok().filter(Url::has_host) {
        let in_query = url
            .query_pairs()
            .filter(|(name, _)| is_secret(name))
            .map(|(_, value)| value.as_ref().into());
        return url
            .password()
            .map(Into::into)
            .into_iter()
            .chain(in_query)
            .collect();
    }
    // `--token=…`, `API_KEY=…` and `Authorization: …`, as one argument of a program.
    let named = text
        .split_once(['=', ':'])
        .filter(|(name, _)| is_secret(name));
    Vec::from_iter(named.map(|(_, value)| value.into()))
}

fn is_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    !name.contains([' ', '/', '=']) && SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_a_bot_remembers_is_a_credential_and_its_cursor_is_not() {
        let stored = json!(json!("EsTc 2sjS").to_string());
        let found = secrets_in_row("bot:a2bcdefghj:recovery key of @bot:example.org", &stored);
        assert_eq!(found[0].expose_secret(), "EsTc 2sjS");
        assert!(secrets_in_row("bot:a2bcdefghj:cursor of @bot:example.org", &stored).is_empty());
    }

    #[test]
    fn credentials_are_told_from_the_settings_beside_them() {
        let stored = json!({
            "model": "model-4-20270101",
            "credentials": {
                "api_key": "1",
                "base_url": "https://ai.example/v1?key=2&version=3.5",
            },
            "google_credentials": json!({ "project_id": "acme", "private_key": "3" }).to_string(),
            "headers": [["Authorization", "4"], ["X-Project", "acme"]],
            "env": [["GITHUB_TOKEN", "5"], ["ROOT", "/srv/key"], ["DATABASE_URL", "postgres://app:6@db/app"]],
            "args": ["--api-key", "7", "/srv/key", "/srv/files", "--token=8", "--verbose"],
            "token_endpoint": "https://login.example/token",
        });
        let mut found: Vec<_> = secrets_in("", &stored)
            .iter()
            .map(|it| it.expose_secret().to_owned())
            .collect();
        found.sort();
        assert_eq!(found, ["1", "2", "3", "4", "5", "6", "7", "8"]);
    }
}
