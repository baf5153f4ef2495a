//! `editPost`: replaces an unpublished post's items. An edit voids any review.

use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, local_time, typed::Change};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::{
    Social, campaigns,
    channels::Channel,
    posts::{
        DraftReview, Post, PostId, PostState, ReviewStatus,
        content::{self, ItemArgs},
        find,
    },
    say,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    id: String,
    /// The whole thread as it should be
    posts_and_comments: Vec<ItemArgs>,
}

/// The result of `editPost`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostEdited {
    pub id: PostId,
    pub state: PostState,
    pub approval_status: Option<ReviewStatus>,
}

/// A planned `editPost` call.
pub struct EditPost {
    before: Post,
    after: Post,
    channel: Channel,
}

#[async_trait]
impl Change for EditPost {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::SCHEDULE_POST];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (before, channel) = find(db, caller.org(), &args.id).await?;
        before.check_unpublished()?;
        if before.state == PostState::ToPaste {
            return Err(ToolError::invalid(say::refusals::handed_over(&before.id)));
        }
        args.id = before.id.to_string();
        let out = before.sent.0.len();
        let campaign = campaigns::get(db, before.org_id, before.campaign_id).await?;
        let items = content::resolve(
            db,
            caller,
            &mut args.posts_and_comments,
            &channel,
            campaign.as_ref(),
            before.items.0.get(..out).unwrap_or_default(),
        )
        .await?;
        if items == before.items.0 {
            return Err(ToolError::invalid(say::refusals::same_text()));
        }
        if items.get(..out) != before.items.0.get(..out) {
            return Err(ToolError::invalid(say::refusals::items_went_out(out)));
        }

        let mut after = Post {
            items: Json(items),
            ..before.clone()
        };
        if before.approval.is_some() || campaign.is_some() {
            after.approval = Some(Json(DraftReview::PENDING));
            after.state = PostState::Draft;
        }
        if after.state == PostState::Queue {
            content::check_queueable(&after, &channel)?;
        }
        Ok(Self {
            before,
            after,
            channel,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let Self {
            before,
            after,
            channel,
        } = self;
        let mut preview = Preview::new(say::edit_on(before.item_count(), &channel.title()));
        preview = content::show(preview, say::label_before(), &before.items.0);
        preview = content::show(preview, say::label_after(), &after.items.0);
        if after.state == PostState::Queue {
            preview = preview.field(
                say::label_goes_out(),
                local_time(after.publish_at, caller.member.zone()),
            );
        }
        if before.review_status() == Some(ReviewStatus::Approved) || before.state != after.state {
            preview = preview.field(say::label_note(), say::needs_approval_again());
        }
        preview
    }

    fn version(&self) -> Option<String> {
        Some(self.before.version())
    }

    fn undoable(&self) -> bool {
        true
    }

    fn counts_as(&self, caller: &Caller) -> Vec<Call> {
        self.after.as_scheduled(caller, false).into_iter().collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self { before, after, .. } = self;
        let unsent = after.items.0.get(after.sent.0.len()..).unwrap_or_default();
        content::share_files(tx, caller, unsent).await?;
        social.save_post(tx, Some(&before), &after).await?;
        let earlier = Args {
            id: before.id.to_string(),
            posts_and_comments: content::as_args(&before.items.0),
        };
        let undo = Call {
            tool: names::EDIT_POST.into(),
            args: json!(earlier),
        };
        let result = PostEdited {
            id: after.id,
            state: after.state,
            approval_status: after.review_status(),
        };
        Ok(Done::of(&result)?.with_undo([undo]))
    }
}
