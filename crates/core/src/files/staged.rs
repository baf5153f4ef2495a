//! Bytes that are stored, and have no row yet.

use assent_base::error::Result;
use tempfile::TempPath;

use super::FileId;

/// The bytes of a file that has not been added yet. Dropping this deletes them from the disk. In a
/// bucket they stay until they are pruned.
pub struct Staged {
    pub(super) id: FileId,
    /// `None` if the bytes are in a bucket. They are uploaded first, since no transaction may wait
    /// for the network.
    pub(super) path: Option<TempPath>,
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
