//! The page of media jobs: pictures, video and speech that providers are making, or have made.

use assent_media::{
    MediaProvider, Operation,
    jobs::{self, MediaJob, MediaJobStatus},
};
use serde_json::json;

use super::files;
use crate::http::{
    advice::for_page,
    console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
};

const HERE: &str = "/files/jobs";

pub async fn list(request: &PageRequest) -> PageResult {
    let org = request.org().id;
    let recent = jobs::recent(&mut request.store(), org, None).await?;
    let rows = recent.iter().map(|job| row(request, job));
    let nothing = empty(
        "No media jobs yet",
        "Once an admin has added a media provider, ask the agent for a picture.",
    );
    let jobs = table(&["Job", "Asked by", "When", "State", ""], rows, nothing);

    let settings = request.console.media.settings(org).await?;
    let provider = settings.default_for(Operation::Image).ok();
    let dialog = provider.map(|provider| picture_dialog(request, provider));
    let page = files::page("Media jobs").buttons(request.for_writers(dialog.into()));
    request.show(page, card(jobs))
}

fn row(request: &PageRequest, job: &MediaJob) -> Vec<Html> {
    let tone = match job.status {
        MediaJobStatus::Completed => Tone::Good,
        MediaJobStatus::Failed => Tone::Bad,
        _ => Tone::Info,
    };
    let operation = capital(&job.request.operation.to_string());
    let maker = html![&job.request.provider, " ", &job.request.model];
    let status = badge(tone, capital(&job.status.to_string()));
    let first_file = job.files.first();
    cells![
        titled(operation, maker),
        &job.member,
        short(request.time(job.created_at)),
        titled(status, job.error.as_deref().map(for_page)),
        first_file.map(|file| button_to(&format!("/files/{file}"), "Open")),
    ]
}

fn picture_dialog(request: &PageRequest, provider: &MediaProvider) -> Html {
    let name = &provider.vendor.name;
    let price = provider.price(Operation::Image);
    let cost = note(&format!("{name} makes it, for about {price}."));
    let prompt = Field::area("prompt", "What it shows").required();
    let form = request.form(HERE).primary().about(cost).fields([prompt]);
    form.dialog("Make a picture", "Make it")
}

pub async fn make_picture(request: &PageRequest) -> PageResult {
    let args = json!({ "prompt": request.input.prose("prompt") });
    request.write("generateImageTool", args, HERE).await
}
