//! A call, once it has passed the checks: a read runs at once, and a write comes back as a step to park.

use serde_json::{Value, json};

use super::{Caller, Gate, Mode, Step, ToolError, ToolResult};
use crate::{
    audit::{self, Actor},
    error::Result,
    text::clip,
};

const MAX_LOGGED_CHARS: usize = 1000;

#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never kept")]
pub enum Called {
    Read(Value),
    /// It has not run, and cannot until it is parked and confirmed.
    Write(Step),
}

impl Gate {
    /// Runs a read. Checks and prepares a write, refusing now whatever would be refused after its YES.
    pub async fn call(&self, caller: &Caller, name: &str, args: Value) -> ToolResult<Called> {
        let step = match self.admit(caller, name, &args).await {
            Ok(tool) => match tool.as_read(&args) {
                Some(read) => {
                    self.log_call(caller, name, Ok(Some(&args))).await?;
                    return read.read(caller, args).await.map(Called::Read);
                }
                None => self.step(caller, &tool, args).await,
            },
            Err(refusal) => Err(refusal),
        };
        // A write's arguments are logged when it is parked, as the screen left them.
        self.log_call(caller, name, step.as_ref().map(|_| None)).await?;
        step.map(Called::Write)
    }

    /// Another agent's calls are all audited.
    async fn log_call(&self, caller: &Caller, tool: &str, taken: Result<Option<&Value>, &ToolError>) -> Result<()> {
        let Mode::Mcp(grant) = &caller.mode else { return Ok(()) };
        let mut detail = json!({ "client": grant.client, "tool": clip(tool, 100) });
        match taken {
            Ok(Some(args)) => detail["args"] = clip(&args.to_string(), MAX_LOGGED_CHARS).into(),
            Ok(None) => {}
            Err(refusal) => detail["refused"] = clip(&refusal.message, MAX_LOGGED_CHARS).into(),
        }
        let mut tx = self.store.begin().await?;
        audit::record(&mut tx, caller.org(), Actor::Member(&caller.member.name), "tool.called", detail).await?;
        tx.commit().await
    }
}
