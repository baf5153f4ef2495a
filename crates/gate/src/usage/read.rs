//! Reads typed values into a tool's arguments.

use assent_base::{
    json::{self, MAX_DEPTH, ParseError},
    language::Localized,
};
use assent_core::{catalogue::Phrase, say};
use serde_json::{Map, Value};

use super::{
    describe::{brief, kind_of},
    parameter::{Parameter, spelt},
    words::{self, Word},
};
use crate::{rules::rule_check::closest, tool::Tool};

type Arguments = Map<String, Value>;

/// Reads what follows a tool's name into arguments that fit its schema, or says what is wrong.
pub fn read_arguments(tool: &Tool, typed: &str) -> Result<Value, Phrase> {
    let args = match as_json_object(typed) {
        Some(json) => parse_json(json).map_err(|error| match error {
            ParseError::TooDeep => say::commands::arguments_too_deep(&error),
            ParseError::Inexact(number) => say::commands::number_too_long(&number),
            ParseError::Invalid(_) => say::commands::arguments_not_json(&error),
        })?,
        None => read_words(tool, words::split(typed)?)?.into(),
    };
    tool.check_schema(&args)
        .map_err(|fault| say::usage::does_not_fit(fault.words()))?;
    Ok(args)
}

/// It may be set as code, with its language named.
fn as_json_object(typed: &str) -> Option<&str> {
    let code = typed.trim().trim_matches('`');
    let json = code.trim_start_matches("json").trim();
    json.starts_with('{').then_some(json)
}

fn parse_json(typed: &str) -> Result<Value, ParseError> {
    json::parse(typed.as_bytes()).or_else(|error| {
        // Phones curl quotation marks as they are typed. The prompt shows what was understood.
        let straightened = typed.replace(['“', '”', '„'], "\"");
        json::parse(straightened.as_bytes()).map_err(|_| error)
    })
}

fn read_words(tool: &Tool, words: Vec<Word<'_>>) -> Result<Arguments, Phrase> {
    let root = Parameter::root(&tool.spec.schema);
    let parameters = root.parts();
    let mut args = Arguments::new();
    for word in &words {
        if let Some(name) = word.name {
            set_named(&mut args, &root, name, word)?;
        }
    }

    let mut unfilled = parameters.clone();
    unfilled.retain(|parameter| !args.contains_key(parameter.name));
    // A list at the end takes all the values that are left.
    let last_list = unfilled.last().filter(|last| last.item().is_some());
    let unnamed = words.iter().filter(|word| word.name.is_none());
    for (position, word) in unnamed.enumerate() {
        let parameter = unfilled.get(position).or(last_list);
        let parameter = parameter.ok_or_else(|| say::usage::extra_value(&brief(&word.value)))?;
        set(&mut args, parameter, word)?;
    }

    let mut ordered = Arguments::new();
    for parameter in &parameters {
        // Another tool fills in its own defaults, which its schema may not even accept.
        let default = parameter
            .default_value()
            .filter(|_| tool.is_command || parameter.is_required);
        match args.remove(parameter.name).or_else(|| default.cloned()) {
            Some(value) => _ = ordered.insert(parameter.name.to_owned(), value),
            None if parameter.is_required => {
                return Err(say::usage::missing_argument(&brief(parameter.name)));
            }
            None => {}
        }
    }
    ordered.extend(args);
    Ok(ordered)
}

/// `path` is the name of a part of `parent`, or names between dots that lead to a deeper one.
fn set_named<'a>(
    mut args: &mut Arguments,
    parent: &Parameter<'a>,
    mut path: &'a str,
    word: &Word<'_>,
) -> Result<(), Phrase> {
    let mut parent = parent.clone();
    for _ in 0..MAX_DEPTH {
        if let Some(parameter) = parent.part(path) {
            return set(args, &parameter, word);
        }
        let deeper = path.split_once('.').and_then(|(first, rest)| {
            let object = parent.part(first).filter(|part| part.takes("object"))?;
            Some((object, rest))
        });
        let Some((object, rest)) = deeper else {
            break;
        };
        let entry = args.entry(object.name).or_insert(Map::new().into());
        let repeated = || say::usage::repeated_argument(&brief(object.name));
        args = entry.as_object_mut().ok_or_else(repeated)?;
        parent = object;
        path = rest;
    }
    if let Some(parameter) = parent.undeclared_part(path) {
        return set(args, &parameter, word);
    }
    let names = parent.parts().into_iter().map(|part| part.name);
    Err(match closest(&path.to_lowercase(), names) {
        Some(meant) => say::usage::misspelt_argument(&brief(path), &brief(meant)),
        None => say::usage::unknown_argument(&brief(path)),
    })
}

/// Gives an argument its value, or a list further items.
fn set(args: &mut Arguments, parameter: &Parameter<'_>, word: &Word<'_>) -> Result<(), Phrase> {
    let value = match parameter.item() {
        Some(item) => read_items(&item, word)?.into(),
        None => read_value(parameter, &word.value)?,
    };
    match (args.get_mut(parameter.name), value) {
        (None, value) => _ = args.insert(parameter.name.to_owned(), value),
        (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
        (Some(_), _) => return Err(say::usage::repeated_argument(&brief(parameter.name))),
    }
    Ok(())
}

fn read_items(item: &Parameter<'_>, word: &Word<'_>) -> Result<Vec<Value>, Phrase> {
    let text = word.value.as_str();
    if let Ok(Value::Array(items)) = parse_json(text) {
        return Ok(items);
    }
    if word.is_quoted || text.starts_with('{') {
        return Ok(vec![read_value(item, text)?]);
    }
    if text.starts_with('[') {
        return Err(say::usage::list_in_brackets(&brief(item.name)));
    }
    let pieces = text.split(',').filter(|piece| !piece.is_empty());
    pieces.map(|piece| read_value(item, piece)).collect()
}

fn read_value(parameter: &Parameter<'_>, text: &str) -> Result<Value, Phrase> {
    let choices = parameter.choices();
    let value = if !choices.is_empty() {
        choose(&choices, text)
    } else if parameter.takes("string") || !parameter.has_type() {
        Some(text.into())
    } else {
        read_other_than_text(parameter, text)
    };
    value.ok_or_else(|| {
        let kind = Localized::from_fn(|| kind_of(parameter));
        say::usage::wrong_value(&brief(parameter.name), &kind, &brief(text))
    })
}

/// The choice that is spelt so, or else the only one that differs just in letter case.
fn choose(choices: &[&Value], text: &str) -> Option<Value> {
    if let Some(exact) = choices.iter().find(|choice| spelt(choice) == text) {
        return Some((*exact).clone());
    }
    let lower = text.to_lowercase();
    let mut alike = choices
        .iter()
        .filter(|choice| spelt(choice).to_lowercase() == lower);
    let only = alike.next().filter(|_| alike.next().is_none())?;
    Some((*only).clone())
}

fn read_other_than_text(parameter: &Parameter<'_>, text: &str) -> Option<Value> {
    let value = match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => true.into(),
        "false" | "no" | "off" => false.into(),
        _ => parse_json(text).ok()?,
    };
    let fits = match &value {
        Value::Null => parameter.takes("null"),
        Value::Bool(_) => parameter.takes("boolean"),
        Value::Number(number) => {
            parameter.takes("number") || (parameter.takes("integer") && !number.is_f64())
        }
        Value::Array(_) => parameter.takes("array"),
        Value::Object(_) => parameter.takes("object"),
        Value::String(_) => false,
    };
    fits.then_some(value)
}
