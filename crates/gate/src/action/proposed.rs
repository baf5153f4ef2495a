//! An action that no member asked for. It has no requester until somebody's YES makes them that.

use assent_core::{
    delivery::Conversation,
    tenancy::{Member, MemberId, Role},
};
use serde::{Deserialize, Serialize};

use super::{ask::Person, record::Action};
use crate::{caller::Caller, rules::policy::Who};

/// Who proposed an action, and who may take it up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposed {
    /// The proposer, as prompts name them.
    pub by: String,
    pub open_to: Who,
    pub kind: ProposedKind,
    /// Who is told which words, if it ends in anything but success.
    pub tell: Option<(Conversation, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposedKind {
    Writes,
    /// A script waits for the answer. `owner` is the member whose token it has.
    Question {
        owner: Option<MemberId>,
    },
}

impl Action {
    /// Its proposal, for as long as nobody has taken that up.
    pub(crate) fn open_proposal(&self) -> Option<&Proposed> {
        self.proposed.as_ref().filter(|_| self.requester.is_none())
    }

    /// Whether this member's YES would make them its requester, if they may call its tools.
    pub(crate) fn is_proposed_to(&self, member: &Member) -> bool {
        let proposed = self.open_proposal().filter(|_| member.role >= Role::Member);
        proposed.is_some_and(|proposed| proposed.open_to.includes(member))
    }

    pub(crate) fn is_question(&self) -> bool {
        let kind = self.proposed.as_ref().map(|proposed| proposed.kind);
        matches!(kind, Some(ProposedKind::Question { .. }))
    }

    /// Whether it is a question that was asked with one of this member's tokens.
    pub fn is_question_of(&self, member: MemberId) -> bool {
        let owner = Some(member);
        let kind = self.proposed.as_ref().map(|proposed| proposed.kind);
        kind == Some(ProposedKind::Question { owner })
    }

    /// Makes the caller the requester of a proposal, as if they had asked for it there.
    pub(crate) fn take_up(&mut self, caller: &Caller) {
        self.requester = Some(Person::of(&caller.member));
        self.origin = caller.mode.clone();
    }
}
