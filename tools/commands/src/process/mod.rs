//! Runs a program on this node, with no shell.

use std::path::PathBuf;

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
/// exits with 0.
pub async fn run(invocation: &Invocation, output: &Output) -> ToolResult<()> {
    let inherited = ["PATH", "HOME"].map(|name| Some((name, std::env::var_os(name)?)));
    let ended = tokio::process::Command::new(&invocation.program)
        .args(&invocation.args)
        .current_dir(&invocation.folder)
        .env_clear()
        .envs(inherited.into_iter().flatten())
        .envs(invocation.env.iter().cloned())
        .kill_on_drop(true)
        .output()
        .await
        .map_err(ToolError::failed)?;
    output.write(&ended.stdout);
    output.write(&ended.stderr);
    if ended.status.success() {
        Ok(())
    } else {
        Err(ToolError::failed(ended.status))
    }
}
