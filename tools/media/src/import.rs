//! `uploadFromUrlTool`: copies a picture or a video from the web into the library.

use std::io::Cursor;

use assent_base::{
    egress,
    error::{Error, Result},
};
use assent_core::files::{Contents, Details, FileId, Origin, Staged, extension};
use assent_gate::{
    Caller, Done, Effect, Permit, Prepare, Prepared, Preview, RemoteWrite, Spec, Tool, ToolError,
    ToolResult, parse_args,
};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use url::Url;

use super::{
    Media, client,
    file_name::file_stem,
    say,
    stock::{self, StockFind},
};

const ALLOWED_TYPES: [&str; 8] = [
    "image/jpeg",
    "image/png",
    "image/gif",
    "image/webp",
    "image/avif",
    "image/bmp",
    "image/tiff",
    "video/mp4",
];
const SNIFFED_BYTES: u64 = 8192;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    #[schemars(length(max = 4000))]
    url: String,
}

/// The result of `uploadFromUrlTool`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImportedFile {
    pub id: FileId,
    pub path: String,
    pub origin: Option<Origin>,
}

struct Import {
    media: Media,
}

pub fn tool(media: &Media) -> Result<Tool> {
    let spec = Spec::of::<Args>(
        "uploadFromUrlTool",
        crate::MEDIA,
        "Copy a picture or an MP4 from the web into the library.",
    );
    let import = Import {
        media: media.clone(),
    };
    Tool::new(spec, Effect::Remote(Box::new(import)))
}

impl Import {
    /// The address to copy from, and its stock credit if a search of this org showed it.
    async fn plan(&self, caller: &Caller, args: Args) -> ToolResult<(Url, Option<StockFind>)> {
        let url = Url::parse(args.url.trim())
            .map_err(|_| ToolError::invalid("url must start with https:// or http://"))?;
        let find = stock::find_by_url(&mut &self.media.store, caller.org(), &url).await?;
        // The operator may have put a stock library on a private host. Its client checks that.
        if find.is_none() {
            egress::check_public(&url).map_err(ToolError::invalid)?;
        }
        Ok((url, find))
    }

    /// Copies the download to the file store. It stops after the first bytes if they are not of an
    /// allowed type.
    async fn stage(&self, mut contents: Contents) -> Result<Staged> {
        let mut head = Vec::new();
        (&mut contents)
            .take(SNIFFED_BYTES)
            .read_to_end(&mut head)
            .await?;
        if !infer::get(&head).is_some_and(|kind| ALLOWED_TYPES.contains(&kind.mime_type())) {
            return Err(Error::invalid(
                "it is no JPEG, PNG, GIF, WebP, AVIF, BMP, TIFF or MP4",
            ));
        }
        self.media
            .files
            .stage(Cursor::new(head).chain(contents))
            .await
    }
}

#[async_trait]
impl Prepare for Import {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let (url, find) = self.plan(caller, parse_args(&args)?).await?;
        let mut preview = Preview::new(say::import_file()).field(say::label_from(), &url);
        if let Some(StockFind { item, .. }) = find {
            let credit = say::stock_credit(&item.attribution.author, &item.source);
            preview = preview.field(say::label_credit(), credit);
        }
        Ok(Prepared {
            args: json!({ "url": url }),
            preview,
            version: None,
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for Import {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let media = &self.media;
        let org = permit.caller().org();
        let (url, find) = self.plan(permit.caller(), permit.args()?).await?;
        let settings = media.settings(org).await?;
        let library = find
            .as_ref()
            .and_then(|find| settings.find(&find.item.source).ok())
            .map(|provider| &provider.client);
        let contents = match library {
            Some(library) => library
                .download(&url)
                .await
                .map_err(|failure| library.explain(&failure)),
            None => client::download(&url)
                .await
                .map_err(|failure| failure.message.to_string()),
        };
        let failed = |why: String| ToolError::failed(say::import_failed(&why));
        let staged = self
            .stage(contents.map_err(failed)?)
            .await
            .map_err(|error| failed(error.to_string()))?;

        let name = file_name(&url, staged.media_type());
        let report_to = find.as_ref().and_then(|find| find.report_to.clone());
        let origin = origin_of(&url, find);
        let mut tx = media.store.begin().await?;
        let details = Details {
            name,
            origin: Some(origin),
            ..Details::default()
        };
        let file = media.files.add(&mut tx, org, staged, details).await?;
        tx.commit().await?;
        if let Some((library, address)) = library.zip(report_to)
            && library.get(&address).await.is_err()
        {
            tracing::warn!(
                library = library.vendor.id,
                "could not report a stock photo's use"
            );
        }
        let note = say::file_with_id(&file, &file.id);
        let result = ImportedFile {
            id: file.id,
            path: file.path(),
            origin: file.origin.0,
        };
        Ok(Done::of(&result)?.with_note(note))
    }
}

fn file_name(url: &Url, media_type: &str) -> String {
    let last_segment = url
        .path_segments()
        .and_then(Iterator::last)
        .unwrap_or_default();
    let stem = last_segment
        .rsplit_once('.')
        .map_or(last_segment, |(stem, _)| stem);
    format!("{}.{}", file_stem(stem, "import"), extension(media_type))
}

fn origin_of(url: &Url, find: Option<StockFind>) -> Origin {
    match find {
        Some(StockFind { item, .. }) => Origin::Stock {
            source: item.source,
            author: item.attribution.author,
            author_url: item.attribution.author_url,
            page: item.attribution.page,
        },
        // The query and the user name are left out, since they may be secrets.
        None => Origin::Imported {
            url: format!("{}{}", url.origin().ascii_serialization(), url.path()),
        },
    }
}
