//! Holds the start and the end of a stream of any length, in a fixed amount of memory and disk.
//!
//! Full blocks go to a file that has no name, encrypted under a key that exists only in memory. The
//! first blocks keep their slots in it, and later ones take the remaining slots in turn.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

/// Output that is longer than this is cut in the middle. Every platform takes a file of this size.
pub const MAX_OUTPUT_BYTES: u64 = 8 << 20;
const BLOCK_BYTES: usize = 64 << 10;
const TAG_BYTES: usize = 16;
/// The last block is never in the file.
const SLOTS: u64 = MAX_OUTPUT_BYTES / BLOCK_BYTES as u64 - 1;
const START_SLOTS: u64 = SLOTS / 4;
const END_SLOTS: u64 = SLOTS - START_SLOTS;
const RECENT_BYTES: usize = 4 << 10;

/// What is left of a stream. If nothing was left out, all of it is in `start`.
pub struct Kept {
    pub start: Vec<u8>,
    pub left_out: u64,
    pub end: Vec<u8>,
}

#[derive(Default)]
pub struct Spool {
    /// Where the file is made, if not in the system's temporary folder.
    folder: Option<PathBuf>,
    disk: Disk,
    full_blocks: u64,
    /// The end of the last full block.
    recent: Vec<u8>,
    /// The block that is being filled.
    block: Vec<u8>,
}

#[derive(Default)]
enum Disk {
    #[default]
    Unused,
    InUse(BlockFile),
    /// The call goes on, and only what is in memory is kept.
    Failed,
}

impl Spool {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self {
            folder: Some(folder),
            ..Self::default()
        }
    }

    pub fn size(&self) -> u64 {
        self.full_blocks * BLOCK_BYTES as u64 + self.block.len() as u64
    }

    pub fn write(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.block.len() == BLOCK_BYTES {
                self.store_block();
            }
            let room = BLOCK_BYTES - self.block.len();
            let (fitting, rest) = bytes.split_at(room.min(bytes.len()));
            self.block.extend_from_slice(fitting);
            bytes = rest;
        }
    }

    /// The last few kilobytes, from the start of a line if one starts in them.
    pub fn last_lines(&self) -> Vec<u8> {
        let of_block = &self.block[self.block.len().saturating_sub(RECENT_BYTES)..];
        let of_recent = &self.recent[of_block.len().min(self.recent.len())..];
        let mut bytes = [of_recent, of_block].concat();
        if self.size() > bytes.len() as u64 {
            let words = bytes.trim_ascii_end();
            let first_break = words.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            bytes.drain(..first_break.unwrap_or(0));
        }
        bytes
    }

    pub fn kept(&mut self) -> Kept {
        self.read_back().unwrap_or_else(|error| {
            tracing::warn!(%error, "only the end of a call's output is left");
            let end = [&self.recent[..], &self.block].concat();
            Kept {
                start: Vec::new(),
                left_out: self.size() - end.len() as u64,
                end,
            }
        })
    }

    fn read_back(&mut self) -> io::Result<Kept> {
        let mut start = Vec::new();
        let mut end = Vec::new();
        let lost_blocks = self.full_blocks.saturating_sub(SLOTS);
        match &mut self.disk {
            Disk::Unused => {}
            Disk::Failed => return Err(io::Error::other("it could not be written to the disk")),
            Disk::InUse(file) if lost_blocks == 0 => start = file.read(0..self.full_blocks)?,
            Disk::InUse(file) => {
                start = file.read(0..START_SLOTS)?;
                end = file.read(START_SLOTS + lost_blocks..self.full_blocks)?;
            }
        }
        let last_part = if lost_blocks == 0 {
            &mut start
        } else {
            &mut end
        };
        last_part.extend_from_slice(&self.block);
        Ok(Kept {
            start,
            left_out: lost_blocks * BLOCK_BYTES as u64,
            end,
        })
    }

    fn store_block(&mut self) {
        self.recent = self.block[BLOCK_BYTES - RECENT_BYTES..].to_vec();
        if let Err(error) = self.write_block() {
            tracing::warn!(%error, "cannot keep a call's output on the disk");
            self.disk = Disk::Failed;
        }
        self.block.clear();
        self.full_blocks += 1;
    }

    fn write_block(&mut self) -> io::Result<()> {
        if matches!(self.disk, Disk::Unused) {
            let folder = self.folder.clone().unwrap_or_else(std::env::temp_dir);
            self.disk = Disk::InUse(BlockFile::create(&folder)?);
        }
        match &mut self.disk {
            Disk::InUse(file) => file.write(self.full_blocks, &mut self.block),
            Disk::Unused | Disk::Failed => Ok(()),
        }
    }
}

