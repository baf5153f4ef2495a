//! The field for the pictures of one item of a post. `assets/console/pictures.js` adds to it, from
//! the library or from the person's disk.

use askama::Template;
use assent_gate::ToolError;
use assent_media::{FilePage, LibraryFile};
use assent_social::{
    posts::{MAX_ATTACHMENTS, PICTURE_TYPES, PostAttachment},
    tools::read_posts::ThreadItem,
};
use axum::{Json, body::Body, response::IntoResponse};
use serde_json::{Value, json};

use crate::http::console::{
    form::Field,
    input::Input,
    pages::media::files,
    parts::Html,
    request::{PageRequest, PageResult},
};

/// The newest pictures of the org that a post can have.
pub struct Library(Vec<LibraryFile>);

#[derive(Template)]
#[template(path = "console/pictures.html")]
struct PicturesField<'a> {
    item: usize,
    attached: Vec<&'a PostAttachment>,
    removed: Vec<&'a PostAttachment>,
    library: &'a [LibraryFile],
    accepted: String,
    most: usize,
}

impl Library {
    /// It is empty where the tool is closed to the person.
    pub async fn read(request: &PageRequest) -> Self {
        let found = request.read_as::<FilePage>("filesSearch", json!({ "type": "image" }));
        let mut pictures = found.await.unwrap_or_default().files;
        pictures.retain(|file| PICTURE_TYPES.contains(&file.media_type.as_str()));
        Self(pictures)
    }

    /// The field for item number `item`, which starts with the pictures of `stored`.
    pub fn field(&self, item: usize, stored: Option<&ThreadItem>) -> Field {
        let (removed, attached) = match stored {
            Some(stored) => stored
                .attachments
                .iter()
                .partition(|attachment| stored.removed_files.contains(&attachment.file)),
            None => (Vec::new(), Vec::new()),
        };
        Field::markup(Html::of(&PicturesField {
            item,
            attached,
            removed,
            library: &self.0,
            accepted: PICTURE_TYPES.join(","),
            most: MAX_ATTACHMENTS,
        }))
    }
}

/// One item of a form, as the tools take it. `None` if it has neither text nor pictures.
pub(super) fn item_args(input: &Input, item: usize) -> Option<Value> {
    let text = input.prose(&format!("text.{item}"));
    let mut files = input.ticked(&format!("picture.{item}."));
    let alts: Vec<_> = files
        .iter()
        .map(|file| input.text(&format!("alt.{item}.{file}")))
        .collect();
    // One that was chosen and not yet attached is meant too. It gets the library's alt text.
    if let Some(chosen) = input.get(&format!("library.{item}"))
        && !files.contains(&chosen)
    {
        files.push(chosen);
    }
    (!text.is_empty() || !files.is_empty())
        .then(|| json!({ "content": text, "attachments": files, "altTexts": alts }))
}

/// Adds a picture to the library, and answers the script with its id and name.
pub async fn upload(request: &PageRequest, body: Body) -> PageResult {
    let staged = files::receive(request, body).await?;
    if !PICTURE_TYPES.contains(&staged.media_type()) {
        return Err(ToolError::invalid(format!(
            "{} cannot be attached; a post takes PNG, JPEG, GIF and WebP pictures",
            request.input.text("name")
        )));
    }
    let file = files::add(request, staged).await?;
    Ok(Json(json!({ "id": file.id, "name": file.name })).into_response())
}
