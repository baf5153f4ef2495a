//! What became of a post that a tool queued, or began to take down.

use assent_base::{error::Result, text::one_line};
use assent_core::tenancy::OrgId;
use assent_gate::{WorkState, WorkStatus};
use assent_store::Store;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    channels,
    posts::{Post, PostId, PostState, Takedown},
    say,
    tools::{delete_post::PostDeleted, names, schedule_post::PostsCreated},
};

/// What the results of `approveDraft` and `reschedulePost` have in common.
#[derive(Deserialize)]
struct PostChanged {
    id: PostId,
    state: PostState,
}

pub async fn of(
    mut store: &Store,
    org: OrgId,
    tool: &str,
    result: &Value,
) -> Result<Vec<WorkStatus>> {
    let ids = posts_left_to_jobs(tool, result).unwrap_or_default();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let channels = channels::all(&mut store, org).await?;
    let now = store.clock().now();
    let mut statuses = Vec::new();
    for id in ids {
        // A deleted post is read too. One is gone only if its channel is.
        let select = store.read("SELECT * FROM posts WHERE org_id = $1 AND id = $2");
        let found: Vec<Post> = select.bind(org).bind(id).all_readable().await?;
        let post = found.first();
        let channel = post.and_then(|post| channels.iter().find(|it| it.id == post.channel_id));
        statuses.push(match post.zip(channel) {
            None => WorkStatus::removed(),
            Some((post, channel)) if tool == names::DELETE_POST => of_takedown(post, &channel.name),
            Some((post, channel)) => of_publishing(post, &channel.name, now),
        });
    }
    Ok(statuses)
}

fn posts_left_to_jobs(tool: &str, result: &Value) -> Option<Vec<PostId>> {
    match tool {
        names::SCHEDULE_POST => {
            let created = PostsCreated::deserialize(result).ok()?.posts;
            let queued = created.iter().filter(|it| it.state == PostState::Queue);
            Some(queued.map(|it| it.post_id).collect())
        }
        names::APPROVE_DRAFT | names::RESCHEDULE_POST => {
            let changed = PostChanged::deserialize(result).ok()?;
            (changed.state == PostState::Queue).then(|| vec![changed.id])
        }
        names::DELETE_POST => {
            let deletion = PostDeleted::deserialize(result).ok()?;
            (!deletion.deleted).then(|| vec![deletion.group])
        }
        _ => None,
    }
}

fn of_publishing(post: &Post, channel: &str, now: Timestamp) -> WorkStatus {
    let excerpt = &post.excerpt();
    let cause = &cause_of(post);
    let is_called_off = post.deleted_at.is_some() || post.state == PostState::Draft;
    let (state, words) = match post.state {
        PostState::Published => (WorkState::Succeeded, say::published_on(channel, excerpt)),
        PostState::Error if post.sending_since.is_some() => (
            WorkState::Unknown,
            say::publishing_unknown(excerpt, channel, cause),
        ),
        PostState::Error => (
            WorkState::Failed,
            say::publishing_failed(excerpt, channel, cause),
        ),
        _ if is_called_off => (WorkState::Cancelled, say::work_called_off(excerpt, channel)),
        PostState::ToPaste => (WorkState::Manual, say::work_to_paste(excerpt, channel)),
        _ if post.publish_at > now => (WorkState::Scheduled, say::work_scheduled(excerpt, channel)),
        _ => (WorkState::Queued, say::work_queued(excerpt, channel)),
    };
    WorkStatus { state, words }
}

fn of_takedown(post: &Post, channel: &str) -> WorkStatus {
    let excerpt = &post.excerpt();
    let (state, words) = match post.takedown {
        Some(Takedown::Pending) => (WorkState::Queued, say::work_taking_down(excerpt, channel)),
        None if post.deleted_at.is_some() => {
            (WorkState::Succeeded, say::taken_down(channel, excerpt))
        }
        Some(Takedown::Failed) | None => (
            WorkState::Failed,
            say::work_still_up(excerpt, channel, &cause_of(post)),
        ),
    };
    WorkStatus { state, words }
}

fn cause_of(post: &Post) -> String {
    one_line(post.error.as_deref().unwrap_or_default())
}
