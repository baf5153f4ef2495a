//! An org's rules for its tools: who may call one, and who else must approve a write.
//!
//! Every policy that fits a call applies, so adding one never loosens another. None lets a write
//! through unasked.

mod storage;
mod who;

use std::time::Duration;

use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::{
    say,
    tenancy::{GroupName, Member, Role, rooms::NamedRoomId},
};
use serde::{Deserialize, Serialize};
pub use storage::{amended, list, remove, set, stored};
pub use who::Who;

use super::firewall::{self, clean_pattern};

pub const MAX_APPROVALS: u32 = 10;
/// How long seconders have to answer, unless a rule says otherwise.
pub const SECONDING_WAIT: Duration = Duration::from_hours(4);
/// The longest that a rule may let a request wait.
pub const MAX_WAIT: Duration = Duration::from_hours(7 * 24);
const MAX_CONDITION_CHARS: usize = 256;

/// A rule, and the calls that it applies to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// A tool's name in lower case, in which `*` stands for anything.
    pub pattern: String,
    /// `argument=value`, or empty for every call.
    pub condition: String,
    pub rule: Rule,
}

/// Who may make a call, and how many people must approve it if it is a write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// How many people must say YES, the requester among them.
    pub approvals: u32,
    /// Who may give the approvals beyond the requester's own.
    pub seconders: Who,
    /// Who may call the tool.
    pub callers: Who,
    /// How long the others have to approve, if any must. Otherwise, how long the requester has.
    pub wait: Option<Duration>,
    /// The only rooms in which the tool may be used. `None` sets no such limit.
    #[serde(default)]
    pub rooms: Option<Vec<NamedRoomId>>,
    /// The room in which the others are asked to approve.
    #[serde(default)]
    pub ask_in: Option<NamedRoomId>,
    /// For how long at most a requester's YES may also cover their further calls.
    #[serde(default)]
    pub standing: Option<Duration>,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            approvals: 1,
            seconders: Who::Role(Role::Admin),
            callers: Who::Role(Role::Viewer),
            wait: None,
            rooms: None,
            ask_in: None,
            standing: None,
        }
    }
}

/// A need for `size` approvals from the people in `of`, besides the requester, within `wait`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quorum {
    pub size: usize,
    pub of: Who,
    pub wait: Duration,
}

/// What to set in a rule. The rest stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Amendment {
    pub approvals: Option<u32>,
    /// This and `callers` are as a person typed them, for [`Who::parse`].
    pub seconders: Option<String>,
    pub callers: Option<String>,
    pub wait: Option<Duration>,
}

impl Rule {
    /// The approvals that it needs besides the requester's, if any.
    pub fn quorum(&self) -> Option<Quorum> {
        let wait = self.wait.unwrap_or(SECONDING_WAIT);
        (self.approvals > 1).then(|| Quorum {
            size: self.approvals as usize - 1,
            of: self.seconders.clone(),
            wait,
        })
    }

    /// The groups that it names.
    pub fn groups(&self) -> Vec<&GroupName> {
        [self.seconders.groups(), self.callers.groups()].concat()
    }

    /// The rule in words. `members` are all the org's members.
    pub fn describe(&self, members: &[Member]) -> String {
        let approval = match (self.quorum(), self.wait) {
            (Some(Quorum { size, of, wait }), _) => {
                let seconders = of.describe(members);
                say::gate_rules::own_yes_and_others(size, &seconders, &spell_duration(wait))
            }
            (None, Some(wait)) => say::gate_rules::own_yes_within(&spell_duration(wait)),
            (None, None) => say::gate_rules::own_yes(),
        };
        say::gate_rules::rule(&self.callers.describe(members), approval).into()
    }

    pub fn validate(&self) -> Result<()> {
        if !(1..=MAX_APPROVALS).contains(&self.approvals) {
            let why =
                format!("approvals must be from 1 to {MAX_APPROVALS}: a write always needs a YES");
            return Err(Error::invalid(why));
        }
        if self.wait > Some(MAX_WAIT) {
            return Err(Error::invalid(format!(
                "a request can wait {} at most",
                spell_duration(MAX_WAIT)
            )));
        }
        Ok(())
    }

    /// Whether it could let through a call that `old` would not, or let one wait longer.
    pub fn is_looser_than(&self, old: &Self) -> bool {
        let waits_longer = old
            .wait
            .is_some_and(|old| self.wait.is_none_or(|new| new > old));
        let seconding_is_easier = match (self.quorum(), old.quorum()) {
            (Some(new), Some(old)) => {
                new.size < old.size || !new.of.is_within(&old.of) || new.wait > old.wait
            }
            (None, Some(_)) => true,
            (_, None) => self.approvals == 1 && waits_longer,
        };
        seconding_is_easier || !self.callers.is_within(&old.callers)
    }
}

impl Policy {
    /// A policy with the default rule, from a pattern and a condition as a person typed them.
    pub fn new(pattern: &str, condition: Option<&str>) -> Result<Self> {
        let condition = match condition {
            Some(typed) => clean_condition(typed)?,
            None => String::new(),
        };
        Ok(Self {
            pattern: clean_pattern(pattern)?,
            condition,
            rule: Rule::default(),
        })
    }

    /// Whether its pattern matches the tool's name, whatever its condition.
    pub fn covers(&self, tool: &str) -> bool {
        firewall::matches(&self.pattern, tool)
    }

    pub fn names_one_tool(&self) -> bool {
        !self.pattern.contains('*')
    }

    /// Its pattern and condition, in words.
    pub fn title(&self) -> String {
        if self.condition.is_empty() {
            self.pattern.clone()
        } else {
            say::gate_rules::policy_with_condition(&self.pattern, &self.condition).into()
        }
    }
}

/// A condition as it is stored.
fn clean_condition(typed: &str) -> Result<String> {
    let parts = typed.split_once('=');
    let Some((argument, value)) = parts.filter(|(argument, _)| !argument.trim().is_empty()) else {
        let why = "a condition is ARGUMENT=VALUE, such as service=billing";
        return Err(Error::invalid(why));
    };
    let condition = format!("{}={}", argument.trim(), value.trim());
    if condition.chars().count() > MAX_CONDITION_CHARS {
        let why = format!("a condition is {MAX_CONDITION_CHARS} characters at most");
        return Err(Error::invalid(why));
    }
    Ok(condition)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_loosening_is_noticed() {
        let old = Rule {
            approvals: 3,
            callers: Who::Role(Role::Member),
            ..Rule::default()
        };
        let looser = [
            Rule {
                approvals: 2,
                ..old.clone()
            },
            Rule {
                seconders: Who::Role(Role::Member),
                ..old.clone()
            },
            Rule {
                callers: Who::Role(Role::Viewer),
                ..old.clone()
            },
            Rule {
                wait: Some(MAX_WAIT),
                ..old.clone()
            },
            Rule::default(),
        ];
        assert!(looser.iter().all(|rule| rule.is_looser_than(&old)));
        assert!(looser.iter().all(|rule| !old.is_looser_than(rule)));
    }
}
