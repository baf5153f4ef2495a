//! The checks that every call passes: mode and role, firewall, policy, size, schema, and the tool's
//! own.

use std::sync::Arc;

use assent_base::{error::Result, text::clip};
use assent_core::tenancy::{Member, OrgId, Role};
use async_trait::async_trait;
use serde_json::Value;

use super::{
    Caller, ErrorCode, Gate, Mode, Prepared, Step, Tool, ToolError, ToolResult, Writes,
    rules::Rules, settings_changes::is_settings_tool,
};

const MAX_ARGUMENT_BYTES: usize = 256 * 1024;

/// Looks at a write's arguments before they are prepared, so that the person confirms what will
/// really be sent.
#[async_trait]
pub trait WriteFilter: Send + Sync {
    /// May change them or refuse them. Returns warnings for the prompt.
    async fn filter(&self, org: OrgId, args: &mut Value) -> ToolResult<Vec<String>>;
}

impl Rules {
    /// Without `args`, it judges the tool alone.
    fn admit(&self, caller: &Caller, tool: &Tool, args: Option<&Value>) -> ToolResult<()> {
        let name = tool.name();
        let member = &caller.member;
        let is_write = tool.as_read(args.unwrap_or(&Value::Null)).is_none();
        let refusal = if is_write && matches!(caller.mode, Mode::Headless) {
            format!("{name} is a write, and nobody is there to confirm it")
        } else if is_write
            && matches!(&caller.mode, Mode::Mcp(grant) if grant.writes == Writes::Refused)
        {
            format!(
                "{name} is a write, and this token can only read: it needs the scope mcp:ask or \
                 mcp:posts:write"
            )
        } else if is_write && member.role < Role::Member {
            format!(
                "{name} is a write, and {} is a viewer, who can only read",
                member.name
            )
        } else {
            // A write's conditions are tried once it is prepared, on the arguments that it would
            // run with.
            return self.admit_call(member, name, args.filter(|_| !is_write));
        };
        Err(ToolError::forbidden(refusal))
    }
}

impl Gate {
    /// Those of the [offered](Self::offered) tools that are worth a model's tokens.
    pub async fn offered_to_model(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        let mut tools = self.offered(caller).await?;
        let idle = self.toolbox.idle(caller.org()).await?;
        tools.retain(|tool| !idle.contains(&tool.name()));
        Ok(tools)
    }

    /// The tools that this caller could call.
    pub async fn offered(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        let tools = self.toolbox.tools(caller.org()).await?;
        let rules = self
            .rules
            .get(caller.org(), || self.rules(caller.org()))
            .await?;
        Ok(tools
            .iter()
            .filter(|tool| rules.admit(caller, tool, None).is_ok())
            .cloned()
            .collect())
    }

    /// For a change that has a tool's effect but is no call of it, such as an upload. Fails unless
    /// the member could have any call of that tool run on their own YES.
    pub async fn require_own_yes_is_enough(&self, member: &Member, tool: &str) -> ToolResult<()> {
        let rules = self.rules(member.org.id).await?;
        rules.admit_call(member, tool, None)?;
        match rules
            .covering(tool)
            .find(|policy| policy.rule.approvals > 1 || !policy.rule.callers.includes(member))
        {
            None => Ok(()),
            Some(policy) => Err(ToolError::forbidden(format!(
                "the policy for {} covers this, so it must be asked for with {tool}",
                policy.title()
            ))),
        }
    }

    pub(super) async fn step(
        &self,
        caller: &Caller,
        tool: &Tool,
        mut args: Value,
    ) -> ToolResult<Step> {
        // Only `settings_changes` parks these.
        if is_settings_tool(tool.name()) {
            return Err(no_such_tool(tool.name()));
        }
        let as_given = args.clone();
        let warnings = match &self.screen {
            Some(screen) => screen.filter(caller.org(), &mut args).await?,
            None => Vec::new(),
        };
        let is_flagged = args != as_given || !warnings.is_empty();
        let mut prepared = tool.prepare(caller, args).await?;
        prepared.preview = warnings.iter().fold(prepared.preview, |preview, warning| {
            preview.field("Warning", warning)
        });
        // Read after preparing, which may have taken a while.
        let rules = self.rules(caller.org()).await?;
        self.admit(&rules, caller, tool.name(), &prepared.args)?;
        let counts_as = match tool.as_write() {
            Some(write) => write.counts_as(caller, &prepared.args).await?,
            None => Vec::new(),
        };
        let step = Step {
            is_built_in: tool.is_built_in,
            is_flagged,
            counts_as,
            ..Step::new(tool.name(), prepared)
        };
        rules.admit_steps(&caller.member, std::iter::once(&step))?;
        let quorums = rules.quorums(std::iter::once(&step));
        self.require_seconders(&caller.member, &quorums).await?;
        Ok(step)
    }

    /// Finds a tool, if this caller may call it now with these arguments.
    pub(super) fn admit(
        &self,
        rules: &Rules,
        caller: &Caller,
        name: &str,
        args: &Value,
    ) -> ToolResult<Arc<Tool>> {
        // Settings are no business of the firewall, a policy or a freeze, and these tools check the
        // role themselves.
        if let Some(tool) = self.settings_tools.iter().find(|tool| tool.name() == name) {
            return Ok(tool.clone());
        }
        let tool = rules.tool(name).ok_or_else(|| no_such_tool(name))?;
        rules.admit(caller, tool, Some(args))?;
        if tool.as_read(args).is_none() && caller.member.org.frozen {
            let org = &caller.member.org.name;
            return Err(ToolError::forbidden(format!(
                "{org} is frozen: no write runs until an admin sends /unfreeze"
            )));
        }
        if args.to_string().len() > MAX_ARGUMENT_BYTES {
            return Err(ToolError::invalid(format!(
                "the arguments are over {} KB",
                MAX_ARGUMENT_BYTES / 1024
            )));
        }
        tool.check_schema(args)?;
        Ok(tool.clone())
    }
}

fn no_such_tool(name: &str) -> ToolError {
    ToolError::not_found(format!("there is no tool named {}", clip(name, 100)))
}

impl Tool {
    pub(super) async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let is_a_read = || {
            ToolError::new(
                ErrorCode::Failed,
                format!("{} is no longer a write", self.name()),
            )
        };
        self.as_write()
            .ok_or_else(is_a_read)?
            .prepare(caller, args)
            .await
    }
}
