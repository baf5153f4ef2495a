//! Any value reaches a real program, a path, a query, a header and a JSON body as that one value,
//! or is refused. The values come from a fixed seed.

use assent_commands::Draft;
use assent_core::tenancy::Role;
use assent_gate::{Caller, ErrorCode, Mode};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{Endpoint, Scripts, add, http_tool, named};
use crate::support::TestApp;

const CASES: usize = 150;
/// What means something to a shell, an address, JSON, a header or a template.
const PIECES: &[&str] = &[
    "",
    " ",
    "\t",
    "\n",
    "\r\n",
    "\0",
    "\r",
    "\u{1b}[2J",
    "-",
    "--",
    ".",
    "..",
    "/",
    "\\",
    "%",
    "%2e",
    "%2F",
    "?",
    "#",
    "&",
    "=",
    "+",
    ";",
    ":",
    "@",
    ",",
    "'",
    "\"",
    "`",
    "$(id)",
    "$HOME",
    "*",
    "|",
    "{",
    "}",
    "{value}",
    "{other}",
    "\\u0041",
    "é",
    "日本",
    "🔥",
    "\u{202e}",
    "a",
    "null",
    "1",
];

/// Each piece alone, and then mixtures of them with any characters at all.
fn values() -> Vec<String> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut values: Vec<_> = PIECES.iter().map(|piece| piece.to_string()).collect();
    while values.len() < CASES {
        let mut value = String::new();
        for _ in 0..rng.random_range(2..7) {
            if rng.random_bool(0.1) {
                value.push(rng.random());
            } else {
                value.push_str(PIECES.choose(&mut rng).unwrap());
            }
        }
        values.push(value);
    }
    values
}

/// Calls the tool with each value, and has `arrived` check each that is not refused. Exactly those
/// that are `unfit` must be refused.
async fn check(draft: Draft, unfit: fn(&str) -> bool, arrived: impl Fn(&str)) {
    let world = TestApp::new().await;
    let draft = Draft {
        is_read_only: true,
        ..draft
    };
    add(&world, &draft).await;
    world.member("ana", Role::Member).await;
    let caller = Caller {
        member: world.named("ana").await,
        mode: Mode::User(None),
    };
    for value in values() {
        let call = json!({ "value": value, "other": "o" });
        let refusal = world.node().gate.call(&caller, "ship", call).await.err();
        let expected = unfit(&value).then_some(ErrorCode::InvalidArguments);
        assert_eq!(refusal.map(|it| it.code), expected, "{value:?}");
        if expected.is_none() {
            arrived(&value);
        }
    }
}

const ARGUMENTS: &[&str] = &["value", "other"];

/// Tabs and line ends are text.
fn has_control(value: &str) -> bool {
    let rest = value.replace("\r\n", "").replace(['\t', '\n'], "");
    rest.contains(char::is_control)
}

fn decoded(query: &str) -> Vec<(String, String)> {
    url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect()
}

#[tokio::test]
async fn in_a_programs_arguments_and_environment() {
    let scripts = Scripts::new();
    scripts.script("keep.sh", r#"printf '%s\0' "$@" "$VALUE" > got"#);
    let draft = Draft {
        env: vec![named("VALUE", "{value}")],
        ..scripts.tool(ARGUMENTS, "./keep.sh {value} --tag={value}. {other}")
    };
    let unfit = |value: &str| value.starts_with('-') || has_control(value);
    check(draft, unfit, |value| {
        let expected = format!("{value}\0--tag={value}.\0o\0{value}\0");
        assert_eq!(scripts.read("got"), expected);
    })
    .await;
}

#[tokio::test]
async fn in_a_path() {
    let endpoint = Endpoint::start().await;
    let call = format!("GET {}/a/{{value}}/{{other}}", endpoint.url);
    let unfit = |value: &str| ["", ".", ".."].contains(&value);
    check(http_tool(ARGUMENTS, &call), unfit, |value| {
        let uri = endpoint.take().remove(0).uri;
        let segments = uri.path().split('/');
        let segments: Vec<_> = segments
            .map(|it| decoded(&format!("={it}")).remove(0).1)
            .collect();
        assert_eq!(segments, ["", "a", value, "o"]);
        assert_eq!(uri.query(), None);
    })
    .await;
}

#[tokio::test]
async fn in_a_query_and_a_json_body() {
    let endpoint = Endpoint::start().await;
    let call = format!("POST {}/a?v={{value}}&o={{other}}", endpoint.url);
    let draft = Draft {
        body: Some(r#"{"bare": [{value}], "in": "\"{value}\\", "o": {"o": {other}}}"#.into()),
        ..http_tool(ARGUMENTS, &call)
    };
    check(
        draft,
        |_| false,
        |value| {
            let request = endpoint.take().remove(0);
            let pairs = json!(decoded(request.uri.query().unwrap()));
            assert_eq!(pairs, json!([["v", value], ["o", "o"]]));
            let body: Value = serde_json::from_str(&request.body).unwrap();
            let quoted = format!("\"{value}\\");
            assert_eq!(
                body,
                json!({ "bare": [value], "in": quoted, "o": { "o": "o" } })
            );
        },
    )
    .await;
}

#[tokio::test]
async fn in_a_header() {
    let endpoint = Endpoint::start().await;
    let draft = Draft {
        headers: vec![named("X-Value", "{value}"), named("X-Other", "{other}")],
        ..http_tool(ARGUMENTS, &endpoint.url)
    };
    let unfit = |value: &str| value.contains(char::is_control) || value.trim() != value;
    check(draft, unfit, |value| {
        let headers = endpoint.take().remove(0).headers;
        assert_eq!(headers["x-value"].as_bytes(), value.as_bytes());
        assert_eq!(headers["x-other"], "o");
    })
    .await;
}
