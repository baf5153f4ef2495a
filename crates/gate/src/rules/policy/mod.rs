//! An org's rules for its tools: who may call one, and who else must approve a write.
//!
//! Every policy that fits a call applies. Adding one gives more rights only by naming a room for a
//! tool that is otherwise used in no group, by asking in a room, or by letting a YES stand.

mod rooms;
mod storage;
mod who;

use std::time::Duration;

use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::{
    say, spell,
    tenancy::{
        GroupName, Member, Role,
        rooms::{NamedRoom, NamedRoomId},
    },
};
pub use rooms::describe_rooms;
use serde::{Deserialize, Serialize};
pub(crate) use storage::select;
pub use storage::{amended, list, remove, set, stored};
pub use who::Who;

use super::firewall::{self, clean_pattern};

pub const MAX_APPROVALS: u32 = 10;
/// How long seconders have to answer, unless a rule says otherwise.
pub const SECONDING_WAIT: Duration = Duration::from_hours(4);
/// The longest that a rule may let a request wait.
pub const MAX_WAIT: Duration = Duration::from_hours(7 * 24);
/// The longest that a rule may let a YES stand.
pub const MAX_STANDING: Duration = Duration::from_hours(24);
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amendment {
    pub approvals: Option<u32>,
    /// This and `callers` are as a person typed them, for [`Who::parse`].
    pub seconders: Option<String>,
    pub callers: Option<String>,
    /// Here and below, `Some(None)` clears the setting.
    pub wait: Option<Option<Duration>>,
    /// Rooms' names between commas.
    pub rooms: Option<Option<String>>,
    /// A room's name.
    pub ask_in: Option<Option<String>>,
    pub standing: Option<Option<Duration>>,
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

    /// The rule in words. `members` and `rooms` are all of the org's.
    pub fn describe(&self, members: &[Member], rooms: &[NamedRoom]) -> String {
        let approval = match (self.quorum(), self.wait) {
            (Some(Quorum { size, of, wait }), _) => {
                let seconders = of.describe(members);
                say::gate_rules::own_yes_and_others(size, &seconders, spell::duration(wait))
            }
            (None, Some(wait)) => say::gate_rules::own_yes_within(spell::duration(wait)),
            (None, None) => say::gate_rules::own_yes(),
        };
        let mut words = say::gate_rules::rule(&self.callers.describe(members), approval);
        if let Some(allowed) = &self.rooms {
            words = say::rooms::rule_only_in(&words.to_string(), &describe_rooms(allowed, rooms));
        } else if self.keeps_from_some_members(true) {
            words = say::rooms::rule_in_no_group(&words.to_string());
        }
        if let Some(room) = self.ask_in {
            words = say::rooms::rule_asks_in(&words.to_string(), &describe_rooms(&[room], rooms));
        }
        if let Some(standing) = self.standing {
            words = say::rooms::rule_standing(&words.to_string(), spell::duration(standing));
        }
        words.into()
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
        if self.standing > Some(MAX_STANDING) {
            return Err(Error::invalid(format!(
                "a YES can stand for {} at most",
                spell_duration(MAX_STANDING)
            )));
        }
        Ok(())
    }

    /// Whether it could let through a call that `old` would not, let one wait longer, or show one
    /// in a further room.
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
        seconding_is_easier
            || !self.callers.is_within(&old.callers)
            || self.standing > old.standing
            || self.reaches_further_rooms_than(old)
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

    /// Whether putting it in place of the rule `old` gives anyone more rights. `stored` are the
    /// org's policies.
    pub fn loosens(&self, old: &Rule, stored: &[Self]) -> bool {
        let is_same =
            |other: &Self| other.pattern == self.pattern && other.condition == self.condition;
        let names_first_rooms = old.rooms.is_none() && self.rule.rooms.is_some();
        // Of the policies that let a YES stand, the shortest holds.
        let drops_standing = old.standing.is_some() && self.rule.standing.is_none();
        let is_opened = |other: &Self| {
            (names_first_rooms && other.rule.keeps_from_some_members(false))
                || (drops_standing && other.rule.standing > old.standing)
        };
        let mut overlapping = stored
            .iter()
            .filter(|it| !is_same(it) && self.may_overlap(it));
        self.rule.is_looser_than(old) || overlapping.any(is_opened)
    }

    /// Whether some tool, today's or a later one, could be covered by both.
    fn may_overlap(&self, other: &Self) -> bool {
        let are_both_patterns = !self.names_one_tool() && !other.names_one_tool();
        are_both_patterns || self.covers(&other.pattern) || other.covers(&self.pattern)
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
