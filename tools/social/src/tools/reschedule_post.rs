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
    posts::{
        Post, PostId, PostState, content, find, pictures,
        timing::{future_time, means_next_free},
    },
    say,
    when::{When, rfc3339},
};

/// As a draft's date, it leaves the draft without one.
const NO_DATE: &str = "none";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    id: String,
    /// Local time as the user said it, ISO, "now" or "next"; for a draft, "none"
    date: String,
    /// Also take it out of the queue
    as_draft: Option<bool>,
}

/// The result of `reschedulePost`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostRescheduled {
    pub id: PostId,
    /// `None` for a draft with no date.
    pub date: Option<OffsetTime>,
    pub state: PostState,
}

/// A planned `reschedulePost` call.
pub struct ReschedulePost {
    before: Post,
    after: Post,
    channel: Channel,
    /// `None`: a draft with no date.
    when: Option<When>,
    /// The review that queueing it in a campaign amounts to.
    review: Option<Call>,
}

/// The call that gives a post its date again, and makes it a draft if it was not queued.
pub(super) fn put_back(post: &Post, caller: &Caller) -> Call {
    let date = if post.has_date {
        rfc3339(post.publish_at, caller.member.zone())
    } else {
        NO_DATE.to_owned()
    };
    let args = Args {
        id: post.id.to_string(),
        date,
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
        let state = if as_draft || before.state == PostState::Draft {
            PostState::Draft
        } else {
            PostState::Queue
        };
        let when = if state == PostState::Draft && args.date.trim().eq_ignore_ascii_case(NO_DATE) {
            None
        } else if as_draft && !means_next_free(&args.date) {
            Some(When::parse(&args.date, now, zone)?)
        } else {
            Some(future_time(db, caller, &channel, &args.date).await?)
        };
        args.id = before.id.to_string();
        args.date = when.map_or_else(|| NO_DATE.to_owned(), |when| when.exact(zone));

        if before.state == PostState::Draft && when == Some(When::Now) {
            return Err(ToolError::invalid(say::refusals::move_does_not_publish()));
        }
        let mut after = Post {
            state,
            publish_at: when.map_or(now, |when| when.instant(now)),
            has_date: when.is_some(),
            sending_since: None,
            error: None,
            takedown: None,
            ..before.clone()
        };
        if (after.state, after.date()) == (before.state, before.date()) {
            return Err(ToolError::invalid(say::refusals::same_time()));
        }
        if after.state == PostState::Queue {
            content::check_queueable(&after, &channel)?;
            pictures::check_present(db, &after).await?;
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
            (.., Some(When::Now)) => say::publish_now_on(items, title),
            _ => say::move_on(items, title),
        };
        let will_be = match (after.state, when) {
            (_, None) => say::a_draft_without_date().to_string(),
            (PostState::Draft, _) if after.date() == before.date() => say::a_draft().to_string(),
            (PostState::Draft, Some(when)) => {
                say::a_draft_planned_for(&when.shown(zone)).to_string()
            }
            (_, Some(when)) => when.shown(zone),
        };
        let was = match before.date() {
            Some(date) => local_time(date, zone),
            None => say::a_draft_without_date().to_string(),
        };
        let mut preview = Preview::new(headline)
            .field(say::label_was(), was)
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
            _ => self.when != Some(When::Now),
        }
    }

    fn counts_as(&self, caller: &Caller) -> Vec<Call> {
        self.after
            .as_scheduled(caller, self.when == Some(When::Now))
            .into_iter()
            .chain(self.review.clone())
            .collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self { before, after, .. } = &self;
        social.save_post(tx, Some(before), after).await?;
        let result = PostRescheduled {
            id: after.id,
            date: after
                .date()
                .map(|at| OffsetTime::new(at, caller.member.zone())),
            state: after.state,
        };
        let undo = self.undoable().then(|| put_back(before, caller));
        Ok(Done::of(&result)?.with_undo(undo))
    }
}
