//! The operator's secret key, and the data key that it protects.
//!
//! - Everything is sealed with one *data key*, which is stored in the database, encrypted
//!   ("wrapped") with the *secret key*. Rotating the secret key wraps the data key again, and
//!   changes nothing else.
//! - During a rotation the data key is stored once under each secret key, so a crash at any point
//!   leaves a key that opens it.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use assent_base::{
    config::Config,
    error::{Error, Result},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use secrecy::{ExposeSecret, SecretString};
use tempfile::NamedTempFile;

use super::{
    CREDENTIALS, Reader, Sealed, Store,
    backend::{BackendTx, Db},
    vault::{Cipher, Key},
};
use crate::record;

/// The file in the data folder that holds the secret key, unless the settings do.
pub const KEY_FILE: &str = "secret.key";
const BINDING: &str = "data key";
const SELECT_WRAPPED_KEYS: &str = "SELECT id, wrapped FROM data_keys";

record! {
    /// The data key, encrypted with one secret key.
    struct WrappedKey {
        id: i64,
        wrapped: Sealed,
    }
}

struct UnwrappedKey {
    row_id: i64,
    data_key: Vec<u8>,
}

/// What is left to do after a rotation of the secret key.
pub enum Rotated {
    /// The key file at `path` holds the new key. The old one opens only earlier backups, and is in
    /// `kept`.
    InFile { path: PathBuf, kept: PathBuf },
    /// The key is in the settings, which only the operator can change. Both work until the old one
    /// is retired.
    ToBeSet(SecretString),
}

/// Returns the data key, and makes it on first use.
pub(super) async fn unlock(db: &Db, config: &Config) -> Result<Vec<u8>> {
    let mut wrapped_keys = db.read(SELECT_WRAPPED_KEYS).all().await?;
    if wrapped_keys.is_empty() {
        create_data_key(db, config).await?;
        wrapped_keys = db.read(SELECT_WRAPPED_KEYS).all().await?;
    }
    Ok(unwrap_key(&wrapped_keys, &secret_key(config)?)?.data_key)
}

/// If two processes start for the first time at once, both end up with the first one's keys.
async fn create_data_key(db: &Db, config: &Config) -> Result<()> {
    let path = config.data_dir.join(KEY_FILE);
    if config.secret_key.is_none() && !path.exists() {
        let file = temporary_key_file(&path, &generate())?;
        if let Err(failure) = file.persist_noclobber(&path)
            && failure.error.kind() != std::io::ErrorKind::AlreadyExists
        {
            return Err(failure.error.into());
        }
        flush_folder(&config.data_dir)?;
    }
    let wrapped = cipher(&secret_key(config)?)?.seal(BINDING, &rand::random::<Key>())?;
    let mut tx = BackendTx::begin(db, false).await?;
    let sql = "INSERT INTO data_keys (id, wrapped) VALUES (1, $1) ON CONFLICT DO NOTHING";
    tx.sql(sql).bind(wrapped).run().await?;
    tx.commit().await
}

impl Store {
    /// Wraps the data key with a new secret key. Running nodes hold the data key, and go on
    /// undisturbed.
    pub async fn rotate_key(&self, config: &Config) -> Result<Rotated> {
        // Of two rotations at once, one could retire the key that the other leaves in the file.
        let only_rotation = File::create(config.data_dir.join("rotate.lock"))?;
        only_rotation
            .try_lock()
            .map_err(|_| Error::invalid("another rotation is under way"))?;

        let old = secret_key(config)?;
        let new = generate();
        let mut tx = self.begin().await?;
        tx.lock("data keys").await?;
        let wrapped_keys = tx.sql(SELECT_WRAPPED_KEYS).all().await?;
        let data_key = unwrap_key(&wrapped_keys, &old)?.data_key;
        let wrapped = cipher(&new)?.seal(BINDING, &data_key)?;
        let sql = "INSERT INTO data_keys (id, wrapped) SELECT MAX(id) + 1, $1 FROM data_keys";
        tx.sql(sql).bind(wrapped).run().await?;
        tx.commit_durably().await?;
        if config.secret_key.is_some() {
            return Ok(Rotated::ToBeSet(new));
        }

        let path = config.data_dir.join(KEY_FILE);
        // The old key is kept, because nothing else opens the backups made so far.
        let now = self
            .clock()
            .now()
            .strftime("%Y%m%dT%H%M%S%.6fZ")
            .to_string();
        let kept = path.with_extension(format!("key.until-{now}"));
        write_key_file(&kept, &old)?;
        write_key_file(&path, &new)?;
        flush_folder(&config.data_dir)?;
        self.retire_other_keys(config).await?;
        Ok(Rotated::InFile { path, kept })
    }

    /// Leaves the secret key in use as the only one that opens this store. Returns how many others
    /// there were.
    pub async fn retire_other_keys(&self, config: &Config) -> Result<u64> {
        let key = secret_key(config)?;
        let mut tx = self.begin().await?;
        tx.lock("data keys").await?;
        let wrapped_keys = tx.sql(SELECT_WRAPPED_KEYS).all().await?;
        let kept = unwrap_key(&wrapped_keys, &key)?.row_id;
        let retired = tx
            .sql("DELETE FROM data_keys WHERE id <> $1")
            .bind(kept)
            .run()
            .await?;
        tx.signal_settings_of(CREDENTIALS).await?;
        tx.commit_durably().await?;
        Ok(retired)
    }
}

fn generate() -> SecretString {
    BASE64_STANDARD.encode(rand::random::<Key>()).into()
}

/// The secret key in use: the one in the settings, or else the one in the data folder.
pub(super) fn secret_key(config: &Config) -> Result<SecretString> {
    if let Some(key) = &config.secret_key {
        return Ok(key.clone());
    }
    let path = config.data_dir.join(KEY_FILE);
    std::fs::read_to_string(&path)
        .map(Into::into)
        .map_err(|cause| {
            let path = path.display();
            Error::invalid(format!(
                "this database needs its secret key, in ASSENT_SECRET_KEY or in {path}: {cause}"
            ))
        })
}

fn cipher(secret: &SecretString) -> Result<Cipher> {
    let base64 = secret.expose_secret().trim_start_matches('\u{feff}').trim();
    let key = BASE64_STANDARD
        .decode(base64)
        .ok()
        .and_then(|bytes| Key::try_from(bytes).ok());
    let wrong = || {
        Error::invalid(
            "the secret key must be 32 bytes in base64, as from `openssl rand -base64 32`",
        )
    };
    Ok(Cipher::new(&key.ok_or_else(wrong)?))
}

/// Finds the row that `secret` opens.
fn unwrap_key(wrapped_keys: &[WrappedKey], secret: &SecretString) -> Result<UnwrappedKey> {
    let cipher = cipher(secret)?;
    for key in wrapped_keys {
        if let Ok(data_key) = cipher.open(BINDING, &key.wrapped) {
            return Ok(UnwrappedKey {
                row_id: key.id,
                data_key,
            });
        }
    }
    Err(Error::invalid(
        "this database was set up with another secret key; give that one in ASSENT_SECRET_KEY",
    ))
}

/// Replaces the file at `path` in one step, so that it never holds half a key.
pub(super) fn write_key_file(path: &Path, key: &SecretString) -> Result<()> {
    let file = temporary_key_file(path, key)?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Writes a key to a new file beside `path`, with mode 0600, and flushes it.
fn temporary_key_file(path: &Path, key: &SecretString) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(file, "{}", key.expose_secret().trim())?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Makes a new name in `folder` survive a power cut.
pub fn flush_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
