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
    /// Signs a URL that works for `lifetime`. Returns `None` if the gateway has no `public_url`.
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

    /// Like [`link`](Self::link), as a path from the root, for this gateway's own pages.
    pub fn local_link(&self, file: &File, lifetime: Duration) -> String {
        let id = file.id;
        let expires = self.store.clock().after(lifetime).as_second();
        let name = url::form_urlencoded::byte_serialize(file.name.as_bytes())
            .collect::<String>()
            .replace('+', "%20");
        format!("/files/{id}/{expires}/{}/{name}", self.sign(id, expires))
    }

    /// The file that a URL stands for, if this gateway signed it and it has not expired.
    pub async fn follow(&self, url: &SignedUrl) -> Result<File> {
        let expected = self.sign(url.id, url.expires);
        let is_ours = bool::from(expected.as_bytes().ct_eq(url.signature.as_bytes()));
        let now = self.store.clock().now();
        let is_live = Timestamp::from_second(url.expires).is_ok_and(|expiry| now < expiry);
        if is_ours
            && is_live
            && let Some(file) = records::get_unchecked(&self.store, url.id).await?
        {
            return Ok(file);
        }
        Err(Error::not_found("this link is wrong, or has expired"))
    }

    fn sign(&self, id: FileId, expires: i64) -> String {
        self.store
            .vault()
            .hash("file link", format!("{id}:{expires}"))
    }
}
