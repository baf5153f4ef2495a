//! `editPost`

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
        DraftReview, Post, PostState, ReviewStatus,
        content::{self, ItemArgs},
        find,
    },
    text::count,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    id: String,
    /// The whole thread as it should be
    posts_and_comments: Vec<ItemArgs>,
}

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
        args.id = before.id.to_string();
        let campaign = campaigns::of(db, &before).await?;
        let items = content::resolve(
            db,
            caller,
            &mut args.posts_and_comments,
            &channel,
            campaign.as_ref(),
        )
        .await?;
        if items == before.items.0 {
            return Err(ToolError::invalid("the post already says exactly that"));
        }
        let out = before.sent.0.len();
        if items.get(..out) != before.items.0.get(..out) {
            return Err(ToolError::invalid(format!(
                "the first {} went out already, and must stay",
                count(out, "item")
            )));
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
        let mut preview = Preview::new(format!("Edit a {} on {}", before.noun(), channel.title()));
        preview = content::show(preview, "Before", &before.items.0);
        preview = content::show(preview, "After", &after.items.0);
        if after.state == PostState::Queue {
            preview = preview.field(
                "Goes out",
                local_time(after.publish_at, caller.member.zone()),
            );
        }
        if before.review_status() == Some(ReviewStatus::Approved) || before.state != after.state {
            preview = preview.field("Note", "It becomes a draft that needs approval again");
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
        content::share_files(tx, caller, &after.items.0).await?;
        social.save(tx, Some(&before), &after).await?;
        let earlier = Args {
            id: before.id.to_string(),
            posts_and_comments: content::as_args(&before.items.0),
        };
        Ok(Done {
            result: json!({ "id": after.id, "state": after.state, "approvalStatus": after.review_status() }),
            undo: vec![Call {
                tool: "editPost".into(),
                args: json!(earlier),
            }],
            ..Done::default()
        })
    }
}
