//! Runs a program on this node, with no shell.
//!
//! - It has no standard input. Its standard output and error are one pipe, so they keep their
//!   order.
//! - Dropping the run ends the program and its whole process group: `TERM`, and then `KILL`.
//! - If assent dies, a watchdog in that group does the same.
//! - What it leaves running when it exits by itself, such as a server that it started, lives on.

#[cfg(unix)]
mod group;
#[cfg(all(test, unix))]
mod tests;

use std::path::PathBuf;

use assent_core::say;
use assent_gate::{Output, ToolError, ToolResult};

/// One run of a program, with every value in its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    /// A path, or a name to look up in `PATH`.
    pub program: String,
    pub args: Vec<String>,
    pub folder: PathBuf,
    /// All that it sees besides `PATH` and `HOME`.
    pub env: Vec<(String, String)>,
}

/// Runs the program to its end, and writes what it prints to `output`. It fails unless the program
/// exits with 0. It has no time limit of its own.
#[cfg(unix)]
pub async fn run(invocation: &Invocation, output: &Output) -> ToolResult<()> {
    use std::os::unix::process::ExitStatusExt;

    use assent_gate::ErrorCode::OutcomeUnknown;

    if !invocation.folder.is_dir() {
        let folder = invocation.folder.display();
        return Err(ToolError::failed(say::runs::no_folder(&folder)));
    }
    let group = group::ProcessGroup::start(command(invocation))
        .map_err(|cause| ToolError::failed(say::runs::cannot_start(&invocation.program, &cause)))?;
    let status = group.run(output).await;
    let status = status.map_err(|cause| ToolError::new(OutcomeUnknown, cause))?;
    match (status.code(), status.signal()) {
        (Some(0), _) => Ok(()),
        (Some(code), _) => Err(ToolError::failed(say::runs::exited_with(&code))),
        (None, signal) => Err(ToolError::failed(say::runs::killed_by(
            &signal.unwrap_or_default(),
        ))),
    }
}

#[cfg(not(unix))]
pub async fn run(invocation: &Invocation, _: &Output) -> ToolResult<()> {
    let cause = std::io::Error::from(std::io::ErrorKind::Unsupported);
    let refusal = say::runs::cannot_start(&invocation.program, &cause);
    Err(ToolError::failed(refusal))
}

#[cfg(unix)]
fn command(invocation: &Invocation) -> tokio::process::Command {
    let inherited = ["PATH", "HOME"].map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = if invocation.program.contains('/') {
        tokio::process::Command::new(invocation.folder.join(&invocation.program))
    } else {
        tokio::process::Command::new(&invocation.program)
    };
    command
        .args(&invocation.args)
        .current_dir(&invocation.folder)
        .env_clear()
        .envs(inherited.into_iter().flatten())
        .envs(invocation.env.iter().cloned());
    command
}
