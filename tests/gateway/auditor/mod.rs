//! One row for each action, as an auditor gets it.

mod command_line;
mod long_logs;
mod rows;

use assent_gate::history::{ActionLog, ActionQuery};
use futures::TryStreamExt;
use serde_json::{Value, json};

use crate::support::TestApp;

/// The operator's rows, for filters such as `{"member": "ana"}`.
async fn rows(world: &TestApp, filters: Value) -> Vec<Value> {
    let query: ActionQuery = serde_json::from_value(filters).unwrap();
    let log = ActionLog::open(&world.store, &world.acme, &query, None);
    let rows = log.await.unwrap().pages().try_concat().await.unwrap();
    rows.iter().map(|row| json!(row)).collect()
}

/// The service that each row's first step deploys.
async fn services(world: &TestApp, filters: Value) -> Vec<Value> {
    let rows = rows(world, filters).await;
    let service = |row: &Value| row["steps"][0]["args"]["service"].clone();
    rows.iter().map(service).collect()
}

/// These fields of a row, in this order.
fn pick(row: &Value, fields: &str) -> Value {
    fields.split(' ').map(|field| row[field].clone()).collect()
}

fn deploy_command(service: &str) -> String {
    format!("/run deploy {}", json!({ "service": service }))
}
