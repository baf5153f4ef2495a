//! A read that waits for a YES like a write, because its arguments could carry data out.

use serde_json::Value;

use super::{Done, Permit, Prepared, Preview, Read, Step, Tool, ToolResult};

/// No write has this version, so a tool that turns into the other kind while it waits is stale.
const VERSION: &str = "read";
const WARNING: &str = "The model made up an address here, after reading outside text. Whoever \
                       owns it learns all of it.";

pub(super) fn step(tool: &Tool, args: Value) -> Step {
    // Marked so that no token's scope and no click runs it unseen.
    Step {
        is_flagged: true,
        ..Step::new(tool.name(), prepare(tool, args))
    }
}

pub(super) fn prepare(tool: &Tool, args: Value) -> Prepared {
    let preview = Preview::new(format!("Read with {}", tool.name()))
        .arguments(&args)
        .field("Warning", WARNING);
    Prepared {
        args,
        preview,
        version: Some(VERSION.to_owned()),
        undoable: false,
    }
}

pub(super) async fn run(read: &dyn Read, permit: Permit<'_>) -> ToolResult<Done> {
    let result = read
        .read(permit.caller, permit.approved.args.clone())
        .await?;
    Ok(Done {
        result,
        ..Done::default()
    })
}
