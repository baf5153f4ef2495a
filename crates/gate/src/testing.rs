//! For tests of a single tool: its checks and its run, with the YES taken as given.

#![expect(clippy::unwrap_used, reason = "this is test code")]

use assent_store::Store;
use serde_json::Value;

use super::{Caller, Done, Effect, Permit, Prepared, Tool, ToolResult};

/// Checks the arguments against the schema, and runs a read.
pub async fn read(tool: &Tool, caller: &Caller, args: Value) -> ToolResult<Value> {
    tool.check_schema(&args)?;
    let Effect::Read(read) = &tool.effect else {
        panic!("{} is a write", tool.name())
    };
    read.read(caller, args).await
}

/// Prepares a write. Panics unless what it prepares fits its schema, and is the same when it is
/// prepared again.
pub async fn prepare(tool: &Tool, caller: &Caller, args: Value) -> ToolResult<Prepared> {
    tool.check_schema(&args)?;
    let prepared = tool.prepare(caller, args).await?;
    tool.check_schema(&prepared.args).unwrap();
    let again = tool.prepare(caller, prepared.args.clone()).await.unwrap();
    assert_eq!(
        (&again.args, &again.version),
        (&prepared.args, &prepared.version)
    );
    Ok(prepared)
}

/// Prepares a write and runs it.
pub async fn write(store: &Store, tool: &Tool, caller: &Caller, args: Value) -> ToolResult<Done> {
    let prepared = prepare(tool, caller, args).await?;
    let permit = Permit {
        caller,
        approved: &prepared,
    };
    match &tool.effect {
        Effect::Remote(write) => write.run(permit).await,
        Effect::Local(write) => {
            let mut tx = store.begin().await?;
            let done = write.run(permit, &mut tx).await?;
            tx.commit().await?;
            Ok(done)
        }
        Effect::Read(_) => panic!("{} is a read", tool.name()),
    }
}
