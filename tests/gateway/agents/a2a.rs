//! A2A: tasks, and the YES that their caller cannot give.

use std::time::Duration;

use assent_store::random_token;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{QUESTION, assert_says},
};
use serde_json::{Value, json};

use super::{Client, Site};
use crate::support::TestApp;

async fn peer(site: &Site, scopes: &str) -> Client {
    site.client("/a2a", &site.token("ana", scopes).await)
}

impl Client {
    async fn rpc(&self, method: &str, params: Value) -> Value {
        let request = self
            .post(json!({ "id": 1, "method": method, "params": params }))
            .header("a2a-version", "1.0");
        request.send().await.unwrap().json().await.unwrap()
    }

    async fn task(&self, message: Value) -> Value {
        self.rpc("SendMessage", json!({ "message": message })).await["result"]["task"].take()
    }

    async fn on(&self, method: &str, task: &Value) -> Value {
        self.rpc(method, json!({ "id": task["id"] })).await
    }
}

fn message(part: Value) -> Value {
    json!({ "messageId": random_token(), "role": "ROLE_USER", "parts": [part] })
}

fn saying(text: &str) -> Value {
    message(json!({ "text": text }))
}

fn deploying(service: &str) -> Value {
    message(json!({ "data": { "tool": "deploy", "arguments": { "service": service } } }))
}

fn with(mut message: Value, key: &str, value: &Value) -> Value {
    message[key] = value.clone();
    message
}

#[track_caller]
fn state(task: &Value) -> &str {
    task["status"]["state"]
        .as_str()
        .and_then(|state| state.strip_prefix("TASK_STATE_"))
        .unwrap_or_else(|| panic!("{task}"))
}

async fn only_the_person_approves(site: &Site) {
    let peer = peer(site, "mcp:ask").await;
    site.model.will(ModelReply::deploying(&["api", "web"]));
    let task = peer.task(saying("ship it")).await;
    assert_eq!(state(&task), "INPUT_REQUIRED");
    assert_says(
        &task["status"]["message"].to_string(),
        &["Waiting for ana", "api", "web"],
    );
    site.settle().await;
    assert_says(
        &site.last(&site.ana).text,
        &["Editor", "api", "web", QUESTION],
    );

    assert_eq!(
        state(&peer.task(with(saying("YES"), "taskId", &task["id"])).await),
        "INPUT_REQUIRED"
    );
    peer.task(with(saying("YES"), "contextId", &task["contextId"]))
        .await;
    assert!(site.runs().is_empty());

    site.answer("yes").await;
    let done = peer.on("GetTask", &task).await["result"].take();
    assert_eq!(
        (state(&done), &done["artifacts"][0]["parts"][1]["data"]),
        ("COMPLETED", &json!({ "deployed": "web" }))
    );
    assert_eq!(peer.on("CancelTask", &task).await["error"]["code"], -32002);
    let late = json!({ "message": with(saying("again"), "taskId", &task["id"]) });
    assert_eq!(peer.rpc("SendMessage", late).await["error"]["code"], -32004);

    site.model.will(ModelReply::saying("Both are out."));
    let next = peer
        .task(with(
            saying("how did it go?"),
            "contextId",
            &task["contextId"],
        ))
        .await;
    assert_eq!(
        (state(&next), &next["artifacts"][0]["parts"][0]["text"]),
        ("COMPLETED", &json!("Both are out."))
    );
    assert_says(
        &site.model.last_heard(),
        &["ship it", "Done: ", "how did it go?"],
    );

    let stranger = self::peer(site, "mcp:ask").await;
    assert_eq!(stranger.on("GetTask", &task).await["error"]["code"], -32001);
    stranger
        .task(with(
            saying("what came before?"),
            "contextId",
            &task["contextId"],
        ))
        .await;
    assert!(!site.model.last_heard().contains("ship it"));
}

