//! What the commands share: splitting what was typed, and calling tools.

use assent_base::error::{Error, Result};
use assent_gate::{
    Call,
    pack::{CommandContext, CommandResponse},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Asks for a write, which the gate parks until the person says YES.
pub fn call(tool: &str, args: Value) -> CommandResponse {
    CommandResponse::Call(vec![Call {
        tool: tool.to_owned(),
        args,
    }])
}

/// Calls a read tool as the person, and parses its result.
pub async fn read<T: DeserializeOwned>(
    context: &CommandContext<'_>,
    tool: &str,
    args: Value,
) -> Result<T> {
    let result = context.chat.read(tool, args).await?;
    serde_json::from_value(result).map_err(Error::unreadable)
}

/// Splits a text into its first word and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// The id that a command starts with, and what follows it.
pub fn id_and_rest<'a>(context: &CommandContext<'a>) -> Result<(&'a str, &'a str)> {
    match first_word(context.rest) {
        ("", _) => Err(context.wrong_usage()),
        split => Ok(split),
    }
}
