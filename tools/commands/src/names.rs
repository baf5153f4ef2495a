//! The names of tools and of imports.

use assent_base::error::{Error, Result};

/// The longest tool name that every provider takes.
pub const MAX_TOOL_NAME_CHARS: usize = 64;
/// Leaves most of a tool's name to the operation.
const MAX_IMPORT_NAME_CHARS: usize = 24;

/// Checks a tool's name. It keeps its letter case, and may be typed with a command's prefix.
pub fn clean_tool_name(typed: &str) -> Result<String> {
    let name = typed.trim().trim_start_matches(['!', '/']);
    require_fit(name, "a tool", MAX_TOOL_NAME_CHARS)?;
    Ok(name.to_owned())
}

/// Checks the name that an import's tools start with, and returns it in lower case.
pub fn clean_import_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    require_fit(&name, "an import", MAX_IMPORT_NAME_CHARS)?;
    Ok(name)
}

/// Two underscores are left to `<import>__<operation>` and `<server>__<tool>`.
fn require_fit(name: &str, thing: &str, max_chars: usize) -> Result<()> {
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let starts_with_letter = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if name.len() <= max_chars && starts_with_letter && name.split('_').all(is_word) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the name of {thing} starts with a letter, and is up to {max_chars} of a-z, 0-9, - and \
         single _"
    )))
}
