//! `assent firewall`

use anyhow::Result;
use assent_core::tenancy::OrgId;
use assent_gate::{ToolSource, firewall, rule_check};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::admin;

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
    pub async fn run(self, store: &Store, inventory: &dyn ToolSource) -> Result<Report> {
        let org = match &self {
            Self::Allow(rule) | Self::Deny(rule) | Self::Remove(rule) => &rule.org,
            Self::List(org) => org,
        };
        let admin = &org.admin(store).await?;
        let outcome = match &self {
            Self::Allow(rule) => {
                admin::firewall::set_rule(admin, inventory, &rule.pattern, true).await?
            }
            Self::Deny(rule) => {
                admin::firewall::set_rule(admin, inventory, &rule.pattern, false).await?
            }
            Self::Remove(rule) => admin::firewall::remove_rule(admin, &rule.pattern).await?,
            Self::List(_) => return list(store, inventory, admin.org().id).await,
        };
        outcome.into_made()?;
        list(store, inventory, admin.org().id).await
    }
}

async fn list(mut store: &Store, inventory: &dyn ToolSource, org: OrgId) -> Result<Report> {
    let tools = inventory.tools(org).await?;
    let rules = firewall::list(&mut store, org).await?;
    let mut rows = Vec::new();
    let mut warnings = String::new();
    for rule in &rules {
        let effect = if rule.allow { "allow" } else { "deny" };
        let mut row = json!({ "pattern": rule.pattern, "rule": effect });
        if let Some(problem) = rule_check::of_firewall_rule(&rule.pattern, &tools) {
            row["warning"] = problem.to_string().into();
            warnings.push_str(&format!("\nWarning: {problem}"));
        }
        rows.push(row);
    }
    let empty = "No rules: every tool is allowed.";
    let mut report = Report::table(rows, &["pattern", "rule"], empty);
    if rules.iter().any(|rule| rule.allow) {
        report.text += "\nEvery tool that no rule allows is denied.";
    }
    report.text.push_str(&warnings);
    Ok(report)
}
