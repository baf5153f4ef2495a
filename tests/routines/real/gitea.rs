//! A real Gitea starts a routine.

use assent_testkit::doubles::model::ModelReply;
use serde_json::{Value, json};

use super::{Office, filled_in, from_manual, matrix};

#[tokio::test]
#[ignore = "needs TEST_MATRIX_URL, TEST_GITEA_URL and TEST_GITEA_TOKEN"]
async fn an_issue_on_gitea_is_posted_and_looked_into() {
    let office = Office::open().await;
    let [gitea, token] =
        ["TEST_GITEA_URL", "TEST_GITEA_TOKEN"].map(|name| std::env::var(name).unwrap());
    let call = async |path: &str, body: Value| {
        let request = office.world.http.post(format!("{gitea}/api/v1/{path}"));
        let answer = request.bearer_auth(&token).json(&body).send().await;
        answer.unwrap().error_for_status().unwrap();
    };
    let repository = format!("shop-{:x}", rand::random::<u32>());
    call("user/repos", json!({ "name": repository })).await;
    let added = office.shell(from_manual("GitHub and Gitea", "sh")).await;
    let hook = filled_in(from_manual("GitHub and Gitea", "json"), &added);
    call(
        &format!("repos/ana/{repository}/hooks"),
        serde_json::from_str(&hook).unwrap(),
    )
    .await;

    office
        .world
        .model
        .will(ModelReply::saying("It is the new index."));
    let issue = json!({ "title": "Checkout is slow", "body": "Since Tuesday's release." });
    call(&format!("repos/ana/{repository}/issues"), issue).await;
    let posted = office.hears("Checkout is slow").await;
    let expected = format!(
        "🔔 ana/{repository}: issues opened, by ana\n│ #1 Checkout is slow\n│ {gitea}/ana/{repository}/issues/1"
    );
    assert_eq!(matrix::body(&posted), expected);
    let answer = office.hears("It is the new index.").await;
    assert_eq!(*matrix::thread_of(&answer), posted["event_id"]);
    assert!(
        office
            .world
            .model
            .last_heard()
            .contains("Since Tuesday's release.")
    );
}
