//! The page of the org's library of files.

use std::num::NonZeroU16;

use assent_core::{
    audit, files,
    files::{Access, Details, File, FileKind, MAX_BYTES, Staged, spell_size},
    tenancy::Role,
};
use assent_gate::{ToolResult, pack::Removable};
use assent_media::{FilePage, LibraryFile};
use axum::body::Body;
use futures::TryStreamExt;
use serde_json::json;
use tokio_util::io::StreamReader;

use crate::{
    http,
    http::console::{
        form::{Field, Form},
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
    removal,
    removal::UnfinishedWork,
};

const IMPORT: &str = "uploadFromUrlTool";

/// The frame that the Library and Media jobs pages share, with `tab` selected.
pub fn page(tab: &str) -> Page {
    let links = [("Library", "/files"), ("Media jobs", "/files/jobs")];
    let links = links.map(|(label, path)| (label.to_owned(), path.to_owned(), label == tab));
    Page::new(
        "Files",
        "Pictures and documents that posts and the agent can use.",
    )
    .tabs(tabs("Files", links))
}

pub async fn list(request: &PageRequest) -> PageResult {
    let words = request.input.text("words");
    let number = request.input.parsed("page")?.unwrap_or(NonZeroU16::MIN);
    let found: FilePage = request
        .read_as("filesSearch", json!({ "query": words, "page": number }))
        .await?;

    let work = if request.is_admin() {
        request.waiting_work().await?
    } else {
        UnfinishedWork::default()
    };
    let tiles: Html = found
        .files
        .iter()
        .map(|file| tile(request, file, &work))
        .collect();
    let nothing = empty(
        "No files here",
        "Members upload them here, or send one to the bot with a post.",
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
        found.more.then(|| block("row", button_to(&next, "More"))),
    ];
    request.show(page("Library").buttons(buttons(request)), body)
}

fn buttons(request: &PageRequest) -> Html {
    let upload = request.form("/files").primary().fields([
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
    let import = request
        .form("/files/import")
        .fields([source])
        .dialog("Import", "Import");
    request.for_writers(html![import, upload.dialog("Upload", "Upload")])
}

fn tile(request: &PageRequest, file: &LibraryFile, work: &UnfinishedWork) -> Html {
    let path = format!("/files/{}", file.id);
    let name = &file.name;
    let face = match file.kind {
        FileKind::Image => picture(&path, ""),
        FileKind::Video => soft("video"),
        FileKind::Audio => soft("audio"),
        FileKind::Document => soft("document"),
    };
    let mut facts = vec![
        spell_size(file.bytes.into()),
        file.folder.clone(),
        file.tags.join(", "),
    ];
    facts.retain(|fact| !fact.is_empty());
    let about = facts.join(" · ");
    let waiting = work.waiting_on(Removable::File(file.id));
    let mut consequence = format!("{name} is deleted for good.");
    if cfg!(feature = "social") && file.kind == FileKind::Image {
        consequence.push_str(" A post on a feed that shows it loses it too.");
    }
    let remove = request
        .form(format!("{path}/remove"))
        .confirm_removal(consequence, &waiting);
    card(html![
        block("face", face),
        titled(link_as("quiet", &path, name), about),
        request.is_admin().then_some(remove)
    ])
}

pub async fn download(request: &PageRequest) -> PageResult {
    let file = files::find(
        &mut request.store(),
        &Access::library(request.org().id),
        &request.id,
    )
    .await?;
    Ok(http::files::send(&request.console.files, &file).await?)
}

pub async fn import(request: &PageRequest) -> PageResult {
    request
        .write(
            IMPORT,
            json!({ "url": request.input.text("url") }),
            "/files",
        )
        .await
}

pub async fn upload(request: &PageRequest, body: Body) -> PageResult {
    let staged = receive(request, body).await?;
    let file = add(request, staged).await?;
    request.redirect("/files", format!("Added {file}."))
}

/// Takes in the bytes of an upload, if the person may add a file.
pub async fn receive(request: &PageRequest, body: Body) -> ToolResult<Staged> {
    let library = &request.console.files;
    request.input.need("name")?;
    request
        .require_unfrozen(&mut request.store().begin().await?, Role::Member)
        .await?;
    // An upload is no tool call, but a member must not get round the rules for importing a file.
    if !request.is_admin() {
        let gate = &request.console.gate;
        gate.require_own_yes_is_enough(&request.member, IMPORT)
            .await?;
    }
    library.check_library_room(request.org().id).await?;
    let contents = body.into_data_stream().map_err(std::io::Error::other);
    Ok(library.stage(StreamReader::new(contents)).await?)
}

/// Puts what was [received](receive) into the library.
pub async fn add(request: &PageRequest, staged: Staged) -> ToolResult<File> {
    let input = &request.input;
    let org = request.org().id;
    let details = Details {
        name: input.need("name")?.to_owned(),
        folder: input.text("folder").to_owned(),
        tags: input.list("tags", ','),
        alt: input.owned("alt"),
        ..Details::default()
    };
    let mut tx = request.store().begin().await?;
    // This is checked again, since a large file takes a while to arrive.
    request.require_unfrozen(&mut tx, Role::Member).await?;
    let file = request
        .console
        .files
        .add(&mut tx, org, staged, details)
        .await?;
    audit::record(&mut tx, org, request.actor(), "file.added", file.to_json()).await?;
    tx.commit().await?;
    Ok(file)
}

pub async fn remove(request: &PageRequest) -> PageResult {
    request.check_unfrozen_admin().await?;
    let file = files::find(
        &mut request.store(),
        &Access::library(request.org().id),
        &request.id,
    )
    .await?;
    let ended = request
        .console
        .removals
        .file(request.actor(), &file)
        .await?;
    request.redirect("/files", removal::report(&file, &ended))
}
