//! Posts: how they are stored, and the checks that they pass on the way into the queue.
//!
//! A post and its follow-ups are one record, which tools call a group.

pub(crate) mod content;
mod record;

pub use content::{PostAttachment, PostItem};
pub use record::{
    DraftReview, Post, PostId, PostState, ReviewStatus, find, get, most_liked, next_free_time,
};
