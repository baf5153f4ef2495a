//! An org's rules for its tools: who may call one, and who else must approve a write.
//!
//! Every policy that fits a call applies, so adding one never loosens another. None lets a write
//! through unasked.

use std::time::Duration;

use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::{
    audit,
    audit::Actor,
    delivery::Outbox,
    tenancy::{Member, MemberId, Org, OrgId, Role, members, orgs},
};
use assent_store::{Json, Reader, Signal, Tx};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::firewall::{self, clean_pattern};

pub const MAX_APPROVALS: u32 = 10;
pub const SECONDING_WAIT: Duration = Duration::from_hours(4);
pub const MAX_WAIT: Duration = Duration::from_hours(7 * 24);
const MAX_CONDITION_CHARS: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub pattern: String,
    /// `argument=value`, or empty for every call.
    pub condition: String,
    pub rule: Rule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// How many people must say YES, the requester among them.
    pub approvals: u32,
    pub seconders: Who,
    pub callers: Who,
    /// For the others' approval where any is needed, and otherwise for the requester's.
    pub wait: Option<Duration>,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            approvals: 1,
            seconders: Who::Role(Role::Admin),
            callers: Who::Role(Role::Viewer),
            wait: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Who {
    /// This role, or a higher one.
    Role(Role),
    Members(Vec<MemberId>),
    /// Whoever one of these names.
    AnyOf(Vec<Who>),
}

/// So many of these people, besides the requester.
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
    /// As [`Who::parse`] reads them.
    pub seconders: Option<String>,
    pub callers: Option<String>,
    pub wait: Option<Duration>,
}

impl Who {
    /// Reads a role, or members' names between commas.
    pub async fn parse(db: &mut impl Reader, org: &Org, typed: &str) -> Result<Self> {
        if let Ok(role) = typed.trim().trim_end_matches('s').parse() {
            return Ok(Self::Role(role));
        }
        let mut ids = Vec::new();
        for name in typed.split(',') {
            ids.push(members::named(db, org, name).await?.id);
        }
        Ok(Self::Members(ids))
    }

    pub fn includes(&self, member: &Member) -> bool {
        match self {
            Self::Role(least) => member.role >= *least,
            Self::Members(ids) => ids.contains(&member.id),
            Self::AnyOf(choices) => choices.iter().any(|who| who.includes(member)),
        }
    }

    /// A viewer never seconds, even where they are named.
    pub fn may_second(&self, member: &Member) -> bool {
        member.role >= Role::Member && self.includes(member)
    }

    /// Whether it would include a new member who has this role.
    pub fn includes_role(&self, role: Role) -> bool {
        match self {
            Self::Role(least) => role >= *least,
            Self::Members(_) => false,
            Self::AnyOf(choices) => choices.iter().any(|who| who.includes_role(role)),
        }
    }

    pub fn describe(&self, members: &[Member]) -> String {
        match self {
            Self::Role(Role::Viewer) => "anyone".to_owned(),
            Self::Role(Role::Member) => "members and admins".to_owned(),
            Self::Role(Role::Admin) => "admins".to_owned(),
            Self::Members(_) | Self::AnyOf(_) => {
                let names: Vec<_> = members
                    .iter()
                    .filter(|member| self.includes(member))
                    .map(|m| &*m.name)
                    .collect();
                if names.is_empty() {
                    "nobody".to_owned()
                } else {
                    names.join(", ")
                }
            }
        }
    }

    /// Whether it surely names nobody whom `other` does not, whatever roles people come to have.
    fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Role(Role::Viewer)) => true,
            (Self::Role(least), Self::Role(other)) => least >= other,
            (Self::Members(ids), Self::Members(others)) => ids.iter().all(|id| others.contains(id)),
            _ => false,
        }
    }
}

impl Rule {
    pub fn quorum(&self) -> Option<Quorum> {
        let wait = self.wait.unwrap_or(SECONDING_WAIT);
        (self.approvals > 1).then(|| Quorum {
            size: self.approvals as usize - 1,
            of: self.seconders.clone(),
            wait,
        })
    }

