//! What a server sends, a line at a time, with each line's JSON [repaired](json::repair).
//!
//! The protocol library drops a message that it cannot parse, and the call that waits for it would
//! end as unknown.

use std::io;

use assent_base::json;
use bytes::Bytes;
use futures::{Stream, stream};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// A line over [`MAX_MESSAGE_BYTES`] is passed on as it is, in pieces, for the caller to refuse.
pub fn repaired_lines(reader: impl AsyncBufRead + Unpin) -> impl Stream<Item = io::Result<Bytes>> {
    stream::try_unfold((reader, false), |(mut reader, is_mid_line)| async move {
        let mut line = Vec::new();
        let mut capped = (&mut reader).take(MAX_MESSAGE_BYTES as u64 + 1);
        if capped.read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        let is_unfinished = !line.ends_with(b"\n");
        if !is_mid_line && line.len() <= MAX_MESSAGE_BYTES {
            line = json::repair(&line).into_owned();
        }
        Ok(Some((line.into(), (reader, is_unfinished))))
    })
}
