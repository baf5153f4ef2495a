//! `approveDraft`

use assent_base::text::one_line;
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{names, reschedule_post::put_back};
use crate::{
    Social,
    channels::Channel,
    posts::{DraftReview, Post, PostState, ReviewStatus, content, find},
    when::When,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    post_id: String,
    /// Also queue it, for its own date
    schedule: Option<bool>,
    /// Queue it for this time instead
    date: Option<String>,
    reject: Option<bool>,
    /// For the author
    note: Option<String>,
}

pub struct ApproveDraft {
    before: Post,
    after: Post,
    channel: Channel,
    rejected: bool,
    note: Option<String>,
    /// `None`: it stays a draft.
    when: Option<When>,
}

#[async_trait]
impl Change for ApproveDraft {
    type State = Social;
    type Args = Args;

    const MAY_COUNT_AS: &'static [&'static str] = &[names::SCHEDULE_POST];

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let (before, channel) = find(db, caller.org(), &args.post_id).await?;
        if before.state != PostState::Draft {
            return Err(ToolError::invalid(format!(
                "post {} is not a draft",
                before.id
            )));
        }
        let now = db.store().clock().now();
        let zone = caller.member.zone();
        let rejected = args.reject == Some(true);
        let when = match (&args.date, args.schedule) {
            (Some(date), _) => Some(When::future(date, now, zone)?),
            (None, Some(true)) if before.publish_at > now => Some(When::At(before.publish_at)),
            (None, Some(true)) => {
                return Err(ToolError::invalid(
                    "the draft has no date still to come; give one",
                ));
            }
            (None, _) => None,
        };
        let status = if rejected {
            ReviewStatus::Rejected
        } else {
            ReviewStatus::Approved
        };
        if rejected && when.is_some() {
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
            return Err(ToolError::invalid(format!(
                "the draft is already {}",
                word(rejected)
            )));
        }
        args.post_id = before.id.to_string();
        args.date = when.map(|when| when.exact(zone));
        // A date alone schedules it too, and a policy on `schedule=true` must see that.
        args.schedule = Some(when.is_some());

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
            content::check_queueable(&after, &channel)?;
            after.state = PostState::Queue;
            after.publish_at = when.instant(now);
        }
        Ok(Self {
            before,
            after,
            channel,
            rejected,
            note,
            when,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let verb = match self.when {
            Some(When::Now) => "Approve and publish",
            Some(When::At(_)) => "Approve and schedule",
            None if self.rejected => "Reject",
            None => "Approve",
        };
        let mut preview = Preview::new(format!("{verb} a draft on {}", self.channel.title()));
        if let Some(when) = self.when {
            preview = preview.field("When", when.shown(caller.member.zone()));
        }
        preview = content::show(preview, "Text", &self.after.items.0);
        self.note.iter().fold(preview, |preview, note| {
            preview.field("Note to the author", note)
        })
    }

    fn version(&self) -> Option<String> {
        Some(self.before.version())
    }

    fn undoable(&self) -> bool {
        matches!(self.when, Some(When::At(_)))
    }

    fn counts_as(&self, caller: &Caller) -> Vec<Call> {
        self.after
            .as_scheduled(caller, self.when == Some(When::Now))
            .into_iter()
            .collect()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let Self {
            before,
            after,
            channel,
            ..
        } = &self;
        social.save(tx, Some(before), after).await?;
        if after.author_id != caller.member.id {
            let who = &caller.member.name;
            let did = word(self.rejected);
            let draft = after.excerpt();
            let note = self
                .note
                .as_ref()
                .map(|note| format!("\nTheir note: {}", one_line(note)))
                .unwrap_or_default();
            let text = format!(
                "{who} {did} your draft {} for {}: {draft}{note}",
                after.id, channel.name
            );
            social.tell_author(tx, after, &text).await?;
        }
        Ok(Done {
            result: json!({ "id": after.id, "approvalStatus": after.review_status(), "state": after.state }),
            undo: Vec::from_iter(self.undoable().then(|| put_back(before, caller))),
            ..Done::default()
        })
    }
}

fn word(rejected: bool) -> &'static str {
    if rejected { "rejected" } else { "approved" }
}
