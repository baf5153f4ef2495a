//! The social pack's pages. They call its tools through the gate, so policy and audit hold.

pub mod analytics;
pub mod calendar;
pub mod campaigns;
mod comment_filters;
pub mod comments;
pub mod composer;
pub mod overview;
pub mod pictures;
pub mod post;
pub mod post_changes;
mod post_dialogs;
pub mod posts;
