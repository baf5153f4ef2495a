//! Policy follows the effect. Whichever tool queues a post counts as `schedulePostTool`, and
//! whichever lets a campaign's post into the queue unreviewed counts as `approveDraft`.

use assent_gate::{Call, Caller};
use assent_store::Json;
use jiff::Timestamp;
use serde_json::json;

use super::{names, schedule_post};
use crate::posts::{DraftReview, Post, PostState, ReviewStatus};

impl Post {
    /// The call that would put it in the queue as it now is. `None`: it is not queued.
    pub(crate) fn as_scheduled(&self, caller: &Caller, is_for_now: bool) -> Option<Call> {
        let kind = if is_for_now {
            schedule_post::Kind::Now
        } else {
            schedule_post::Kind::Schedule
        };
        (self.state == PostState::Queue).then(|| schedule_post::call_for(self, kind, caller))
    }

    /// Where it is queued in a campaign with no review, the caller's change is that review. Records
    /// it, and returns the call that it counts as.
    pub(crate) fn review_by(&mut self, caller: &Caller, now: Timestamp) -> Option<Call> {
        if self.state != PostState::Queue || self.campaign_id.is_none() || self.approval.is_some() {
            return None;
        }
        let by = Some(caller.member.name.clone());
        self.approval = Some(Json(DraftReview {
            status: ReviewStatus::Approved,
            by,
            at: Some(now),
            note: None,
        }));
        let args = json!({ "postId": self.id, "schedule": true });
        Some(Call {
            tool: names::APPROVE_DRAFT.into(),
            args,
        })
    }
}
