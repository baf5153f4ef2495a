//! `reschedulePost`: moves an unpublished post, unschedules it, or retries a failed one.

use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, local_time, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{names, results::OffsetTime};
use crate::{
    Social,
    channels::Channel,
    posts::{Post, PostId, PostState, content, find},
    say,
    when::{When, rfc3339},
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    id: String,
    /// Local time as the user said it, ISO, or "now"
    date: String,
    /// Also take it out of the queue
    as_draft: Option<bool>,
}

/// The result of `reschedulePost`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostRescheduled {
    pub id: PostId,
    pub date: OffsetTime,
    pub state: PostState,
}

/// A planned `reschedulePost` call.
pub struct ReschedulePost {
    before: Post,
    after: Post,
    channel: Channel,
    when: When,
    /// The review that queueing it in a campaign amounts to.
    review: Option<Call>,
}

/// The call that gives a post its date again, and makes it a draft if it was not queued.
pub(super) fn put_back(post: &Post, caller: &Caller) -> Call {
    let args = Args {
        id: post.id.to_string(),
        date: rfc3339(post.publish_at, caller.member.zone()),
        as_draft: Some(post.state != PostState::Queue),
    };
    Call {
        tool: names::RESCHEDULE_POST.into(),
        args: json!(args),
    }
}

#[async_trait]
impl Change for ReschedulePost {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::SCHEDULE_POST, names::APPROVE_DRAFT];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (before, channel) = find(db, caller.org(), &args.id).await?;
        before.check_unpublished()?;
        let now = db.store().clock().now();
        let zone = caller.member.zone();
        let as_draft = args.as_draft == Some(true);
        let when = if as_draft {
            When::parse(&args.date, now, zone)?
        } else {
            When::future(&args.date, now, zone)?
        };
        args.id = before.id.to_string();
        args.date = when.exact(zone);

        if before.state == PostState::Draft && when == When::Now {
            return Err(ToolError::invalid(
                "moving a draft does not publish it; approve it for now instead",
            ));
        }
        let state = if as_draft || before.state == PostState::Draft {
            PostState::Draft
        } else {
            PostState::Queue
        };
        let mut after = Post {
            state,
            publish_at: when.instant(now),
            sending_since: None,
            error: None,
            ..before.clone()
        };
        if (after.state, after.publish_at) == (before.state, before.publish_at) {
            return Err(ToolError::invalid("the post is already set for that time"));
        }
        if after.state == PostState::Queue {
            content::check_queueable(&after, &channel)?;
        }
        let review = after.review_by(caller, now);
        Ok(Self {
            before,
            after,
            channel,
            when,
            review,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let Self {
            before,
            after,
            channel,
            when,
            ..
        } = self;
        let zone = caller.member.zone();
        let title = &channel.title();
        let items = before.item_count();
        let headline = match (before.state, after.state, when) {
            (PostState::Draft, ..) => say::move_draft_on(title),
            (_, PostState::Draft, _) => say::unschedule_on(items, title),
            (.., When::Now) => say::publish_now_on(items, title),
            _ => say::move_on(items, title),
        };
        let will_be = match after.state {
            PostState::Draft if after.publish_at == before.publish_at => say::a_draft().to_string(),
            PostState::Draft => say::a_draft_planned_for(&when.shown(zone)).to_string(),
            _ => when.shown(zone),
        };
        let mut preview = Preview::new(headline)
            .field(say::label_was(), local_time(before.publish_at, zone))
            .field(say::label_will_be(), will_be);
        if before.sending_since.is_some() {
            preview = preview.field(say::label_careful(), say::may_appear_twice());
        }
        if !before.sent.0.is_empty() {
            preview = preview.field(
                say::label_already_out(),
                say::not_sent_again(before.sent.0.len()),
            );
        }
        content::show(preview, say::label_text(), &after.items.0)
    }

    fn version(&self) -> Option<String> {
        Some(self.before.version())
    }

    fn undoable(&self) -> bool {
        match self.after.state {
            PostState::Draft => self.before.state == PostState::Draft,
            _ => self.when != When::Now,
        }
    }

    fn counts_as(&self, caller: &Caller) -> Vec<Call> {
        self.after
            .as_scheduled(caller, self.when == When::Now)
            .into_iter()
            .chain(self.review.clone())
            .collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self { before, after, .. } = &self;
        social.save_post(tx, Some(before), after).await?;
        let result = PostRescheduled {
            id: after.id,
            date: OffsetTime::new(after.publish_at, caller.member.zone()),
            state: after.state,
        };
        let undo = self.undoable().then(|| put_back(before, caller));
        Ok(Done::of(&result)?.with_undo(undo))
    }
}
