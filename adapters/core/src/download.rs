use bytes::{Bytes, BytesMut};
use futures::{Stream, TryStreamExt};

use crate::{Error, ErrorKind, Result};

/// Reads a file's bytes, and stops as soon as it is known to have more than `limit`: before reading
/// any, if its `declared` size says so.
pub async fn read_limited(
    stream: impl Stream<Item = Result<Bytes>>,
    declared: Option<u64>,
    limit: u64,
) -> Result<Bytes> {
    let check = |size: u64| match size > limit {
        true => Err(Error::new(
            ErrorKind::Refused,
            format!("the file is larger than the limit of {limit} bytes"),
        )),
        false => Ok(()),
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
