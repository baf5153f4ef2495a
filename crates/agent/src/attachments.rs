//! The files that come with a message. The model is told each one's id, reads text, and sees
//! pictures if it can.

use std::fmt::Write;

use assent_ai::{Capacity, Picture};
use assent_core::files::File;
use bytes::Bytes;
use serde_json::json;

use crate::oversized::OversizedResults;

/// What every provider takes. The size is 5 MB once it is in base64.
const PICTURE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_PICTURE_BYTES: usize = 3_750_000;
/// One picture is shown for each this many tokens that the model can take.
const TOKENS_PER_PICTURE: usize = 4_096;

/// A file that came with a message, and has been stored.
pub struct Attached {
    pub file: File,
    pub bytes: Bytes,
}

/// A line of JSON for each file, then the texts in at most `tokens` between them; and the pictures
/// to show.
pub(super) fn present(
    all: &[Attached],
    capacity: Capacity,
    oversized: &mut OversizedResults,
    tokens: usize,
) -> (String, Vec<Picture>) {
    let mut lines = String::new();
    let mut pictures = Vec::new();
    let texts = all
        .iter()
        .filter(|attached| attached.file.is_text())
        .count();
    for Attached { file, bytes } in all {
        let is_shown = capacity.vision
            && PICTURE_TYPES.contains(&file.media_type.as_str())
            && bytes.len() <= MAX_PICTURE_BYTES
            && pictures.len() < capacity.input / TOKENS_PER_PICTURE;
        if is_shown {
            pictures.push(Picture::new(&file.media_type, bytes));
        }
        let about = json!({
            "fileId": file.id,
            "file": file.to_string(),
            "youCanSeeIt": is_shown || file.is_text(),
        });
        let _ = writeln!(lines, "{about}");
        if file.is_text() {
            let text =
                json!({ "text": String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}') });
            let _ = writeln!(lines, "{}", oversized.fit(text.to_string(), tokens / texts));
        }
    }
    (lines, pictures)
}
