//! Runs one command of the built program, in a home folder of its own.

use std::{path::Path, process::Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

/// The command `assent LINE`, with a clean environment.
pub fn assent(home: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_assent"));
    command
        .args(line.split(' '))
        .env_clear()
        .env("ASSENT_DATA_DIR", home.join("data"))
        .env("ASSENT_LISTEN", "127.0.0.1:0");
    command
        .current_dir(home)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command
}

/// Runs a command that must succeed, and returns its standard output.
pub async fn succeeds(home: &TempDir, line: &str) -> String {
    let output = assent(home.path(), line).output().await.unwrap();
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The same with `--json`.
pub async fn json(home: &TempDir, line: &str) -> Value {
    serde_json::from_str(&succeeds(home, &format!("{line} --json")).await).unwrap()
}

/// Runs a command that must fail, and returns its standard error.
pub async fn fails(home: &TempDir, line: &str) -> String {
    let output = assent(home.path(), line).output().await.unwrap();
    assert!(
        !output.status.success() && output.stdout.is_empty(),
        "{line}"
    );
    String::from_utf8(output.stderr).unwrap()
}
