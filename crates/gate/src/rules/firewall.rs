//! Which tools an org may call at all. A deny always wins; once there is an allow rule, only
//! the tools that an allow rule names pass.

use assent_base::error::{Error, Result};
use assent_core::{audit, audit::Actor, tenancy::OrgId};
use assent_store::{Query, Reader, Tx, record};
use serde::Serialize;
use serde_json::json;
use wildmatch::WildMatch;

const MAX_PATTERN_CHARS: usize = 128;

record! {
    /// Allows, or denies, the tools whose names match a pattern.
    #[derive(Clone, Debug, PartialEq, Serialize)]
    pub struct Rule {
        pub pattern: String,
        pub allow: bool,
    }
}

/// Whether these rules let the tool be called.
pub fn permits(rules: &[Rule], tool: &str) -> bool {
    let has_allow_list = rules.iter().any(|rule| rule.allow);
    let is_allowed = rules
        .iter()
        .any(|rule| rule.allow && matches(&rule.pattern, tool));
    !denies(rules, tool) && (is_allowed || !has_allow_list)
}

/// Whether a deny rule names the tool.
pub(crate) fn denies(rules: &[Rule], tool: &str) -> bool {
    rules
        .iter()
        .any(|rule| !rule.allow && matches(&rule.pattern, tool))
}

/// Whether `new` could let a tool through that `old` would not.
pub fn is_looser(new: &[Rule], old: &[Rule]) -> bool {
    let has_allow = |rules: &[Rule]| rules.iter().any(|rule| rule.allow);
    let loses_a_deny = old.iter().any(|rule| !rule.allow && !new.contains(rule));
    let gains_an_allow = new.iter().any(|rule| rule.allow && !old.contains(rule));
    loses_a_deny || (has_allow(old) && (gains_an_allow || !has_allow(new)))
}

/// Whether a tool's name fits a pattern, in which `*` stands for anything. Case does not count.
pub fn matches(pattern: &str, tool: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(tool)
}

/// A typed pattern as it is stored. Fails if it could match no tool's name.
pub fn clean_pattern(typed: &str) -> Result<String> {
    let pattern = typed.trim().to_lowercase();
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-*".contains(c);
    if pattern.is_empty() || pattern.len() > MAX_PATTERN_CHARS || !pattern.chars().all(allowed) {
        return Err(Error::invalid(format!(
            "{typed:?} is not a tool's name or a pattern such as infra__*"
        )));
    }
    Ok(pattern)
}

pub async fn list(db: &mut impl Reader, org: OrgId) -> Result<Vec<Rule>> {
    select(db, org).all().await
}

/// The statement of [`list`].
pub(crate) fn select(db: &mut impl Reader, org: OrgId) -> Query<'_> {
    let sql = "SELECT pattern, allow FROM firewall_rules WHERE org_id = $1 ORDER BY pattern";
    db.sql(sql).bind(org)
}

/// Stores a rule, in place of any with the same pattern.
pub async fn set(tx: &mut Tx, org: OrgId, by: Actor<'_>, pattern: &str, allow: bool) -> Result<()> {
    let pattern = clean_pattern(pattern)?;
    let detail = json!({ "pattern": pattern, "allow": allow });
    audit::record(tx, org, by, "firewall.set", detail).await?;
    let sql = "INSERT INTO firewall_rules (org_id, pattern, allow) VALUES ($1, $2, $3) \
               ON CONFLICT (org_id, pattern) DO UPDATE SET allow = $3";
    tx.sql(sql)
        .bind(org)
        .bind(pattern)
        .bind(allow)
        .run()
        .await?;
    tx.signal_settings_of(org).await
}

/// Removes the rule with this pattern, and fails if there is none.
pub async fn remove(tx: &mut Tx, org: OrgId, by: Actor<'_>, pattern: &str) -> Result<()> {
    let pattern = clean_pattern(pattern)?;
    let detail = json!({ "pattern": pattern });
    audit::record(tx, org, by, "firewall.removed", detail).await?;
    let delete = tx.sql("DELETE FROM firewall_rules WHERE org_id = $1 AND pattern = $2");
    if delete.bind(org).bind(&pattern).run().await? == 0 {
        return Err(Error::not_found(format!(
            "the firewall has no rule for {pattern}"
        )));
    }
    tx.signal_settings_of(org).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deny_wins_and_an_allow_shuts_out_the_rest() {
        let rule = |pattern: &str, allow| Rule {
            pattern: pattern.into(),
            allow,
        };
        let passing = |rules: &[Rule]| {
            ["infra__status", "infra__deploy", "listPosts"].map(|tool| permits(rules, tool))
        };
        assert_eq!(passing(&[]), [true, true, true]);
        assert_eq!(passing(&[rule("listposts", false)]), [true, true, false]);
        assert_eq!(
            passing(&[rule("infra__*", true), rule("*deploy", false)]),
            [true, false, false]
        );
    }

    #[test]
    fn only_what_could_open_a_tool_is_looser() {
        let [allow_a, allow_b, deny_a] =
            [("a", true), ("b", true), ("a", false)].map(|(pattern, allow)| Rule {
                pattern: pattern.into(),
                allow,
            });
        for (tight, loose) in [
            (vec![deny_a.clone()], vec![]),
            (vec![allow_a.clone()], vec![]),
            (
                vec![allow_a.clone()],
                vec![allow_a.clone(), allow_b.clone()],
            ),
            (vec![deny_a, allow_b.clone()], vec![allow_a, allow_b]),
        ] {
            assert!(
                is_looser(&loose, &tight) && !is_looser(&tight, &loose),
                "{tight:?} {loose:?}"
            );
        }
    }
}
