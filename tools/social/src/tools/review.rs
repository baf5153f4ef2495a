//! Policy follows the effect: whichever tool lets a campaign's post into the queue unreviewed
//! counts as `approveDraft`.

use assent_gate::{Call, Caller};
use assent_store::Json;
use jiff::Timestamp;
use serde_json::json;

use super::names;
use crate::posts::{DraftReview, Post, PostState, ReviewStatus};

impl Post {
    /// If the post is queued in a campaign with no review, the caller's change is that review. This
    /// records it, and returns the call that it counts as.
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
