//! Downloads and uploads files.

use std::time::Duration;

use assent_adapter::{Attachment, Error, ErrorKind, File, Place, Result, read_limited};
use bytes::Bytes;
use futures::TryStreamExt;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;

use crate::{
    api::{Api, field},
    errors,
};

/// Slack takes ten times as much, but a file is held in memory while it is sent.
pub const UPLOAD_LIMIT: u64 = 100 << 20;
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);

pub async fn download(api: &Api, attachment: &Attachment, limit: u64) -> Result<Bytes> {
    let file = &api
        .call("files.info", json!({ "file": attachment.handle }))
        .await?["file"];
    // A file that is only a link to another service has that service's address, which must not see
    // the token.
    let address = file
        .get("url_private_download")
        .unwrap_or(&file["url_private"]);
    let response = api.fetch(address, TRANSFER_TIMEOUT).await?;
    let is_page = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    if is_page && file["mimetype"] != "text/html" {
        let cause =
            "Slack sent its sign-in page in place of the file; give bot_token the scope files:read";
        return Err(Error::new(ErrorKind::Refused, cause));
    }
    let declared = response.content_length();
    read_limited(
        response.bytes_stream().map_err(errors::network),
        declared,
        limit,
    )
    .await
}

pub async fn upload(api: &Api, place: &Place, file: &File) -> Result<()> {
    if file.bytes.len() as u64 > UPLOAD_LIMIT {
        return Err(Error::new(
            ErrorKind::Refused,
            format!("the file is larger than {UPLOAD_LIMIT} bytes"),
        ));
    }
    // Nobody sees a file before it is shared, so up to then it is always safe to start again.
    let id = stage(api, file).await.map_err(|error| match error.kind {
        ErrorKind::ServerError | ErrorKind::Unknown => Error {
            kind: ErrorKind::TryLater(None),
            ..error
        },
        _ => error,
    })?;
    let share = json!({
        "files": [{ "id": id, "title": file.name }],
        "channel_id": place.room,
        "thread_ts": place.topic,
    });
    api.call("files.completeUploadExternal", share)
        .await
        .map(drop)
}

/// Uploads the bytes, without sharing them yet. Returns the file's id.
async fn stage(api: &Api, file: &File) -> Result<String> {
    let request = json!({ "filename": file.name, "length": file.bytes.len() });
    let slot = api.call("files.getUploadURLExternal", request).await?;
    let post = api
        .client
        .post(api.address(&slot["upload_url"])?)
        .header(CONTENT_TYPE, "application/octet-stream");
    api.send(
        "an upload",
        post.body(file.bytes.clone()).timeout(TRANSFER_TIMEOUT),
    )
    .await?;
    field(&slot, "/file_id").map(str::to_owned)
}
