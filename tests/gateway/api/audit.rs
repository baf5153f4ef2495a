//! The filters of History and the audit log, and the rows for an auditor.

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

on_both_databases!(TestApp::on => a_filtered_list_is_paged_to_its_end);

/// The items of every page, two at a time.
async fn walk(client: &Client, path: &str) -> Value {
    let mut items = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = client.get(&format!("{path}&limit=2&cursor={cursor}")).await;
        items.extend(page["items"].as_array().unwrap().clone());
        match page["next"].as_str() {
            Some(next) => cursor = next.to_owned(),
            None => return items.into(),
        }
    }
}

fn services(items: &Value) -> Vec<Value> {
    let service = |steps: &Value| steps[0]["args"]["service"].clone();
    each(items, "steps").iter().map(service).collect()
}

async fn a_filtered_list_is_paged_to_its_end(world: TestApp) {
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = Client::linked(&world, "bob", Role::Member).await;
    world.infra.state().failing = Some("b2".into());
    for number in 1..=4 {
        for (client, initial) in [(&ana, 'a'), (&bob, 'b')] {
            let service = json!({ "service": format!("{initial}{number}") });
            client.ok("POST /tools/deploy", service).await;
        }
        world.pass(Duration::from_hours(24)).await;
    }

    let bobs = "member=BOB&outcome=succeeded&tool=dep*";
    let history = walk(&ana, &format!("/actions?{bobs}")).await;
    assert_eq!(services(&history), ["b4", "b3", "b1"]);
    let rows = walk(&ana, &format!("/audit/actions?{bobs}")).await;
    assert_eq!(services(&rows), ["b1", "b3", "b4"]);
    for path in ["/actions", "/audit/actions"] {
        let one_day = format!("{path}?since=2027-03-02&until=2027-03-02&approver=ana");
        assert_eq!(services(&walk(&ana, &one_day).await), ["a2"], "{path}");
    }

    let entries = walk(
        &ana,
        "/audit?member=bob&kind=action.parked&since=2027-03-02",
    )
    .await;
    assert_eq!(each(&entries, "actor"), ["member:bob"; 3]);
    assert_eq!(walk(&ana, "/audit?kind=actio").await, json!([]));

    let line = "GET /audit/actions.csv?outcome=failed";
    let table = ana.raw(line, String::new()).await;
    assert_eq!(table.headers()["content-type"], "text/csv; charset=utf-8");
    let table = table.text().await.unwrap();
    assert_says(&table, &["id,at,", "bob", "b2", "failed", "disk is full"]);
    assert_eq!(table.lines().count(), 2);
    let refusal = ana.refused("GET /actions?since=soon", Value::Null).await;
    assert_says(&refusal, &["400", "as a date"]);
}
