//! A write's dry run, whose output a person judges the write by.

use assent_base::text::first_and_last_words;
use assent_core::say;
use assent_store::Store;
use serde_json::Value;

use crate::{
    caller::Caller,
    output::Output,
    secrets::SecretSource,
    tool::{DRY_RUN_VERSION, Prepared, Tool},
    tool_error::{ToolError, ToolResult},
};

/// A prompt shows all of the output, so one that is longer is refused.
const MAX_OUTPUT_KB: usize = 256;
const MAX_FAILURE_CHARS: usize = 1200;

/// Runs the tool's dry run, if it has one, and adds its output to the preview and the version.
/// `shown` is the step as its prompt showed it, if this is the second time.
pub async fn add_to(
    prepared: &mut Prepared,
    shown: Option<&Prepared>,
    tool: &Tool,
    caller: &Caller,
    store: &Store,
    secrets: &dyn SecretSource,
) -> ToolResult<()> {
    let Some(dry_run) = tool.dry_run() else {
        return Ok(());
    };
    let asked_by = shown
        .and_then(ran_for)
        .unwrap_or(caller.member.name.as_str());
    let output = Output::default();
    let failure = dry_run.print(asked_by, &prepared.args, &output).await.err();
    let printed = output.text();
    let printed = printed.trim_end();
    let outcome = match failure {
        None if printed.len() <= MAX_OUTPUT_KB * 1024 => Ok(Value::from(printed)),
        None => Err(ToolError::failed(say::dry_runs::too_long(MAX_OUTPUT_KB))),
        Some(failure) => {
            let words = say::dry_runs::failed(tool.name(), failure.words(), printed);
            Err(ToolError::failed(words))
        }
    };
    let secrets = secrets.load().await?;
    let shorten = |words: String| first_and_last_words(words.trim_end(), MAX_FAILURE_CHARS);
    let redacted = secrets
        .redact_result(caller.org(), outcome)
        .map_err(|failure| ToolError::failed(failure.words().map(shorten)))?;
    let label = say::dry_runs::label();
    let redacted = redacted.as_str().unwrap_or_default();
    prepared.preview = prepared.preview.clone().field(label, redacted);
    let hash = store.vault().hash("dry run", printed);
    let version = prepared.version.get_or_insert_default();
    version.push_str(&format!("{DRY_RUN_VERSION}{hash} {asked_by}"));
    Ok(())
}

/// The member for whom a step's dry run was first run.
fn ran_for(shown: &Prepared) -> Option<&str> {
    let (_, of_dry_run) = shown.version.as_deref()?.split_once(DRY_RUN_VERSION)?;
    of_dry_run.split_once(' ').map(|(_hash, name)| name)
}
