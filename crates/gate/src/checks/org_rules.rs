//! An org's firewall and policies as they stand at one moment, and what they make of a call.

use std::sync::Arc;

use assent_base::{error::Result, language::Localized};
use assent_core::{
    say,
    tenancy::{Member, OrgId, Role, ToolLimit},
};
use assent_store::{Deferred, Reads, SettingsCache, Store};
use serde_json::Value;

use crate::{
    action::Step,
    caller::{Caller, Mode, Writes},
    rules::{
        condition::Condition,
        firewall,
        policy::{self, Policy, Quorum},
    },
    tool::{Tool, ToolSource},
    tool_error::{ToolError, ToolResult},
};

/// Loads an org's rules.
#[derive(Clone)]
pub struct RuleReader {
    store: Store,
    pub(super) inventory: Arc<dyn ToolSource>,
    /// Only for listing tools. A call is checked against the rules as they are in the database.
    cache: Arc<SettingsCache<OrgId, OrgRules>>,
}

impl RuleReader {
    pub fn new(store: &Store, inventory: Arc<dyn ToolSource>) -> Self {
        Self {
            store: store.clone(),
            inventory,
            cache: Arc::new(SettingsCache::new(store)),
        }
    }

    /// Reads from the database each time, so that nothing is decided or started on a rule that has
    /// just changed.
    pub async fn current(&self, org: OrgId) -> Result<OrgRules> {
        let mut reads = self.store.reads();
        let rules = self.current_later(&mut reads, org).await?;
        reads.send_deferred().await?;
        rules.get().await
    }

    /// Like [`current`](Self::current), but shares a round trip with the next of `reads`.
    pub async fn current_later(&self, reads: &mut Reads<'_>, org: OrgId) -> Result<LaterRules<'_>> {
        Ok(LaterRules {
            inventory: &*self.inventory,
            org,
            tools: self.inventory.tools(org).await?,
            policies: policy::select(reads, org).defer_all().await?,
            firewall: firewall::select(reads, org).defer_all().await?,
        })
    }

    /// The rules as of the last change that this process has heard of. No call is started on these.
    pub async fn cached(&self, org: OrgId) -> Result<Arc<OrgRules>> {
        self.cache.get(org, || self.current(org)).await
    }
}

/// An org's rules, whose rows may not have been read yet.
pub struct LaterRules<'a> {
    inventory: &'a dyn ToolSource,
    org: OrgId,
    tools: Arc<[Arc<Tool>]>,
    policies: Deferred,
    firewall: Deferred,
}

impl LaterRules<'_> {
    pub async fn get(self) -> Result<OrgRules> {
        let Self { org, tools, .. } = self;
        let mut policies = Vec::new();
        for policy in self.policies.all::<Policy>()? {
            let mut condition = Condition::parse(&policy.condition);
            let covers_built_in = tools
                .iter()
                .any(|tool| tool.is_built_in && policy.covers(tool.name()));
            if covers_built_in && let Some(condition) = &mut condition {
                let aliases = self.inventory.aliases(org, &condition.value).await?;
                condition.add_aliases(aliases);
            }
            policies.push(ParsedPolicy { policy, condition });
        }
        Ok(OrgRules {
            firewall: self.firewall.all()?,
            policies,
            tools,
        })
    }
}

struct ParsedPolicy {
    policy: Policy,
    condition: Option<Condition>,
}

/// An org's rules at one moment. The default has none.
#[derive(Default)]
pub struct OrgRules {
    firewall: Vec<firewall::Rule>,
    policies: Vec<ParsedPolicy>,
    /// The org's tools at that moment. Their schemas say what an argument is when a call leaves it
    /// out.
    tools: Arc<[Arc<Tool>]>,
}

