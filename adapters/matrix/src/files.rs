//! Files, in and out. In an encrypted room the homeserver holds ciphertext, and the key is in the
//! message.

use std::{io::Read, time::Duration};

use assent_adapter::{Attachment, Envelope, File, Result, read_limited};
use bytes::Bytes;
use futures::TryStreamExt;
use matrix_sdk::{
    Client,
    ruma::events::room::{EncryptedFile, MediaSource},
};
use matrix_sdk_crypto::{AttachmentDecryptor, AttachmentEncryptor};
use reqwest::{Method, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    api::{self, Api},
    errors,
    future::SdkFuture,
    outbound, rooms,
};

/// Synapse's default. A homeserver that allows less refuses the upload itself.
pub const UPLOAD_LIMIT: u64 = 50 * 1024 * 1024;
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);

/// Transfers files without the SDK, which would read a download whole whatever its size.
pub struct Files {
    pub api: Api,
    pub access_token: String,
}

/// The file that a message's content refers to.
pub fn attachment(content: &Value) -> Option<Attachment> {
    let source = MediaSource::deserialize(content).ok()?;
    Some(Attachment {
        name: content["filename"]
            .as_str()
            .or(content["body"].as_str())
            .map(str::to_owned),
        media_type: content["info"]["mimetype"].as_str().map(str::to_owned),
        size: content["info"]["size"].as_u64(),
        handle: json!(source).to_string(),
    })
}

impl Files {
    pub async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        let source = serde_json::from_str(&attachment.handle)
            .map_err(|_| errors::refused("that is no Matrix file"))?;
        let address = match &source {
            MediaSource::Plain(address) => address,
            MediaSource::Encrypted(file) => &file.url,
        };
        // A server name may be `..`, which would lead to another endpoint.
        let parts = address
            .parts()
            .ok()
            .filter(|(server, _)| !server.as_str().starts_with('.'));
        let (server, id) =
            parts.ok_or_else(|| errors::refused("the file's address is not valid"))?;
        let request = self.api.request(
            Method::GET,
            &format!("client/v1/media/download/{server}/{id}"),
        );
        let response = api::send(
            request
                .bearer_auth(&self.access_token)
                .timeout(TRANSFER_TIMEOUT),
        )
        .await?;
        let declared = response.content_length();
        let chunks = response
            .bytes_stream()
            .map_err(|error| errors::network(&error));
        let bytes = read_limited(chunks, declared, limit).await?;
        match source {
            MediaSource::Plain(_) => Ok(bytes),
            MediaSource::Encrypted(file) => run_blocking(move || decrypt(&bytes, *file)).await,
        }
    }

    pub fn upload<'a>(
        &'a self,
        client: &'a Client,
        envelope: Envelope<'a>,
        file: &'a File,
    ) -> SdkFuture<'a, ()> {
        Box::pin(async move {
            let room = rooms::find(client, envelope.place)?;
            if file.bytes.len() as u64 > UPLOAD_LIMIT {
                return Err(errors::refused(format!(
                    "the file is larger than the limit of {UPLOAD_LIMIT} bytes"
                )));
            }
            let msgtype = match file.media_type.split_once('/') {
                Some((kind @ ("image" | "audio" | "video"), _)) => format!("m.{kind}"),
                _ => "m.file".to_owned(),
            };
            let info = json!({ "mimetype": file.media_type, "size": file.bytes.len() });
            let mut content =
                json!({ "msgtype": msgtype, "body": file.name, "info": info, "m.mentions": {} });
            if rooms::is_encrypted(&room).await? {
                let bytes = file.bytes.clone();
                let (ciphertext, key) = run_blocking(move || encrypt(&bytes)).await?;
                content["file"] = key;
                content["file"]["url"] = self.store(ciphertext, "application/octet-stream").await?;
            } else {
                content["url"] = self.store(file.bytes.clone(), &file.media_type).await?;
            }
            outbound::post(&room, envelope, content).await.map(drop)
        })
    }

    /// Returns the file's `mxc:` address.
    async fn store(&self, bytes: Bytes, media_type: &str) -> Result<Value> {
        let request = self
            .api
            .request(Method::POST, "media/v3/upload")
            .bearer_auth(&self.access_token);
        let request = request
            .header(CONTENT_TYPE, media_type)
            .timeout(TRANSFER_TIMEOUT)
            .body(bytes);
        api::json::<Value>(request)
            .await?
            .get("content_uri")
            .cloned()
            .ok_or_else(errors::unreadable)
    }
}

fn encrypt(mut plain: &[u8]) -> Result<(Bytes, Value)> {
    let mut ciphertext = Vec::with_capacity(plain.len());
    let mut encryptor = AttachmentEncryptor::new(&mut plain);
    encryptor
        .read_to_end(&mut ciphertext)
        .map_err(errors::refused)?;
    Ok((ciphertext.into(), json!(encryptor.finish())))
}

fn decrypt(mut ciphertext: &[u8], file: EncryptedFile) -> Result<Bytes> {
    let mut plain = Vec::with_capacity(ciphertext.len());
    let mut decryptor =
        AttachmentDecryptor::new(&mut ciphertext, file.into()).map_err(errors::refused)?;
    decryptor
        .read_to_end(&mut plain)
        .map_err(|_| errors::refused("the file is not the one that was sent"))?;
    Ok(plain.into())
}

async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(errors::refused)?
}
