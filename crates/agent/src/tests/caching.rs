//! Consecutive requests start alike, so that a provider can cache what they share.

use std::time::Duration;

use assent_testkit::{
    doubles::model::{ModelReply, ModelRequest},
    store::TestStore,
};
use serde_json::json;

use super::fixture::Setup;

/// The tools and then each message, in the order that a provider reads them.
fn parts(request: &ModelRequest) -> Vec<String> {
    let messages = request.body["messages"].as_array().unwrap();
    let all = [&request.body["tools"]].into_iter().chain(messages);
    all.map(ToString::to_string).collect()
}

/// Whether `later` starts with all that came before the question of `earlier`.
fn shares_its_history(earlier: &ModelRequest, later: &ModelRequest) -> bool {
    let mut before_question = parts(earlier);
    before_question.pop();
    parts(later).starts_with(&before_question)
}

#[tokio::test]
async fn the_time_and_a_pending_request_change_only_the_latest_message() {
    let test = TestStore::sqlite().await;
    let mut world = Setup::FLAT.on(&test).await;
    world.ask("hello", [ModelReply::saying("Hi.")]).await;
    let script = [
        ModelReply::calling("status", json!({})),
        ModelReply::saying("Green."),
    ];
    let look_up = world.ask("is it up?", script).await.seen;
    assert!(parts(&look_up[1]).starts_with(&parts(&look_up[0])));

    world.store.clock().advance(Duration::from_mins(5));
    world.pending = Some("Deploy (service: api)".into());
    let next = &world.ask("sure?", [ModelReply::saying("Yes.")]).await.seen[0];
    assert!(look_up[0].holds("Hi.") && shares_its_history(&look_up[0], next));
    assert!(next.situation().contains("09:05") && next.situation().contains("Deploy"));
    assert!(!next.holds("09:00"));
}

#[tokio::test]
async fn a_full_history_changes_its_start_once_in_ten_turns() {
    let test = TestStore::sqlite().await;
    let world = Setup::FLAT.on(&test).await;
    let mut requests = Vec::new();
    for number in 0..53 {
        let question = format!("question {number}.");
        let played = world.ask(&question, [ModelReply::saying("Quite.")]).await;
        requests.extend(played.seen);
    }

    let starts_anew = |&at: &usize| !shares_its_history(&requests[at - 1], &requests[at]);
    let changes: Vec<_> = (1..requests.len()).filter(starts_anew).collect();
    assert_eq!(changes, [41, 51]);
    let oldest = |at: usize| requests[at].texts("user").remove(0);
    assert_eq!(
        [40, 41, 51].map(oldest),
        ["question 0.", "question 10.", "question 20."]
    );
}
