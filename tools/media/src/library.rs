//! `filesSearch`: finds files in the library and in the caller's conversation.

use std::{collections::BTreeSet, num::NonZeroU16};

use assent_core::files::{self, File, FileId, FileKind, Filter, Origin};
use assent_gate::{Caller, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Media;

const PAGE_SIZE: usize = 50;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Args {
    /// Words in the name, tags or description.
    query: String,
    /// A folder's path.
    folder_id: String,
    r#type: Option<FileKind>,
    page: Option<NonZeroU16>,
    include_folder_tree: bool,
}

/// The result of `filesSearch`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FilePage {
    pub files: Vec<LibraryFile>,
    /// How many files match, on all pages.
    pub total: usize,
    /// Whether there is a further page.
    pub more: bool,
    /// The path of every folder, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folders: Option<BTreeSet<String>>,
}

/// A file as a search describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LibraryFile {
    pub id: FileId,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: FileKind,
    pub media_type: String,
    pub bytes: u32,
    pub folder: String,
    pub tags: Vec<String>,
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alt: Option<String>,
    pub path: String,
    pub origin: Option<Origin>,
}

impl From<File> for LibraryFile {
    fn from(file: File) -> Self {
        Self {
            id: file.id,
            kind: file.kind(),
            path: file.path(),
            name: file.name,
            media_type: file.media_type,
            bytes: file.size,
            folder: file.folder,
            tags: file.tags.0,
            description: file.description,
            alt: file.alt,
            origin: file.origin.0,
        }
    }
}

pub async fn search(media: Media, caller: Caller, args: Args) -> ToolResult<FilePage> {
    let mut store = &media.store;
    let access = caller.file_access();
    let filter = Filter {
        words: &args.query,
        folder: &args.folder_id,
        kind: args.r#type,
    };
    let found = files::search(&mut store, &access, filter).await?;
    let total = found.len();
    let skipped = args.page.map_or(0, |page| usize::from(page.get() - 1)) * PAGE_SIZE;
    let on_page = found.into_iter().skip(skipped).take(PAGE_SIZE);
    let mut page = FilePage {
        files: on_page.map(LibraryFile::from).collect(),
        total,
        more: total > skipped + PAGE_SIZE,
        folders: None,
    };
    if args.include_folder_tree {
        let all = files::search(&mut store, &access, Filter::default()).await?;
        let folders = all.into_iter().map(|file| file.folder);
        page.folders = Some(folders.filter(|path| !path.is_empty()).collect());
    }
    Ok(page)
}
