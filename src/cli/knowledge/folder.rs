//! Finds the documents in a folder.
//!
//! Every member can find what is added, and a folder may also hold keys or settings. So a file is
//! taken only if its name says that it is a document.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use assent_base::text::one_line;
use assent_core::files::{DocumentKind, extension_of};
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

const MAX_FILES: usize = 10_000;
const DOCUMENT_EXTENSIONS: [&str; 13] = [
    "md", "markdown", "mdx", "txt", "rst", "adoc", "csv", "tsv", "html", "htm", "xhtml", "pdf",
    "docx",
];
/// What programs keep among people's files.
const NOT_PEOPLES: [&str; 4] = ["node_modules", "__MACOSX", "Thumbs.db", "desktop.ini"];

/// A file in a folder that is not added.
#[derive(Serialize)]
pub struct Skipped {
    path: String,
    reason: String,
}

impl Skipped {
    pub fn new(path: &Path, reason: impl ToString) -> Self {
        Self {
            path: path.display().to_string(),
            reason: reason.to_string(),
        }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", one_line(&self.path), one_line(&self.reason))
    }
}

/// The documents in `folder` and the folders below it, by name. Other files go to `skipped`.
pub fn documents_in(folder: &Path, skipped: &mut Vec<Skipped>) -> Result<Vec<PathBuf>> {
    let mut documents = Vec::new();
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry));
    for entry in entries {
        match entry {
            Err(error) => skipped.push(Skipped::new(error.path().unwrap_or(folder), &error)),
            Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {}
            Ok(entry) => match reason_to_skip(&entry) {
                Some(reason) => skipped.push(Skipped::new(entry.path(), reason)),
                None => documents.push(entry.into_path()),
            },
        }
        ensure!(
            documents.len() + skipped.len() <= MAX_FILES,
            "{} holds over {MAX_FILES} files; name the folders in it that have the documents",
            folder.display()
        );
    }
    Ok(documents)
}

/// Word names its lock on an open document with `~$`.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with('.') || name.starts_with("~$") || NOT_PEOPLES.contains(&&*name)
}

fn reason_to_skip(entry: &DirEntry) -> Option<String> {
    let name = entry.file_name().to_string_lossy();
    if !entry.file_type().is_file() {
        return Some("it is a link or a special file; name it by itself to add it".to_owned());
    }
    if DOCUMENT_EXTENSIONS.contains(&extension_of(&name).as_str()) {
        return None;
    }
    Some(match DocumentKind::advice_by_name(&name) {
        Some(advice) => advice.into(),
        None => "its name is not a document's; name it by itself to add it".to_owned(),
    })
}
