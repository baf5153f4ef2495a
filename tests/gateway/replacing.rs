//! On the command line, `add` under a name that exists replaces, and says so.

use assent_testkit::{doubles::model::ModelDouble, world::assert_says};

use crate::{
    ai::home_with,
    support::cli::{json, succeeds},
};

#[tokio::test]
async fn adding_again_says_that_it_replaced_and_switches_nothing_on() {
    let model = ModelDouble::default();
    let home = home_with(&model).await;
    succeeds(&home, "provider disable openai-compatible").await;
    let url = model.serve().await;
    let provider = format!("provider add openai-compatible --set base_url={url}");
    assert_says(
        &succeeds(&home, &provider).await,
        &["Replaced the credentials of openai-compatible", "still off"],
    );

    let media = format!("media add fal --set api_key=k --set base_url={url}");
    let channel = format!("channel add webhook --set url={url} --set secret=0123456789abcdef");
    for add in [media.as_str(), channel.as_str(), "prompt set weekly Hello"] {
        assert!(!succeeds(&home, add).await.contains("Replaced"), "{add}");
        assert_says(&succeeds(&home, add).await, &["Replaced"]);
    }
    succeeds(&home, "media disable fal").await;
    assert_says(&succeeds(&home, &media).await, &["still off"]);

    succeeds(&home, "policy set listPosts --wait 5m").await;
    let policy = json(&home, "policy set listPosts --clear-wait").await;
    assert!(policy["wait_seconds"].is_null(), "{policy}");
    assert_says(
        &succeeds(&home, "provider remove openai-compatible").await,
        &["AI is then off"],
    );
}
