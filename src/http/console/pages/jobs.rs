//! Pictures, video and speech that providers are making, or have made.

use assent_media::{Operation, jobs};
use serde_json::json;

use super::files;
use crate::http::console::{
    form::{Field, capital},
    parts::*,
    visit::{Shown, Visit},
};

const HERE: &str = "/files/jobs";

pub async fn list(visit: &Visit) -> Shown {
    let recent = jobs::recent(&mut visit.store(), visit.org().id, None).await?;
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
            short(visit.time(job.created_at)),
            titled(
                badge(tone, capital(&plain(&shown["status"]))),
                job.error.as_ref()
            ),
            job.files
                .first()
                .map(|file| button_to(&format!("/files/{file}"), "Open")),
        ]
    });
    let setup = visit.console.media.setup(visit.org().id).await?;
    let make = setup.default_for(Operation::Image).ok().map(|provider| {
        let cost = note(&format!(
            "{} makes it, for about {}.",
            provider.vendor.name,
            provider.price(Operation::Image)
        ));
        let form =
            visit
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
    let page = files::page("Media jobs").buttons(visit.for_writers(make.into()));
    visit.show(
        page,
        card(table(
            &["Job", "Asked by", "When", "State", ""],
            rows,
            nothing,
        )),
    )
}

pub async fn make_picture(visit: &Visit) -> Shown {
    visit
        .write(
            "generateImageTool",
            json!({ "prompt": visit.input.prose("prompt") }),
            HERE,
        )
        .await
}
