//! Backups of an SQLite store. A backup is a whole data folder, which can be served as it is.

use std::{fs, path::Path};

use assent_base::{
    config::Config,
    error::{Error, Result},
};
use sqlx::{ConnectOptions, Connection, Executor, sqlite::SqliteConnectOptions};

use super::{Db, Reader, Store, Tx, keys, sqlite};

impl Store {
    /// Copies the database as it is at one instant, then the `files` folder, into the new folder
    /// `to`. Writers go on meanwhile. Matrix key stores are left out, since an old one must
    /// never be used again.
    pub async fn back_up(
        &self,
        config: &Config,
        files: &Path,
        to: &Path,
        with_key: bool,
    ) -> Result<()> {
        if matches!(self.0.db, Db::Postgres(_)) {
            return Err(Error::invalid(
                "this store is in Postgres: back it up with pg_dump, and copy the files folder",
            ));
        }
        let to = std::path::absolute(to)?;
        let Some(parent) = to.parent().filter(|_| !to.exists()) else {
            return Err(Error::invalid(format!(
                "{} exists; name a new folder",
                to.display()
            )));
        };
        fs::create_dir_all(parent)?;
        // The backup is built under another name, so a folder named `to` is never a partial one.
        let unfinished = tempfile::Builder::new()
            .prefix(".unfinished-backup-")
            .tempdir_in(parent)?;
        let draft = unfinished.path().join("data");
        super::create_private_folder(&draft)?;

        self.copy_database(&draft.join(sqlite::FILE_NAME)).await?;
        if files.exists()
            && let Some(name) = files.file_name()
        {
            copy_files(files, &draft.join(name))?;
        }
        if with_key {
            keys::write_key_file(&draft.join(keys::KEY_FILE), &keys::secret_key(config)?)?;
        }
        keys::flush_folder(&draft)?;
        fs::rename(&draft, &to)?;
        keys::flush_folder(parent)
    }

    async fn copy_database(&self, to: &Path) -> Result<()> {
        let path = to
            .to_str()
            .ok_or_else(|| Error::invalid("the backup's path must be valid Unicode"))?;
        let made_at = self.clock().now().as_microsecond();
        self.read("VACUUM INTO $1").bind(path).run().await?;
        let mut copy = SqliteConnectOptions::new().filename(to).connect().await?;
        // No node serves the copy, so the first that does need not wait for a lease to lapse.
        copy.execute("DELETE FROM nodes").await?;
        sqlx::query("INSERT INTO backup_marks (made_at) VALUES ($1)")
            .bind(made_at)
            .execute(&mut copy)
            .await?;
        copy.close().await?;
        Ok(fs::File::options().write(true).open(to)?.sync_all()?)
    }
}

impl Tx {
    /// Whether this database is a backup that has not been served yet. Once the transaction
    /// commits, it no longer is.
    pub async fn take_backup_mark(&mut self) -> Result<bool> {
        Ok(self.sql("DELETE FROM backup_marks").run().await? > 0)
    }
}

/// Copies the stored files. A file's bytes are complete before its row is written and never change,
/// so every file that the database's copy names is whole.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        match fs::copy(entry.path(), &copy) {
            Ok(_) => fs::File::options().write(true).open(copy)?.sync_all()?,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }
    }
    keys::flush_folder(to)
}
