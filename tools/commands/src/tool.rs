//! One of a team's own tools, as the gate sees it.

use std::time::Duration;

use assent_base::{
    clock::Clock,
    error::{Error, Result},
    language::Localized,
};
use assent_core::spell;
use assent_gate::{
    Caller, Done, DryRun, Effect, Output, Owner, Permit, Prepare, Prepared, Preview, Read,
    RemoteWrite, Spec, Tool, ToolError, ToolResult,
};
use assent_store::Store;
use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    argument,
    definition::{Definition, Target},
    http::{FilledRequest, send},
    process::{self, Invocation},
    say,
    template::Values,
};

/// A conversation waits for its preview.
const PREVIEW_TIMEOUT: Duration = Duration::from_mins(1);

struct CustomTool {
    definition: Definition,
    /// A keyed hash of the definition.
    version: String,
    /// Its words are a document's, so its prompt also says what it sends.
    is_imported: bool,
    clock: Clock,
}

/// A call with every value in its place.
enum FilledCall {
    Program(Invocation),
    Http(FilledRequest),
}

/// A call's result. The gate adds what it printed.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    ExitCode(u8),
    Status(u16),
}

pub fn build(store: &Store, definition: Definition, is_imported: bool) -> Result<Tool> {
    let spec = Spec {
        name: definition.name.clone(),
        owner: Owner::OPS,
        description: description(&definition),
        schema: definition.schema(),
    };
    let written = serde_json::to_vec(&definition).map_err(Error::unreadable)?;
    let timeout = definition.timeout;
    let tool = Box::new(CustomTool {
        definition,
        version: store.vault().hash("tool definition", written),
        is_imported,
        clock: store.clock().clone(),
    });
    let effect = if tool.definition.is_read_only {
        Effect::Read(tool)
    } else {
        Effect::Remote(tool)
    };
    Ok(Tool::new(spec, effect)?
        .with_command()
        .with_timeout(timeout))
}

fn description(definition: &Definition) -> String {
    let about = definition.about.as_ref().unwrap_or(&definition.name);
    match &definition.details {
        Some(details) => format!("{about}\n{details}"),
        None => about.clone(),
    }
}

impl CustomTool {
    fn values(&self, args: &Value) -> ToolResult<Values> {
        argument::complete(&self.definition.arguments, args)
    }

    fn fill(&self, target: &Target, asked_by: &str, values: &Values) -> ToolResult<FilledCall> {
        match target {
            Target::Program(program) => {
                let arguments = &self.definition.arguments;
                let invocation = program.fill(arguments, values, asked_by)?;
                program.require_on_this_node()?;
                Ok(FilledCall::Program(invocation))
            }
            Target::Http(request) => request.fill(values).map(FilledCall::Http),
        }
    }
}

impl FilledCall {
    async fn read(&self, output: &Output) -> ToolResult<Ending> {
        match self {
            Self::Program(invocation) => {
                process::run(invocation, output).await?;
                Ok(Ending::ExitCode(0))
            }
            Self::Http(request) => Ok(Ending::Status(send::read(request, output).await?.as_u16())),
        }
    }
}

#[async_trait]
impl Read for CustomTool {
    async fn read(&self, caller: &Caller, args: Value, output: &Output) -> ToolResult<Value> {
        let call = self.fill(
            &self.definition.target,
            &caller.member.name,
            &self.values(&args)?,
        )?;
        Ok(json!(call.read(output).await?))
    }
}

#[async_trait]
impl Prepare for CustomTool {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let definition = &self.definition;
        let values = self.values(&args)?;
        let call = self.fill(&definition.target, &caller.member.name, &values)?;
        let headline = definition.about.as_ref().unwrap_or(&definition.name);
        let mut preview = Preview::new(headline.trim_end_matches('.'));
        if let FilledCall::Http(request) = call
            && self.is_imported
        {
            let line = format!("{} {}", request.method, request.own_path);
            preview = preview.field(say::label_request(), line);
        }
        let args = Value::Object(values);
        Ok(Prepared {
            preview: preview.arguments(&args),
            args,
            version: Some(self.version.clone()),
            undoable: false,
        })
    }

    fn dry_run(&self) -> Option<&dyn DryRun> {
        self.definition.preview.as_ref()?;
        Some(self)
    }
}

#[async_trait]
impl DryRun for CustomTool {
    async fn print(&self, asked_by: &str, args: &Value, output: &Output) -> ToolResult<()> {
        let Some(preview) = &self.definition.preview else {
            return Ok(());
        };
        let call = self.fill(preview, asked_by, &self.values(args)?)?;
        let in_time = self.clock.timeout(PREVIEW_TIMEOUT, call.read(output)).await;
        let too_slow = || say::preview_timed_out(spell::duration(PREVIEW_TIMEOUT));
        in_time.ok_or_else(|| ToolError::failed(too_slow()))??;
        Ok(())
    }
}

#[async_trait]
impl RemoteWrite for CustomTool {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let values = permit.args()?;
        let call = self.fill(
            &self.definition.target,
            &permit.caller().member.name,
            &values,
        )?;
        // The definition may have been replaced since the step was last checked.
        permit.require_version(Some(self.version.clone()))?;
        let (ending, note) = match call {
            FilledCall::Program(invocation) => {
                process::run(&invocation, permit.output()).await?;
                (Ending::ExitCode(0), Localized::default())
            }
            FilledCall::Http(request) => {
                let written = send::write(&request, permit.output()).await?;
                (Ending::Status(written.status.as_u16()), written.note)
            }
        };
        Ok(Done {
            result: json!(ending),
            note,
            ..Done::default()
        })
    }
}
