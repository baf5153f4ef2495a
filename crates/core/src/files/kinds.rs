//! Tells which reader a file needs. Where there is none, it says what the file is and how to save
//! it.

use std::path::Path;

use infer::MatcherType;

use super::format::detect_media_type;
use crate::{catalogue::Phrase, say::file_kinds};

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of Office's old formats, and of any Office file that has a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";
const WORD_EXTENSIONS: [&str; 3] = ["docx", "docm", "dotx"];
const TEXT_EXTENSIONS: [&str; 7] = ["txt", "md", "csv", "tsv", "log", "html", "htm"];

type Advice = fn() -> Phrase;

const BY_EXTENSION: &[(&[&str], Advice)] = &[
    (&["doc", "dot"], file_kinds::is_old_word),
    (
        &["xlsx", "xlsm", "xlsb", "xls", "ods", "numbers"],
        file_kinds::is_spreadsheet,
    ),
    (&["pptx", "ppsx", "ppt", "odp"], file_kinds::is_presentation),
    (&["odt", "ott"], file_kinds::is_open_document),
    (&["pages"], file_kinds::is_pages),
    (&["rtf", "rtfd"], file_kinds::is_rich_text),
    (
        &["gdoc", "gsheet", "gslides"],
        file_kinds::is_google_shortcut,
    ),
    (&["mht", "mhtml", "webarchive"], file_kinds::is_web_archive),
    (&["eml", "msg"], file_kinds::is_mail),
    (&["epub", "mobi"], file_kinds::is_book),
    (
        &[
            "png", "jpg", "jpeg", "gif", "webp", "heic", "tif", "tiff", "bmp", "svg",
        ],
        file_kinds::is_picture,
    ),
    (
        &["mp3", "m4a", "wav", "ogg", "mp4", "mov", "webm"],
        file_kinds::is_recording,
    ),
    (
        &["zip", "gz", "tgz", "tar", "bz2", "xz", "zst", "7z", "rar"],
        file_kinds::is_archive,
    ),
];

/// What a file holds, for someone who wants its words.
pub enum DocumentKind {
    /// Plain text or markup, in any encoding.
    Text,
    Pdf,
    Word,
    /// What it is instead, and how to save it.
    Other(Phrase),
}

impl DocumentKind {
    /// The bytes count before the name, since a download may have any name.
    pub fn of(name: &str, bytes: &[u8]) -> Self {
        let extension = extension_of(name);
        let named = advice_for(&extension);
        let is_named_word = WORD_EXTENSIONS.contains(&extension.as_str());
        let is_zip = bytes.starts_with(ZIP);
        if infer::archive::is_pdf(bytes) {
            return Self::Pdf;
        }
        if is_zip && named.is_none() && (is_named_word || has_word_part(bytes)) {
            return Self::Word;
        }
        let advice: Advice = if bytes.starts_with(br"{\rtf") {
            file_kinds::is_rich_text
        } else if let Some(named) = named {
            named
        } else if is_zip && extension == "key" {
            file_kinds::is_keynote
        } else if bytes.starts_with(COMPOUND_FILE) && is_named_word {
            file_kinds::is_locked
        } else if bytes.starts_with(COMPOUND_FILE) {
            file_kinds::is_old_office
        } else if detect_media_type(bytes).starts_with("text/") {
            return Self::Text;
        } else if let Some(found) = advice_by_signature(bytes) {
            found
        } else if TEXT_EXTENSIONS.contains(&extension.as_str()) {
            file_kinds::is_other_encoding
        } else {
            file_kinds::is_unknown
        };
        Self::Other(advice())
    }

    /// What a file of this name is, if the name alone shows that it cannot be read.
    pub fn advice_by_name(name: &str) -> Option<Phrase> {
        advice_for(&extension_of(name)).map(|advice| advice())
    }
}

/// In lower case, and empty if there is none.
pub fn extension_of(name: &str) -> String {
    let extension = Path::new(name).extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

fn advice_for(extension: &str) -> Option<Advice> {
    let mut rows = BY_EXTENSION.iter();
    let (_, advice) = rows.find(|(extensions, _)| extensions.contains(&extension))?;
    Some(*advice)
}

fn advice_by_signature(bytes: &[u8]) -> Option<Advice> {
    let found = infer::get(bytes)?;
    match found.matcher_type() {
        MatcherType::Image => Some(file_kinds::is_picture),
        MatcherType::Audio | MatcherType::Video => Some(file_kinds::is_recording),
        _ => advice_for(found.extension()),
    }
}

/// A zip archive holds the names of its parts uncompressed.
fn has_word_part(zip: &[u8]) -> bool {
    let name = b"word/document";
    zip.windows(name.len()).any(|window| window == name)
}
