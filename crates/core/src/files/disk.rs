//! The bytes.

use std::{io::ErrorKind, pin::Pin, time::Duration};

use assent_base::error::{Error, Result};
use assent_store::flush_folder;
use bytes::Bytes;
use jiff::Timestamp;
use tempfile::TempPath;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::{File, FileId, Files, records};

pub const MAX_BYTES: u64 = 512 << 20;
const PRIVATE_FOR: Duration = Duration::from_hours(30 * 24);
const SNIFFED_BYTES: u64 = 8192;
/// Bytes with no row that are younger than this may be on their way in.
const ARRIVING_FOR: Duration = Duration::from_hours(24);

pub type Contents = Pin<Box<dyn AsyncRead + Send>>;

/// Bytes that are no file yet. Dropping it deletes them from the disk, and leaves them in a bucket
/// for pruning.
pub struct Staged {
    pub(super) id: FileId,
    /// `None`: they are in the bucket already, since no transaction may wait for the network.
    path: Option<TempPath>,
    pub size: u64,
    pub(super) media_type: &'static str,
}

impl Staged {
    pub fn media_type(&self) -> &'static str {
        self.media_type
    }

    pub(super) fn keep(self) -> Result<()> {
        let Some(path) = self.path else { return Ok(()) };
        Ok(path.keep().map(drop).map_err(|failure| failure.error)?)
    }
}

impl Files {
    /// Copies `source` to the disk, and stops as soon as it passes [`MAX_BYTES`].
    pub async fn stage(&self, source: impl AsyncRead + Unpin) -> Result<Staged> {
        self.stage_up_to(source, MAX_BYTES).await
    }

    /// Like [`Files::stage`], with a limit of the caller's own.
    pub async fn stage_up_to(
        &self,
        mut source: impl AsyncRead + Unpin,
        limit: u64,
    ) -> Result<Staged> {
        let mut head = Vec::new();
        if (&mut source)
            .take(SNIFFED_BYTES)
            .read_to_end(&mut head)
            .await?
            == 0
        {
            return Err(Error::invalid("the file is empty"));
        }
        tokio::fs::create_dir_all(&self.folder).await?;
        // It has its final name from the start, so that the name is on the disk before any row
        // refers to it.
        let id = FileId::fresh();
        let created = tempfile::Builder::new()
            .prefix(&id.to_string())
            .rand_bytes(0)
            .tempfile_in(&self.folder)?;
        let (file, path) = created.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        let size = tokio::io::copy(
            &mut head.as_slice().chain(source).take(limit + 1),
            &mut file,
        )
        .await?;
        if size > limit {
            return Err(Error::invalid(format!(
                "a file may have at most {}",
                spell_size(limit)
            )));
        }
        file.flush().await?;
        let media_type = media_type(&head);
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

    pub async fn open(&self, file: &File) -> Result<Contents> {
        let (opened, place) = match &self.bucket {
            Some(bucket) => (bucket.get(file.id).await, "bucket"),
            None => (
                tokio::fs::File::open(self.path(file.id))
                    .await
                    .map(|it| Box::pin(it) as _),
                "files folder",
            ),
        };
        opened.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Error::not_found(format!("{} is not in this gateway's {place}", file.name))
            }
            _ => error.into(),
        })
    }

    pub async fn read(&self, file: &File) -> Result<Bytes> {
        let mut bytes = Vec::with_capacity(file.size as usize);
        self.open(file).await?.read_to_end(&mut bytes).await?;
        Ok(bytes.into())
    }

    /// Deletes old private files, and bytes that no row names, as a crash leaves.
    pub async fn prune(&self) -> Result<()> {
        let kept = records::prune(&self.store, self.store.clock().ago(PRIVATE_FOR)).await?;
        let settled = self.store.clock().ago(ARRIVING_FOR);
        if let Some(bucket) = &self.bucket
            && let Err(error) = bucket.prune(&kept, settled).await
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
            let Ok(about) = entry.metadata().await else {
                continue;
            };
            let is_settled =
                Timestamp::try_from(about.modified()?).is_ok_and(|written| written < settled);
            if about.is_file() && is_settled && !id.is_some_and(|id| kept.contains(&id)) {
                // Another node may have been quicker.
                tokio::fs::remove_file(entry.path()).await.ok();
            }
        }
        Ok(())
    }
}

/// Text comes first, since two letters are all the signature that some formats have. Markup is text
/// too, so that it is never served as a page.
fn media_type(head: &[u8]) -> &'static str {
    let is_utf8 =
        std::str::from_utf8(head).map_or_else(|fault| fault.error_len().is_none(), |_| true);
    if is_utf8 && !head.contains(&0) && !infer::archive::is_pdf(head) {
        return "text/plain; charset=utf-8";
    }
    // MP3 at the low sample rates of speech, which `infer` does not know.
    if matches!(head, [0xFF, 0xF2 | 0xF3, ..]) {
        return "audio/mpeg";
    }
    let binary = infer::get(head).filter(|kind| kind.matcher_type() != infer::MatcherType::Text);
    binary.map_or("application/octet-stream", |kind| kind.mime_type())
}

/// What a file of this type is named with, less the dot.
pub fn extension(media_type: &str) -> &str {
    match media_type
        .split([';', '/'])
        .nth(1)
        .unwrap_or_default()
        .trim_start_matches("x-")
    {
        "jpeg" => "jpg",
        "mpeg" if media_type.starts_with("audio/") => "mp3",
        "opus" => "ogg",
        "quicktime" => "mov",
        "plain" => "txt",
        "octet-stream" => "bin",
        other => other,
    }
}

/// `900 bytes`, `12 KiB`, `3.5 MiB`.
pub fn spell_size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!(
            "{} MiB",
            (bytes as f64 * 10.0 / f64::from(1 << 20)).round() / 10.0
        ),
    }
}