async fn a_task_is_declined_cancelled_or_run_once(site: &Site) {
    let asking = peer(site, "mcp:ask").await;
    let declined = asking.task(deploying("declined")).await;
    site.answer("no").await;
    assert_eq!(
        state(&asking.on("GetTask", &declined).await["result"]),
        "REJECTED"
    );

    let cancelled = asking.task(deploying("cancelled")).await;
    assert_eq!(
        state(&asking.on("CancelTask", &cancelled).await["result"]),
        "CANCELED"
    );
    site.answer("yes").await;

    let refused = peer(site, "mcp:read")
        .await
        .task(deploying("refused"))
        .await;
    assert_eq!(state(&refused), "FAILED");
    assert_says(
        &refused["status"]["message"].to_string(),
        &["can only read"],
    );

    let writing = peer(site, "mcp:posts:write").await;
    let message = deploying("api");
    let first = writing.task(message.clone()).await;
    let again = writing.task(message).await;
    assert_eq!((state(&first), &first), ("COMPLETED", &again));
    assert_eq!(site.runs(), ["api"]);
}

on_both_databases!(
    &Site::on =>
    only_the_person_approves,
    a_task_is_declined_cancelled_or_run_once
);

#[tokio::test]
async fn a_cancelled_turn_writes_nothing() {
    let site = Site::new().await;
    let peer = peer(&site, "mcp:posts:write").await;
    let (line, release) = ModelReply::deploying(&["api"]).held();
    site.model.will(line);
    let message = saying("ship it");
    let cancelling = async {
        site.model.asked.notified().await;
        let task = peer.task(message.clone()).await;
        assert_eq!(state(&task), "WORKING");
        assert_eq!(
            state(&peer.on("CancelTask", &task).await["result"]),
            "CANCELED"
        );
        drop(release);
    };
    assert_eq!(
        state(&tokio::join!(peer.task(message.clone()), cancelling).0),
        "CANCELED"
    );
    assert!(
        site.node()
            .gate
            .actions(site.acme.id, None, 1)
            .await
            .unwrap()
            .is_empty()
    );
}

#[tokio::test]
async fn a_turn_that_never_ends_fails() {
    let site = Site::new().await;
    let peer = peer(&site, "").await;
    let (line, _release) = ModelReply::saying("…").held();
    site.model.will(line);
    let request =
        json!({ "message": saying("hello"), "configuration": { "returnImmediately": true } });
    let task = peer.rpc("SendMessage", request).await["result"]["task"].take();
    assert_eq!(state(&task), "WORKING");
    site.model.asked.notified().await;
    site.store.clock().advance(Duration::from_mins(16));
    assert_eq!(state(&peer.on("GetTask", &task).await["result"]), "FAILED");
}

#[tokio::test]
async fn without_the_agent_tools_are_still_called_and_bad_requests_are_named() {
    let site = Site::beside(TestApp::new().await, |config| config.agent.enabled = false).await;
    let peer = peer(&site, "").await;
    let read = message(json!({ "data": { "tool": "integrationList" } }));
    assert_eq!(state(&peer.task(read).await), "COMPLETED");
    let card = site
        .http
        .get(site.at("/.well-known/agent-card.json"))
        .send()
        .await
        .unwrap();
    assert_eq!(
        card.json::<Value>().await.unwrap()["skills"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    for (method, params, code) in [
        ("SendMessage", json!({ "message": saying("hello") }), -32005),
        (
            "SendMessage",
            json!({ "message": message(json!({ "url": "https://files.example/a.png" })) }),
            -32005,
        ),
        ("SendMessage", json!({ "message": saying(" ") }), -32602),
        (
            "SendMessage",
            json!({ "message": with(deploying("api"), "messageId", &json!("")) }),
            -32602,
        ),
        ("SendMessage", json!({}), -32602),
        ("GetTask", json!({ "id": "nonesuch" }), -32001),
        ("SendStreamingMessage", json!({}), -32004),
        ("CreateTaskPushNotificationConfig", json!({}), -32003),
        ("Nonesuch", json!({}), -32601),
    ] {
        assert_eq!(
            peer.rpc(method, params.clone()).await["error"]["code"],
            code,
            "{method} {params}"
        );
    }
    let unversioned = peer
        .post(json!({ "id": 1, "method": "message/send" }))
        .send()
        .await
        .unwrap();
    assert_eq!(
        unversioned.json::<Value>().await.unwrap()["error"]["code"],
        -32009
    );
}
