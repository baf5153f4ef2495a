//! Posts, and the tools that read and change them. A post and its follow-ups are one record, which
//! tools call a group.

mod approve;
mod content;
mod delete;
mod edit;
pub(super) mod effects;
mod list;
mod record;
mod reschedule;
mod schedule;

use assent_base::error::Result;
use assent_gate::{Owner, Tool};
pub use content::{Attachment, Item, check_length};
pub use record::{Approval, Post, PostId, State, Verdict, find, get, most_liked, next_free_time};

use super::Social;

pub(super) fn tools(social: &Social) -> Vec<Result<Tool>> {
    vec![
        social.write_tool::<schedule::Schedule>(
            effects::SCHEDULE,
            "Schedule, publish or draft posts, all or none.",
        ),
        social.read_tool(
            "listPosts",
            Owner::Ops,
            "List posts: scheduled ones soonest first, others newest first.",
            list::list,
        ),
        social.read_tool(
            "getPost",
            Owner::Ops,
            "Read a post and its thread in full.",
            list::get,
        ),
        social.write_tool::<edit::Edit>(
            "editPost",
            "Replace an unpublished post's text and attachments.",
        ),
        social.write_tool::<reschedule::Reschedule>(
            "reschedulePost",
            "Move an unpublished post, or retry a failed one.",
        ),
        social
            .write_tool::<delete::Delete>("deletePost", "Delete a post and cancel its publishing."),
        social.write_tool::<approve::Approve>(
            effects::APPROVE,
            "Approve or reject a draft, and optionally schedule it.",
        ),
    ]
}
