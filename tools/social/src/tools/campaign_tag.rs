//! `campaignTag`

use assent_base::error::Result;
use assent_core::{files, files::Access};
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_knowledge::brands;
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::{
    Social,
    campaigns::{Campaign, find, of},
    channels, posts,
    posts::{DraftReview, Post, PostState, ReviewStatus},
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    campaign_id: String,
    action: Action,
    entity_type: Kind,
    entity_id: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Tag,
    Untag,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Post,
    Channel,
    Brand,
    File,
}

pub struct TagItem {
    args: Args,
    campaign: Campaign,
    /// What people know the item by.
    title: String,
    was_in: bool,
    /// A post is in one campaign at most, so it comes with the one that it is in.
    post: Option<(Post, Option<Campaign>)>,
    /// That post as it will be.
    after: Option<Post>,
    /// The review that taking a queued post into a campaign amounts to.
    review: Option<Call>,
}

impl TagItem {
    fn adds(&self) -> bool {
        self.args.action == Action::Tag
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
        let sql = match self.adds() {
            true => "INSERT INTO campaign_links (campaign_id, kind, item_id) VALUES ($1, $2, $3)",
            false => {
                "DELETE FROM campaign_links WHERE campaign_id = $1 AND kind = $2 AND item_id = $3"
            }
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
        match &self.post {
            Some((_, Some(earlier))) if self.adds() => Args {
                campaign_id: earlier.id.into(),
                ..self.args.clone()
            },
            _ => Args {
                action: if self.adds() {
                    Action::Untag
                } else {
                    Action::Tag
                },
                ..self.args.clone()
            },
        }
    }
}

#[async_trait]
impl Change for TagItem {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::APPROVE_DRAFT];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let org = caller.org();
        let typed = args.entity_id.as_str();
        let campaign = find(db, org, &args.campaign_id).await?;
        let campaign = if args.action == Action::Tag {
            campaign.unarchived()?
        } else {
            campaign
        };
        let (id, title, post): (String, _, _) = match args.entity_type {
            Kind::Post => {
                let (post, channel) = posts::find(db, org, typed).await?;
                if post.state == PostState::Publishing {
                    return Err(ToolError::invalid(format!(
                        "post {} is being published right now",
                        post.id
                    )));
                }
                let earlier = of(db, &post).await?;
                (
                    post.id.into(),
                    format!("{} on {}", post.excerpt(), channel.name),
                    Some((post, earlier)),
                )
            }
            Kind::Channel => channels::find(db, org, typed)
                .await
                .map(|it| (it.id.into(), it.title(), None))?,
            Kind::Brand => brands::find(db, org, typed)
                .await
                .map(|it| (it.id.into(), it.name, None))?,
            Kind::File => files::find(db, &Access::library(org), typed)
                .await
                .map(|it| (it.id.into(), it.name, None))?,
        };
        let was_in = match &post {
            Some((post, _)) => post.campaign_id == Some(campaign.id),
            None => {
                let sql = "SELECT EXISTS (SELECT 1 FROM campaign_links WHERE campaign_id = $1 AND \
                           kind = $2 AND item_id = $3)";
                db.sql(sql)
                    .bind(campaign.id)
                    .bind(args.entity_type.to_string())
                    .bind(&id)
                    .one()
                    .await?
            }
        };
        args.campaign_id = campaign.id.into();
        args.entity_id = id;
        let mut tag = Self {
            args: args.clone(),
            campaign,
            title,
            was_in,
            post,
            after: None,
            review: None,
        };
        if let Some((post, _)) = tag.post.as_ref().filter(|_| tag.changes()) {
            let mut after = tag.retagged(post);
            tag.review = after.review_by(caller, db.store().clock().now());
            tag.after = Some(after);
        }
        Ok(tag)
    }

    fn preview(&self, _: &Caller) -> Preview {
        let kind = self.args.entity_type;
        let name = &self.campaign.name;
        let headline = match self.adds() {
            true => format!("Add a {kind} to the campaign {name}"),
            false => format!("Take a {kind} out of the campaign {name}"),
        };
        let mut preview = Preview::new(headline).field("Which", &self.title);
        if !self.changes() {
            return preview.field("Note", "That is already so; nothing will change");
        }
        if let Some((post, earlier)) = self.post.as_ref().filter(|_| self.adds()) {
            preview = earlier.iter().fold(preview, |preview, earlier| {
                preview.field("It leaves", &earlier.name)
            });
            match self
                .after
                .as_ref()
                .and_then(Post::review_status)
                .filter(|verdict| Some(*verdict) != post.review_status())
            {
                Some(ReviewStatus::Approved) => {
                    preview =
                        preview.field("Note", "It is scheduled, so this counts as its review");
                    preview = preview.field("Text", post.whole_text());
                }
                Some(_) => preview = preview.field("Note", "The draft will need approval"),
                None => {}
            }
        }
        preview
    }

    fn version(&self) -> Option<String> {
        Some(
            json!([
                self.was_in,
                self.post.as_ref().map(|(post, _)| post.revision)
            ])
            .to_string(),
        )
    }

    fn undoable(&self) -> bool {
        self.changes()
    }

    fn counts_as(&self, _: &Caller) -> Vec<Call> {
        self.review.iter().cloned().collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, _: &Caller) -> ToolResult<Done> {
        let result = json!({ "success": true, "changed": self.changes() });
        match self.post.as_ref().zip(self.after.as_ref()) {
            _ if !self.changes() => {
                return Ok(Done {
                    result,
                    note: "Nothing changed".into(),
                    undo: Vec::new(),
                });
            }
            Some(((post, _), after)) => social.save(tx, Some(post), after).await?,
            None => self.link(tx).await?,
        }
        Ok(Done {
            result,
            undo: vec![Call {
                tool: "campaignTag".into(),
                args: json!(self.inverse()),
            }],
            ..Done::default()
        })
    }
}
