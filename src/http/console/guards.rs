//! What keeps a form from undoing work unnoticed: a question before it replaces something, and a
//! refusal if its page is out of date.

use assent_gate::{ToolError, ToolResult};
use axum::{http::StatusCode, response::IntoResponse};
use serde::Serialize;

use super::{
    fingerprint::{SHOWN, fingerprint},
    request::{PageRequest, PageResult},
};
use crate::http::page;

/// The field that holds the fingerprint of the question that the person has answered.
const CONFIRMED: &str = "confirmed";

impl<M> PageRequest<M> {
    /// Returns the question to answer with, unless the person has agreed to these very words. The
    /// form shows them with a button labelled `button`, which sends it again.
    pub fn ask_first(&self, button: &'static str, words: &str) -> Option<PageResult> {
        let question = fingerprint(&words);
        if self.input.get(CONFIRMED) == Some(question.as_str()) {
            return None;
        }
        let headers = [("x-question", question.as_str()), ("x-answer", button)];
        let message = page::message(StatusCode::CONFLICT, "Nothing has changed yet", words);
        Some(Ok((headers, message).into_response()))
    }

    /// Refuses a form that was [`showing`](super::form::Form::showing) something other than `now`.
    pub fn require_unchanged(&self, now: &impl Serialize) -> ToolResult<()> {
        match self.input.get(SHOWN) {
            Some(shown) if shown != fingerprint(now) => Err(ToolError::invalid(
                "it has changed since it was shown; reload the page",
            )),
            _ => Ok(()),
        }
    }
}
