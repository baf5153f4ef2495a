//! `GET /files/…`: a stored file, by a signed link.

use assent_base::error::Result;
use assent_core::files::{File, FileKind, Files, SignedUrl};
use axum::{
    Router,
    body::Body,
    extract::{Path, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio_util::io::ReaderStream;

pub fn routes(files: &Files) -> Router {
    Router::new()
        .route("/files/{id}/{expires}/{signature}/{name}", get(fetch))
        .with_state(files.clone())
}

async fn fetch(State(files): State<Files>, Path(link): Path<SignedUrl>) -> Response {
    serve(&files, &link).await.unwrap_or_else(|error| {
        if error.is_refusal() {
            return (StatusCode::NOT_FOUND, "This link is wrong, or has expired.").into_response();
        }
        tracing::warn!(%error, "could not serve a file");
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "The file is unavailable; try again shortly.",
        )
            .into_response()
    })
}

async fn serve(files: &Files, link: &SignedUrl) -> Result<Response> {
    send(files, &files.follow(link).await?).await
}

/// Anyone can send a file, so a browser must never run one as a page of this origin.
pub(super) async fn send(files: &Files, file: &File) -> Result<Response> {
    let body = Body::from_stream(ReaderStream::new(files.open(file).await?));
    let headers = [
        (header::CONTENT_TYPE, file.media_type.as_str()),
        (header::CONTENT_LENGTH, &file.size.to_string()),
        (header::CONTENT_DISPOSITION, &disposition(file)),
        (header::CONTENT_SECURITY_POLICY, "sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "private, no-cache"),
    ];
    Ok((headers, body).into_response())
}

/// Names the file twice: in full, and in ASCII for the clients that read only that.
fn disposition(file: &File) -> String {
    let how = match file.kind() {
        FileKind::Document => "attachment",
        _ => "inline",
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_.,+&'()".contains(c);
    let plain = file.name.replace(|c: char| !is_plain(c), "_");
    let encoded = utf8_percent_encode(&file.name, NON_ALPHANUMERIC);
    format!("{how}; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
}
