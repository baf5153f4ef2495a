//! Which actions are wanted.

use assent_adapter::Verdict;
use assent_base::{
    error::{Error, Result},
    text::narrow,
};
use assent_core::{
    audit::search::filled,
    tenancy::{Org, name_key},
    time::Period,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;

use crate::{
    action::{Action, State},
    rules::firewall,
};

const MAX_PATTERN_CHARS: usize = 128;

/// Which actions are wanted, as a person typed it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct ActionQuery {
    /// The first day on which they were asked for, in the org's time zone.
    pub since: Option<String>,
    /// The last day, which is included.
    pub until: Option<String>,
    /// Who asked, also a member who has been removed.
    pub member: Option<String>,
    /// One of those who said YES.
    pub approver: Option<String>,
    /// The tool of any of its steps, or a pattern such as `infra__*`.
    pub tool: Option<String>,
    /// A state, such as `succeeded` or `failed`.
    pub outcome: Option<String>,
}

/// Which actions are wanted. The default is all.
#[derive(Clone, Default)]
pub struct ActionFilter {
    pub(crate) period: Period,
    /// This and the approver are [keys](name_key) of names.
    pub(super) requester: Option<String>,
    pub(super) approver: Option<String>,
    tool: Option<String>,
    pub(crate) outcome: Option<State>,
}

impl ActionQuery {
    /// Fails with the cause if a part of it cannot be read.
    pub fn read(&self, org: &Org, now: Timestamp) -> Result<ActionFilter> {
        let since = filled(self.since.as_ref());
        let until = filled(self.until.as_ref());
        let outcome = filled(self.outcome.as_ref());
        Ok(ActionFilter {
            period: Period::read(since, until, now, &org.timezone)?,
            requester: filled(self.member.as_ref()).map(name_key),
            approver: filled(self.approver.as_ref()).map(name_key),
            tool: filled(self.tool.as_ref()).map(read_pattern).transpose()?,
            outcome: outcome.map(read_outcome).transpose()?,
        })
    }
}

/// Reads a state's name, in any letter case.
pub fn read_outcome(typed: &str) -> Result<State> {
    name_key(typed).parse().map_err(|_| {
        let names: Vec<_> = State::VARIANTS.iter().map(State::to_string).collect();
        Error::invalid(format!("an outcome is one of {}", names.join(", ")))
    })
}

/// Unlike a rule's pattern, it may also name a change of settings, such as `assent:*`.
fn read_pattern(typed: &str) -> Result<String> {
    let pattern: String = typed.chars().map(narrow).collect();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-:*".contains(c);
    if pattern.len() > MAX_PATTERN_CHARS || !pattern.chars().all(is_allowed) {
        return Err(Error::invalid(
            "give one tool's name, or a pattern such as infra__*",
        ));
    }
    Ok(pattern)
}

impl ActionFilter {
    /// Whether an action of the ledger has the tool and the people that are wanted.
    pub(crate) fn fits_request(&self, action: &Action) -> bool {
        let tools = action.steps.iter().map(|step| step.tool.as_str());
        let decisions = action.decisions.iter();
        let approvers = decisions
            .filter(|decision| decision.verdict == Verdict::Yes)
            .map(|decision| decision.person.name.as_str());
        self.fits_tools(tools) && self.fits_people(Some(action.requester_name()), approvers)
    }

    pub(super) fn fits_tools<'a>(&self, mut tools: impl Iterator<Item = &'a str>) -> bool {
        let pattern = self.tool.as_ref();
        pattern.is_none_or(|pattern| tools.any(|tool| firewall::matches(pattern, tool)))
    }

    pub(super) fn fits_people<'a>(
        &self,
        requester: Option<&str>,
        mut approvers: impl Iterator<Item = &'a str>,
    ) -> bool {
        let has_asked = |key: &String| requester.is_some_and(|name| name_key(name) == *key);
        let has_approved = |key: &String| approvers.any(|name| name_key(name) == *key);
        self.requester.as_ref().is_none_or(has_asked)
            && self.approver.as_ref().is_none_or(has_approved)
    }
}