    pub fn describe(&self, members: &[Member]) -> String {
        let approval = match (self.quorum(), self.wait) {
            (Some(Quorum { size, of, wait }), _) => {
                format!(
                    "the requester's YES and {size} more from {}, within {}",
                    of.describe(members),
                    spell_duration(wait)
                )
            }
            (None, Some(wait)) => format!("the requester's YES, within {}", spell_duration(wait)),
            (None, None) => "the requester's YES".to_owned(),
        };
        format!(
            "open to {}; a write needs {approval}",
            self.callers.describe(members)
        )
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
    pub fn new(pattern: &str, condition: Option<&str>) -> Result<Self> {
        let condition = match condition.map(|typed| {
            typed
                .split_once('=')
                .filter(|(key, _)| !key.trim().is_empty())
        }) {
            Some(Some((key, value))) => format!("{}={}", key.trim(), value.trim()),
            Some(None) => {
                return Err(Error::invalid(
                    "a condition is ARGUMENT=VALUE, such as service=billing",
                ));
            }
            None => String::new(),
        };
        if condition.chars().count() > MAX_CONDITION_CHARS {
            return Err(Error::invalid(format!(
                "a condition is {MAX_CONDITION_CHARS} characters at most"
            )));
        }
        Ok(Self {
            pattern: clean_pattern(pattern)?,
            condition,
            rule: Rule::default(),
        })
    }

    pub fn covers(&self, tool: &str) -> bool {
        firewall::matches(&self.pattern, tool)
    }

    pub fn names_one_tool(&self) -> bool {
        !self.pattern.contains('*')
    }

    pub fn title(&self) -> String {
        if self.condition.is_empty() {
            self.pattern.clone()
        } else {
            format!("{} when {}", self.pattern, self.condition)
        }
    }
}

pub async fn list(db: &mut impl Reader, org: OrgId) -> Result<Vec<Policy>> {
    let select = db.sql(
        "SELECT pattern, condition, rule FROM policies WHERE org_id = $1 ORDER BY pattern, \
         condition",
    );
    let rows = select.bind(org).all().await?.into_iter();
    Ok(rows
        .map(|(pattern, condition, Json(rule))| Policy {
            pattern,
            condition,
            rule,
        })
        .collect())
}

/// The rule that is stored for the same pattern and condition.
pub async fn stored(db: &mut impl Reader, org: OrgId, policy: &Policy) -> Result<Option<Rule>> {
    let same =
        |other: &Policy| other.pattern == policy.pattern && other.condition == policy.condition;
    Ok(list(db, org)
        .await?
        .into_iter()
        .find(same)
        .map(|policy| policy.rule))
}

/// `policy` with the rule that is stored for its pattern and condition, or else the default one, as
/// amended. It takes the org's lock, and stores nothing.
pub async fn amended(
    tx: &mut Tx,
    org: &Org,
    policy: Policy,
    amendment: Amendment,
) -> Result<Policy> {
    let Amendment {
        approvals,
        seconders,
        callers,
        wait,
    } = amendment;
    orgs::lock(tx, org.id).await?;
    let mut rule = stored(tx, org.id, &policy).await?.unwrap_or_default();
    rule.approvals = approvals.unwrap_or(rule.approvals);
    rule.wait = wait.or(rule.wait);
    for (typed, who) in [
        (seconders, &mut rule.seconders),
        (callers, &mut rule.callers),
    ] {
        if let Some(typed) = typed {
            *who = Who::parse(tx, org, &typed).await?;
        }
    }
    Ok(Policy { rule, ..policy })
}

pub async fn set(
    tx: &mut Tx,
    outbox: &Outbox,
    org: OrgId,
    by: Actor<'_>,
    policy: &Policy,
) -> Result<()> {
    let Policy {
        pattern,
        condition,
        rule,
    } = policy;
    rule.validate()?;
    audit::record(tx, org, by, "policy.set", json!(policy)).await?;
    let old = stored(tx, org, policy).await?;
    let sql = "INSERT INTO policies (org_id, pattern, condition, rule) VALUES ($1, $2, $3, $4) ON \
               CONFLICT (org_id, pattern, condition) DO UPDATE SET rule = $4";
    tx.sql(sql)
        .bind(org)
        .bind(pattern)
        .bind(condition)
        .bind(Json(rule))
        .run()
        .await?;
    announce(tx, outbox, org, policy, &old.unwrap_or_default()).await
}

pub async fn remove(
    tx: &mut Tx,
    outbox: &Outbox,
    org: OrgId,
    by: Actor<'_>,
    policy: &Policy,
) -> Result<()> {
    let Policy {
        pattern, condition, ..
    } = policy;
    audit::record(
        tx,
        org,
        by,
        "policy.removed",
        json!({ "pattern": pattern, "condition": condition }),
    )
    .await?;
    let delete = tx.sql(
        "DELETE FROM policies WHERE org_id = $1 AND pattern = $2 AND condition = $3 RETURNING rule",
    );
    let Some(Json(old)) = delete
        .bind(org)
        .bind(pattern)
        .bind(condition)
        .optional()
        .await?
    else {
        return Err(Error::not_found(format!(
            "there is no policy for {}",
            policy.title()
        )));
    };
    announce(
        tx,
        outbox,
        org,
        &Policy {
            rule: Rule::default(),
            ..policy.clone()
        },
        &old,
    )
    .await
}

async fn announce(
    tx: &mut Tx,
    outbox: &Outbox,
    org: OrgId,
    now: &Policy,
    old: &Rule,
) -> Result<()> {
    if now.rule.is_looser_than(old) {
        let members = members::all(tx, org).await?;
        let before = old.describe(&members);
        let after = now.rule.describe(&members);
        let news = format!(
            "The policy for {} was loosened.\nBefore: {before}.\nNow: {after}.",
            now.title()
        );
        outbox.tell_admins(tx, org, &news).await?;
    }
    tx.signal(Signal::Settings).await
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
