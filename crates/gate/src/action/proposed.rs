//! An action that no member asked for. It has no requester until somebody's YES makes them that.

use assent_base::language::Localized;
use assent_core::{delivery::Conversation, tenancy::MemberId};
use serde::{Deserialize, Serialize};

use crate::rules::policy::Who;

/// Who proposed an action, and who may take it up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposed {
    /// The proposer, as prompts name them.
    pub by: Localized,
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
