//! What the gateway says, stores and publishes, compared with recorded snapshots.

use assent_core::tenancy::Role;
use assent_store::Sealed;
use assent_testkit::{doubles::model::ModelReply, world::Person};
use serde_json::{Value, json};

use crate::support::TestApp;

/// The id of the only action so far.
async fn action_id(world: &TestApp) -> String {
    world
        .store
        .read("SELECT id FROM actions")
        .one()
        .await
        .unwrap()
}

/// The only action so far, as it is stored, with its random ids masked.
async fn stored_action(world: &TestApp) -> String {
    let id = action_id(world).await;
    let body: Sealed = world
        .store
        .read("SELECT body FROM actions")
        .one()
        .await
        .unwrap();
    let action: Value = world
        .store
        .vault()
        .open(&format!("action:{id}"), &body)
        .unwrap();
    let ana = world.named("ana").await;
    format!("{action:#}")
        .replace(&id, "[action]")
        .replace(&world.acme.id.to_string(), "[org]")
        .replace(&ana.id.to_string(), "[member]")
}

/// Says something, and returns it with each message that the bot sends in answer.
async fn exchange(world: &TestApp, person: &Person, text: &str) -> String {
    let before = world.posted(&person.place).len();
    world.say(person, text).await;
    let mut transcript = format!("--- ana\n{text}\n");
    for posted in &world.posted(&person.place)[before..] {
        let buttons = if posted.buttons.is_some() {
            ", with buttons"
        } else {
            ""
        };
        transcript.push_str(&format!("--- bot{buttons}\n{}\n", posted.text));
    }
    transcript
}

#[tokio::test]
async fn a_write_its_prompt_a_yes_and_the_receipt_read_as_recorded() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.model.will(ModelReply::deploying(&["api", "web"]));
    let asked = exchange(&world, &ana, "Ship the api and the web site.").await;
    let prompt = world.last(&ana);
    world.model.will(ModelReply::saying("Both are live."));
    let confirmed = exchange(&world, &ana, "YES").await;
    let decided = world.reread(&prompt).text;

    let transcript = format!("{asked}{confirmed}--- the prompt, as it now reads\n{decided}");
    let transcript = transcript.replace(&action_id(&world).await, "[action]");
    insta::assert_snapshot!("transcript", transcript);
}

#[tokio::test]
async fn an_action_is_stored_as_recorded() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    let parked = stored_action(&world).await;
    world.say(&ana, "yes").await;
    let succeeded = stored_action(&world).await;

    // The test clock gains a microsecond each time that it is read.
    let masks = vec![
        (r"(\d\d:\d\d:\d\d)\.\d+Z", "${1}Z"),
        (r#""(bot|prompt)": [^,\n]+"#, r#""$1": "[$1]""#),
    ];
    insta::with_settings!({ filters => masks }, {
        insta::assert_snapshot!("parked_action", parked);
        insta::assert_snapshot!("succeeded_action", succeeded);
    });
}

#[tokio::test]
async fn the_openapi_document_is_as_recorded() {
    let world = TestApp::new().await;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let response = http
        .get(format!("{}/api/v1/openapi.json", world.url))
        .send()
        .await
        .unwrap();
    let document: Value = response.json().await.unwrap();
    insta::with_settings!({ filters => vec![(r"(127\.0\.0\.1|localhost):\d+", "[address]")] }, {
        insta::assert_json_snapshot!("openapi", document);
    });
}

#[tokio::test]
async fn the_tools_that_a_model_is_offered_are_as_recorded() {
    let world = TestApp::with(|config| config.agent.supervisor = true).await;
    let ana = world.member("ana", Role::Admin).await;
    world.set_up_every_pack(&ana).await;
    world.say(&ana, "hello").await;
    let mut offered = json!({ "supervisor": world.model.last().body["tools"] });
    for specialist in ["analytics", "content", "media", "ops"] {
        world.model.will(ModelReply::calling(
            specialist,
            json!({ "task": "say hello" }),
        ));
        world.say(&ana, "hello").await;
        offered[specialist] = world.model.last().body["tools"].take();
        world.say(&ana, "/new").await;
    }
    insta::assert_json_snapshot!("tools", offered);
}
