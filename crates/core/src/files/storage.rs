//! A file's bytes: writing, reading and pruning them, on the disk or in a bucket.

use std::{
    io::{Cursor, ErrorKind},
    time::Duration,
};

use assent_base::error::{Error, Result};
use assent_store::flush_folder;
use bytes::Bytes;
use jiff::Timestamp;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};

use super::{
    Contents, File, FileId, Files, Staged,
    format::{detect_media_type, spell_size},
    records,
};
use crate::say;

/// The size of the largest file that is stored.
pub const MAX_BYTES: u64 = 512 << 20;
/// How long a private file is kept.
const PRIVATE_FOR: Duration = Duration::from_hours(30 * 24);
const SNIFFED_BYTES: u64 = 8192;
/// Each write to a file is handed to another thread, so small ones are slow.
const COPIED_BYTES: usize = 128 << 10;
/// Bytes with no row are kept for this long, since their row may be about to commit.
const ARRIVING_FOR: Duration = Duration::from_hours(24);

impl Files {
    /// Stores the bytes of `source`, ready to be [added](Self::add). It fails as soon as they pass
    /// [`MAX_BYTES`].
    pub async fn stage(&self, source: impl AsyncRead + Unpin) -> Result<Staged> {
        self.stage_up_to(source, MAX_BYTES).await
    }

    /// Like [`Files::stage`], with a limit of the caller's own.
    pub async fn stage_up_to(&self, source: impl AsyncRead + Unpin, limit: u64) -> Result<Staged> {
        self.stage_as(FileId::fresh(), source, limit).await
    }

    pub(super) async fn stage_as(
        &self,
        id: FileId,
        mut source: impl AsyncRead + Unpin,
        limit: u64,
    ) -> Result<Staged> {
        let mut head = Vec::new();
        (&mut source)
            .take(SNIFFED_BYTES)
            .read_to_end(&mut head)
            .await?;
        if head.is_empty() {
            return Err(Error::invalid(say::stored_files::empty()));
        }
        tokio::fs::create_dir_all(&self.folder).await?;
        // It has its final name from the start, so that the name is on the disk before any row
        // refers to it.
        let created = tempfile::Builder::new()
            .prefix(&id.to_string())
            .rand_bytes(0)
            .tempfile_in(&self.folder)?;
        let (file, path) = created.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        let whole = head.as_slice().chain(source).take(limit + 1);
        let mut whole = BufReader::with_capacity(COPIED_BYTES, whole);
        let size = tokio::io::copy_buf(&mut whole, &mut file).await?;
        if size > limit {
            let refusal = say::stored_files::too_large(&spell_size(limit));
            return Err(Error::invalid(refusal));
        }
        file.flush().await?;
        let media_type = detect_media_type(&head);
        if let Some(bucket) = &self.bucket {
            bucket.put(id, tokio::fs::File::open(&path).await?).await?;
            return Ok(Staged {
                id,
                path: None,
                size,
                media_type,
            });
        }
        file.sync_all().await?;
        let folder = std::path::absolute(&self.folder)?;
        let flush_names = move || folder.ancestors().take(2).try_for_each(flush_folder);
        tokio::task::spawn_blocking(flush_names)
            .await
            .map_err(Error::unreadable)??;
        Ok(Staged {
            id,
            path: Some(path),
            size,
            media_type,
        })
    }

    /// Opens a file's bytes as a stream.
    pub async fn open(&self, file: &File) -> Result<Contents> {
        if file.log_of.is_some() {
            return Ok(Box::pin(Cursor::new(self.read(file).await?)));
        }
        self.open_as_stored(file).await
    }

    async fn open_as_stored(&self, file: &File) -> Result<Contents> {
        let opened = match &self.bucket {
            Some(bucket) => bucket.get(file.id).await,
            None => {
                let opened = tokio::fs::File::open(self.path(file.id)).await;
                opened.map(|file| Box::pin(file) as Contents)
            }
        };
        opened.map_err(|error| match (error.kind(), &self.bucket) {
            (ErrorKind::NotFound, Some(_)) => {
                Error::not_found(say::stored_files::not_in_bucket(&file.name))
            }
            (ErrorKind::NotFound, None) => {
                Error::not_found(say::stored_files::not_in_folder(&file.name))
            }
            _ => error.into(),
        })
    }

    /// Reads a whole file into memory.
    pub async fn read(&self, file: &File) -> Result<Bytes> {
        // A log is stored with a few bytes more than it holds.
        let mut bytes = Vec::with_capacity(file.size as usize + 64);
        let mut stored = self.open_as_stored(file).await?;
        stored.read_to_end(&mut bytes).await?;
        if file.log_of.is_some() {
            bytes = self.store.vault().open_log(&file.id.to_string(), bytes)?;
        }
        Ok(bytes.into())
    }

    /// Deletes old private files, and bytes that have no row, such as a crash leaves behind.
    pub async fn prune(&self) -> Result<()> {
        let kept = records::prune(&self.store, self.store.clock().ago(PRIVATE_FOR)).await?;
        let cutoff = self.store.clock().ago(ARRIVING_FOR);
        if let Some(bucket) = &self.bucket
            && let Err(error) = bucket.prune(&kept, cutoff).await
        {
            tracing::warn!(%error, "could not prune the bucket");
        }
        let mut entries = match tokio::fs::read_dir(&self.folder).await {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            entries => entries?,
        };
        while let Some(entry) = entries.next_entry().await? {
            let id = entry
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok());
            let Ok(metadata) = entry.metadata().await else {
                continue;
            };
            let is_old =
                Timestamp::try_from(metadata.modified()?).is_ok_and(|written| written < cutoff);
            if metadata.is_file() && is_old && !id.is_some_and(|id| kept.contains(&id)) {
                // Another node may have been quicker.
                tokio::fs::remove_file(entry.path()).await.ok();
            }
        }
        Ok(())
    }
}
