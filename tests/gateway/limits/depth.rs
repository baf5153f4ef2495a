//! JSON that is nested too deeply, by every way in, and in rows that were stored before there was a
//! limit.

use assent_core::{
    audit,
    audit::{Actor, ExportFormat},
    tenancy::{
        Role, tokens,
        tokens::{NewToken, Scope},
    },
};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{QUESTION, assert_says},
};
use futures::TryStreamExt;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use crate::support::TestApp;

const LIMIT: &str = "64 levels deep";
/// Just past the limit, just short of the parser's own, and past that too.
const TOO_DEEP: [usize; 3] = [65, 124, 200];

fn arguments(levels: usize) -> Value {
    json!({ "service": (1..levels).fold(json!("api"), |inner, _| json!([inner])) })
}

#[tokio::test]
async fn deep_arguments_from_a_person_or_a_model_are_refused_with_the_limit() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for levels in TOO_DEEP {
        assert_says(
            &world
                .say(&ana, &format!("/run deploy {}", arguments(levels)))
                .await,
            &[LIMIT],
        );

        world
            .model
            .will(ModelReply::calling("deploy", arguments(levels)));
        world.model.will(ModelReply::saying("That was too deep."));
        assert_eq!(world.say(&ana, "ship it").await, "That was too deep.");
        let request = world.model.requests().pop().unwrap();
        let result = request["messages"].as_array().unwrap().last().unwrap();
        assert_says(&result.to_string(), &[LIMIT]);
        assert!(
            !request.to_string().contains("[[[["),
            "a provider could refuse every later request"
        );
    }
    assert_says(
        &world.say(&ana, r#"/run deploy {"service": "api"}"#).await,
        &[QUESTION],
    );
}

#[tokio::test]
async fn deep_requests_over_http_are_refused_with_the_limit() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    let member = world.named("ana").await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    for levels in TOO_DEEP {
        let call = json!({ "name": "status", "arguments": arguments(levels) });
        let rpc =
            |method: &str| json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": call });
        for (path, scope, body) in [
            ("/api/v1/tools/status", Scope::Api, arguments(levels)),
            ("/mcp", "mcp:read".parse().unwrap(), rpc("tools/call")),
            ("/a2a", "mcp:read".parse().unwrap(), rpc("SendMessage")),
        ] {
            let new = NewToken {
                name: "script",
                scopes: vec![scope].into(),
                tools: Default::default(),
                lifetime: tokens::DEFAULT_LIFETIME,
            };
            let (_, secret) = world
                .change(async |tx| tokens::create(tx, &member, new).await)
                .await;
            let request = client
                .post(format!("{}{path}", world.url))
                .bearer_auth(secret.expose_secret());
            let request = request
                .header("accept", "application/json, text/event-stream")
                .json(&body);
            let answer = request.send().await.unwrap().text().await.unwrap();
            assert!(
                answer.contains(LIMIT),
                "{path} at {levels} levels: {answer}"
            );
        }
    }
}

#[tokio::test]
async fn an_audit_entry_too_deep_to_parse_is_exported_whole() {
    let world = TestApp::new().await;
    let org = world.acme.id;
    for detail in [
        json!({ "calls": [{ "args": arguments(127) }] }),
        json!({ "after": true }),
    ] {
        world
            .change(async |tx| {
                audit::record(tx, org, Actor::Gateway, "action.parked", detail).await
            })
            .await;
    }
    let exported = audit::export(&world.store, org, ExportFormat::Jsonl)
        .try_concat()
        .await
        .unwrap();
    let exported = String::from_utf8(exported).unwrap();
    let entries: Vec<Value> = exported
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let [.., deep, last] = &entries[..] else {
        panic!("{exported}")
    };
    assert_eq!(deep["detail"].to_string().matches('[').count(), 127);
    assert_says(&deep.to_string(), &["api"]);
    assert_eq!(last["detail"], json!({ "after": true }));
    audit::verify(&world.store, org, None).await.unwrap();
}
