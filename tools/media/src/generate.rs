//! The tools that pay for media.

use std::{collections::BTreeMap, marker::PhantomData};

use assent_ai::Usd;
use assent_base::{error::Result, text::clip};
use assent_core::{
    files,
    files::{Access, File},
};
use assent_gate::{
    Caller, Done, Effect, Permit, Prepare, Prepared, RemoteWrite, Spec, Tool, ToolError,
    ToolResult, parse_args,
};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    Media, Operation, ResolvedRequest,
    jobs::MediaJob,
    request::{MediaRequest, Source},
};

const TRANSCRIPT_CHARS: usize = 20_000;

trait Request: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    fn wish(&self) -> (Operation, MediaRequest);

    /// Replaces names with the ids that they stood for.
    fn pin(&mut self, order: &ResolvedRequest);
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Picture {
    /// What the picture shows.
    prompt: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Video {
    prompt: String,
    /// A picture to start from: a file's id, or an address.
    #[serde(skip_serializing_if = "Option::is_none")]
    image_url: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GeneralArgs {
    provider: String,
    operation: Operation,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    /// `prompt` (for speech, the text), and the provider's own parameters as text, numbers or
    /// flags.
    #[serde(default)]
    input: Map<String, Value>,
    /// File ids, by field: `image`, `mask`, `audio`, or one of the provider's own.
    #[serde(default)]
    media_inputs: BTreeMap<String, String>,
    /// A folder's path.
    #[serde(default)]
    folder_id: String,
}

impl Request for Picture {
    fn wish(&self) -> (Operation, MediaRequest) {
        (Operation::Image, MediaRequest::of(&self.prompt))
    }

    fn pin(&mut self, _: &ResolvedRequest) {}
}

impl Request for Video {
    fn wish(&self) -> (Operation, MediaRequest) {
        let image = self
            .image_url
            .iter()
            .filter(|typed| !typed.trim().is_empty());
        let files = image
            .map(|typed| ("image".to_owned(), typed.clone()))
            .collect();
        (
            Operation::Video,
            MediaRequest {
                files,
                ..MediaRequest::of(&self.prompt)
            },
        )
    }

    fn pin(&mut self, order: &ResolvedRequest) {
        self.image_url = order.files.get("image").map(pinned);
    }
}

impl Request for GeneralArgs {
    fn wish(&self) -> (Operation, MediaRequest) {
        let provider = Some(self.provider.clone());
        let model = self.model.clone();
        let input = self.input.clone();
        (
            self.operation,
            MediaRequest {
                provider,
                model,
                input,
                files: self.media_inputs.clone(),
                folder: self.folder_id.clone(),
            },
        )
    }

    fn pin(&mut self, order: &ResolvedRequest) {
        self.provider = order.provider.clone();
        self.model = Some(order.model.clone());
        self.media_inputs = order
            .files
            .iter()
            .map(|(field, source)| (field.clone(), pinned(source)))
            .collect();
    }
}

fn pinned(source: &Source) -> String {
    match source {
        Source::Stored { id, .. } => id.to_string(),
        Source::Address(url) => url.to_string(),
    }
}

pub fn tools(media: &Media) -> Result<[Tool; 3]> {
    fn tool<R: Request>(media: &Media, name: &str, about: &str) -> Result<Tool> {
        let effect = Effect::Remote(Box::new(Generate::<R>(media.clone(), PhantomData)));
        Tool::new(Spec::of::<R>(name, crate::MEDIA, about), effect)
    }
    let picture = "Generate a picture with the org's usual provider. It is shown in chat, and its \
                   id can be attached to a post.";
    let video = "Start generating a video with the org's usual provider. It arrives in chat when \
                 it is ready.";
    let studio = "Run any operation at one of the org's media providers: pictures, video, music, \
                  avatars, speech, edits.";
    Ok([
        tool::<Picture>(media, "generateImageTool", picture)?,
        tool::<Video>(media, "generateVideoTool", video)?,
        tool::<GeneralArgs>(media, "mediaStudioGenerate", studio)?,
    ])
}

struct Generate<R>(Media, PhantomData<R>);

#[async_trait]
impl<R: Request> Prepare for Generate<R> {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut request: R = parse_args(&args)?;
        let (operation, wish) = request.wish();
        let order = self.0.order(caller, operation, wish).await?;
        self.0.check_room(&caller.member, &order).await?;
        request.pin(&order);
        Ok(Prepared {
            args: json!(request),
            preview: order.preview(),
            version: order.version(),
            undoable: false,
        })
    }
}

#[async_trait]
impl<R: Request> RemoteWrite for Generate<R> {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let media = &self.0;
        let (operation, wish) = permit.args::<R>()?.wish();
        let order = media.order(permit.caller(), operation, wish).await?;
        permit.require_version(order.version())?;
        let job = media.start(&permit, order).await?;
        if let Some(error) = job.error {
            return Err(ToolError::failed(error));
        }
        let mut result = json!({ "jobId": job.id, "status": job.status });
        let Ok(Some(file)) = media.first_file(&job).await else {
            let then = if job.thread.is_some() {
                "The result will arrive here"
            } else {
                "mediaJobStatus follows it"
            };
            return Ok(Done {
                result,
                note: format!("Media job {} is under way. {then}.", job.id),
                undo: Vec::new(),
            });
        };
        result["id"] = json!(file.id);
        result["path"] = json!(file.path());
        result["fileIds"] = json!(job.files);
        if file.is_text()
            && let Ok(text) = media.files.read(&file).await
        {
            result["text"] = json!(clip(&String::from_utf8_lossy(&text), TRANSCRIPT_CHARS));
        }
        let more = if job.files.len() > 1 {
            format!(", and {} more", job.files.len() - 1)
        } else {
            String::new()
        };
        Ok(Done {
            result,
            note: format!("{file}, id {}{more}", file.id),
            undo: Vec::new(),
        })
    }
}

