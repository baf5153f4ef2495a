//! The files that come with a message. The model is told each one's id, reads text, and sees
//! pictures if it can.

use std::fmt::Write;

use assent_adapter::MessageId;
use assent_ai::{Capacity, Picture};
use assent_base::text::decode_lossy;
use assent_core::{
    files::{DocumentKind, File, FileKind},
    say,
};
use bytes::Bytes;
use serde_json::json;

use crate::turn_state::TurnState;

/// What every provider takes. The size is 5 MB once it is in base64.
const PICTURE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_PICTURE_BYTES: usize = 3_750_000;
/// One picture is shown for each this many tokens that the model can take.
const TOKENS_PER_PICTURE: usize = 4_096;

/// A file that came with a message, and has been stored.
pub struct Attached {
    pub file: File,
    pub bytes: Bytes,
    /// The chat message that carried it.
    pub message: Option<MessageId>,
    /// Who posted it, if it is from a quoted message and not from the person's own.
    pub quoted_from: Option<String>,
}

/// A line of JSON for each file, then the texts in at most `tokens` between them; and the pictures
/// to show. The turn comes to know the addresses in the texts.
pub(super) fn present(
    all: &[Attached],
    capacity: Capacity,
    state: &mut TurnState,
    tokens: usize,
) -> (String, Vec<Picture>) {
    let mut lines = String::new();
    let mut pictures = Vec::new();
    let texts = all
        .iter()
        .filter(|attached| attached.file.is_text())
        .count();
    for attached in all {
        let Attached { file, bytes, .. } = attached;
        let is_shown = can_be_shown(file, capacity, pictures.len());
        if is_shown {
            pictures.push(Picture::new(&file.media_type, bytes));
        }
        let mut about = json!({
            "fileId": file.id,
            "file": file.to_string(),
            "youCanSeeIt": is_shown || file.is_text(),
        });
        let decoded = file.is_text().then(|| decode_lossy(bytes));
        let problem = match decoded {
            Some((_, has_lost_characters)) => {
                has_lost_characters.then(|| say::file_kinds::is_other_encoding().into())
            }
            None => why_unreadable(file, bytes),
        };
        if let Some(problem) = problem {
            about["tellTheSender"] = problem.into();
        }
        if let Some(author) = &attached.quoted_from {
            about["quotedFrom"] = json!(author);
        }
        let _ = writeln!(lines, "{about}");
        let known = &mut state.record.known_addresses;
        let Some((text, _)) = decoded else {
            known.add_untrusted();
            continue;
        };
        known.add_outside(&text);
        let line = json!({ "text": text }).to_string();
        let _ = writeln!(lines, "{}", state.oversized.fit(line, tokens / texts));
    }
    (lines, pictures)
}

/// Whether a model that has been given `shown` pictures can take this file as one more.
pub(super) fn can_be_shown(file: &File, capacity: Capacity, shown: usize) -> bool {
    capacity.vision
        && PICTURE_TYPES.contains(&file.media_type.as_str())
        && file.size as usize <= MAX_PICTURE_BYTES
        && shown < capacity.input / TOKENS_PER_PICTURE
}

/// Why a document that is not text cannot be read, and how its sender can save it instead.
fn why_unreadable(file: &File, bytes: &[u8]) -> Option<String> {
    match DocumentKind::of(&file.name, bytes) {
        DocumentKind::Other(advice) if file.kind() == FileKind::Document => Some(advice.into()),
        _ => None,
    }
}