/// The system deletes it when it is closed, also by a crash.
struct BlockFile {
    file: File,
    key: LessSafeKey,
}

impl BlockFile {
    fn create(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let key: [u8; 32] = rand::random();
        let key = UnboundKey::new(&AES_256_GCM, &key).map_err(io::Error::other)?;
        Ok(Self {
            file: tempfile::tempfile_in(folder)?,
            key: LessSafeKey::new(key),
        })
    }

    /// It leaves `block` encrypted.
    fn write(&mut self, number: u64, block: &mut [u8]) -> io::Result<()> {
        let tag = self
            .key
            .seal_in_place_separate_tag(nonce(number), Aad::empty(), block)
            .map_err(io::Error::other)?;
        self.seek(number)?;
        self.file.write_all(block)?;
        self.file.write_all(tag.as_ref())
    }

    /// The result has room for one block more.
    fn read(&mut self, numbers: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity((numbers.clone().count() + 1) * BLOCK_BYTES);
        let mut sealed = vec![0; BLOCK_BYTES + TAG_BYTES];
        for number in numbers {
            self.seek(number)?;
            self.file.read_exact(&mut sealed)?;
            let block = self
                .key
                .open_in_place(nonce(number), Aad::empty(), &mut sealed)
                .map_err(io::Error::other)?;
            bytes.extend_from_slice(block);
        }
        Ok(bytes)
    }

    fn seek(&mut self, number: u64) -> io::Result<u64> {
        let slot = match number.checked_sub(START_SLOTS) {
            Some(later) => START_SLOTS + later % END_SLOTS,
            None => number,
        };
        let offset = slot * (BLOCK_BYTES + TAG_BYTES) as u64;
        self.file.seek(SeekFrom::Start(offset))
    }
}

/// Each block is encrypted once, so its number never repeats under one key.
fn nonce(number: u64) -> Nonce {
    let mut bytes = [0; NONCE_LEN];
    bytes[..8].copy_from_slice(&number.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block differs from its neighbours, since the pattern's length is a prime.
    fn stream(size: usize) -> Vec<u8> {
        let pattern: Vec<u8> = (0..251).collect();
        let mut bytes = pattern.repeat(size / pattern.len() + 1);
        bytes.truncate(size);
        bytes
    }

    #[test]
    fn up_to_the_limit_all_is_kept_and_past_it_both_ends() {
        let limit = MAX_OUTPUT_BYTES as usize;
        for size in [
            0,
            1,
            BLOCK_BYTES,
            BLOCK_BYTES + 1,
            limit,
            limit + 1,
            3 * limit,
        ] {
            let bytes = stream(size);
            let mut spool = Spool::default();
            bytes.chunks(50_001).for_each(|chunk| spool.write(chunk));
            let kept = spool.kept();
            let kept_bytes = kept.start.len() + kept.end.len();
            assert!(bytes.starts_with(&kept.start) && bytes.ends_with(&kept.end));
            assert_eq!(kept_bytes + kept.left_out as usize, size);
            assert_eq!(kept.left_out == 0, size <= limit, "{size}");
            assert!(kept_bytes <= limit && kept_bytes + BLOCK_BYTES > size.min(limit));
        }
    }

    #[test]
    fn nothing_readable_reaches_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::in_folder(folder.path().to_owned());
        spool.write("hunter2 ".repeat(BLOCK_BYTES).as_bytes());
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);

        let Disk::InUse(BlockFile { file, .. }) = &mut spool.disk else {
            panic!("nothing was written");
        };
        let mut on_disk = Vec::new();
        file.rewind().unwrap();
        file.read_to_end(&mut on_disk).unwrap();
        assert!(on_disk.len() > BLOCK_BYTES);
        assert!(!String::from_utf8_lossy(&on_disk).contains("hunter2"));
    }

    #[test]
    fn with_no_disk_the_end_is_still_kept() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let mut spool = Spool::in_folder(not_a_folder.path().to_owned());
        let bytes = stream(3 * BLOCK_BYTES + 5);
        spool.write(&bytes);
        let kept = spool.kept();
        assert_eq!(kept.end, bytes[kept.left_out as usize..]);
        assert!(kept.end.len() > RECENT_BYTES);
    }
}
