//! `uploadFromUrlTool`: copies a picture or a video from the web into the library.

use std::io::Cursor;

use assent_base::{
    egress,
    error::{Error, Result},
};
use assent_core::files::{Contents, Details, Origin, Staged, extension};
use assent_gate::{
    Caller, Done, Effect, Permit, Prepare, Prepared, Preview, RemoteWrite, Spec, Tool, ToolError,
    ToolResult, parse_args,
};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use url::Url;

use super::{
    Media,
    completion::name_from,
    connection,
    stock::{self, Attribution, Find},
};

const TYPES: [&str; 8] = [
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

struct Import(Media);

pub fn tool(media: &Media) -> Result<Tool> {
    let spec = Spec::of::<Args>(
        "uploadFromUrlTool",
        crate::MEDIA,
        "Copy a picture or an MP4 from the web into the library.",
    );
    Tool::new(spec, Effect::Remote(Box::new(Import(media.clone()))))
}

impl Import {
    async fn plan(&self, caller: &Caller, args: Args) -> ToolResult<(Url, Option<Find>)> {
        let url = Url::parse(args.url.trim())
            .map_err(|_| ToolError::invalid("url must start with https:// or http://"))?;
        let find = stock::found(&mut &self.0.store, caller.org(), &url).await?;
        // A stock library's own host may be one that the operator allowed. Its connection decides.
        if find.is_none() {
            egress::check_public(&url).map_err(ToolError::invalid)?;
        }
        Ok((url, find))
    }

    /// Stops at the first bytes of anything else.
    async fn stage(&self, mut contents: Contents) -> Result<Staged> {
        let mut head = Vec::new();
        (&mut contents)
            .take(SNIFFED_BYTES)
            .read_to_end(&mut head)
            .await?;
        if !infer::get(&head).is_some_and(|kind| TYPES.contains(&kind.mime_type())) {
            return Err(Error::invalid(
                "it is no JPEG, PNG, GIF, WebP, AVIF, BMP, TIFF or MP4",
            ));
        }
        self.0.files.stage(Cursor::new(head).chain(contents)).await
    }
}

#[async_trait]
impl Prepare for Import {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let (url, find) = self.plan(caller, parse_args(&args)?).await?;
        let mut preview = Preview::new("Copy a file into the library").field("From", &url);
        if let Some(Find {
            source,
            attribution,
            ..
        }) = find
        {
            preview = preview.field("Credit", format!("{}, on {source}", attribution.author));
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
        let media = &self.0;
        let org = permit.caller().org();
        let (url, find) = self.plan(permit.caller(), permit.args()?).await?;
        let setup = media.settings(org).await?;
        let library = find
            .as_ref()
            .and_then(|find| setup.find(&find.source).ok())
            .map(|it| &it.connection);
        let contents = match library {
            Some(library) => library
                .download(&url)
                .await
                .map_err(|fault| library.explain(&fault)),
            None => connection::download(&url)
                .await
                .map_err(|fault| fault.message),
        };
        let failed = |why: String| ToolError::failed(format!("it was not copied: {why}"));
        let staged = self
            .stage(contents.map_err(failed)?)
            .await
            .map_err(|error| failed(error.to_string()))?;

        let last = url
            .path_segments()
            .and_then(Iterator::last)
            .unwrap_or_default();
        let stem = name_from(
            last.rsplit_once('.').map_or(last, |(stem, _)| stem),
            "import",
        );
        let name = format!("{stem}.{}", extension(staged.media_type()));
        let report_to = find.as_ref().and_then(|find| find.report_to.clone());
        let origin = match find {
            Some(Find {
                source,
                attribution:
                    Attribution {
                        author,
                        author_url,
                        page,
                    },
                ..
            }) => Origin::Stock {
                source,
                author,
                author_url,
                page,
            },
            // The query and the user's name may be secrets.
            None => Origin::Imported {
                url: format!("{}{}", url.origin().ascii_serialization(), url.path()),
            },
        };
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
        let result = json!({ "id": file.id, "path": file.path(), "origin": file.origin.0 });
        Ok(Done {
            result,
            note: format!("{file}, id {}", file.id),
            undo: Vec::new(),
        })
    }
}
