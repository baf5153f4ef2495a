//! Reads a file with a limit on its size.

use bytes::{Bytes, BytesMut};
use futures::{Stream, TryStreamExt};

use crate::error::{Error, ErrorKind, Result};

/// Collects a file's bytes, and fails as soon as there are more than `limit`. If its `declared`
/// size is already too large, nothing is read.
pub async fn read_limited(
    stream: impl Stream<Item = Result<Bytes>>,
    declared: Option<u64>,
    limit: u64,
) -> Result<Bytes> {
    let check = |size: u64| {
        if size > limit {
            let cause = format!("the file is larger than the limit of {limit} bytes");
            return Err(Error::new(ErrorKind::Refused, cause));
        }
        Ok(())
    };
    check(declared.unwrap_or(0))?;
    let mut stream = std::pin::pin!(stream);
    let mut bytes = BytesMut::new();
    while let Some(chunk) = stream.try_next().await? {
        check((bytes.len() + chunk.len()) as u64)?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.freeze())
}
