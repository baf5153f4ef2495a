//! `campaignTag`: adds a post, channel, brand or file to a campaign, or takes it out.

use assent_base::error::Result;
use assent_core::{files, files::Access, tenancy::OrgId};
use assent_gate::{Call, Caller, Done, Preview, ToolResult, typed::Change};
use assent_knowledge::brands;
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::{
    Social, campaigns,
    campaigns::Campaign,
    channels, posts,
    posts::{DraftReview, Post, PostState, ReviewStatus},
    say,
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    campaign_id: String,
    action: TagAction,
    entity_type: ItemKind,
    entity_id: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TagAction {
    Tag,
    Untag,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum ItemKind {
    Post,
    Channel,
    Brand,
    File,
}

/// The result of `campaignTag`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemTagged {
    pub success: bool,
    /// `false` if the item was already where it was asked to be.
    pub changed: bool,
}

/// A planned `campaignTag` call.
pub struct TagItem {
    args: Args,
    campaign: Campaign,
    item: FoundItem,
    was_in: bool,
    /// The post as it will be, if the item is a post and the call changes it.
    after: Option<Post>,
    /// The review that taking a queued post into a campaign amounts to.
    review: Option<Call>,
}

struct FoundItem {
    id: String,
    /// What people know the item by.
    title: String,
    post: Option<Post>,
    /// The campaign that the post is in now. A post is in one at most.
    current_campaign: Option<Campaign>,
}

impl FoundItem {
    async fn find(
        db: &mut impl Reader,
        org: OrgId,
        kind: ItemKind,
        typed: &str,
    ) -> ToolResult<Self> {
        let other = |id: String, title: String| Self {
            id,
            title,
            post: None,
            current_campaign: None,
        };
        match kind {
            ItemKind::Post => {
                let (post, channel) = posts::find(db, org, typed).await?;
                post.check_at_rest()?;
                let current_campaign = campaigns::get(db, org, post.campaign_id).await?;
                Ok(Self {
                    id: post.id.into(),
                    title: say::post_on_channel(&post.excerpt(), &channel.name).to_string(),
                    post: Some(post),
                    current_campaign,
                })
            }
            ItemKind::Channel => {
                let channel = channels::find(db, org, typed).await?;
                Ok(other(channel.id.into(), channel.title()))
            }
            ItemKind::Brand => {
                let brand = brands::find(db, org, typed).await?;
                Ok(other(brand.id.into(), brand.name))
            }
            ItemKind::File => {
                let file = files::find(db, &Access::library(org), typed).await?;
                Ok(other(file.id.into(), file.name))
            }
        }
    }
}

impl TagItem {
    fn adds(&self) -> bool {
        self.args.action == TagAction::Tag
    }

    fn changes(&self) -> bool {
        self.was_in != self.adds()
    }

    fn retagged(&self, post: &Post) -> Post {
        let approval = match (self.adds(), post.review_status()) {
            (true, None) if post.state == PostState::Draft => Some(Json(DraftReview::PENDING)),
            (false, Some(ReviewStatus::Pending)) => None,
            _ => post.approval.clone(),
        };
        Post {
            campaign_id: self.adds().then_some(self.campaign.id),
            approval,
            ..post.clone()
        }
    }

    async fn link(&self, tx: &mut Tx) -> Result<()> {
        let sql = if self.adds() {
            "INSERT INTO campaign_links (campaign_id, kind, item_id) VALUES ($1, $2, $3)"
        } else {
            "DELETE FROM campaign_links WHERE campaign_id = $1 AND kind = $2 AND item_id = $3"
        };
        tx.sql(sql)
            .bind(self.campaign.id)
            .bind(self.args.entity_type.to_string())
            .bind(&self.args.entity_id)
            .run()
            .await
            .map(drop)
    }

    fn inverse(&self) -> Args {
        let mut args = self.args.clone();
        match &self.item.current_campaign {
            Some(earlier) if self.adds() => args.campaign_id = earlier.id.into(),
            _ if self.adds() => args.action = TagAction::Untag,
            _ => args.action = TagAction::Tag,
        }
        args
    }
}

#[async_trait]
impl Change for TagItem {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::APPROVE_DRAFT];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let org = caller.org();
        let campaign = campaigns::find(db, org, &args.campaign_id).await?;
        let item = FoundItem::find(db, org, args.entity_type, &args.entity_id).await?;
        let was_in = match &item.post {
            Some(post) => post.campaign_id == Some(campaign.id),
            None => {
                let sql = "SELECT EXISTS (SELECT 1 \
                           FROM campaign_links \
                           WHERE campaign_id = $1 AND kind = $2 AND item_id = $3)";
                db.sql(sql)
                    .bind(campaign.id)
                    .bind(args.entity_type.to_string())
                    .bind(&item.id)
                    .one()
                    .await?
            }
        };
        let campaign = if args.action == TagAction::Tag && !was_in {
            campaign.unarchived()?
        } else {
            campaign
        };
        args.campaign_id = campaign.id.into();
        args.entity_id.clone_from(&item.id);
        let mut tag = Self {
            args: args.clone(),
            campaign,
            item,
            was_in,
            after: None,
            review: None,
        };
        if let Some(post) = &tag.item.post
            && tag.changes()
        {
            let mut after = tag.retagged(post);
            tag.review = after.review_by(caller, db.store().clock().now());
            tag.after = Some(after);
        }
        Ok(tag)
    }

    fn preview(&self, _: &Caller) -> Preview {
        let kind = self.args.entity_type;
        let name = &self.campaign.name;
        let headline = if self.adds() {
            say::add_to_campaign(&kind, name)
        } else {
            say::take_out_of_campaign(&kind, name)
        };
        let mut preview = Preview::new(headline).field(say::label_which(), &self.item.title);
        if !self.changes() {
            return preview.field(say::label_note(), say::already_so());
        }
        let (Some(before), Some(after), true) = (&self.item.post, &self.after, self.adds()) else {
            return preview;
        };
        if let Some(earlier) = &self.item.current_campaign {
            preview = preview.field(say::label_it_leaves(), &earlier.name);
        }
        match after.review_status() {
            status if status == before.review_status() => preview,
            Some(ReviewStatus::Approved) => preview
                .field(say::label_note(), say::tagging_counts_as_review())
                .field(say::label_text(), before.whole_text()),
            Some(_) => preview.field(say::label_note(), say::draft_will_need_approval()),
            None => preview,
        }
    }

    fn version(&self) -> Option<String> {
        let revision = self.item.post.as_ref().map(|post| post.revision);
        Some(json!([self.was_in, revision]).to_string())
    }

    fn undoable(&self) -> bool {
        self.changes()
    }

    fn counts_as(&self, _: &Caller) -> Vec<Call> {
        self.review.iter().cloned().collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, _: &Caller) -> ToolResult<Done> {
        let done = Done::of(&ItemTagged {
            success: true,
            changed: self.changes(),
        })?;
        if !self.changes() {
            return Ok(done.with_note(say::nothing_changed()));
        }
        match &self.after {
            Some(after) => social.save_post(tx, self.item.post.as_ref(), after).await?,
            None => self.link(tx).await?,
        }
        let undo = Call {
            tool: names::CAMPAIGN_TAG.into(),
            args: json!(self.inverse()),
        };
        Ok(done.with_undo([undo]))
    }
}
