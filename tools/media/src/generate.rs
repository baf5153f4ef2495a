//! The tools that pay a provider for media, and the same service for other packs.

use std::{collections::BTreeMap, marker::PhantomData};

use assent_ai::Usd;
use assent_base::{error::Result, text::clip};
use assent_core::{
    files,
    files::{Access, File, FileId},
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
    jobs::{MediaJob, MediaJobId, MediaJobStatus},
    request::{InputFile, MediaRequest},
    say,
};

const TRANSCRIPT_CHARS: usize = 20_000;

/// The result of a tool that generates media.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Generated {
    pub job_id: MediaJobId,
    pub status: MediaJobStatus,
    /// Absent while the job is still under way.
    #[serde(flatten)]
    pub files: Option<GeneratedFiles>,
}

/// What a finished job added to the library.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GeneratedFiles {
    /// The id of the first file.
    pub id: FileId,
    /// The path of the first file.
    pub path: String,
    pub file_ids: Vec<FileId>,
    /// The start of the first file, if it is a transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// The arguments of one of the generating tools.
trait GenerateArgs: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    fn to_request(&self) -> MediaRequest;

    /// Replaces names and defaults with what they resolved to, so that the parked call is exact.
    fn pin(&mut self, resolved: &ResolvedRequest);
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PictureArgs {
    /// What the picture shows.
    prompt: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct VideoArgs {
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

impl GenerateArgs for PictureArgs {
    fn to_request(&self) -> MediaRequest {
        MediaRequest::with_prompt(Operation::Image, &self.prompt)
    }

    fn pin(&mut self, _: &ResolvedRequest) {}
}

impl GenerateArgs for VideoArgs {
    fn to_request(&self) -> MediaRequest {
        let mut request = MediaRequest::with_prompt(Operation::Video, &self.prompt);
        if let Some(image) = &self.image_url
            && !image.trim().is_empty()
        {
            request.files.insert("image".to_owned(), image.clone());
        }
        request
    }

    fn pin(&mut self, resolved: &ResolvedRequest) {
        self.image_url = resolved.files.get("image").map(InputFile::reference);
    }
}

impl GenerateArgs for GeneralArgs {
    fn to_request(&self) -> MediaRequest {
        MediaRequest {
            operation: self.operation,
            provider: Some(self.provider.clone()),
            model: self.model.clone(),
            input: self.input.clone(),
            files: self.media_inputs.clone(),
            folder: self.folder_id.clone(),
        }
    }

    fn pin(&mut self, resolved: &ResolvedRequest) {
        self.provider = resolved.provider.clone();
        self.model = Some(resolved.model.clone());
        self.media_inputs = resolved
            .files
            .iter()
            .map(|(field, file)| (field.clone(), file.reference()))
            .collect();
    }
}

pub fn tools(media: &Media) -> Result<[Tool; 3]> {
    fn tool<Args: GenerateArgs>(media: &Media, name: &str, about: &str) -> Result<Tool> {
        let generate = Generate::<Args> {
            media: media.clone(),
            args: PhantomData,
        };
        let effect = Effect::Remote(Box::new(generate));
        Tool::new(Spec::of::<Args>(name, crate::MEDIA, about), effect)
    }
    let picture = "Generate a picture with the org's usual provider. It is shown in chat, and its \
                   id can be attached to a post.";
    let video = "Start generating a video with the org's usual provider. It arrives in chat when \
                 it is ready.";
    let general = "Run any operation at one of the org's media providers: pictures, video, music, \
                  avatars, speech, edits.";
    Ok([
        tool::<PictureArgs>(media, "generateImageTool", picture)?,
        tool::<VideoArgs>(media, "generateVideoTool", video)?,
        tool::<GeneralArgs>(media, "mediaStudioGenerate", general)?,
    ])
}

struct Generate<Args> {
    media: Media,
    args: PhantomData<Args>,
}

#[async_trait]
impl<Args: GenerateArgs> Prepare for Generate<Args> {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args: Args = parse_args(&args)?;
        let request = self.media.resolve(caller, args.to_request()).await?;
        self.media
            .check_affordable(&caller.member, &request)
            .await?;
        args.pin(&request);
        Ok(Prepared {
            args: json!(args),
            preview: request.preview(),
            version: request.version(),
            undoable: false,
        })
    }
}

#[async_trait]
impl<Args: GenerateArgs> RemoteWrite for Generate<Args> {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let media = &self.media;
        let asked = permit.args::<Args>()?.to_request();
        let request = media.resolve(permit.caller(), asked).await?;
        permit.require_version(request.version())?;
        let job = media.start(&permit, request).await?;
        if let Some(error) = job.error {
            return Err(ToolError::failed(error));
        }
        let mut result = Generated {
            job_id: job.id,
            status: job.status,
            files: None,
        };
        let Ok(Some(file)) = media.first_file(&job).await else {
            let note = if job.thread.is_some() {
                say::job_under_way_in_chat(&job.id)
            } else {
                say::job_under_way(&job.id)
            };
            return Ok(Done::of(&result)?.with_note(note));
        };
        let mut text = None;
        if file.is_text()
            && let Ok(bytes) = media.files.read(&file).await
        {
            text = Some(clip(&String::from_utf8_lossy(&bytes), TRANSCRIPT_CHARS));
        }
        let note = say::files_made(&file, &file.id, job.files.len() - 1);
        result.files = Some(GeneratedFiles {
            id: file.id,
            path: file.path(),
            file_ids: job.files,
            text,
        });
        Ok(Done::of(&result)?.with_note(note))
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
    /// Prices `count` pictures, for the prompt of a write that will [make](Self::make_picture)
    /// them. It fails if the org has no provider, or no room for them all in its budget or monthly
    /// cap.
    pub async fn estimate_pictures(
        &self,
        caller: &Caller,
        count: u32,
    ) -> ToolResult<PictureEstimate> {
        let sample = MediaRequest::with_prompt(Operation::Image, "any");
        let one = self.resolve(caller, sample).await?;
        let all = ResolvedRequest {
            cost: one.cost.times(count),
            count: one.count.saturating_mul(count),
            ..one
        };
        self.check_affordable(&caller.member, &all).await?;
        Ok(PictureEstimate {
            provider: all.provider,
            model: all.model,
            cost: all.cost,
        })
    }

    /// Makes one picture as `generateImageTool` does: against the budget, into the library, and
    /// shown in the thread.
    pub async fn make_picture(&self, permit: &Permit<'_>, prompt: &str) -> ToolResult<File> {
        let asked = MediaRequest::with_prompt(Operation::Image, prompt);
        let request = self.resolve(permit.caller(), asked).await?;
        let job = self.start(permit, request).await?;
        match (self.first_file(&job).await?, job.error) {
            (Some(file), _) => Ok(file),
            (None, Some(error)) => Err(ToolError::failed(error)),
            (None, None) => Err(ToolError::failed(say::picture_late(&job.id))),
        }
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
