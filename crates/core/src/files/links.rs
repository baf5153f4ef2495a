//! Addresses at which a file can be fetched without signing in. Each is signed, and expires.

use std::time::Duration;

use assent_base::error::{Error, Result};
use jiff::Timestamp;
use serde::Deserialize;
use subtle::ConstantTimeEq;
use url::Url;

use super::{File, FileId, Files, records};

/// The parts of `files/{id}/{expires}/{signature}/{name}` that matter.
#[derive(Deserialize)]
pub struct SignedUrl {
    id: FileId,
    expires: i64,
    signature: String,
}

impl Files {
    /// `None` without a `public_url`.
    pub fn link(&self, file: &File, lifetime: Duration) -> Option<Url> {
        let id = file.id;
        let expires = self.store.clock().after(lifetime).as_second();
        let mut url = self.public_url.clone()?;
        let path = [
            "files",
            &id.to_string(),
            &expires.to_string(),
            &self.sign(id, expires),
            &file.name,
        ];
        url.path_segments_mut().ok()?.pop_if_empty().extend(path);
        Some(url)
    }

    /// The same address from the root, for a page of this gateway's own.
    pub fn local_link(&self, file: &File, lifetime: Duration) -> String {
        let id = file.id;
        let expires = self.store.clock().after(lifetime).as_second();
        let name = url::form_urlencoded::byte_serialize(file.name.as_bytes())
            .collect::<String>()
            .replace('+', "%20");
        format!("/files/{id}/{expires}/{}/{name}", self.sign(id, expires))
    }

    pub async fn follow(
        &self,
        SignedUrl {
            id,
            expires,
            signature,
        }: &SignedUrl,
    ) -> Result<File> {
        let is_ours = bool::from(
            self.sign(*id, *expires)
                .as_bytes()
                .ct_eq(signature.as_bytes()),
        );
        let is_live =
            Timestamp::from_second(*expires).is_ok_and(|expiry| self.store.clock().now() < expiry);
        let file = if is_ours && is_live {
            records::linked(&self.store, *id).await?
        } else {
            None
        };
        file.ok_or_else(|| Error::not_found("this link is wrong, or has expired"))
    }

    fn sign(&self, id: FileId, expires: i64) -> String {
        self.store
            .vault()
            .hash("file link", format!("{id}:{expires}"))
    }
}
