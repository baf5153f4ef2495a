//! Has the account vouch for the bot's device. Clients warn about a device that is not signed so,
//! and some share no keys with it.
//!
//! An account with no identity is given one, with a recovery key that the gateway keeps. That key,
//! or the operator's `recovery_key`, signs each later device and opens the backup of the rooms'
//! keys.

use assent_adapter::{Error, ErrorKind, Result};
use matrix_sdk::{
    Client,
    encryption::{recovery::RecoveryError, secret_storage::SecretStorageError},
    ruma::api::client::uiaa::{AuthData, Password},
};

use crate::{
    device, errors,
    future::SdkFuture,
    login::{Credential, Login, Session},
    stored::StoredValues,
};

const RECOVERY_KEY: &str = "recovery key";

pub const NEEDS_RECOVERY_KEY: &str = "This account is already set up for encryption. Unless this \
                                      bot did that, add --set recovery_key=…, or people will see \
                                      its device as unverified.";

/// Call it once the device's keys are uploaded.
pub async fn sign_device(
    client: &Client,
    login: &Login,
    session: &Session,
    stored: &StoredValues,
) -> Result<()> {
    let encryption = client.encryption();
    encryption.wait_for_e2ee_initialization_tasks().await;
    let can_sign = async || {
        encryption
            .cross_signing_status()
            .await
            .is_some_and(|keys| keys.has_self_signing)
    };
    let recovery_key = match &login.recovery_key {
        Some(key) => Some(key.clone()),
        None => stored.recall(RECOVERY_KEY).await?,
    };

    if !session.published_keys(&login.api).await?.identity {
        create_identity(client, login, session).await?;
    } else if !can_sign().await {
        let key = recovery_key
            .as_deref()
            .ok_or_else(|| errors::refused(NEEDS_RECOVERY_KEY))?;
        encryption
            .recovery()
            .recover(key)
            .await
            .map_err(recovery_error)?;
    }
    // An earlier start may have ended between uploading the identity and uploading the signature.
    if let Some(device) = encryption
        .get_own_device()
        .await
        .map_err(errors::key_store)?
        && !device.is_cross_signed_by_owner()
    {
        device.verify().await.map_err(errors::refused)?;
    }
    if recovery_key.is_none() {
        let key = encryption
            .recovery()
            .enable()
            .await
            .map_err(recovery_error)?;
        stored.remember_secret(RECOVERY_KEY, &key).await?;
    }
    Ok(())
}

async fn create_identity(client: &Client, login: &Login, session: &Session) -> Result<()> {
    let Err(error) = client.encryption().bootstrap_cross_signing(None).await else {
        return Ok(());
    };
    // Homeservers from before Matrix 1.11 ask for the password.
    let (Some(challenge), Credential::Password(password)) =
        (error.as_uiaa_response(), &login.secret)
    else {
        return Err(errors::sdk(error));
    };
    let mut answer = Password::new(session.user_id.clone().into(), password.clone());
    answer.session = challenge.session.clone();
    client
        .encryption()
        .bootstrap_cross_signing(Some(AuthData::Password(answer)))
        .await
        .map_err(errors::sdk)
}

/// Tries the key without changing anything on the homeserver.
pub fn check_recovery_key<'a>(
    login: &'a Login,
    session: &'a Session,
    key: &'a str,
) -> SdkFuture<'a, ()> {
    Box::pin(async move {
        let client = device::client(&login.api, session, device::stores_in_memory()).await?;
        client
            .encryption()
            .wait_for_e2ee_initialization_tasks()
            .await;
        client
            .encryption()
            .secret_storage()
            .open_secret_store(key)
            .await
            .map(drop)
            .map_err(secret_storage_error)
    })
}

fn recovery_error(error: RecoveryError) -> Error {
    match error {
        RecoveryError::Sdk(error) => errors::sdk(error),
        RecoveryError::SecretStorage(error) => secret_storage_error(error),
        other => Error::new(ErrorKind::Refused, other),
    }
}

fn secret_storage_error(error: SecretStorageError) -> Error {
    match error {
        SecretStorageError::Sdk(error) => errors::sdk(error),
        SecretStorageError::MissingKeyInfo { .. } => {
            errors::bad_settings("this account has no recovery key: leave recovery_key out")
        }
        SecretStorageError::SecretStorageKey(_) => {
            errors::bad_settings("recovery_key is not this account's key")
        }
        other => Error::new(ErrorKind::Refused, other),
    }
}
