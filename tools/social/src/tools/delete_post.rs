//! `deletePost`: forgets a post, and may take it down from its network.

use assent_core::jobs::Placement;
use assent_gate::{Caller, Done, Preview, ToolError, ToolResult, local_time, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schedule_post::{self, PostType};
use crate::{
    Social,
    channels::Channel,
    networks::{SocialNetwork, feed},
    notify::Addressee,
    posts::{Post, PostId, PostState, Takedown, content, find},
    retraction::RetractJob,
    say,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// The post's id
    group: String,
    /// Also remove it from the network, if it is published
    live: Option<bool>,
}

/// The result of `deletePost`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostDeleted {
    pub group: PostId,
    /// `false` while its network has yet to take it down. It is deleted once that is done.
    pub deleted: bool,
    /// Whether it is also taken down from its network.
    pub live: bool,
}

/// What deleting a post does to the part of it that is published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OnDelete {
    /// A feed is drawn from our own records, so a post cannot leave one and stay in the other.
    LeavesFeed,
    /// It is taken down if `live` is given.
    MayBeTakenDown,
    StaysUp,
}

impl OnDelete {
    /// `None` if nothing of the post is published.
    pub(super) fn of(post: &Post, channel: &Channel) -> Option<Self> {
        let retracts = |network: &dyn SocialNetwork| network.info().retracts;
        if post.sent.0.is_empty() {
            None
        } else if channel.kind == feed::KIND {
            Some(Self::LeavesFeed)
        } else if channel.network().is_ok_and(retracts) {
            Some(Self::MayBeTakenDown)
        } else {
            Some(Self::StaysUp)
        }
    }
}

/// A planned `deletePost` call.
pub struct DeletePost {
    post: Post,
    channel: Channel,
    live: bool,
}

#[async_trait]
impl Change for DeletePost {
    type State = Social;
    type Args = Args;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (post, channel) = find(db, caller.org(), &args.group).await?;
        post.check_at_rest()?;
        let is_asked = args.live == Some(true);
        let live = match OnDelete::of(&post, &channel) {
            Some(OnDelete::LeavesFeed) => true,
            Some(OnDelete::MayBeTakenDown) => is_asked,
            Some(OnDelete::StaysUp) if is_asked => {
                return Err(ToolError::invalid(say::refusals::cannot_take_down(
                    &channel.name,
                )));
            }
            Some(OnDelete::StaysUp) | None => false,
        };
        args.group = post.id.to_string();
        // A policy on `live=true` must see what will happen, and not only what was asked.
        args.live = Some(live);
        Ok(Self {
            post,
            channel,
            live,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let Self {
            post,
            channel,
            live,
        } = self;
        let title = &channel.title();
        let items = post.item_count();
        let (headline, date_label) = match post.state {
            PostState::Draft => (say::delete_draft_on(title), None),
            PostState::Queue => (
                say::delete_scheduled_on(items, title),
                Some(say::label_was_to_go_out()),
            ),
            PostState::ToPaste => (say::delete_unpasted_on(title), Some(say::label_was_due())),
            PostState::Error => (
                say::delete_failed_on(items, title),
                Some(say::label_was_due()),
            ),
            PostState::Publishing | PostState::Published => (
                say::delete_published_on(items, title),
                Some(say::label_published()),
            ),
        };
        let mut preview = Preview::new(headline);
        if !post.sent.0.is_empty() {
            let outcome = if *live {
                say::is_taken_down()
            } else {
                say::stays_up()
            };
            preview = preview.field(say::label_on_channel(&channel.name), outcome);
        }
        if let Some(label) = date_label {
            preview = preview.field(label, local_time(post.publish_at, caller.member.zone()));
        }
        content::show(preview, say::label_text(), &post.items.0)
    }

    fn version(&self) -> Option<String> {
        Some(self.post.version())
    }

    fn undoable(&self) -> bool {
        self.post.sent.0.is_empty()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self {
            post,
            channel,
            live,
        } = &self;
        let needs_network = *live && channel.kind != feed::KIND;
        let mut after = post.clone();
        if needs_network {
            after.takedown = Some(Takedown::Pending);
            after.error = None;
            // The rest of a thread that is partly out must not be sent, even if this fails.
            if after.state == PostState::Queue {
                after.state = PostState::Draft;
            }
        } else {
            after.deleted_at = Some(tx.now());
        }
        social.save_post(tx, Some(post), &after).await?;
        let mut done = Done::of(&PostDeleted {
            group: post.id,
            deleted: !needs_network,
            live: *live,
        })?;
        if needs_network {
            let job = RetractJob::new(post, Addressee::of(caller));
            social.queue.enqueue(tx, Placement::default(), &job).await?;
            done = done.with_note(say::will_hear_when_off(&channel.name));
        }
        let kind = if post.state == PostState::Queue {
            PostType::Schedule
        } else {
            PostType::Draft
        };
        let undo = self
            .undoable()
            .then(|| schedule_post::call_for(post, kind, caller));
        Ok(done.with_undo(undo))
    }
}
