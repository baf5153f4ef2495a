//! The operator's secret key. It only wraps the stored data key, so rotating it re-wraps that and
//! nothing else.
//!
//! During a rotation the data key is stored once under each secret key, so at no instant is there
//! none that opens it.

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
    Db, Reader, Sealed, Signal, Store,
    tx::Open,
    vault::{Cipher, Key},
};

pub const KEY_FILE: &str = "secret.key";
const BINDING: &str = "data key";
const WRAPS: &str = "SELECT id, wrapped FROM data_keys";

pub enum Rotated {
    /// The key file holds the new key, and the old one opens nothing.
    InFile { path: PathBuf, kept: PathBuf },
    /// The key is in the settings, which only the operator can change. Both work until the old one
    /// is retired.
    ToBeSet(SecretString),
}

/// The data key, which is made on first use.
pub(super) async fn unlock(db: &Db, config: &Config) -> Result<Vec<u8>> {
    let mut wraps = db.read(WRAPS).all().await?;
    let path = config.data_dir.join(KEY_FILE);
    if wraps.is_empty() {
        if config.secret_key.is_none() && !path.exists() {
            // Linked into place, so that two first starts agree on one whole key.
            match draft(&path, &generate())?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(lost.error.into());
                }
                _ => flush_folder(&config.data_dir)?,
            }
        }
        let wrapped = cipher(&in_use(config)?)?.seal(BINDING, &rand::random::<Key>())?;
        let mut open = Open::begin(db, false).await?;
        let insert =
            open.sql("INSERT INTO data_keys (id, wrapped) VALUES (1, $1) ON CONFLICT DO NOTHING");
        insert.bind(wrapped).run().await?;
        open.commit().await?;
        wraps = db.read(WRAPS).all().await?;
    }
    Ok(unwrap(&wraps, &in_use(config)?)?.1)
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

        let old = in_use(config)?;
        let new = generate();
        let mut tx = self.begin().await?;
        tx.lock("data keys").await?;
        let (_, data_key) = unwrap(&tx.sql(WRAPS).all().await?, &old)?;
        let insert =
            tx.sql("INSERT INTO data_keys (id, wrapped) SELECT MAX(id) + 1, $1 FROM data_keys");
        insert
            .bind(cipher(&new)?.seal(BINDING, &data_key)?)
            .run()
            .await?;
        tx.commit_durably().await?;
        if config.secret_key.is_some() {
            return Ok(Rotated::ToBeSet(new));
        }

        let path = config.data_dir.join(KEY_FILE);
        // Nothing else opens the backups made so far.
        let kept = path.with_extension(format!(
            "key.until-{}",
            self.clock().now().strftime("%Y%m%dT%H%M%S%.6fZ")
        ));
        draft(&kept, &old)?
            .persist(&kept)
            .map_err(|failure| failure.error)?;
        draft(&path, &new)?
            .persist(&path)
            .map_err(|failure| failure.error)?;
        flush_folder(&config.data_dir)?;
        self.retire_other_keys(config).await?;
        Ok(Rotated::InFile { path, kept })
    }

    /// Leaves the secret key in use as the only one that opens this store. Returns how many others
    /// there were.
    pub async fn retire_other_keys(&self, config: &Config) -> Result<u64> {
        let key = in_use(config)?;
        let mut tx = self.begin().await?;
        tx.lock("data keys").await?;
        let (kept, _) = unwrap(&tx.sql(WRAPS).all().await?, &key)?;
        let retired = tx
            .sql("DELETE FROM data_keys WHERE id <> $1")
            .bind(kept)
            .run()
            .await?;
        // Nodes strike the new key out of results from now on.
        tx.signal(Signal::Settings).await?;
        tx.commit_durably().await?;
        Ok(retired)
    }
}

fn generate() -> SecretString {
    BASE64_STANDARD.encode(rand::random::<Key>()).into()
}

/// From the settings, or else from the data folder.
pub(super) fn in_use(config: &Config) -> Result<SecretString> {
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

/// The row that `secret` opens, and the data key in it.
fn unwrap(wraps: &[(i64, Sealed)], secret: &SecretString) -> Result<(i64, Vec<u8>)> {
    let cipher = cipher(secret)?;
    wraps
        .iter()
        .find_map(|(id, wrapped)| Some((*id, cipher.open(BINDING, wrapped).ok()?)))
        .ok_or_else(|| {
            Error::invalid(
                "this database was set up with another secret key; give that one in \
                 ASSENT_SECRET_KEY",
            )
        })
}

/// A whole key on the disk, with mode 0600, beside `path`.
pub(super) fn draft(path: &Path, key: &SecretString) -> Result<NamedTempFile> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(draft, "{}", key.expose_secret().trim())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Makes a new name in `folder` survive a power cut.
pub fn flush_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
