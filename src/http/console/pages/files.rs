//! The org's library.

use std::num::NonZeroU16;

use assent_core::{
    audit, files,
    files::{Access, Details, MAX_BYTES, spell_size},
};
use axum::body::Body;
use futures::TryStreamExt;
use serde_json::{Value, json};
use tokio_util::io::StreamReader;

use crate::{
    http,
    http::console::{
        form::{Field, Form},
        parts::*,
        visit::{Page, Shown, Visit},
    },
    removal,
    removal::{Thing, Work},
};

pub fn page(tab: &str) -> Page {
    let links = [("Library", "/files"), ("Media jobs", "/files/jobs")];
    let links = links.map(|(label, path)| (label.to_owned(), path.to_owned(), label == tab));
    Page::new(
        "Files",
        "Pictures and documents that posts and the agent can use.",
    )
    .tabs(tabs("Files", links))
}

pub async fn list(visit: &Visit) -> Shown {
    let words = visit.input.text("words");
    let number = visit.input.parsed("page")?.unwrap_or(NonZeroU16::MIN);
    let found = visit
        .read("filesSearch", json!({ "query": words, "page": number }))
        .await?;
    let work = if visit.is_admin() {
        visit.console.removals.work_of(visit.org().id).await?
    } else {
        Work::default()
    };
    let tiles = Html::from_iter(
        items(&found["files"])
            .iter()
            .map(|file| tile(visit, file, &work)),
    );
    let nothing = empty(
        "No files here",
        "An admin uploads them here. Anyone can send one to the bot with a post.",
    );
    let next = address(
        "/files",
        &[
            ("words", words),
            ("page", &number.saturating_add(1).to_string()),
        ],
    );
    let body = html![
        Form::new("/files", None)
            .fields([Field::typed("search", "words", "Words to find").value(words)])
            .button("Search"),
        if tiles.is_empty() {
            card(nothing)
        } else {
            block("gallery", tiles)
        },
        (found["more"] == true).then(|| block("row", button_to(&next, "More"))),
    ];
    let upload = visit.form("/files").primary().fields([
        Field::typed("file", "file", "File")
            .required()
            .hint(format!("Up to {}.", spell_size(MAX_BYTES))),
        Field::text("alt", "What it shows").hint("For those who cannot see it."),
        Field::text("folder", "Folder").hint("Such as spring/banners."),
        Field::text("tags", "Tags").hint("With commas between."),
    ]);
    let source = Field::typed("url", "url", "Address")
        .required()
        .hint("Of a picture or an MP4 video.");
    let import = visit
        .form("/files/import")
        .fields([source])
        .dialog("Import", "Import");
    let buttons = html![
        visit.for_writers(import),
        visit.is_admin().then(|| upload.dialog("Upload", "Upload"))
    ];
    visit.show(page("Library").buttons(buttons), body)
}

fn tile(visit: &Visit, file: &Value, work: &Work) -> Html {
    let path = format!("/files/{}", plain(&file["id"]));
    let name = plain(&file["name"]);
    let face = if file["type"] == "image" {
        picture(&path, "")
    } else {
        soft(&file["type"])
    };
    let about = [
        spell_size(file["bytes"].as_u64().unwrap_or(0)),
        plain(&file["folder"]),
        plain(&file["tags"]),
    ];
    let about = Vec::from_iter(about.into_iter().filter(|fact| !fact.is_empty())).join(" · ");
    let waiting = plain(&file["id"])
        .parse()
        .map(|id| work.waiting_on(Thing::File(id)))
        .unwrap_or_default();
    let remove = visit
        .form(format!("{path}/remove"))
        .confirm_removal(format!("{name} is deleted for good."), &waiting);
    card(html![
        block("face", face),
        titled(link_as("quiet", &path, name), about),
        visit.is_admin().then_some(remove)
    ])
}

pub async fn download(visit: &Visit) -> Shown {
    let file = files::find(
        &mut visit.store(),
        &Access::library(visit.org().id),
        &visit.id,
    )
    .await?;
    Ok(http::files::send(&visit.console.files, &file).await?)
}

pub async fn import(visit: &Visit) -> Shown {
    visit
        .write(
            "uploadFromUrlTool",
            json!({ "url": visit.input.text("url") }),
            "/files",
        )
        .await
}

pub async fn upload(visit: &Visit, body: Body) -> Shown {
    let library = &visit.console.files;
    let input = &visit.input;
    let org = visit.org().id;
    let details = Details {
        name: input.need("name")?.to_owned(),
        folder: input.text("folder").to_owned(),
        tags: input.list("tags", ','),
        alt: input.owned("alt"),
        ..Details::default()
    };
    visit.check_unfrozen_admin().await?;
    library.check_library_room(org).await?;
    let staged = library
        .stage(StreamReader::new(
            body.into_data_stream().map_err(std::io::Error::other),
        ))
        .await?;
    let mut tx = visit.store().begin().await?;
    // A large file takes a while to arrive.
    visit.require_unfrozen_admin(&mut tx).await?;
    let file = library.add(&mut tx, org, staged, details).await?;
    audit::record(&mut tx, org, visit.actor(), "file.added", file.to_json()).await?;
    tx.commit().await?;
    visit.done("/files", format!("Added {file}."))
}

pub async fn remove(visit: &Visit) -> Shown {
    visit.check_unfrozen_admin().await?;
    let file = files::find(
        &mut visit.store(),
        &Access::library(visit.org().id),
        &visit.id,
    )
    .await?;
    let ended = visit.console.removals.file(visit.actor(), &file).await?;
    visit.done("/files", removal::report(&file, &ended))
}
