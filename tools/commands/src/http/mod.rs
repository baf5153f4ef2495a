//! HTTP calls: what one is made of, how values get into it, and how it is sent.

mod body;
mod encoding;
mod request;
pub mod send;

pub use body::{Body, BodyFormat, Field, FieldStyle, fill_json};
pub use request::{FilledRequest, Request, is_managed_header};
