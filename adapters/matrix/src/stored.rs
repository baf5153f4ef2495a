//! The values that the gateway keeps for the bot: its device, its recovery key and its cursor.

use std::sync::Arc;

use assent_adapter::{AccountId, Error, ErrorKind, Host, Result};
use serde::{Serialize, de::DeserializeOwned};

/// Reads and writes those values as JSON. Their keys name the account, since a bot's settings can
/// be changed to another.
pub struct StoredValues {
    pub host: Arc<dyn Host>,
    pub account: AccountId,
}

impl StoredValues {
    pub async fn recall<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let json = self.host.recall(&key(name, &self.account)).await?;
        json.map(|json| serde_json::from_str(&json).map_err(|_| damaged(name)))
            .transpose()
    }

    pub async fn remember(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(value).map_err(|_| damaged(name))?;
        self.host.remember(&key(name, &self.account), &json).await
    }

    pub async fn remember_secret(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(value).map_err(|_| damaged(name))?;
        self.host
            .remember_secret(&key(name, &self.account), &json)
            .await
    }
}

pub fn key(name: &str, account: &AccountId) -> String {
    format!("{name} of {account}")
}

fn damaged(name: &str) -> Error {
    Error::new(
        ErrorKind::NotStored,
        format!("the bot's stored {name} is damaged"),
    )
}
