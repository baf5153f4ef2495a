//! Finds every credential that assent holds, so that the gate can strike them out of tools'
//! results.

use std::{path::PathBuf, sync::Arc};

use assent_base::{config::Config, error::Result};
use assent_core::tenancy::OrgId;
use assent_gate::{Secret, SecretSource, Secrets, is_secret_name, secrets_in};
use assent_knowledge::config::KnowledgeConfig;
use assent_store::{CREDENTIALS, KEY_FILE, Sealed, SettingsCache, Store};
use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

/// Each sealed value that can hold a credential, with its org and its binding. Whatever writes one
/// must call `Tx::signal_credentials_of`.
const SEALED: &str = "\
    SELECT org_id, 'bot:' || id, settings FROM bots UNION ALL SELECT b.org_id, 'bot:' || b.id || \
                      ':' || m.key, m.value FROM bot_memory m JOIN bots b ON b.id = m.bot_id \
                      UNION ALL SELECT org_id, 'ai:' || org_id, settings FROM ai_settings UNION \
                      ALL SELECT org_id, 'media:' || org_id, settings FROM media_settings UNION \
                      ALL SELECT org_id, 'channel:' || id, credentials FROM channels UNION ALL \
                      SELECT org_id, 'mcp:' || id, address FROM mcp_servers UNION ALL SELECT \
                      org_id, 'mcp login:' || id, login FROM mcp_servers WHERE login IS NOT NULL \
                      UNION ALL SELECT org_id, 'tool secrets:' || id, secrets FROM tool_sets \
                      UNION ALL SELECT org_id, 'routine secret ' || id, secret FROM routines \
                      WHERE secret IS NOT NULL";

/// Reads the stored and configured credentials, and caches them until one changes.
pub struct Credentials {
    store: Store,
    data_dir: PathBuf,
    /// Those in the operator's settings.
    configured: Vec<SecretString>,
    known: SettingsCache<&'static str, Secrets>,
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

    /// Those that are the operator's, and no org's.
    pub fn operators(&self) -> Result<Vec<SecretString>> {
        Ok([self.configured.clone(), self.key_files()?].concat())
    }

    async fn gather(&self) -> Result<Secrets> {
        let operators = self.operators()?.into_iter();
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
        self.known.get(CREDENTIALS, || self.gather()).await
    }
}

/// A bot's memory may be a bare value, named only in its binding: `bot:ID:recovery key of ACCOUNT`.
fn secrets_in_row(binding: &str, stored: &Value) -> Vec<SecretString> {
    secrets_in(
        binding
            .split(' ')
            .find(|word| is_secret_name(word))
            .unwrap_or_default(),
        stored,
    )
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
