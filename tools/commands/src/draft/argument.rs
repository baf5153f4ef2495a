//! Reads `NAME[:TYPE][=DEFAULT]`.

use assent_base::{
    error::{Error, Result},
    text::one_line,
};
use assent_gate::{check_arguments, read_strings, schema_fault};
use regex::Regex;
use serde_json::{Value, json};

use crate::argument::{Argument, WHOLE_VALUE, schema_of};

const MAX_NAME_CHARS: usize = 64;

pub fn read(typed: &str) -> Result<Argument> {
    let (name, rest) = typed.split_at(typed.find([':', '=']).unwrap_or(typed.len()));
    let name = name.trim();
    require_fit_name(name)?;
    let (kind, default) = match rest.strip_prefix(':') {
        Some(rest) => split_default(rest.trim_start()),
        None => ("text", rest.strip_prefix('=')),
    };
    let schema = schema_for(kind.trim())
        .map_err(|cause| Error::invalid(format!("the argument {name}: {cause}")))?;
    let mut argument = Argument {
        name: name.to_owned(),
        schema,
        is_required: default.is_none(),
    };
    if let Some(default) = default {
        argument.schema["default"] = read_default(&argument, default)?;
    }
    Ok(argument)
}

fn require_fit_name(name: &str) -> Result<()> {
    let is_fit = name.len() <= MAX_NAME_CHARS
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_fit {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "“{}” cannot name an argument: write NAME[:TYPE][=DEFAULT], where NAME starts with a \
         letter and is up to {MAX_NAME_CHARS} of a-z, 0-9, - and _",
        one_line(name)
    )))
}

/// A pattern may hold `=` and `/` itself, so it ends at the first `/=` that leaves a whole one.
fn split_default(typed: &str) -> (&str, Option<&str>) {
    let end_of_type = match typed.strip_prefix('/') {
        Some(pattern) => pattern
            .match_indices("/=")
            .find(|(end, _)| Regex::new(&pattern[..*end]).is_ok())
            .map(|(end, _)| end + "//".len()),
        None => typed.find('='),
    };
    match end_of_type {
        Some(end) => (&typed[..end], Some(&typed[end + 1..])),
        None => (typed, None),
    }
}

fn schema_for(kind: &str) -> Result<Value, String> {
    if let Some(pattern) = kind.strip_prefix('/').and_then(|it| it.strip_suffix('/')) {
        return schema_for_pattern(pattern);
    }
    if kind.contains('|') {
        let mut choices = Vec::new();
        for choice in kind.split('|').map(str::trim) {
            if choice.is_empty() || choices.contains(&choice) {
                return Err("one of its choices is empty, or is there twice".to_owned());
            }
            choices.push(choice);
        }
        return Ok(json!({ "type": "string", "enum": choices }));
    }
    let json_type = match kind.to_lowercase().as_str() {
        "text" | "string" => "string",
        "int" | "integer" => "integer",
        "number" => "number",
        "bool" | "boolean" => "boolean",
        _ => {
            return Err(format!(
                "“{}” is no type; a type is text, int, number, bool, choices between |, or /REGEX/",
                one_line(kind)
            ));
        }
    };
    Ok(json!({ "type": json_type }))
}

fn schema_for_pattern(pattern: &str) -> Result<Value, String> {
    // On its own, so that a stray bracket cannot close the group that goes around it.
    Regex::new(pattern).map_err(|cause| format!("its pattern is unfit: {cause}"))?;
    let (start, end) = WHOLE_VALUE;
    let schema = json!({ "type": "string", "pattern": format!("{start}{pattern}{end}") });
    match schema_fault(&schema) {
        Some(cause) => Err(format!("its pattern is unfit: {cause}")),
        None => Ok(schema),
    }
}

fn read_default(argument: &Argument, typed: &str) -> Result<Value> {
    let name = argument.name.as_str();
    let schema = schema_of(std::slice::from_ref(argument));
    let mut call = json!({ name: typed });
    read_strings(&schema, &mut call);
    if check_arguments(name, &schema, &call).is_err() {
        return Err(Error::invalid(format!(
            "the default “{}” does not fit the argument {argument}",
            one_line(typed)
        )));
    }
    Ok(call[name].take())
}
