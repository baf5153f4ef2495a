//! Who may see an action's arguments and result: whoever asked for it or was asked about it, and
//! otherwise only those who may call its tools. What was asked for in private is shown to no others
//! but admins, and what is personal to nobody else at all.

use std::sync::Arc;

use assent_base::error::Result;
use assent_core::{
    audit::{Actor, AuditEntry},
    tenancy::{Member, Role},
};
use assent_store::Store;
use serde_json::Value;

use crate::{
    action::{Action, ActionId, is_settings_tool},
    caller::Mode,
    checks::OrgRules,
    ledger::actions,
    rules::policy::Policy,
};

/// What an audit entry still says when its values are withheld.
const HARMLESS_DETAILS: [&str; 5] = ["action", "client", "member", "tool", "via"];

/// One member's view of the org's actions.
#[derive(Clone)]
pub struct Visibility {
    store: Store,
    member: Member,
    rules: Arc<OrgRules>,
}

impl Visibility {
    pub(crate) fn new(store: &Store, member: &Member, rules: OrgRules) -> Self {
        Self {
            store: store.clone(),
            member: member.clone(),
            rules: Arc::new(rules),
        }
    }

    /// Whether the member may see the action's arguments and result. If not, they see only who
    /// asked for which tools, when, and how it ended.
    pub fn shows(&self, action: &Action) -> bool {
        let member = &self.member;
        let is_proposed_directly = action.open_proposal().is_some() && !action.asks.is_empty();
        if action.is_personal() {
            let is_proposed_to_them = is_proposed_directly && action.asks_member(member.id);
            return action.is_requested_by(member.id) || is_proposed_to_them;
        }
        let is_involved = action.is_requested_by(member.id)
            || action.is_question_of(member.id)
            || action.card_asks_to_second(member)
            || action.asks_member(member.id)
            || action.has_answered(member.id);
        if is_involved {
            return true;
        }
        let is_private = match &action.origin {
            Mode::Comms(conversation) => conversation.direct,
            Mode::User(agent_thread) => agent_thread.is_some(),
            Mode::Mcp(_) | Mode::Headless | Mode::Routine(_) | Mode::ConnectCode => {
                is_proposed_directly
            }
        };
        let changes_settings = action.steps.iter().any(|step| is_settings_tool(&step.tool));
        // Nothing tells who is in those rooms.
        let mut rules = self.rules.fitting(action.steps.iter());
        let is_kept_to_rooms = rules.any(|rule| rule.rooms.is_some());
        let least_role = if is_private || changes_settings || is_kept_to_rooms {
            Role::Admin
        } else {
            Role::Member
        };
        let mut rules = self.rules.fitting(action.steps.iter());
        member.role >= least_role && rules.all(|rule| rule.callers.includes(member))
    }

    /// Takes the values that this admin may not see out of entries of the audit log.
    pub async fn redact(&self, mut entries: Vec<AuditEntry>) -> Result<Vec<AuditEntry>> {
        if self.may_call_under(self.rules.all_policies()) {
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
            let is_own_call = entry.actor == Actor::from(&self.member).to_string();
            return Ok(is_own_call || self.may_call_under(self.rules.covering(tool)));
        }
        if !entry.event.starts_with("action.") {
            return Ok(true);
        }
        let id = entry.detail["action"].as_str().unwrap_or_default();
        let Ok(id) = id.parse::<ActionId>() else {
            return Ok(false);
        };
        self.shows_in_log(id).await
    }

    /// Whether this admin may see the values that the audit log has of an action.
    pub(crate) async fn shows_in_log(&self, id: ActionId) -> Result<bool> {
        if self.may_call_under(self.rules.all_policies()) {
            return Ok(true);
        }
        // The log outlives the ledger. Once an action is gone, nothing tells whom it was open to.
        let action = actions::load(&mut &self.store, self.member.org.id, id).await?;
        Ok(action.is_some_and(|action| self.shows(&action)))
    }

    fn may_call_under<'a>(&self, mut policies: impl Iterator<Item = &'a Policy>) -> bool {
        policies.all(|policy| policy.rule.callers.includes(&self.member))
    }
}
