//! An org's firewall and policies as they stand at one moment, and what they make of a call.

use std::sync::Arc;

use assent_base::error::Result;
use assent_core::tenancy::{Member, OrgId};
use serde_json::Value;

use super::{
    Gate, Step, Tool, ToolError, ToolResult,
    condition::Condition,
    firewall,
    policy::{self, Policy, Quorum},
    settings_changes::is_settings_tool,
};

#[derive(Default)]
pub(super) struct Rules {
    firewall: Vec<firewall::Rule>,
    policies: Vec<(Policy, Option<Condition>)>,
    /// The org's tools at that moment. Their schemas say what an argument is when a call leaves it
    /// out.
    tools: Arc<[Arc<Tool>]>,
}

impl Gate {
    /// Read from the database each time, so that nothing is decided or started on a rule that has
    /// just changed.
    pub(super) async fn rules(&self, org: OrgId) -> Result<Rules> {
        // Boxed, so that callers' futures stay small.
        Box::pin(self.load_rules(org)).await
    }

    async fn load_rules(&self, org: OrgId) -> Result<Rules> {
        let mut store = &self.store;
        let tools = self.toolbox.tools(org).await?;
        let mut policies = Vec::new();
        for policy in policy::list(&mut store, org).await? {
            let mut condition = Condition::parse(&policy.condition);
            let covers_built_in = tools
                .iter()
                .any(|tool| tool.is_built_in && policy.covers(tool.name()));
            if covers_built_in && let Some(condition) = &mut condition {
                let aliases = self.toolbox.aliases(org, &condition.value).await?;
                condition.also_known_as(aliases);
            }
            policies.push((policy, condition));
        }
        Ok(Rules {
            firewall: firewall::list(&mut store, org).await?,
            policies,
            tools,
        })
    }
}

impl Rules {
    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name() == name)
    }

    /// The rules of every policy that fits one of these steps, or a call that one of them counts
    /// as.
    pub fn fitting<'a>(
        &'a self,
        steps: impl Iterator<Item = &'a Step>,
    ) -> impl Iterator<Item = &'a policy::Rule> {
        let calls = steps.flat_map(Step::judged_calls);
        calls
            .flat_map(|(tool, args)| self.policies_for(tool, Some(args)))
            .map(|policy| &policy.rule)
    }

    pub fn quorums<'a>(&'a self, steps: impl Iterator<Item = &'a Step>) -> Vec<Quorum> {
        self.fitting(steps)
            .filter_map(policy::Rule::quorum)
            .collect()
    }

    /// Fails unless the member may call the tool. Without `args`, policies that have a condition
    /// are left for later.
    pub fn admit_call(&self, member: &Member, tool: &str, args: Option<&Value>) -> ToolResult<()> {
        if !firewall::permits(&self.firewall, tool) {
            return Err(firewall_refusal(member, tool));
        }
        self.require_caller(member, tool, tool, args)
    }

    /// Fails unless the member may have these steps run, with their exact arguments and all that
    /// they count as.
    pub fn admit_steps<'a>(
        &self,
        member: &Member,
        steps: impl Iterator<Item = &'a Step>,
    ) -> ToolResult<()> {
        for step in steps {
            for (tool, args) in step.judged_calls() {
                // An allow names the ways in that are open. Only a deny is about what they lead to.
                if firewall::denies(&self.firewall, tool) {
                    return Err(firewall_refusal(member, tool));
                }
                self.require_caller(member, &step.tool, tool, Some(args))?;
            }
        }
        Ok(())
    }

    /// The policies that cover a tool, whatever their conditions.
    pub fn covering<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Policy> {
        self.all_policies()
            .filter(move |policy| policy.covers(tool))
    }

    pub fn all_policies(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter().map(|(policy, _)| policy)
    }

    /// `called` is the tool that the member asked for, and `judged_as` the one whose policies are
    /// tried.
    fn require_caller(
        &self,
        member: &Member,
        called: &str,
        judged_as: &str,
        args: Option<&Value>,
    ) -> ToolResult<()> {
        match self
            .policies_for(judged_as, args)
            .find(|policy| !policy.rule.callers.includes(member))
        {
            None => Ok(()),
            Some(policy) => Err(ToolError::forbidden(format!(
                "the policy for {} does not let {} call {called}",
                policy.title(),
                member.name
            ))),
        }
    }

    fn policies_for<'a>(
        &'a self,
        tool: &'a str,
        args: Option<&'a Value>,
    ) -> impl Iterator<Item = &'a Policy> {
        let fits = move |policy: &Policy, condition: &Condition| {
            let Some(args) = args else { return false };
            let known = self.tool(tool);
            let schema = known.map_or(&Value::Null, |known| &known.spec.schema);
            // A tool that was singled out stays covered if it renames the argument, or is gone.
            condition
                .fits(schema, args)
                .unwrap_or(policy.names_one_tool() || known.is_none())
        };
        self.policies.iter().filter_map(move |(policy, condition)| {
            let applies = policy.covers(tool)
                && condition
                    .as_ref()
                    .is_none_or(|condition| fits(policy, condition));
            applies.then_some(policy)
        })
    }
}

fn firewall_refusal(member: &Member, tool: &str) -> ToolError {
    ToolError::forbidden(format!(
        "{}'s firewall does not allow {tool}",
        member.org.name
    ))
}

impl Step {
    /// The calls that rules are held against: its own, and those that it counts as. Rules are for
    /// the org's tools, so a change of settings has none.
    fn judged_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        let own =
            (!is_settings_tool(&self.tool)).then_some((self.tool.as_str(), &self.prepared.args));
        own.into_iter().chain(
            self.counts_as
                .iter()
                .map(|call| (call.tool.as_str(), &call.args)),
        )
    }
}
