//! A token that is limited to some tools.

use assent_core::tenancy::ToolLimit;
use assent_testkit::{doubles::model::ModelReply, world::assert_says};
use serde_json::json;

use super::{Site, refusal};

#[tokio::test]
async fn over_mcp_it_lists_and_calls_only_those() {
    let site = Site::new().await;
    let token = site
        .token_for("ana", "mcp:ask", ToolLimit::only(["stat*"]))
        .await;
    let client = site.client("/mcp", &token);
    let listed = client.tools().await;
    assert_eq!(
        Vec::from_iter(listed.iter().map(|tool| &tool["name"])),
        ["status"]
    );
    let api = || json!({ "service": "api" });
    assert_eq!(
        client.call("status", api()).await["result"]["isError"],
        false
    );
    assert_says(
        refusal(&client.call("deploy", api()).await),
        &["token's tools"],
    );
}

#[tokio::test]
async fn over_a2a_the_agent_has_only_those() {
    let site = Site::new().await;
    let token = site
        .token_for("ana", "mcp:ask", ToolLimit::only(["status"]))
        .await;
    site.say(&site.ana, "!remember I am away on Tuesdays").await;
    assert_says(&site.say(&site.ana, "yes").await, &["Done:"]);
    site.model.will_all([
        ModelReply::deploying(&["api"]),
        ModelReply::saying("I can't."),
    ]);
    let message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": "ship" }] });
    let call = json!({ "id": 1, "method": "SendMessage", "params": { "message": message } });
    let request = site
        .client("/a2a", &token)
        .post(call)
        .header("a2a-version", "1.0");
    let answer = request.send().await.unwrap().text().await.unwrap();
    assert_says(&answer, &["TASK_STATE_COMPLETED"]);
    assert_eq!(site.model.last().tools(), ["status"]);
    assert!(!site.model.last().holds("Tuesdays"), "her memories");
}
