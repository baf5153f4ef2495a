//! A post's pictures stay in the library, from which they may be removed before it goes out.

use assent_base::error::{Error, Result};
use assent_core::{
    files::{self, Access, FileId},
    tenancy::OrgId,
};
use assent_store::Reader;

use super::record::Post;
use crate::say;

/// The media types of the pictures that a post can have.
pub const PICTURE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// How many pictures one item can have.
pub const MAX_ATTACHMENTS: usize = 4;

pub(crate) async fn is_removed(db: &mut impl Reader, org: OrgId, file: FileId) -> Result<bool> {
    match files::find(db, &Access::library(org), &file.to_string()).await {
        Ok(_) => Ok(false),
        Err(Error::NotFound(_)) => Ok(true),
        Err(error) => Err(error),
    }
}

/// Fails if a stored post could not go out for want of a picture.
pub(crate) async fn check_present(db: &mut impl Reader, post: &Post) -> Result<()> {
    let attachments: Vec<_> = post.unsent_attachments().collect();
    for attachment in attachments {
        if is_removed(db, post.org_id, attachment.file).await? {
            return Err(Error::invalid(say::refusals::picture_removed(
                &attachment.name,
            )));
        }
    }
    Ok(())
}
