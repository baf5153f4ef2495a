//! `approveDraft`: the editorial review of a draft, which may also queue it.

use assent_base::{language::Localized, text::one_line};
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{names, reschedule_post::put_back};
use crate::{
    Social,
    channels::Channel,
    posts::{
        DraftReview, NEXT_FREE, Post, PostId, PostState, ReviewStatus, content, find, pictures,
        timing::future_time,
    },
    say,
    when::When,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    post_id: String,
    /// Also queue it, for its own date or else the next free time
    schedule: Option<bool>,
    /// Queue it for this time instead. With schedule false, only plan it for then
    date: Option<String>,
    reject: Option<bool>,
    /// For the author
    note: Option<String>,
}

/// The result of `approveDraft`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DraftReviewed {
    pub id: PostId,
    pub approval_status: Option<ReviewStatus>,
    pub state: PostState,
}

/// A planned `approveDraft` call.
pub struct ApproveDraft {
    before: Post,
    after: Post,
    channel: Channel,
    rejected: bool,
    note: Option<String>,
    /// The time that it is given, if any.
    when: Option<When>,
    /// Otherwise it stays a draft.
    is_queued: bool,
}

#[async_trait]
impl Change for ApproveDraft {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::SCHEDULE_POST];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (before, channel) = find(db, caller.org(), &args.post_id).await?;
        if before.state != PostState::Draft {
            return Err(ToolError::invalid(say::refusals::not_a_draft(&before.id)));
        }
        let now = db.store().clock().now();
        let zone = caller.member.zone();
        let rejected = args.reject == Some(true);
        let is_queued = args.schedule.unwrap_or(args.date.is_some());
        let when = match (&args.date, before.date()) {
            (Some(typed), _) => Some(future_time(db, caller, &channel, typed).await?),
            (None, _) if !is_queued => None,
            (None, Some(own)) if own > now => Some(When::At(own)),
            (None, _) => Some(future_time(db, caller, &channel, NEXT_FREE).await?),
        };
        if !is_queued && when == Some(When::Now) {
            return Err(ToolError::invalid(
                "a draft cannot be planned for now; schedule it, or give a later time",
            ));
        }
        let status = if rejected {
            ReviewStatus::Rejected
        } else {
            ReviewStatus::Approved
        };
        if rejected && is_queued {
            return Err(ToolError::invalid(
                "a draft cannot be both rejected and scheduled",
            ));
        }
        let note = args
            .note
            .as_deref()
            .map(str::trim)
            .filter(|note| !note.is_empty())
            .map(str::to_owned);
        if before.review_status() == Some(status) && when.is_none() && note.is_none() {
            return Err(ToolError::invalid(say::refusals::already_reviewed(
                if rejected { "rejected" } else { "approved" },
            )));
        }
        args.post_id = before.id.to_string();
        args.date = when.map(|when| when.exact(zone));
        // A date alone schedules it too, and a policy on `schedule=true` must see that.
        args.schedule = Some(is_queued);

        let approval = DraftReview {
            status,
            by: Some(caller.member.name.clone()),
            at: Some(now),
            note: note.clone(),
        };
        let mut after = Post {
            approval: Some(Json(approval)),
            ..before.clone()
        };
        if let Some(when) = when {
            after.publish_at = when.instant(now);
            after.has_date = true;
        }
        if is_queued {
            content::check_queueable(&after, &channel)?;
            pictures::check_present(db, &after).await?;
            after.state = PostState::Queue;
            after.error = None;
            after.takedown = None;
        }
        Ok(Self {
            before,
            after,
            channel,
            rejected,
            note,
            when,
            is_queued,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let channel = &self.channel.title();
        let mut preview = Preview::new(match self.when.filter(|_| self.is_queued) {
            Some(When::Now) => say::approve_and_publish_on(channel),
            Some(When::At(_)) => say::approve_and_schedule_on(channel),
            None if self.rejected => say::reject_on(channel),
            None => say::approve_on(channel),
        });
        if let Some(when) = self.when {
            let label = if self.is_queued {
                say::label_when()
            } else {
                say::label_planned_for()
            };
            preview = preview.field(label, when.shown(caller.member.zone()));
        }
        preview = content::show(preview, say::label_text(), &self.after.items.0);
        if let Some(note) = &self.note {
            preview = preview.field(say::label_note_to_author(), note);
        }
        preview
    }

    fn version(&self) -> Option<String> {
        Some(self.before.version())
    }

    fn undoable(&self) -> bool {
        self.is_queued && matches!(self.when, Some(When::At(_)))
    }

    fn counts_as(&self, caller: &Caller) -> Vec<Call> {
        self.after
            .as_scheduled(caller, self.when == Some(When::Now))
            .into_iter()
            .collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self { before, after, .. } = &self;
        social.save_post(tx, Some(before), after).await?;
        if after.author_id != caller.member.id {
            let text = Localized::from_fn(|| self.notice_to_author(&caller.member.name));
            social.tell(tx, &after.author(), &text).await?;
        }
        let result = DraftReviewed {
            id: after.id,
            approval_status: after.review_status(),
            state: after.state,
        };
        let undo = self.undoable().then(|| put_back(before, caller));
        Ok(Done::of(&result)?.with_undo(undo))
    }
}

impl ApproveDraft {
    fn notice_to_author(&self, reviewer: &str) -> String {
        let id = self.after.id;
        let channel = &self.channel.name;
        let excerpt = self.after.excerpt();
        let decision = if self.rejected {
            say::draft_rejected(reviewer, &id, channel, &excerpt)
        } else {
            say::draft_approved(reviewer, &id, channel, &excerpt)
        };
        match &self.note {
            Some(note) => format!("{decision}\n{}", say::reviewers_note(&one_line(note))),
            None => decision.to_string(),
        }
    }
}
