//! Finding files.

use std::{collections::BTreeSet, num::NonZeroU16};

use assent_core::{
    files,
    files::{File, FileKind, Filter},
};
use assent_gate::{Caller, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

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

pub async fn search(media: Media, caller: Caller, args: Args) -> ToolResult<Value> {
    let mut store = &media.store;
    let access = caller.file_access();
    let filter = Filter {
        words: &args.query,
        folder: &args.folder_id,
        kind: args.r#type,
    };
    let found = files::search(&mut store, &access, filter).await?;
    let skipped = args.page.map_or(0, |page| usize::from(page.get() - 1)) * PAGE_SIZE;
    let page: Vec<_> = found
        .iter()
        .skip(skipped)
        .take(PAGE_SIZE)
        .map(File::to_json)
        .collect();
    let mut result =
        json!({ "files": page, "total": found.len(), "more": found.len() > skipped + PAGE_SIZE });
    if args.include_folder_tree {
        let all = files::search(&mut store, &access, Filter::default()).await?;
        let folders: BTreeSet<_> = all
            .iter()
            .map(|file| &file.folder)
            .filter(|path| !path.is_empty())
            .collect();
        result["folders"] = json!(folders);
    }
    Ok(result)
}
