//! A read that waits for a YES like a write, because its arguments could carry data out.

use assent_core::say;
use serde_json::Value;

use crate::{
    action::Step,
    preview::Preview,
    tool::{Done, Permit, Prepared, Read, Tool},
    tool_error::ToolResult,
};

/// No write has this version, so a tool that turns into the other kind while it waits is stale.
const VERSION: &str = "read";

pub fn step(tool: &Tool, args: Value) -> Step {
    Step {
        // So that no token's scope and no click runs it unseen.
        is_flagged: true,
        ..Step::new(tool.name(), prepare(tool, args))
    }
}

pub fn prepare(tool: &Tool, args: Value) -> Prepared {
    let preview = Preview::new(say::gate::read_with(tool.name()))
        .arguments(&args)
        .field(say::gate::warning_label(), say::gate::made_up_address());
    Prepared {
        args,
        preview,
        version: Some(VERSION.to_owned()),
        undoable: false,
    }
}

pub async fn run(read: &dyn Read, permit: Permit<'_>) -> ToolResult<Done> {
    let args = permit.approved.args.clone();
    Ok(Done {
        result: read.read(permit.caller, args, permit.output).await?,
        ..Done::default()
    })
}
