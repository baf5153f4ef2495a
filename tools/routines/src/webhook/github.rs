//! GitHub's events, and Gitea's, which have the same form.

use assent_base::error::{Error, Result};
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::event::{self, Event, Identity, Payload};
use crate::{say, seen};

/// The objects that an event can be about, the most particular first.
const SUBJECTS: [&str; 11] = [
    "pull_request",
    "issue",
    "discussion",
    "release",
    "workflow_job",
    "workflow_run",
    "check_run",
    "check_suite",
    "deployment_status",
    "deployment",
    "alert",
];
const LISTED_COMMITS: usize = 5;

/// `kind` and `delivery` are from the request's headers.
pub fn read(body: &str, kind: Option<&str>, delivery: Option<&str>) -> Result<Payload> {
    let kind = kind.ok_or_else(|| Error::invalid("it has no X-GitHub-Event header"))?;
    let payload = Value::Object(parse(body)?);
    let source = text(&payload, "/repository/full_name").or(text(&payload, "/organization/login"));
    let source = source.unwrap_or("GitHub");
    let event = if kind == "ping" {
        Event {
            headline: say::forge_connected(source).into(),
            details: Vec::new(),
            data: None,
        }
    } else {
        let mut what = kind.replace('_', " ");
        what.extend(text(&payload, "/action").map(|action| format!(" {action}")));
        let sender = text(&payload, "/sender/login").unwrap_or("?");
        Event {
            headline: say::forge_event(source, &what, sender).into(),
            details: details(&payload),
            data: Some(json!({ "event": kind, "payload": shortened(&payload) }).to_string()),
        }
    };
    let identity = Identity {
        key: delivery.unwrap_or(body).to_owned(),
        keep_for: seen::WEEK,
    };
    Ok(Payload::Event { event, identity })
}

/// GitHub sends a form unless it is told to send JSON.
fn parse(body: &str) -> Result<Map<String, Value>> {
    match form_urlencoded::parse(body.as_bytes()).next() {
        Some((field, json)) if field == "payload" => event::parse(&json),
        _ => event::parse(body),
    }
}

fn text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str().filter(|it| !it.is_empty())
}

fn details(payload: &Value) -> Vec<String> {
    let mut subjects = SUBJECTS.iter().map(|name| &payload[*name]);
    let subject = subjects.find(|it| it.is_object()).unwrap_or(payload);
    let first_of = |pointers: &[&str]| pointers.iter().find_map(|pointer| text(subject, pointer));
    let mut lines = Vec::new();
    if let Some(title) = first_of(&["/title", "/name", "/tag_name", "/context", "/ref"]) {
        lines.push(match subject["number"].as_u64() {
            Some(number) => format!("#{number} {title}"),
            None => title.to_owned(),
        });
    }
    lines.extend(first_of(&["/conclusion", "/description"]).map(str::to_owned));
    lines.extend(text(payload, "/comment/body").map(str::to_owned));
    let commits = payload["commits"].as_array().into_iter().flatten();
    let titles = commits.filter_map(|commit| text(commit, "/message")?.lines().next());
    lines.extend(titles.take(LISTED_COMMITS).map(str::to_owned));
    let link = first_of(&["/html_url", "/compare", "/compare_url", "/target_url"]);
    lines.extend(
        text(payload, "/comment/html_url")
            .or(link)
            .map(str::to_owned),
    );
    lines
}

/// Most of a payload is the API's addresses, and whole accounts and repositories where a name does.
fn shortened(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(shortened).collect(),
        Value::Object(fields) => match fields.get("login").or(fields.get("full_name")) {
            Some(name) => name.clone(),
            None => {
                let kept = fields.iter().filter(|(key, value)| is_kept(key, value));
                let kept = kept.map(|(key, value)| (key.clone(), shortened(value)));
                Value::Object(kept.collect())
            }
        },
        other => other.clone(),
    }
}

fn is_kept(key: &str, value: &Value) -> bool {
    let is_api_address = key.ends_with("url") && !["html_url", "target_url"].contains(&key);
    !value.is_null() && !is_api_address && !["node_id", "_links"].contains(&key)
}
