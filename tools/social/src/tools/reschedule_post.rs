//! `reschedulePost`

use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, local_time, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::names;
use crate::{
    Social,
    channels::Channel,
    posts::{Post, PostState, content, find},
    text::count,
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

pub struct ReschedulePost {
    before: Post,
    after: Post,
    channel: Channel,
    when: When,
    /// The review that queueing it in a campaign amounts to.
    review: Option<Call>,
}

/// The call that gives a post its date again, and makes it a draft if it was not queued.
pub fn put_back(post: &Post, caller: &Caller) -> Call {
    let id = post.id.to_string();
    let date = rfc3339(post.publish_at, caller.member.zone());
    Call {
        tool: "reschedulePost".into(),
        args: json!(Args {
            id,
            date,
            as_draft: Some(post.state != PostState::Queue)
        }),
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
        let what = match (before.state, after.state, when) {
            (PostState::Draft, ..) => "Move a draft".to_owned(),
            (_, PostState::Draft, _) => format!("Unschedule a {}", before.noun()),
            (.., When::Now) => format!("Publish a {} now", before.noun()),
            _ => format!("Move a {}", before.noun()),
        };
        let mut preview = Preview::new(format!("{what} on {}", channel.title()));
        preview = preview.field("Was", local_time(before.publish_at, zone));
        preview = match after.state {
            PostState::Draft if after.publish_at == before.publish_at => {
                preview.field("Will be", "a draft")
            }
            PostState::Draft => preview.field(
                "Will be",
                format!("a draft, planned for {}", when.shown(zone)),
            ),
            _ => preview.field("Will be", when.shown(zone)),
        };
        if before.sending_since.is_some() {
            preview = preview.field(
                "Careful",
                "The last try may have got through. Look first, or it may appear twice",
            );
        }
        if !before.sent.0.is_empty() {
            preview = preview.field(
                "Already out",
                format!("{}, not sent again", count(before.sent.0.len(), "item")),
            );
        }
        content::show(preview, "Text", &after.items.0)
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
        social.save(tx, Some(before), after).await?;
        let date = rfc3339(after.publish_at, caller.member.zone());
        Ok(Done {
            result: json!({ "id": after.id, "date": date, "state": after.state }),
            undo: Vec::from_iter(self.undoable().then(|| put_back(before, caller))),
            ..Done::default()
        })
    }
}
