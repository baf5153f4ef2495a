//! Stored files: each org's library, and files that are private to one conversation.
//!
//! The bytes are in the data folder or an S3 bucket, and the rest is in the database. A file's type
//! comes from its bytes, and its bytes never change.
//!
//! **A write that takes a file** looks it up with [`find`] in `prepare` (with
//! `caller.file_access()`), parks its id, and calls [`share`] in `run`, which moves a private file
//! into the library. A job later gets it with [`find`] and [`Access::library`], and its bytes with
//! [`Files::read`].
//!
//! **A read that shows a picture**, such as a chart, stores it and lists it in its result, which
//! must be an object. It is sent to the chat with the reply:
//!
//! ```text
//! let chart = files.keep(&caller.file_access(), "chart.png", &png).await?;
//! Ok(files::attach(json!({ "total": total }), &chart))
//! ```

mod bucket;
mod file;
mod format;
mod kinds;
mod log_quota;
mod logs;
mod records;
mod signed_url;
mod staged;
mod storage;

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
};

use assent_base::{
    config::Config,
    error::{Error, Result},
};
use assent_store::{Store, Tx};
use bucket::Bucket;
pub use file::{Access, Details, File, FileId, FileKind, Filter, Origin};
pub use format::{detect_media_type, extension, spell_size};
pub use kinds::{DocumentKind, extension_of};
use log_quota::LogQuota;
pub use logs::{find_log_in_place, is_log_name, log_id, log_names};
pub use records::{clean_folder, find, move_to_thread, remove_all, remove_private, search, share};
use serde_json::{Value, json};
pub use signed_url::SignedUrl;
pub use staged::Staged;
pub use storage::MAX_BYTES;
use tokio::io::AsyncRead;
use url::Url;

use crate::tenancy::OrgId;

/// The key under which a tool's result lists the files to send.
pub const ATTACHED: &str = "filesSentToChat";

/// A file's bytes, as a stream.
pub type Contents = Pin<Box<dyn AsyncRead + Send>>;

/// Stores and reads the files of every org. It is cheap to clone.
#[derive(Clone)]
pub struct Files {
    store: Store,
    folder: PathBuf,
    bucket: Option<Bucket>,
    public_url: Option<Url>,
    log_quota: Arc<LogQuota>,
}

impl Files {
    pub fn new(store: &Store, config: &Config) -> Self {
        let folder = config.data_dir.join("files");
        let bucket = config
            .s3
            .as_ref()
            .map(|s3| Bucket::new(s3, store.vault().hash("installation", "")));
        Self {
            store: store.clone(),
            folder,
            bucket,
            public_url: config.public_url.clone(),
            log_quota: Arc::default(),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Checks that the bucket can be reached. Returns `None` if files are kept on the disk.
    pub async fn check_bucket(&self) -> Option<Result<()>> {
        Some(self.bucket.as_ref()?.check().await.map_err(Into::into))
    }

    /// Puts bytes that were [staged](Self::stage) into the org's library.
    pub async fn add(
        &self,
        tx: &mut Tx,
        org: OrgId,
        staged: Staged,
        details: Details,
    ) -> Result<File> {
        self.insert(tx, &Access::library(org), staged, details)
            .await
    }

    /// Fails if the org's library is full. Call it before taking an upload from one of its people.
    pub async fn check_library_room(&self, org: OrgId) -> Result<()> {
        records::check_library_quota(&self.store, org).await
    }

    /// Stores a file for its holder alone, until a confirmed write [shares](share) it or it is
    /// [pruned](Self::prune).
    pub async fn keep(&self, access: &Access, name: &str, bytes: &[u8]) -> Result<File> {
        records::check_private_quota(&self.store, access.org, bytes.len()).await?;
        let staged = self.stage(bytes).await?;
        let mut tx = self.store.begin().await?;
        let details = Details {
            name: name.to_owned(),
            ..Details::default()
        };
        let file = self.insert(&mut tx, access, staged, details).await?;
        tx.commit().await?;
        Ok(file)
    }

    /// Deletes a file's row. Once `tx` is on the disk, [`erase`](Self::erase) its bytes.
    pub async fn remove(&self, tx: &mut Tx, file: &File) -> Result<()> {
        records::delete(tx, file).await
    }

    /// Deletes the bytes of files that have been removed. Those that it cannot delete are left for
    /// pruning.
    pub async fn erase(&self, ids: &[FileId]) -> Result<()> {
        let mut left = Vec::new();
        for &id in ids {
            let in_bucket = match &self.bucket {
                Some(bucket) => bucket.delete(id).await,
                None => Ok(()),
            };
            let outcomes = [in_bucket, tokio::fs::remove_file(self.path(id)).await];
            let mut errors = outcomes.into_iter().filter_map(Result::err);
            left.extend(errors.find(|error| error.kind() != ErrorKind::NotFound));
        }
        let Some(cause) = left.first() else {
            return Ok(());
        };
        let count = left.len();
        Err(Error::invalid(format!(
            "it is removed, but the bytes of its files ({count}) are left for pruning: {cause}"
        )))
    }

    async fn insert(
        &self,
        tx: &mut Tx,
        access: &Access,
        staged: Staged,
        details: Details,
    ) -> Result<File> {
        let file = records::insert(tx, access, &staged, details).await?;
        staged.keep()?;
        Ok(file)
    }

    fn path(&self, id: FileId) -> PathBuf {
        self.folder.join(id.to_string())
    }
}

/// Adds a file to those that a read's result sends to the chat.
pub fn attach(mut result: Value, file: &File) -> Value {
    let listed = result
        .as_object_mut()
        .map(|result| result.entry(ATTACHED).or_insert(json!([])));
    if let Some(Value::Array(ids)) = listed {
        ids.push(json!(file.id));
    }
    result
}

/// The files that a result asks to send. Any tool can list any id, so [`find`] each before sending
/// it.
pub fn attached(result: &Value) -> impl Iterator<Item = FileId> {
    result[ATTACHED]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|id| id.as_str()?.parse().ok())
}
