//! Which calls one caller may make, for deciding whether they are given an earlier call's result.

use std::sync::Arc;

use assent_base::error::Result;
use assent_core::tenancy::rooms::GroupSettings;

use super::{calls::Checks, org_rules::OrgRules, rooms};
use crate::{
    caller::Caller,
    tool::{Call, Tool},
};

/// What a caller may call, by their role and the org's rules at one moment. A tool that is gone is
/// open to nobody.
pub struct Rights<'a> {
    caller: &'a Caller,
    offered: Vec<Arc<Tool>>,
    rules: Arc<OrgRules>,
    group: Option<Arc<GroupSettings>>,
}

impl<'a> Rights<'a> {
    pub(crate) async fn of(checks: &Checks, caller: &'a Caller) -> Result<Self> {
        Ok(Self {
            caller,
            offered: checks.offered(caller).await?,
            rules: checks.rules.cached(caller.org()).await?,
            group: checks.rooms.cached(caller).await?,
        })
    }

    /// Whether they may call the tool with some arguments or other.
    pub fn may_use(&self, tool: &str) -> bool {
        self.find(tool).is_some()
    }

    /// Whether they may call the tool with any arguments at all.
    pub fn may_use_freely(&self, tool: &str) -> bool {
        let mut policies = self.rules.covering(tool);
        let member = &self.caller.member;
        self.may_use(tool) && policies.all(|policy| policy.rule.callers.includes(member))
    }

    /// Whether they may make this very call. A policy's condition is tested on its arguments. If
    /// they are `null`, and so unknown, no condition may keep the caller from the tool.
    pub fn may_make(&self, call: &Call) -> bool {
        if call.args.is_null() {
            return self.may_use_freely(&call.tool);
        }
        let is_admitted = |tool: &Tool| {
            self.rules.admits_exactly(self.caller, tool, &call.args)
                && rooms::may_be_used(&self.rules, self.group.as_deref(), tool, Some(&call.args))
        };
        self.find(&call.tool).is_some_and(is_admitted)
    }

    fn find(&self, name: &str) -> Option<&Tool> {
        let found = self.offered.iter().find(|tool| tool.name() == name);
        found.map(Arc::as_ref)
    }
}
