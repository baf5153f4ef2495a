//! Who may see an action's arguments and result: whoever asked for it or was asked about it, and
//! otherwise only those who may call its tools. What was asked for in private is shown to no others
//! but admins.

use std::sync::Arc;

use assent_base::error::Result;
use assent_core::{
    audit::{Actor, AuditEntry},
    tenancy::{Member, Role},
};
use serde_json::Value;

use super::{Action, ActionId, Gate, Mode, rules::Rules, settings_changes::is_settings_tool};

/// What an audit entry still says when its values are withheld.
const HARMLESS_DETAILS: [&str; 5] = ["action", "client", "member", "tool", "via"];

/// One member's view of the org's actions.
#[derive(Clone)]
pub struct Visibility {
    gate: Gate,
    member: Member,
    rules: Arc<Rules>,
}

impl Gate {
    pub async fn visibility(&self, member: &Member) -> Result<Visibility> {
        Ok(Visibility {
            gate: self.clone(),
            member: member.clone(),
            rules: Arc::new(self.rules(member.org.id).await?),
        })
    }
}

impl Visibility {
    /// Otherwise they see only who asked for which tools, when, and how it ended.
    pub fn shows(&self, action: &Action) -> bool {
        let member = &self.member;
        let was_asked = action.asks.iter().any(|ask| ask.person.id == member.id);
        if action.requester.id == member.id || was_asked || action.decision_of(member.id).is_some()
        {
            return true;
        }
        let is_private = match &action.origin {
            Mode::Comms(conversation) => conversation.direct,
            Mode::User(agent_thread) => agent_thread.is_some(),
            Mode::Mcp(_) | Mode::Headless | Mode::ConnectCode => false,
        };
        let is_for_admins =
            is_private || action.steps.iter().any(|step| is_settings_tool(&step.tool));
        let least_role = if is_for_admins {
            Role::Admin
        } else {
            Role::Member
        };
        member.role >= least_role
            && self
                .rules
                .fitting(action.steps.iter())
                .all(|rule| rule.callers.includes(member))
    }

    /// Takes the values that this admin may not see out of entries of the audit log.
    pub async fn redact(&self, mut entries: Vec<AuditEntry>) -> Result<Vec<AuditEntry>> {
        if self
            .rules
            .all_policies()
            .all(|policy| policy.rule.callers.includes(&self.member))
        {
            return Ok(entries);
        }
        for entry in &mut entries {
            if !self.shows_entry(entry).await?
                && let Value::Object(details) = &mut entry.detail
            {
                details.retain(|key, _| HARMLESS_DETAILS.contains(&key.as_str()));
                details.insert("withheld".to_owned(), true.into());
            }
        }
        Ok(entries)
    }

    async fn shows_entry(&self, entry: &AuditEntry) -> Result<bool> {
        if entry.event == "tool.called" {
            let tool = entry.detail["tool"].as_str().unwrap_or_default();
            let may_call = self
                .rules
                .covering(tool)
                .all(|policy| policy.rule.callers.includes(&self.member));
            return Ok(may_call || entry.actor == Actor::from(&self.member).to_string());
        }
        if !entry.event.starts_with("action.") {
            return Ok(true);
        }
        let Some(id) = entry.detail["action"]
            .as_str()
            .and_then(|id| id.parse::<ActionId>().ok())
        else {
            return Ok(false);
        };
        // The log outlives the ledger. Once an action is gone, nothing tells whom it was open to.
        Ok(self
            .gate
            .find(self.member.org.id, id)
            .await?
            .is_some_and(|action| self.shows(&action)))
    }
}
