//! `schedulePostTool`: drafts, schedules or publishes several posts, all or none.

use assent_core::catalogue::Phrase;
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_knowledge::{brands, brands::Brand};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::{
    Social, campaigns,
    campaigns::Campaign,
    channels,
    channels::{Channel, ChannelId},
    posts::{
        DraftReview, Post, PostId, PostState, ReviewStatus,
        content::{self, ItemArgs, KeyValue},
        timing::{future_time, means_next_free},
    },
    say,
    when::{When, rfc3339},
};

const MAX_ENTRIES: usize = 50;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    /// One entry per channel and time
    pub social_post: Vec<PostEntry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PostEntry {
    /// Channel id or name; optional if there is only one
    pub integration_id: Option<String>,
    #[serde(rename = "type")]
    pub kind: PostType,
    /// Local time, as the user said it ("tomorrow 9am", "fri 17:30"), ISO, or "next" for the next
    /// free posting time
    pub date: Option<String>,
    /// The post, then any follow-ups of its thread
    pub posts_and_comments: Vec<ItemArgs>,
    /// From integrationSchema
    pub settings: Option<Vec<KeyValue>>,
    pub campaign_id: Option<String>,
    pub brand_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PostType {
    Draft,
    Schedule,
    Now,
}

/// The call that would make a post like this one.
pub(super) fn call_for(post: &Post, kind: PostType, caller: &Caller) -> Call {
    let settings = post.settings.0.iter().map(|(key, value)| KeyValue {
        key: key.clone(),
        value: value.clone(),
    });
    let entry = PostEntry {
        integration_id: Some(post.channel_id.to_string()),
        kind,
        date: post
            .has_date
            .then(|| rfc3339(post.publish_at, caller.member.zone())),
        posts_and_comments: content::as_args(&post.items.0),
        settings: Some(settings.collect()),
        campaign_id: post.campaign_id.map(String::from),
        brand_id: post.brand_id.map(String::from),
    };
    let args = Args {
        social_post: vec![entry],
    };
    Call {
        tool: names::SCHEDULE_POST.into(),
        args: json!(args),
    }
}

impl Post {
    /// The call that would queue the post as it now is, or `None` if it is not queued. Any tool
    /// that queues a post counts as this call, so that its policies apply.
    pub(crate) fn as_scheduled(&self, caller: &Caller, is_for_now: bool) -> Option<Call> {
        let kind = if is_for_now {
            PostType::Now
        } else {
            PostType::Schedule
        };
        (self.state == PostState::Queue).then(|| call_for(self, kind, caller))
    }
}

/// The result of `schedulePostTool`, in the order of its entries.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostsCreated {
    pub posts: Vec<CreatedPost>,
}

/// One post that `schedulePostTool` stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedPost {
    pub post_id: PostId,
    pub integration: ChannelId,
    pub state: PostState,
}

/// A planned `schedulePostTool` call.
pub struct SchedulePosts(Vec<PlannedPost>);

struct PlannedPost {
    post: Post,
    channel: Channel,
    campaign: Option<Campaign>,
    brand: Option<Brand>,
    /// `None`: a draft with no date.
    when: Option<When>,
    /// The review that queueing it in a campaign amounts to.
    review: Option<Call>,
}

/// When an entry asks to go out. `None` is a draft with no date.
async fn requested_time(
    db: &mut impl Reader,
    caller: &Caller,
    entry: &PostEntry,
    channel: &Channel,
) -> ToolResult<Option<When>> {
    let now = db.store().clock().now();
    let zone = caller.member.zone();
    let date = entry.date.as_deref().filter(|date| !date.trim().is_empty());
    match (entry.kind, date) {
        (PostType::Now, _) => Ok(Some(When::Now)),
        (kind, Some(date)) if kind == PostType::Schedule || means_next_free(date) => {
            Ok(Some(future_time(db, caller, channel, date).await?))
        }
        (PostType::Schedule, None) => Err(ToolError::invalid("a scheduled post needs a date")),
        (_, Some(date)) => {
            let when = When::parse(date, now, zone)?;
            Ok((when != When::Now).then_some(when))
        }
        (PostType::Draft, None) => Ok(None),
    }
}