impl OrgRules {
    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name() == name)
    }

    /// Fails unless the caller's mode and role, the firewall and policy all allow the call. Without
    /// `args`, it judges the tool alone.
    pub fn admit(&self, caller: &Caller, tool: &Tool, args: Option<&Value>) -> ToolResult<()> {
        if let Mode::Mcp(grant) = &caller.mode {
            require_among_tools(&grant.tools, tool.name())?;
        }
        let is_read = tool.as_read(args.unwrap_or(&Value::Null)).is_some();
        if is_read {
            return self.admit_call(&caller.member, tool.name(), args);
        }
        require_may_write(caller, tool.name())?;
        // A write's conditions are tested once it is prepared, on the arguments that it would run
        // with.
        self.admit_call(&caller.member, tool.name(), None)
    }

    /// Fails unless the member may have these steps run, with their exact arguments and all that
    /// they count as.
    pub fn admit_steps<'a>(
        &self,
        member: &Member,
        steps: impl Iterator<Item = &'a Step>,
    ) -> ToolResult<()> {
        let steps: Vec<_> = steps.collect();
        self.require_no_second_if_personal(&steps)?;
        for step in steps {
            for (tool, args) in step.ruled_calls() {
                // An allow rule lists the tools that may be called. Only a deny rule also covers
                // what a call counts as.
                if firewall::denies(&self.firewall, tool) {
                    return Err(firewall_refusal(member, tool));
                }
                self.require_caller(member, &step.tool, tool, Some(args))?;
            }
        }
        Ok(())
    }

    /// Whoever seconds an action is shown all of it, which nobody may be of a personal step.
    pub fn require_no_second_if_personal(&self, steps: &[&Step]) -> ToolResult<()> {
        let is_personal = steps.iter().any(|step| step.is_personal);
        if is_personal && !self.quorums(steps.iter().copied()).is_empty() {
            return Err(ToolError::forbidden(say::threads::personal_needs_second()));
        }
        Ok(())
    }

    /// Whether the caller may make a call whose arguments are final, be it a read or a write.
    pub fn admits_exactly(&self, caller: &Caller, tool: &Tool, args: &Value) -> bool {
        let name = tool.name();
        self.admit(caller, tool, Some(args)).is_ok()
            && self.admit_call(&caller.member, name, Some(args)).is_ok()
    }

    /// Fails unless the member could have any call of the tool run on their own YES.
    pub fn require_own_yes_is_enough(&self, member: &Member, tool: &str) -> ToolResult<()> {
        self.admit_call(member, tool, None)?;
        for policy in self.covering(tool) {
            let rule = &policy.rule;
            if rule.approvals > 1 || rule.rooms.is_some() || !rule.callers.includes(member) {
                return Err(ToolError::forbidden(format!(
                    "the policy for {} covers this, so it must be asked for with {tool}",
                    policy.title()
                )));
            }
        }
        Ok(())
    }

    /// The rules of every policy that fits one of these steps, or a call that one of them counts
    /// as.
    pub fn fitting<'a>(
        &'a self,
        steps: impl Iterator<Item = &'a Step>,
    ) -> impl Iterator<Item = &'a policy::Rule> {
        let calls = steps.flat_map(Step::ruled_calls);
        calls
            .flat_map(|(tool, args)| self.policies_for(tool, Some(args)))
            .map(|policy| &policy.rule)
    }

    /// The approvals that these steps need besides the requester's.
    pub fn quorums<'a>(&'a self, steps: impl Iterator<Item = &'a Step>) -> Vec<Quorum> {
        let rules = self.fitting(steps);
        rules.filter_map(policy::Rule::quorum).collect()
    }

    /// The policies that cover a tool, whatever their conditions.
    pub fn covering<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Policy> {
        let policies = self.all_policies();
        policies.filter(move |policy| policy.covers(tool))
    }

    pub fn all_policies(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter().map(|parsed| &parsed.policy)
    }

    /// Fails unless the firewall and policy let the member call the tool. Without `args`, policies
    /// that have a condition are left for later.
    fn admit_call(&self, member: &Member, tool: &str, args: Option<&Value>) -> ToolResult<()> {
        if !firewall::permits(&self.firewall, tool) {
            return Err(firewall_refusal(member, tool));
        }
        self.require_caller(member, tool, tool, args)
    }

    /// `called` is the tool that the member asked for, and `counts_as` the one whose policies are
    /// tested.
    fn require_caller(
        &self,
        member: &Member,
        called: &str,
        counts_as: &str,
        args: Option<&Value>,
    ) -> ToolResult<()> {
        for policy in self.policies_for(counts_as, args) {
            if !policy.rule.callers.includes(member) {
                let title = Localized::from_fn(|| policy.title());
                let why = say::gate_rules::policy_refuses(title, &member.name, called);
                return Err(ToolError::forbidden(why));
            }
        }
        Ok(())
    }

    pub(super) fn policies_for<'a>(
        &'a self,
        tool: &'a str,
        args: Option<&'a Value>,
    ) -> impl Iterator<Item = &'a Policy> {
        let policies = self.policies.iter();
        policies
            .filter(move |parsed| self.applies(parsed, tool, args))
            .map(|parsed| &parsed.policy)
    }

    fn applies(&self, parsed: &ParsedPolicy, tool: &str, args: Option<&Value>) -> bool {
        if !parsed.policy.covers(tool) {
            return false;
        }
        let Some(condition) = &parsed.condition else {
            return true;
        };
        let Some(args) = args else {
            return false;
        };
        let known = self.tool(tool);
        let schema = known.map_or(&Value::Null, |known| &known.spec.schema);
        // A tool that a policy singles out stays covered if it renames the argument. So does one
        // that is gone.
        let without_the_argument = parsed.policy.names_one_tool() || known.is_none();
        condition.fits(schema, args).unwrap_or(without_the_argument)
    }
}

/// Fails unless a token that is limited to `tools` may call this one.
pub fn require_among_tools(tools: &ToolLimit, tool: &str) -> ToolResult<()> {
    if tools.permits(tool) {
        return Ok(());
    }
    Err(ToolError::forbidden(say::rooms::not_for_this_token(tool)))
}

fn require_may_write(caller: &Caller, tool: &str) -> ToolResult<()> {
    let member = &caller.member;
    let refusal = match &caller.mode {
        Mode::Headless => format!("{tool} is a write, and nobody is there to confirm it"),
        Mode::Mcp(grant) if grant.writes == Writes::Refused => format!(
            "{tool} is a write, and this token can only read: \
             it needs the scope mcp:ask or mcp:posts:write"
        ),
        _ if member.role < Role::Member => {
            let refusal = say::gate_rules::viewer_cannot_write(tool, &member.name);
            return Err(ToolError::forbidden(refusal));
        }
        _ => return Ok(()),
    };
    Err(ToolError::forbidden(refusal))
}

fn firewall_refusal(member: &Member, tool: &str) -> ToolError {
    ToolError::forbidden(say::gate_rules::firewall_refuses(&member.org.name, tool))
}
