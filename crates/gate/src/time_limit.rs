//! How long a call may take.

use std::time::Duration;

use assent_base::clock::parse_duration;
use assent_core::{say, spell};

use crate::{
    tool::Tool,
    tool_error::{ErrorCode, ToolError},
};

/// How long a write may take, unless its tool says otherwise.
pub const DEFAULT_WRITE_TIMEOUT: Duration = Duration::from_hours(1);
/// How long a read may take, unless its tool says otherwise. Its conversation waits for it.
pub const DEFAULT_READ_TIMEOUT: Duration = Duration::from_mins(2);
/// The most that any tool may be given.
pub const MAX_TIMEOUT: Duration = Duration::from_hours(24);

/// Reads a tool's time-out as people write it, such as `45m`.
pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let timeout = parse_duration(text)?;
    if !(Duration::from_secs(1)..=MAX_TIMEOUT).contains(&timeout) {
        return Err("a time-out is at least 1s, and at most 24h".to_owned());
    }
    Ok(timeout)
}

/// A built-in read has limits of its own, which the operator may have raised.
pub fn of_read(tool: &Tool) -> Duration {
    let default = match tool.is_built_in {
        true => MAX_TIMEOUT,
        false => DEFAULT_READ_TIMEOUT,
    };
    tool.timeout.unwrap_or(default).min(MAX_TIMEOUT)
}

pub fn of_write(tool: &Tool) -> Duration {
    let timeout = tool.timeout.unwrap_or(DEFAULT_WRITE_TIMEOUT);
    timeout.min(MAX_TIMEOUT)
}

/// The error of a call that took longer than `limit`.
pub fn exceeded(code: ErrorCode, limit: Duration) -> ToolError {
    ToolError::new(code, say::runs::timed_out(spell::duration(limit)))
}
