//! Answers that are not JSON.

use axum::{
    body::Body,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::operation::Output;

/// A table, which is sent as it is read.
pub struct Csv(pub Body);

impl Output for Csv {
    const MEDIA_TYPE: &'static str = "text/csv";

    fn respond(self) -> Response {
        ([(CONTENT_TYPE, "text/csv; charset=utf-8")], self.0).into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        Some(json!({ "type": "string" }))
    }
}

impl Output for String {
    const MEDIA_TYPE: &'static str = "text/plain";

    fn respond(self) -> Response {
        self.into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        Some(json!({ "type": "string" }))
    }
}
