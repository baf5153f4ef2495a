//! Any JSON.

use std::time::Duration;

use assent_base::error::Result;
use assent_gate::Preview;
use serde_json::{Value, json};

use super::event::{self, Event, Identity, Payload};
use crate::{say, seen};

/// The same body within this time is taken for a retry. Later it is news again, like the next
/// night's `{"backup": "failed"}`.
const SAME_BODY_WITHIN: Duration = Duration::from_mins(10);
const LISTED_FIELDS: usize = 15;

pub fn read(body: &str, routine: &str, idempotency_key: Option<&str>) -> Result<Payload> {
    let value = match event::parse::<Value>(body)? {
        object @ Value::Object(_) => object,
        other => json!({ "value": other }),
    };
    let fields = Preview::new("").arguments(&value).fields;
    let listed = fields.iter().take(LISTED_FIELDS);
    let mut details: Vec<_> = listed
        .map(|it| format!("{}: {}", it.label, it.value))
        .collect();
    if fields.len() > LISTED_FIELDS {
        details.push(say::and_more(fields.len() - LISTED_FIELDS).into());
    }
    let event = Event {
        headline: say::json_event(routine).into(),
        details,
        data: Some(value.to_string()),
    };
    let identity = match idempotency_key {
        Some(key) => Identity {
            key: key.to_owned(),
            keep_for: seen::WEEK,
        },
        None => Identity {
            key: body.to_owned(),
            keep_for: SAME_BODY_WITHIN,
        },
    };
    Ok(Payload::Event { event, identity })
}
