//! The files that reads ask to have sent with an answer.

use assent_base::error::Result;
use assent_store::Reader;

use super::Outgoing;
use crate::files::{self, Access, FileId};

const MAX_FILES: usize = 10;

/// A message for each of these files that `access` reaches. Any tool can name any id, so the rest
/// are left out.
pub async fn file_messages(
    db: &mut impl Reader,
    access: &Access,
    ids: &[FileId],
) -> Result<Vec<Outgoing>> {
    let mut distinct = Vec::new();
    for id in ids {
        if distinct.len() < MAX_FILES && !distinct.contains(id) {
            distinct.push(*id);
        }
    }
    let mut messages = Vec::new();
    for id in distinct {
        let access = access.clone();
        match files::find(db, &access, &id.to_string()).await {
            Ok(_) => messages.push(Outgoing::File { access, id }),
            Err(error) if error.is_refusal() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(messages)
}
