//! Keeps the bot on one device.
//!
//! A device is a session, which follows the bot from node to node, and a key store, which stays in
//! one node's folder. Other clients refuse new keys under an old device id, so the two are only
//! ever used together. Where the store is missing, a password signs the old device out and makes a
//! new one. A token cannot, and the bot stops.

use std::path::{Path, PathBuf};

use assent_adapter::{BotSetup, ErrorKind, Result};
use matrix_sdk::{
    Client, SessionMeta, SessionTokens, SqliteCryptoStore, SqliteStateStore, SqliteStoreConfig,
    authentication::matrix::MatrixSession,
    config::{RequestConfig, StoreConfig},
    cross_process_lock::CrossProcessLockConfig,
    encryption::{BackupDownloadStrategy, EncryptionSettings},
};
use serde::{Deserialize, Serialize};
use tokio::fs;

use crate::{
    api::{self, Api},
    errors,
    login::{Credential, Login, Session},
    stored::StoredValues,
};

const DEVICE: &str = "device";

#[derive(Serialize, Deserialize)]
struct Device {
    session: Session,
    /// Seals the key store, so that the folder is of no use without the gateway's database and
    /// secret key.
    store_key: [u8; 32],
}

/// Opens the bot's device, making one if it has none that works here.
pub async fn open(
    login: &Login,
    setup: &BotSetup,
    stored: &StoredValues,
) -> Result<(Client, Session)> {
    let store = KeyStore(setup.folder.join("keys"));
    let known = stored.recall::<Device>(DEVICE).await?;
    let device = match login.secret {
        Credential::Password(_) => by_password(login, known, &store).await?,
        Credential::Token(_) => by_token(login, known, &store).await?,
    };
    if device.session.user_id != setup.profile.account.as_str() {
        return Err(errors::bad_settings(
            "the settings now name another account: remove the bot and add it again",
        ));
    }
    stored.remember_secret(DEVICE, &device).await?;
    let client = client(&login.api, &device.session, store.open(&device).await?).await?;
    Ok((client, device.session))
}

async fn by_password(login: &Login, known: Option<Device>, store: &KeyStore) -> Result<Device> {
    if let Some(known) = known {
        let outcome = if store.belongs_to(&known.session).await? {
            match known.session.published_keys(&login.api).await {
                Ok(_) => return Ok(known),
                Err(error) => Err(error),
            }
        } else {
            tracing::warn!(
                device = %known.session.device_id,
                "the Matrix key store is not here: replacing the device"
            );
            known.session.sign_out(&login.api).await
        };
        // A refused token means that the device is signed out already.
        if let Err(error) = outcome
            && error.kind != ErrorKind::BadSettings
        {
            return Err(error);
        }
    }
    store.erase().await?;
    Ok(Device {
        session: login.sign_in().await?,
        store_key: rand::random(),
    })
}

async fn by_token(login: &Login, known: Option<Device>, store: &KeyStore) -> Result<Device> {
    let session = login.sign_in().await?;
    if let Some(known) = known
        && known.session.device_id == session.device_id
        && store.belongs_to(&session).await?
    {
        return Ok(Device {
            session,
            store_key: known.store_key,
        });
    }
    if session.published_keys(&login.api).await?.device {
        return Err(errors::bad_settings(format!(
            "the keys of access_token's device ({}) are not in {}: put that folder back, or give \
             the password or a token that no client has used",
            session.device_id,
            store.0.display()
        )));
    }
    store.erase().await?;
    Ok(Device {
        session,
        store_key: rand::random(),
    })
}

/// A client that makes one try at each request, and talks to no other address than the
/// homeserver's.
pub async fn client(api: &Api, session: &Session, stores: StoreConfig) -> Result<Client> {
    let backup_download_strategy = BackupDownloadStrategy::AfterDecryptionFailure;
    let builder = Client::builder()
        .homeserver_url(&api.homeserver)
        .http_client(api.http.clone())
        .request_config(RequestConfig::new().timeout(api::TIMEOUT).disable_retry())
        .cross_process_store_config(CrossProcessLockConfig::SingleProcess)
        .store_config(stores)
        .with_enable_share_history_on_invite(false)
        .with_encryption_settings(EncryptionSettings {
            backup_download_strategy,
            ..Default::default()
        });
    let client = builder.build().await.map_err(errors::key_store)?;
    let meta = SessionMeta {
        user_id: session.user_id.clone(),
        device_id: session.device_id.clone(),
    };
    let tokens = SessionTokens {
        access_token: session.access_token.clone(),
        refresh_token: None,
    };
    client
        .restore_session(MatrixSession { meta, tokens })
        .await
        .map_err(errors::key_store)?;
    Ok(client)
}

pub fn stores_in_memory() -> StoreConfig {
    StoreConfig::new(CrossProcessLockConfig::SingleProcess)
}

/// A folder with a device's keys, what it knows of its rooms, and a label that says whose they are.
struct KeyStore(PathBuf);

impl KeyStore {
    fn label(&self) -> PathBuf {
        self.0.join("device")
    }

    async fn belongs_to(&self, session: &Session) -> Result<bool> {
        let label = if_present(fs::read(self.label()).await, &self.0)?;
        Ok(label.is_some_and(|label| label == session.device_id.as_bytes()))
    }

    async fn erase(&self) -> Result<()> {
        if_present(fs::remove_dir_all(&self.0).await, &self.0).map(drop)
    }

    async fn open(&self, device: &Device) -> Result<StoreConfig> {
        let config = SqliteStoreConfig::with_low_memory_config(&self.0)
            .pool_max_size(2)
            .key(Some(&device.store_key));
        let keys = SqliteCryptoStore::open_with_config(&config)
            .await
            .map_err(errors::key_store)?;
        let state = SqliteStateStore::open_with_config(&config)
            .await
            .map_err(errors::key_store)?;
        if !self.belongs_to(&device.session).await? {
            fs::write(self.label(), device.session.device_id.as_bytes())
                .await
                .map_err(errors::key_store)?;
        }
        Ok(stores_in_memory().crypto_store(keys).state_store(state))
    }
}

fn if_present<T>(result: std::io::Result<T>, folder: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        other => other
            .map(Some)
            .map_err(|error| errors::key_store(format!("{}: {error}", folder.display()))),
    }
}
