//! Pictures, video and speech that providers are making, or have made.

use assent_media::{Operation, jobs};
use serde_json::json;

use super::files;
use crate::http::console::{
    form::{Field, capital},
    parts::*,
    request::{PageRequest, PageResult},
};

const HERE: &str = "/files/jobs";

pub async fn list(request: &PageRequest) -> PageResult {
    let recent = jobs::recent(&mut request.store(), request.org().id, None).await?;
    let rows = recent.iter().map(|job| {
        let shown = job.to_json();
        let tone = match shown["status"].as_str() {
            Some("completed") => Tone::Good,
            Some("failed") => Tone::Bad,
            _ => Tone::Info,
        };
        cells![
            titled(
                capital(&plain(&shown["operation"])),
                html![&shown["provider"], " ", &shown["model"]]
            ),
            &job.member,
            short(request.time(job.created_at)),
            titled(
                badge(tone, capital(&plain(&shown["status"]))),
                job.error.as_ref()
            ),
            job.files
                .first()
                .map(|file| button_to(&format!("/files/{file}"), "Open")),
        ]
    });
    let setup = request.console.media.settings(request.org().id).await?;
    let make = setup.default_for(Operation::Image).ok().map(|provider| {
        let cost = note(&format!(
            "{} makes it, for about {}.",
            provider.vendor.name,
            provider.price(Operation::Image)
        ));
        let form = request
            .form(HERE)
            .primary()
            .about(cost)
            .fields([Field::area("prompt", "What it shows").required()]);
        form.dialog("Make a picture", "Make it")
    });
    let nothing = empty(
        "No media jobs yet",
        "Once an admin has added a media provider, ask the agent for a picture.",
    );
    let page = files::page("Media jobs").buttons(request.for_writers(make.into()));
    request.show(
        page,
        card(table(
            &["Job", "Asked by", "When", "State", ""],
            rows,
            nothing,
        )),
    )
}

pub async fn make_picture(request: &PageRequest) -> PageResult {
    request
        .write(
            "generateImageTool",
            json!({ "prompt": request.input.prose("prompt") }),
            HERE,
        )
        .await
}
