//! What a server sends, a line at a time, with each line's JSON [repaired](json::repair).
//!
//! The protocol library drops a message that it cannot parse, and the call that waits for it would
//! end as unknown.

use std::io;

use assent_base::json;
use bytes::Bytes;
use futures::{Stream, StreamExt, future, stream};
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

/// Passes on the lines of a stream of events. An event over [`MAX_MESSAGE_BYTES`] ends the stream,
/// with `last` in place of the line that passed the limit.
pub fn capped_events(
    lines: impl Stream<Item = io::Result<Bytes>>,
    last: Bytes,
) -> impl Stream<Item = io::Result<Bytes>> {
    let mut event_bytes = 0;
    let counted = lines.map(move |line| {
        event_bytes = match line.as_deref() {
            Ok(b"\n" | b"\r\n") | Err(_) => 0,
            Ok(line) => event_bytes + line.len(),
        };
        (event_bytes <= MAX_MESSAGE_BYTES).then_some(line)
    });
    // The end must come at once, without waiting for the server to send more.
    let with_end = counted.flat_map(move |line| match line {
        Some(line) => stream::iter(vec![Some(line)]),
        None => stream::iter(vec![Some(Ok(last.clone())), None]),
    });
    with_end.scan((), |(), line| future::ready(line))
}
