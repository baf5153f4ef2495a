//! `yes for 30m`.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_core::audit;
use assent_gate::policy::Rule;
use assent_testkit::{
    doubles::model::ModelReply,
    store::Database,
    world::{Person, QUESTION, assert_says},
};

use super::{NONE, card_in, team};
use crate::support::TestApp;

fn for_an_hour() -> Rule {
    Rule {
        standing: Some(Duration::from_hours(1)),
        ..Rule::default()
    }
}

async fn deploy(world: &TestApp, person: &Person, service: &str) -> String {
    let command = format!(r#"/run deploy {{"service": "{service}"}}"#);
    world.say(person, &command).await
}

async fn grant(world: &TestApp, person: &Person) {
    deploy(world, person, "first").await;
    let receipt = world.mention(person, "Yes, for 30 minutes.").await;
    assert_says(
        &receipt,
        &["Done:", "further calls of deploy", "any values"],
    );
}

#[tokio::test]
async fn it_covers_one_persons_calls_in_one_conversation_for_its_time() {
    covers_further_calls(TestApp::new().await).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis"]
async fn it_does_the_same_on_postgres() {
    covers_further_calls(TestApp::on(Database::Postgres).await).await;
}

async fn covers_further_calls(world: TestApp) {
    let [ana, bob, ..] = team(&world).await;
    world.set_policy("deploy", None, for_an_hour()).await;
    grant(&world, &ana).await;
    world.model.will(ModelReply::deploying(&["second"]));
    let receipt = world.say(&ana, "again").await;
    assert_says(
        &receipt,
        &["Done:", "second", "covered by your standing YES"],
    );
    assert!(!receipt.contains(QUESTION), "{receipt}");
    let log = audit::latest(&world.store, world.acme.id, 3).await.unwrap();
    assert_says(&serde_json::to_string(&log).unwrap(), &["standing", "used"]);
    assert_says(
        &world.say(&ana, "/pending").await,
        &["standing YES covers deploy"],
    );

    assert_says(&deploy(&world, &bob, "bobs").await, &[QUESTION]);
    assert_says(
        &deploy(&world, &ana.in_room("ops"), "there").await,
        &[QUESTION],
    );
    world.pass(Duration::from_mins(30)).await;
    assert_says(&deploy(&world, &ana, "late").await, &[QUESTION]);
    assert_eq!(world.runs(), ["first", "second"]);
}

#[tokio::test]
async fn it_needs_a_policy_that_allows_that_long() {
    let world = TestApp::new().await;
    let [ana, ..] = team(&world).await;
    deploy(&world, &ana, "api").await;
    assert_says(&world.say(&ana, "yes for 30m").await, &["No policy allows"]);
    world.set_policy("deploy", None, for_an_hour()).await;
    assert_says(&world.say(&ana, "yes for 2h").await, &["1 hour at most"]);
    assert_eq!(world.runs(), NONE);
    assert_says(&world.say(&ana, "yes for an hour").await, &["Done:"]);
}

#[tokio::test]
async fn a_further_call_must_fit_the_policy_as_it_is_then() {
    let world = TestApp::new().await;
    let [ana, ..] = team(&world).await;
    let only_first = Some("service=first");
    world.set_policy("deploy", only_first, for_an_hour()).await;
    grant(&world, &ana).await;
    assert_says(&deploy(&world, &ana, "billing").await, &[QUESTION]);
    let covered = deploy(&world, &ana, "first").await;
    assert_says(&covered, &["Still waiting", "billing", "Done:"]);
    world
        .set_policy("deploy", only_first, Rule::default())
        .await;
    assert!(!deploy(&world, &ana, "first").await.contains("Done:"));
    assert_eq!(world.runs(), ["first", "first"]);
}

#[tokio::test]
async fn stop_new_a_freeze_and_anyone_elses_turn_each_end_it() {
    let world = TestApp::new().await;
    let [ana, bob, ..] = team(&world).await.map(|it| it.in_room("ops"));
    world.set_policy("deploy", None, for_an_hour()).await;
    let endings = [
        vec![(&ana, "stop")],
        vec![(&ana, "/new")],
        vec![(&bob, "/whoami")],
    ];
    let elsewhere = bob.in_room("bob");
    let freeze = vec![(&elsewhere, "/freeze"), (&elsewhere, "/unfreeze")];
    for ending in endings.into_iter().chain([freeze]) {
        grant(&world, &ana).await;
        world.say(&bob, "mere chatter").await;
        assert_says(&deploy(&world, &ana, "covered").await, &["Done:"]);
        for (person, text) in &ending {
            assert_ne!(world.say(person, text).await, "");
        }
        let after = deploy(&world, &ana, "after").await;
        assert!(after.ends_with(QUESTION), "{}: {after}", ending[0].1);
    }
    assert_eq!(world.runs(), ["first", "covered"].repeat(4));
}

#[tokio::test]
async fn it_never_stands_in_for_a_second_person() {
    let world = TestApp::new().await;
    let [ana, bob, ..] = team(&world).await.map(|it| it.in_room("ops"));
    let rule = Rule {
        approvals: 2,
        ..for_an_hour()
    };
    world.set_policy("deploy", None, rule).await;
    deploy(&world, &ana, "first").await;
    world.mention(&ana, "yes for 30m").await;
    let refusal = world.say(&bob.in_room("bob"), "yes for 30m").await;
    assert_says(&refusal, &["only for what you asked for"]);
    world
        .press(&bob, &card_in(&world, "ops"), Verdict::Yes)
        .await;

    deploy(&world, &ana, "second").await;
    let card = card_in(&world, "ops");
    assert_says(&card.text, &["second", "1 of 2: confirmed by ana"]);
    assert_eq!(world.runs(), ["first"]);
    assert_says(&world.press(&bob, &card, Verdict::Yes).await, &["Done:"]);
}

#[tokio::test]
async fn it_covers_a_hundred_actions_at_most() {
    let world = TestApp::new().await;
    let [ana, ..] = team(&world).await;
    world.set_policy("deploy", None, for_an_hour()).await;
    grant(&world, &ana).await;
    for _ in 0..100 {
        deploy(&world, &ana, "again").await;
    }
    assert_says(&deploy(&world, &ana, "more").await, &[QUESTION]);
    assert_eq!(world.runs().len(), 101);
}
