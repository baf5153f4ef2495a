//! A log that is longer than a batch, in the form that earlier versions wrote.

use assent_core::audit::{self, Actor};
use assent_gate::history::{ActionLog, ActionQuery};
use assent_store::RandomId;
use assent_testkit::on_both_databases;
use futures::TryStreamExt;
use serde_json::{Value, json};

use super::{pick, rows};
use crate::support::TestApp;

const ACTIONS: usize = 520;

on_both_databases!(TestApp::on => rows_keep_their_order_however_late_an_action_ends);

/// The first action ends last, the second never does, and each other ends after the next has begun.
fn entries() -> Vec<(&'static str, Value)> {
    let ids = Vec::from_iter((0..ACTIONS).map(|_| RandomId::generate().to_string()));
    let ending = |id: &String| {
        let steps = json!([{ "tool": "deploy", "outcome": { "succeeded": "" } }]);
        let yes = json!({ "action": id, "verdict": "Yes", "via": "slack", "account": "U1" });
        let end = json!({ "action": id, "steps": steps, "why": "" });
        [("action.decided", yes), ("action.succeeded", end)]
    };
    let mut entries = Vec::new();
    for (number, id) in ids.iter().enumerate() {
        let calls = json!([{ "tool": "deploy", "args": { "number": number } }]);
        let detail = json!({ "action": id, "via": "slack", "calls": calls, "prompt": "" });
        entries.push(("action.parked", detail));
        if number > 2 {
            entries.extend(ending(&ids[number - 1]));
        }
    }
    entries.extend(ending(&ids[ACTIONS - 1]));
    entries.extend(ending(&ids[0]));
    entries
}

async fn rows_keep_their_order_however_late_an_action_ends(world: TestApp) {
    let org = &world.acme;
    world
        .change(async |tx| {
            for (event, detail) in entries() {
                audit::record(tx, org.id, Actor::Member("ana"), event, detail).await?;
            }
            Ok(())
        })
        .await;

    let found = rows(&world, json!({})).await;
    assert_eq!(found.len(), ACTIONS);
    for (number, row) in found.iter().enumerate() {
        assert_eq!(row["steps"][0]["args"]["number"], number);
        let expected = match number {
            1 => json!(["slack", [], "unknown"]),
            _ => json!(["slack", ["ana"], "succeeded"]),
        };
        assert_eq!(pick(row, "where approved_by outcome"), expected, "{number}");
    }

    let query = ActionQuery::default();
    let log = ActionLog::open(&world.store, org, &query, None);
    let log = log.await.unwrap();
    let after = found[497]["entry"].as_i64().unwrap();
    assert_eq!(
        json!(log.page(after, 5).await.unwrap()),
        json!(found[498..503])
    );
    let sizes = log.pages().map_ok(|batch| batch.len());
    assert_eq!(sizes.try_collect::<Vec<_>>().await.unwrap(), [500, 20]);
}
