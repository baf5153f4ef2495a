//! An admin's own HTTP tools.

use assent::{admin, admin::Admin, comms::reserved_names};
use assent_commands::{Draft, TypedTarget};
use assent_core::tenancy::Role;
use assent_gate::pack::Inventory;
use assent_testkit::{loopback, on_both_databases, world::assert_says};
use futures::FutureExt;
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

const ADD: &str = "POST /custom-tools";

/// It is never called, so its name is never looked up.
fn flag() -> Value {
    json!({
        "name": "flag",
        "http": "PUT https://flags.invalid/flags/{name}",
        "args": ["name", "on:bool"],
        "headers": { "Authorization": "Bearer hush-hush" },
        "body": r#"{"enabled": {on}}"#,
    })
}

fn flag_with(key: &str, value: Value) -> Value {
    let mut tool = flag();
    tool[key] = value;
    tool
}

on_both_databases!(&TestApp::on => adding_waits_for_a_second_person_and_removing_does_not);

async fn adding_waits_for_a_second_person_and_removing_does_not(world: &TestApp) {
    let ana = Client::linked(world, "ana", Role::Admin).await;
    let bob = Client::linked(world, "bob", Role::Admin).await;
    assert_eq!(ana.ok(ADD, flag()).await["replaced"], false);
    world.require_approvals(2).await;

    let (status, answer) = ana.send(ADD, flag_with("read_only", true.into())).await;
    assert_eq!(status, 202);
    let shown = [
        "Replace the tool flag",
        "with no YES",
        "PUT https://flags.invalid/flags/{name}",
    ];
    assert_says(&answer.to_string(), &shown);
    assert_eq!(each(&ana.get("/custom-tools").await["items"], "reads"), [0]);
    let approve = format!(
        "POST /actions/{}/approve",
        answer["action"]["id"].as_str().unwrap()
    );
    assert_eq!(bob.ok(&approve, Value::Null).await["state"], "succeeded");
    assert_eq!(each(&ana.get("/custom-tools").await["items"], "reads"), [1]);
    for path in ["/custom-tools", "/actions", "/audit", "/tools"] {
        assert!(!ana.get(path).await.to_string().contains("hush"), "{path}");
    }

    ana.ok("DELETE /custom-tools/flag", Value::Null).await;
    assert_eq!(ana.get("/custom-tools").await["items"], json!([]));
}

#[tokio::test]
async fn an_admin_reaches_no_private_address_file_or_program() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let (listener, url) = loopback::bind().await;
    for (key, value, cause) in [
        (
            "http",
            json!(format!("PUT {url}/{{name}}")),
            "not a public address",
        ),
        ("headers", json!({ "Authorization": "@token.txt" }), "@FILE"),
        ("body", json!("@body.json"), "@FILE"),
        ("preview", json!("echo {name}"), "403"),
        ("name", json!("help"), "chat command"),
    ] {
        assert_says(&ana.refused(ADD, flag_with(key, value)).await, &[cause]);
    }

    let by_name = url.replace("127.0.0.1", "localhost");
    ana.ok(
        ADD,
        json!({ "name": "peek", "http": by_name, "read_only": true }),
    )
    .await;
    assert_says(
        &ana.refused("POST /tools/peek", json!({})).await,
        &["not a public address"],
    );
    assert!(listener.accept().now_or_never().is_none());
}

#[tokio::test]
async fn the_operators_program_is_not_an_admins_to_replace_or_remove() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let program = Draft {
        name: "Flag".into(),
        about: None,
        is_read_only: false,
        timeout: None,
        arguments: Vec::new(),
        target: TypedTarget::Program(vec![env!("CARGO_BIN_EXE_assent").into()]),
        preview: None,
        headers: Vec::new(),
        body: None,
        env: Vec::new(),
        folder: std::env::temp_dir(),
    };
    let operator = Admin::operator(&world.store, &world.acme);
    let reserved = reserved_names(&Inventory::empty(&world.store));
    let added = admin::custom_tools::add(&operator, &reserved, &program).await;
    added.unwrap().result.into_made().unwrap();
    assert_says(&ana.refused(ADD, flag()).await, &["only the operator"]);
    let removal = ana.refused("DELETE /custom-tools/flag", Value::Null).await;
    assert_says(&removal, &["403", "only the operator"]);
}
