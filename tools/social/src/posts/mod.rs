//! Posts: how they are stored, and the checks that they pass on the way into the queue.
//!
//! A post and its follow-ups are one record, which tools call a group.

pub(crate) mod content;
mod record;
mod save;

pub use record::{
    DraftReview, Post, PostAttachment, PostId, PostItem, PostState, ReviewStatus, find, get,
    most_liked, next_free_time,
};
pub(crate) use save::{PublishJob, save_progress};
