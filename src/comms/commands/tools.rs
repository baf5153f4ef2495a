//! Commands that list and call tools with no model between.

use assent_base::{
    error::{Error, Result},
    json,
    json::ParseError,
    text::clip,
};
use assent_core::files::spell_size;
use assent_gate::{Call, Preview};
use serde_json::{Value, json};

use super::{Context, Response};

const MAX_LISTED: usize = 100;
const MAX_RESULT_CHARS: usize = 6000;

pub async fn list(context: &Context<'_>) -> Result<Response> {
    let prefix = context.turn.prefix();
    let word = context.rest.to_lowercase();
    let mut tools = context.turn.comms.gate.offered(context.caller).await?;
    if let Some(tool) = tools
        .iter()
        .find(|tool| tool.name().eq_ignore_ascii_case(&word))
    {
        let kind = if tool.is_write() {
            "asks first"
        } else {
            "runs at once"
        };
        let about = Preview::new(format!("{} ({kind})", tool.name()))
            .field("About", &tool.spec.description);
        return Ok(Response::Say(clip(
            &about.field("Arguments", &tool.spec.schema).in_full(),
            MAX_RESULT_CHARS,
        )));
    }
    tools.retain(|tool| tool.name().to_lowercase().contains(&word));
    if tools.is_empty() {
        return Err(Error::not_found("no tool that you may use has such a name"));
    }
    let section = |title: &str, writes: bool| {
        let names: Vec<_> = tools
            .iter()
            .filter(|tool| tool.is_write() == writes)
            .map(|tool| tool.name())
            .collect();
        let more = names
            .len()
            .checked_sub(MAX_LISTED)
            .filter(|more| *more > 0)
            .map(|more| format!(", and {more} more"));
        let shown = names.get(..MAX_LISTED).unwrap_or(&names).join(", ");
        (!names.is_empty()).then(|| format!("{title}: {shown}{}\n\n", more.unwrap_or_default()))
    };
    let sections: String = [section("Run at once", false), section("Ask first", true)]
        .into_iter()
        .flatten()
        .collect();
    Ok(Response::Say(format!(
        "{sections}{prefix}tools NAME describes one, and {prefix}run NAME {{json}} calls it."
    )))
}

pub async fn run(context: &Context<'_>) -> Result<Response> {
    let (name, typed) = context.rest.split_at(
        context
            .rest
            .find(|c: char| c.is_whitespace() || c == '{')
            .unwrap_or(context.rest.len()),
    );
    if name.is_empty() {
        return Err(context.usage());
    }
    let tools = context.turn.comms.gate.offered(context.caller).await?;
    let exact = tools.iter().find(|tool| tool.name() == name);
    let known = exact.or_else(|| {
        tools
            .iter()
            .find(|tool| tool.name().eq_ignore_ascii_case(name))
    });
    let tool = known.map_or(name, |tool| tool.name()).to_owned();
    Ok(Response::Call(vec![Call {
        tool,
        args: arguments(typed)?,
    }]))
}

fn arguments(typed: &str) -> Result<Value> {
    let typed = typed
        .trim()
        .trim_matches('`')
        .trim_start_matches("json")
        .trim();
    if typed.is_empty() {
        return Ok(json!({}));
    }
    // Phones curl quotation marks as they are typed. The prompt shows what was understood.
    let straightened = || json::parse(typed.replace(['“', '”', '„'], "\"").as_bytes());
    json::parse(typed.as_bytes()).or_else(|error| {
        straightened().map_err(|_| match error {
            ParseError::TooDeep => {
                Error::invalid(format!("the arguments are too deeply nested: {error}"))
            }
            ParseError::Invalid(_) => {
                Error::invalid(format!("the arguments are not JSON: {error}"))
            }
        })
    })
}

pub fn show(tool: &str, result: &Value) -> String {
    let mut room = MAX_RESULT_CHARS;
    let start = start_of(result, &mut room);
    let fields = if start.is_object() {
        start
    } else {
        json!({ "result": start })
    };
    let text = Preview::new(format!("From {tool}:"))
        .arguments(&fields)
        .in_full();
    if room > 0 && text.chars().nth(MAX_RESULT_CHARS).is_none() {
        return text;
    }
    let size = spell_size(result.to_string().len() as u64);
    format!(
        "{}\n(The rest is not shown. The whole result is {size}.)",
        clip(&text, MAX_RESULT_CHARS)
    )
}

/// Enough of `value` to fill `room` characters, so that the rest of a large result is never laid
/// out.
fn start_of(value: &Value, room: &mut usize) -> Value {
    *room = room.saturating_sub(1);
    match value {
        Value::String(text) => {
            let start = clip(text, *room);
            *room = room.saturating_sub(start.chars().count());
            start.into()
        }
        Value::Array(items) => items
            .iter()
            .map_while(|item| (*room > 0).then(|| start_of(item, room)))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .map_while(|(key, entry)| (*room > 0).then(|| (key, start_of(entry, room))))
            .collect(),
        other => other.clone(),
    }
}

#[test]
fn a_large_result_is_shown_from_its_start_with_its_size() {
    let shown = show(
        "logs",
        &json!({ "lines": vec![json!({ "at": 1, "text": "ok" }); 50_000] }),
    );
    assert!(
        shown.starts_with("From logs:\nlines 1 › at: 1\nlines 1 › text: ok\n"),
        "{shown}"
    );
    assert!(
        shown.contains("The rest is not shown") && shown.chars().count() < MAX_RESULT_CHARS + 100,
        "{shown}"
    );
    assert_eq!(show("logs", &json!("ok")), "From logs:\nresult: ok");
}
