//! `assent media`, as the manual gives it.

use assent_testkit::world::assert_says;
use serde_json::json;
use tempfile::TempDir;

use crate::support::cli::{fails, json, succeeds};

#[tokio::test]
async fn an_operator_sets_up_media() {
    let home = &TempDir::new().unwrap();
    assert_says(
        &succeeds(home, "media providers").await,
        &["openai", "image, stt", "unsplash"],
    );
    succeeds(home, "org create acme").await;
    assert_says(
        &fails(home, "media add dalle").await,
        &["no media provider", "openai"],
    );
    assert_says(&fails(home, "media add fal").await, &["api_key is missing"]);
    assert_says(
        &fails(home, "media use fal image").await,
        &["fal is not set up"],
    );
    for provider in ["OpenAI", "fal"] {
        let added = succeeds(
            home,
            &format!(
                "media add {provider} --set api_key=hunter2 --set base_url=http://127.0.0.1:9"
            ),
        )
        .await;
        assert!(
            added.starts_with("Added") && !added.contains("hunter2"),
            "{added}"
        );
    }
    succeeds(
        home,
        "media use fal IMAGE --model a/b --price $0.1 --input steps=4 --input seed=1 --org acme",
    )
    .await;
    succeeds(home, "media set fal image --input seed=").await;
    let listed = json(home, "media list").await;
    let usual = listed
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["operation"] == "image" && row["usual"] == true)
        .unwrap();
    assert_eq!(
        json!([
            usual["provider"],
            usual["model"],
            usual["price"],
            usual["inputs"]
        ]),
        json!(["fal", "a/b", "$0.10", ["steps=4"]])
    );
    assert_says(
        &fails(home, "media set openai video").await,
        &["openai has no video"],
    );
    assert_says(
        &succeeds(home, "media models fal image").await,
        &["fal-ai/flux/schnell"],
    );

    succeeds(home, "media cap --pictures 200 --videos 5").await;
    let caps = json(home, "media cap --videos none").await;
    assert_eq!(json!([caps[0]["cap"], caps[1]["cap"]]), json!([200, null]));
    succeeds(home, "media remove fal").await;
    assert_eq!(json(home, "media list").await[0]["usual"], true);
    assert_says(&succeeds(home, "audit list").await, &["media.removed"]);
}
