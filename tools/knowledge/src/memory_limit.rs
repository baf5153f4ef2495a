//! Holds the process that reads a document to its share of memory. A PDF of a few kilobytes can
//! unpack to gigabytes.
//!
//! The process watches itself, since only Linux enforces a limit that a process sets on its own
//! memory.

use std::{io, process, thread, time::Duration};

pub const MAX_MEGABYTES: usize = 400;
/// How the process exits when it has used too much.
pub const EXIT_CODE: i32 = 3;
/// Leaves room for what the parser can allocate between two checks.
const STOP_AT_BYTES: usize = (MAX_MEGABYTES - 50) * 1_000_000;
const CHECK_INTERVAL: Duration = Duration::from_millis(1);

/// From now on, this process exits with [`EXIT_CODE`] rather than pass [`MAX_MEGABYTES`].
pub fn enforce() -> io::Result<()> {
    let watch = || {
        while memory_stats::memory_stats().is_none_or(|used| used.physical_mem < STOP_AT_BYTES) {
            thread::sleep(CHECK_INTERVAL);
        }
        process::exit(EXIT_CODE)
    };
    thread::Builder::new().spawn(watch).map(drop)
}
