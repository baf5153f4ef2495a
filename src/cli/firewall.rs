//! `assent firewall`

use anyhow::Result;
use assent_core::audit::Actor;
use assent_gate::{Toolbox, firewall, rule_check, rule_check::RuleProblem};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Allow these tools. Once anything is allowed, all else is denied
    Allow(Pattern),
    /// Deny these tools, whatever allows them
    Deny(Pattern),
    /// Show the rules
    List(OrgFlag),
    /// Remove a rule
    Remove(Pattern),
}

#[derive(clap::Args)]
pub struct Pattern {
    /// A tool's name, or a pattern such as 'infra__*'
    pattern: String,
    #[command(flatten)]
    org: OrgFlag,
}

impl Command {
    pub async fn run(self, store: &Store, toolbox: &dyn Toolbox) -> Result<Report> {
        let (Self::Allow(Pattern { org, .. })
        | Self::Deny(Pattern { org, .. })
        | Self::Remove(Pattern { org, .. })
        | Self::List(org)) = &self;
        let org = org.resolve(store).await?.id;
        let tools = toolbox.tools(org).await?;
        if let Self::Allow(rule) | Self::Deny(rule) = &self {
            let pattern = firewall::clean_pattern(&rule.pattern)?;
            rule_check::of_firewall_rule(&pattern, &tools)
                .map(RuleProblem::into_warning)
                .transpose()?;
        }
        let mut tx = store.begin().await?;
        match &self {
            Self::Allow(rule) => {
                firewall::set(&mut tx, org, Actor::Operator, &rule.pattern, true).await?
            }
            Self::Deny(rule) => {
                firewall::set(&mut tx, org, Actor::Operator, &rule.pattern, false).await?
            }
            Self::Remove(rule) => {
                firewall::remove(&mut tx, org, Actor::Operator, &rule.pattern).await?
            }
            Self::List(_) => {}
        }
        let rules = firewall::list(&mut tx, org).await?;
        tx.commit().await?;
        let mut rows = Vec::new();
        let mut warnings = String::new();
        for rule in &rules {
            let mut row = json!({ "pattern": rule.pattern, "rule": if rule.allow { "allow" } else { "deny" } });
            if let Some(problem) = rule_check::of_firewall_rule(&rule.pattern, &tools) {
                row["warning"] = problem.to_string().into();
                warnings.push_str(&format!("\nWarning: {problem}"));
            }
            rows.push(row);
        }
        let mut report = Report::table(
            rows,
            &["pattern", "rule"],
            "No rules: every tool is allowed.",
        );
        if rules.iter().any(|rule| rule.allow) {
            report.text += "\nEvery tool that no rule allows is denied.";
        }
        report.text.push_str(&warnings);
        Ok(report)
    }
}