impl PlannedPost {
    async fn new(db: &mut impl Reader, caller: &Caller, entry: &mut PostEntry) -> ToolResult<Self> {
        let now = db.store().clock().now();
        let zone = caller.member.zone();
        let channel = channels::choose(db, caller.org(), entry.integration_id.as_deref()).await?;
        let when = requested_time(db, caller, entry, &channel).await?;
        let campaign = match &entry.campaign_id {
            Some(typed) => Some(
                campaigns::find(db, caller.org(), typed)
                    .await?
                    .unarchived()?,
            ),
            None => None,
        };
        let brand = match &entry.brand_id {
            Some(typed) => Some(brands::find(db, caller.org(), typed).await?.usable()?),
            None => None,
        };
        let items = content::resolve(
            db,
            caller,
            &mut entry.posts_and_comments,
            &channel,
            campaign.as_ref(),
            &[],
        )
        .await?;
        entry.campaign_id = campaign.as_ref().map(|campaign| campaign.id.to_string());
        entry.brand_id = brand.as_ref().map(|brand| brand.id.to_string());
        entry.integration_id = Some(channel.id.to_string());
        entry.date = when.map(|when| when.exact(zone));
        if when == Some(When::Now) {
            // So that a policy on `type=now` also holds for a post that is scheduled for now.
            entry.kind = PostType::Now;
        }

        let publish_at = when.map_or(now, |when| when.instant(now));
        let mut post = Post::draft(caller, &channel, items, publish_at);
        post.has_date = when.is_some();
        post.settings = Json(content::settings(
            &channel,
            entry.settings.as_deref().unwrap_or_default(),
        )?);
        post.campaign_id = campaign.as_ref().map(|campaign| campaign.id);
        post.brand_id = brand.as_ref().map(|brand| brand.id);
        if entry.kind != PostType::Draft {
            content::check_queueable(&post, &channel)?;
            post.state = PostState::Queue;
        } else if campaign.is_some() {
            post.approval = Some(Json(DraftReview::PENDING));
        }
        let review = post.review_by(caller, now);
        Ok(Self {
            post,
            channel,
            campaign,
            brand,
            when,
            review,
        })
    }

    fn post_type(&self) -> PostType {
        match (self.post.state, self.when) {
            (PostState::Draft, _) => PostType::Draft,
            (_, Some(When::Now)) => PostType::Now,
            _ => PostType::Schedule,
        }
    }

    /// Whether one prompt can show both with the same words.
    fn differs_only_in_channel(&self, other: &Self) -> bool {
        let one = &self.post;
        let two = &other.post;
        (self.when, one.state, &one.items, &one.settings)
            == (other.when, two.state, &two.items, &two.settings)
            && (one.campaign_id, one.brand_id) == (two.campaign_id, two.brand_id)
    }

    /// Adds its values to a prompt, with `numbering` before each label.
    fn show(&self, mut preview: Preview, numbering: &str, caller: &Caller) -> Preview {
        let numbered = |label: Phrase| format!("{numbering}{label}");
        if let Some(when) = self.when {
            let label = if self.post.state == PostState::Draft {
                say::label_planned_for()
            } else {
                say::label_when()
            };
            preview = preview.field(numbered(label), when.shown(caller.member.zone()));
        }
        preview = content::show(preview, numbered(say::label_text()), &self.post.items.0);
        for (key, value) in &self.post.settings.0 {
            preview = preview.field(format!("{numbering}{}", key.replace('_', " ")), value);
        }
        if let Some(brand) = &self.brand {
            preview = preview.field(numbered(say::label_brand()), &brand.name);
        }
        if let Some(Campaign { name, .. }) = &self.campaign {
            let value = match self.post.review_status() {
                Some(ReviewStatus::Pending) => say::campaign_needs_approval(name).to_string(),
                Some(ReviewStatus::Approved) => say::campaign_counts_as_review(name).to_string(),
                Some(ReviewStatus::Rejected) | None => name.clone(),
            };
            preview = preview.field(numbered(say::label_campaign()), value);
        }
        preview
    }
}

