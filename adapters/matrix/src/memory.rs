use std::sync::Arc;

use assent_adapter::{AccountId, Error, ErrorKind, Host, Result};
use serde::{Serialize, de::DeserializeOwned};

/// What the gateway keeps for the bot, as JSON. It is kept per account, as a bot can be given
/// another.
pub struct Memory {
    pub host: Arc<dyn Host>,
    pub account: AccountId,
}

impl Memory {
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
