//! The states that an action can be in.

use assent_store::stored_as_text;
use serde::{Deserialize, Serialize};

// These doc comments are published in the API's description.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// Waiting for its requester.
    Parked,
    /// Waiting for the others that policy names.
    Seconding,
    Running,
    Succeeded,
    Failed,
    /// A crash or a time-out hid the outcome.
    Unknown,
    Cancelled,
    Expired,
    /// A newer request took its slot.
    Superseded,
    /// What it acts on changed after the prompt.
    Stale,
}

stored_as_text!(State);

impl State {
    /// Whether the action waits for somebody's answer.
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Parked | Self::Seconding)
    }

    /// Whether the action is over. It never leaves such a state.
    pub fn has_ended(self) -> bool {
        !self.is_waiting() && self != Self::Running
    }
}