fn titles(posts: &[PlannedPost]) -> String {
    posts
        .iter()
        .map(|planned| planned.channel.title())
        .collect::<Vec<_>>()
        .join(", ")
}

#[async_trait]
impl Change for SchedulePosts {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::APPROVE_DRAFT];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let entries = args.social_post.len();
        if !(1..=MAX_ENTRIES).contains(&entries) {
            return Err(ToolError::invalid(format!(
                "socialPost must hold 1 to {MAX_ENTRIES} entries"
            )));
        }
        let mut posts = Vec::new();
        for (number, entry) in (1..).zip(&mut args.social_post) {
            match PlannedPost::new(db, caller, entry).await {
                Ok(planned) => posts.push(planned),
                Err(error) if entries == 1 => return Err(error),
                Err(error) => {
                    return Err(ToolError::new(
                        error.code,
                        say::refusals::in_post(number, &error),
                    ));
                }
            }
        }
        Ok(Self(posts))
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let alike: Vec<_> = self
            .0
            .chunk_by(PlannedPost::differs_only_in_channel)
            .collect();
        if let [posts @ [first, ..]] = alike[..] {
            let items = first.post.item_count();
            let channels = &titles(posts);
            let headline = match first.post_type() {
                PostType::Draft => say::draft_on(items, channels),
                PostType::Now => say::publish_on(items, channels),
                PostType::Schedule => say::schedule_on(items, channels),
            };
            return first.show(Preview::new(headline), "", caller);
        }
        let mut types: Vec<_> = self.0.iter().map(PlannedPost::post_type).collect();
        types.dedup();
        let total = self.0.len();
        let mut preview = Preview::new(match types[..] {
            [PostType::Draft] => say::draft_posts(total),
            [PostType::Now] => say::publish_posts(total),
            [PostType::Schedule] => say::schedule_posts(total),
            _ => say::create_posts(total),
        });
        for (number, posts) in (1..).zip(alike) {
            let Some(first) = posts.first() else { continue };
            let label = match first.post_type() {
                PostType::Draft => say::label_draft_on(),
                PostType::Now => say::label_publish_on(),
                PostType::Schedule => say::label_schedule_on(),
            };
            preview = preview.field(format!("{number}. {label}"), titles(posts));
            preview = first.show(preview, &format!("{number}. "), caller);
        }
        preview
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn undoable(&self) -> bool {
        self.0.iter().all(|planned| planned.when != Some(When::Now))
    }

    fn counts_as(&self, _: &Caller) -> Vec<Call> {
        self.0
            .iter()
            .filter_map(|planned| planned.review.clone())
            .collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let mut posts = Vec::new();
        let mut undo = Vec::new();
        for PlannedPost { post, channel, .. } in &self.0 {
            content::share_files(tx, caller, &post.items.0).await?;
            social.save_post(tx, None, post).await?;
            posts.push(CreatedPost {
                post_id: post.id,
                integration: channel.id,
                state: post.state,
            });
            if self.undoable() {
                undo.push(Call {
                    tool: names::DELETE_POST.into(),
                    args: json!({ "group": post.id }),
                });
            }
        }
        let ids: Vec<_> = posts.iter().map(|post| post.post_id.to_string()).collect();
        let note = say::posts_created(ids.len(), &ids.join(", "));
        Ok(Done::of(&PostsCreated { posts })?
            .with_note(note)
            .with_undo(undo))
    }
}
