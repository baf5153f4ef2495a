//! Webhooks that are truly signed, and hold what no platform should send.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    double::{Act, Double},
    rig::Rig,
};

/// Each value in each kind of event is replaced by each odd one in turn. The bot may refuse the
/// event or take it, but must not panic, and must go on hearing.
pub async fn check_damaged_webhooks(rig: Rig<impl Double<Event: Serialize + DeserializeOwned>>) {
    let ana = rig.acquaintance().await;
    let group = rig.double.group().await;
    let odd = json!([
        null,
        true,
        -1,
        1,
        3,
        1e300,
        i64::MAX,
        i64::MIN,
        u64::MAX,
        "",
        "😀é\u{0}",
        "1e400",
        "9".repeat(40),
        [],
        {}
    ]);
    let attach = Act::Attach {
        name: "a.png",
        media_type: "image/png",
        bytes: b"png",
    };
    let mut tried = 0;
    for (place, act) in [
        (&ana.direct, Act::Say("😀 é")),
        (&group, Act::Mention("😀 é")),
        (&ana.direct, attach),
    ] {
        let whole = json!(rig.double.event(&ana, place, act).unwrap());
        for pointer in pointers(&whole) {
            for value in odd.as_array().unwrap() {
                let mut damaged = whole.clone();
                *damaged.pointer_mut(&pointer).unwrap() = value.clone();
                for request in rig
                    .double
                    .deliver(&serde_json::from_value(damaged).unwrap())
                    .await
                {
                    let _ = rig.webhook(&request).await;
                    tried += 1;
                }
            }
        }
    }
    assert!(tried > 100, "only {tried} webhooks were tried");
    rig.hear(&ana, &ana.direct, Act::Say("still there?")).await;
}

/// Of everything within an event, but for its outermost list and objects and their `type`, by which
/// a double sends it.
fn pointers(value: &Value) -> Vec<String> {
    fn below(value: &Value, at: &str) -> Vec<String> {
        let children: Vec<(String, &Value)> = match value {
            Value::Object(fields) => fields
                .iter()
                .map(|(key, child)| (format!("{at}/{key}"), child))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(n, child)| (format!("{at}/{n}"), child))
                .collect(),
            _ => Vec::new(),
        };
        children
            .into_iter()
            .flat_map(|(at, child)| below(child, &at).into_iter().chain([at]))
            .collect()
    }
    match value {
        Value::Array(events) => {
            let of_event = |(n, event)| {
                below(event, &format!("/{n}"))
                    .into_iter()
                    .filter(move |at| *at != format!("/{n}/type"))
            };
            events.iter().enumerate().flat_map(of_event).collect()
        }
        event => below(event, ""),
    }
}
