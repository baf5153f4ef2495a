//! `schedulePostTool`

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
    channels::Channel,
    posts::{
        DraftReview, Post, PostState, ReviewStatus,
        content::{self, ItemArgs, KeyValue},
        next_free_time,
    },
    text::count,
    when::{When, rfc3339},
};

const MAX_ENTRIES: usize = 50;
const NEXT_FREE: &str = "next";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    /// One entry per channel and time
    pub social_post: Vec<Entry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Entry {
    /// Channel id or name; optional if there is only one
    pub integration_id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Kind,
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
pub enum Kind {
    Draft,
    Schedule,
    Now,
}

/// The call that would make a post like this one.
pub(super) fn call_for(post: &Post, kind: Kind, caller: &Caller) -> Call {
    let settings = post.settings.0.iter().map(|(key, value)| KeyValue {
        key: key.clone(),
        value: value.clone(),
    });
    let entry = Entry {
        integration_id: Some(post.channel_id.to_string()),
        kind,
        date: Some(rfc3339(post.publish_at, caller.member.zone())),
        posts_and_comments: content::as_args(&post.items.0),
        settings: Some(settings.collect()),
        campaign_id: post.campaign_id.map(String::from),
        brand_id: post.brand_id.map(String::from),
    };
    Call {
        tool: names::SCHEDULE_POST.into(),
        args: json!(Args {
            social_post: vec![entry]
        }),
    }
}

pub struct SchedulePosts(Vec<Planned>);

struct Planned {
    post: Post,
    channel: Channel,
    campaign: Option<Campaign>,
    brand: Option<Brand>,
    /// `None`: a draft with no date.
    when: Option<When>,
    /// The review that queueing it in a campaign amounts to.
    review: Option<Call>,
}

impl Planned {
    async fn new(db: &mut impl Reader, caller: &Caller, entry: &mut Entry) -> ToolResult<Self> {
        let now = db.store().clock().now();
        let zone = caller.member.zone();
        let channel = channels::choose(db, caller.org(), entry.integration_id.as_deref()).await?;
        let when = match (
            entry.kind,
            entry.date.as_deref().filter(|date| !date.trim().is_empty()),
        ) {
            (Kind::Now, _) => Some(When::Now),
            (_, Some(date)) if date.trim().eq_ignore_ascii_case(NEXT_FREE) => Some(When::At(
                next_free_time(db, &channel, &caller.member.org.timezone).await?,
            )),
            (Kind::Schedule, Some(date)) => Some(When::future(date, now, zone)?),
            (Kind::Schedule, None) => {
                return Err(ToolError::invalid("a scheduled post needs a date"));
            }
            (Kind::Draft, Some(date)) => {
                Some(When::parse(date, now, zone)?).filter(|when| *when != When::Now)
            }
            (Kind::Draft, None) => None,
        };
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
        )
        .await?;
        entry.campaign_id = campaign.as_ref().map(|campaign| campaign.id.to_string());
        entry.brand_id = brand.as_ref().map(|brand| brand.id.to_string());
        entry.integration_id = Some(channel.id.to_string());
        entry.date = when.map(|when| when.exact(zone));
        if when == Some(When::Now) {
            // So that a policy on `type=now` also holds for a post that is scheduled for now.
            entry.kind = Kind::Now;
        }

        let publish_at = when.map_or(now, |when| when.instant(now));
        let mut post = Post::draft(caller, &channel, items, publish_at);
        post.settings = Json(content::settings(
            &channel,
            entry.settings.as_deref().unwrap_or_default(),
        )?);
        post.campaign_id = campaign.as_ref().map(|campaign| campaign.id);
        post.brand_id = brand.as_ref().map(|brand| brand.id);
        if entry.kind != Kind::Draft {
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

    fn verb(&self) -> &'static str {
        match (self.post.state, self.when) {
            (PostState::Draft, _) => "Draft",
            (_, Some(When::Now)) => "Publish",
            _ => "Schedule",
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

    /// Adds its values, each label after `prefix`.
    fn show(&self, mut preview: Preview, prefix: &str, caller: &Caller) -> Preview {
        if let Some(when) = self.when {
            let label = if self.post.state == PostState::Draft {
                "Planned for"
            } else {
                "When"
            };
            preview = preview.field(format!("{prefix}{label}"), when.shown(caller.member.zone()));
        }
        preview = content::show(preview, &format!("{prefix}Text"), &self.post.items.0);
        for (key, value) in &self.post.settings.0 {
            preview = preview.field(format!("{prefix}{}", key.replace('_', " ")), value);
        }
        if let Some(brand) = &self.brand {
            preview = preview.field(format!("{prefix}Brand"), &brand.name);
        }
        let approval = match self.post.review_status() {
            Some(ReviewStatus::Pending) => ", so it needs approval",
            Some(ReviewStatus::Approved) => ", and this counts as its review",
            Some(ReviewStatus::Rejected) | None => "",
        };
        self.campaign.iter().fold(preview, |preview, campaign| {
            preview.field(
                format!("{prefix}Campaign"),
                format!("{}{approval}", campaign.name),
            )
        })
    }
}

fn titles(posts: &[Planned]) -> String {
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
            posts.push(
                Planned::new(db, caller, entry)
                    .await
                    .map_err(|error| match entries {
                        1 => error,
                        _ => ToolError::new(error.code, format!("post {number}: {error}")),
                    })?,
            );
        }
        Ok(Self(posts))
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let alike: Vec<_> = self.0.chunk_by(Planned::differs_only_in_channel).collect();
        if let [posts @ [first, ..]] = alike[..] {
            let headline = format!(
                "{} a {} on {}",
                first.verb(),
                first.post.noun(),
                titles(posts)
            );
            return first.show(Preview::new(headline), "", caller);
        }
        let mut verbs: Vec<_> = self.0.iter().map(Planned::verb).collect();
        verbs.dedup();
        let verb = if let [only] = verbs[..] {
            only
        } else {
            "Create"
        };
        let mut preview = Preview::new(format!("{verb} {}", count(self.0.len(), "post")));
        for (number, posts) in (1..).zip(alike) {
            let Some(first) = posts.first() else { continue };
            preview = preview.field(format!("{number}. {} on", first.verb()), titles(posts));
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
        for planned in &self.0 {
            content::share_files(tx, caller, &planned.post.items.0).await?;
            social.save(tx, None, &planned.post).await?;
        }
        let ids: Vec<_> = self
            .0
            .iter()
            .map(|planned| planned.post.id.to_string())
            .collect();
        let created = self.0.iter().map(|Planned { post, channel, .. }| {
            json!({ "postId": post.id, "integration": channel.id, "state": post.state })
        });
        let deletes = ids.iter().map(|id| Call {
            tool: "deletePost".into(),
            args: json!({ "group": id }),
        });
        Ok(Done {
            result: json!({ "posts": Vec::from_iter(created) }),
            note: format!(
                "{} {}",
                if ids.len() == 1 { "Post" } else { "Posts" },
                ids.join(", ")
            ),
            undo: if self.undoable() {
                deletes.collect()
            } else {
                Vec::new()
            },
        })
    }
}
