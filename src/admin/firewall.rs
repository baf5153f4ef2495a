//! Changing the firewall, which says which tools an org may call at all.

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{say, spell, tenancy::Member};
use assent_gate::{Preview, ToolSource, firewall, rule_check};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    context::Admin,
    error::AdminResult,
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};

/// Allows or denies the tools that match `pattern`. A near miss of a tool's name is refused.
pub async fn set_rule(
    admin: &Admin<'_>,
    inventory: &dyn ToolSource,
    pattern: &str,
    allow: bool,
) -> AdminResult<Outcome> {
    let change = checked_rule(admin, inventory, pattern, allow).await?;
    second_person::submit(admin, change).await
}

pub async fn set_rule_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    inventory: &dyn ToolSource,
    pattern: &str,
    allow: bool,
) -> AdminResult<Outcome> {
    let change = checked_rule(admin, inventory, pattern, allow).await?;
    second_person::submit_in(admin, tx, change).await
}

async fn checked_rule(
    admin: &Admin<'_>,
    inventory: &dyn ToolSource,
    pattern: &str,
    allow: bool,
) -> AdminResult<SetFirewallRule> {
    admin.authorize()?;
    let pattern = firewall::clean_pattern(pattern)?;
    let tools = inventory.tools(admin.org.id).await?;
    if let Some(problem) = rule_check::of_firewall_rule(&pattern, &tools) {
        problem.into_warning()?;
    }
    let allow = Some(allow);
    Ok(SetFirewallRule { pattern, allow })
}

pub async fn remove_rule(admin: &Admin<'_>, pattern: &str) -> AdminResult<Outcome> {
    second_person::submit(admin, removal_of(pattern)?).await
}

pub async fn remove_rule_in(admin: &Admin<'_>, tx: &mut Tx, pattern: &str) -> AdminResult<Outcome> {
    second_person::submit_in(admin, tx, removal_of(pattern)?).await
}

fn removal_of(pattern: &str) -> Result<SetFirewallRule> {
    Ok(SetFirewallRule {
        pattern: firewall::clean_pattern(pattern)?,
        allow: None,
    })
}

#[derive(Serialize, Deserialize)]
pub(super) struct SetFirewallRule {
    pattern: String,
    /// `None` removes the rule.
    allow: Option<bool>,
}

#[async_trait]
impl SettingsChange for SetFirewallRule {
    const NAME: &'static str = "set_firewall_rule";
    type Made = ();

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let pattern = firewall::clean_pattern(&self.pattern)?;
        let before = firewall::list(db, by.org.id).await?;
        let mut after = before.clone();
        after.retain(|rule| rule.pattern != pattern);
        let headline = match self.allow {
            Some(true) => say::admin_changes::allow_in_firewall(&pattern),
            Some(false) => say::admin_changes::deny_in_firewall(&pattern),
            None if after.len() < before.len() => {
                say::admin_changes::remove_firewall_rule(&pattern)
            }
            None => {
                return Err(Error::not_found(say::admin_changes::no_such_firewall_rule(
                    &pattern,
                )));
            }
        };
        if let Some(allow) = self.allow {
            after.push(firewall::Rule { pattern, allow });
        }
        let preview = Preview::new(headline)
            .field(say::admin_changes::label_now(), describe(&before))
            .field(say::admin_changes::label_will_be(), describe(&after));
        Ok(Review {
            preview,
            version: json!(before),
            loosens: firewall::is_looser(&after, &before),
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<()> {
        let org = context.org.id;
        match self.allow {
            Some(allow) => firewall::set(tx, org, context.by, &self.pattern, allow).await,
            None => firewall::remove(tx, org, context.by, &self.pattern).await,
        }
    }
}

/// Every rule, and then what happens to the tools that no rule names.
fn describe(rules: &[firewall::Rule]) -> Localized {
    let mut parts = Vec::new();
    for rule in rules {
        parts.push(if rule.allow {
            say::admin_changes::rule_allows(&rule.pattern)
        } else {
            say::admin_changes::rule_denies(&rule.pattern)
        });
    }
    parts.push(if rules.iter().any(|rule| rule.allow) {
        say::admin_changes::rest_denied()
    } else {
        say::admin_changes::rest_allowed()
    });
    spell::list(&parts)
}