/// What some pictures would cost, and who would make them.
#[derive(Clone, Debug, PartialEq)]
pub struct PictureEstimate {
    pub provider: String,
    pub model: String,
    pub cost: Usd,
}

impl Media {
    /// For the `prepare` of a write that will [make](Self::make_picture) up to `count` pictures.
    /// Fails if the org has no provider, or no room for them all in its budget or its monthly
    /// cap.
    pub async fn estimate_pictures(
        &self,
        caller: &Caller,
        count: u32,
    ) -> ToolResult<PictureEstimate> {
        let one = self
            .order(caller, Operation::Image, MediaRequest::of("any"))
            .await?;
        let all = ResolvedRequest {
            cost: one.cost.times(count),
            count: one.count.saturating_mul(count),
            ..one
        };
        self.check_room(&caller.member, &all).await?;
        Ok(PictureEstimate {
            provider: all.provider,
            model: all.model,
            cost: all.cost,
        })
    }

    /// Makes one picture as `generateImageTool` does: against the budget, into the library, and
    /// shown in the thread.
    pub async fn make_picture(&self, permit: &Permit<'_>, prompt: &str) -> ToolResult<File> {
        let job = self
            .start(
                permit,
                self.order(permit.caller(), Operation::Image, MediaRequest::of(prompt))
                    .await?,
            )
            .await?;
        let late = || {
            format!(
                "media job {} is still under way; its picture will arrive later",
                job.id
            )
        };
        self.first_file(&job)
            .await?
            .ok_or_else(|| ToolError::failed(job.error.clone().unwrap_or_else(late)))
    }

    async fn first_file(&self, job: &MediaJob) -> Result<Option<File>> {
        let Some(id) = job.files.first() else {
            return Ok(None);
        };
        files::find(&mut &self.store, &Access::library(job.org), &id.to_string())
            .await
            .map(Some)
    }
}
