//! The checks that every call passes: mode and role, firewall, policy, size, schema, and the tool's own.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::{
    Caller, Effect, ErrorCode, Gate, Mode, Prepare, Prepared, Step, Tool, ToolError, ToolResult, Writes,
    action::Progress,
    firewall,
    policy::{self, Policy, Quorum},
};
use crate::{
    error::{Error, Result},
    tenancy::{OrgId, Role},
    text::clip,
};

const MAX_ARGUMENT_BYTES: usize = 256 * 1024;

/// Looks at a write's arguments before they are prepared, so that the person confirms what will really be sent.
#[async_trait]
pub trait Screen: Send + Sync {
    /// May change them or refuse them. Returns warnings for the prompt.
    async fn screen(&self, org: OrgId, args: &mut Value) -> ToolResult<Vec<String>>;
}

pub(super) struct Rules {
    firewall: Vec<firewall::Rule>,
    policies: Vec<Policy>,
}

impl Rules {
    pub fn fitting<'a>(&'a self, steps: impl Iterator<Item = &'a Step>) -> impl Iterator<Item = &'a policy::Rule> {
        let of_step =
            |step: &'a Step| self.policies.iter().filter(|policy| policy.fits(&step.tool, &step.prepared.args));
        steps.flat_map(of_step).map(|policy| &policy.rule)
    }

    pub fn quorums<'a>(&'a self, steps: impl Iterator<Item = &'a Step>) -> Vec<Quorum> {
        self.fitting(steps).filter_map(policy::Rule::quorum).collect()
    }

    /// With `Value::Null` for `args`, it judges the tool alone.
    fn admit(&self, caller: &Caller, tool: &Tool, args: &Value) -> ToolResult<()> {
        let (name, member, is_write) = (tool.name(), &caller.member, tool.as_read(args).is_none());
        let shuts_out = |policy: &Policy| policy.fits(name, args) && !policy.rule.callers.includes(member);
        let refusal = if is_write && matches!(caller.mode, Mode::Headless) {
            format!("{name} is a write, and nobody is there to confirm it")
        } else if is_write && matches!(&caller.mode, Mode::Mcp(grant) if grant.writes == Writes::Refused) {
            format!("{name} is a write, and this token can only read: it needs the scope mcp:ask or mcp:posts:write")
        } else if is_write && member.role < Role::Member {
            format!("{name} is a write, and {} is a viewer, who can only read", member.name)
        } else if !firewall::permits(&self.firewall, name) {
            format!("{}'s firewall does not allow {name}", member.org.name)
        } else if let Some(policy) = self.policies.iter().find(|policy| shuts_out(policy)) {
            format!("the policy for {} does not let {} call {name}", policy.title(), member.name)
        } else {
            return Ok(());
        };
        Err(ToolError::forbidden(refusal))
    }
}

impl Gate {
    pub(super) async fn rules(&self, org: OrgId) -> Result<Arc<Rules>> {
        let mut store = &self.store;
        let load = async move || {
            let firewall = firewall::list(&mut store, org).await?;
            Ok::<_, Error>(Rules { firewall, policies: policy::list(&mut store, org).await? })
        };
        self.rules.get(org, load).await
    }

    /// Those of the [offered](Self::offered) tools that are worth a model's tokens.
    pub async fn offered_to_model(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        let (mut tools, idle) = (self.offered(caller).await?, self.toolbox.idle(caller.org()).await?);
        tools.retain(|tool| !idle.contains(&tool.name()));
        Ok(tools)
    }

    /// The tools that this caller could call.
    pub async fn offered(&self, caller: &Caller) -> Result<Vec<Arc<Tool>>> {
        let (tools, rules) = (self.toolbox.tools(caller.org()).await?, self.rules(caller.org()).await?);
        Ok(tools.iter().filter(|tool| rules.admit(caller, tool, &Value::Null).is_ok()).cloned().collect())
    }

    pub(super) async fn step(&self, caller: &Caller, tool: &Tool, mut args: Value) -> ToolResult<Step> {
        let as_given = args.clone();
        let warnings = match &self.screen {
            Some(screen) => screen.screen(caller.org(), &mut args).await?,
            None => Vec::new(),
        };
        let is_flagged = args != as_given || !warnings.is_empty();
        let mut prepared = tool.prepare(caller, args).await?;
        prepared.preview = warnings.iter().fold(prepared.preview, |preview, warning| preview.field("Warning", warning));
        // What will run must pass too, since preparing may have filled in an argument that a policy names.
        self.admit(caller, tool.name(), &prepared.args).await?;
        let step = Step {
            tool: tool.name().to_owned(),
            is_built_in: tool.is_built_in,
            is_flagged,
            prepared,
            progress: Progress::NotRun,
        };
        let quorums = self.rules(caller.org()).await?.quorums(std::iter::once(&step));
        self.require_seconders(&caller.member, &quorums).await?;
        Ok(step)
    }

    /// Finds a tool, if this caller may call it now with these arguments.
    pub(super) async fn admit(&self, caller: &Caller, name: &str, args: &Value) -> ToolResult<Arc<Tool>> {
        let tools = self.toolbox.tools(caller.org()).await?;
        let missing = || ToolError::not_found(format!("there is no tool named {}", clip(name, 100)));
        let tool = tools.iter().find(|tool| tool.name() == name).ok_or_else(missing)?;
        self.rules(caller.org()).await?.admit(caller, tool, args)?;
        if tool.as_read(args).is_none() && caller.member.org.frozen {
            let org = &caller.member.org.name;
            return Err(ToolError::forbidden(format!("{org} is frozen: no write runs until an admin sends /unfreeze")));
        }
        if args.to_string().len() > MAX_ARGUMENT_BYTES {
            return Err(ToolError::invalid(format!("the arguments are over {} KB", MAX_ARGUMENT_BYTES / 1024)));
        }
        tool.check_schema(args)?;
        Ok(tool.clone())
    }
}

impl Tool {
    pub(super) async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let write: &dyn Prepare = match &self.effect {
            Effect::Local(write) => &**write,
            Effect::Remote(write) => &**write,
            Effect::Read(_) => {
                return Err(ToolError::new(ErrorCode::Failed, format!("{} is no longer a write", self.name())));
            }
        };
        write.prepare(caller, args).await
    }
}
