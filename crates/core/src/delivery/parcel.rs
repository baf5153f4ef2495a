//! A stored file, as a platform can take it.

use std::time::Duration;

use assent_adapter::File;
use assent_base::{clock::spell_duration, error::Result};
use assent_store::Store;

use super::RunningBot;
use crate::{
    files,
    files::{Access, FileId, Files, spell_size},
};

const LINK_LIFETIME: Duration = Duration::from_hours(7 * 24);

pub enum Parcel {
    Upload(File),
    /// A link to it, or why it cannot go.
    Words(String),
}

pub async fn wrap(
    mut store: &Store,
    files: &Files,
    running: &RunningBot,
    access: &Access,
    id: FileId,
) -> Result<Parcel> {
    let limit = running.adapter.capabilities().upload_limit;
    let wrapped: Result<Parcel> = async {
        let file = files::find(&mut store, access, &id.to_string()).await?;
        let url = files.link(&file, LINK_LIFETIME);
        if u64::from(file.size) <= limit {
            let bytes = files.read(&file).await?;
            return Ok(Parcel::Upload(File {
                name: file.name,
                media_type: file.media_type,
                bytes,
                url,
            }));
        }
        let way_out = match url {
            Some(url) => format!(
                "This link works for {}: {url}",
                spell_duration(LINK_LIFETIME)
            ),
            None => "With ASSENT_PUBLIC_URL set, I could send a link.".to_owned(),
        };
        Ok(Parcel::Words(format!(
            "I can send {} here at most, and this is {file}. {way_out}",
            spell_size(limit)
        )))
    }
    .await;
    match wrapped {
        Err(gone) if gone.is_refusal() => Ok(Parcel::Words(format!(
            "I could not send that file: {gone}."
        ))),
        wrapped => wrapped,
    }
}
