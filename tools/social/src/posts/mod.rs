//! Posts: how they are stored, and the checks that they pass on the way into the queue.
//!
//! A post and its follow-ups are one record, which tools call a group.

pub(crate) mod content;
pub(crate) mod pictures;
mod record;
mod save;
pub(crate) mod timing;

pub use pictures::{MAX_ATTACHMENTS, PICTURE_TYPES};
pub use record::{
    DraftReview, Post, PostAttachment, PostId, PostItem, PostState, ReviewStatus, Takedown, find,
    get, most_liked,
};
pub(crate) use save::{PublishJob, save_progress};
pub use timing::{NEXT_FREE, next_free_time};
