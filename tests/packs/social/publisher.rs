//! A post goes out once, whatever fails.

use std::time::Duration;

use assent::app;
use assent_base::egress::GivenBy;
use assent_core::tenancy::Role;
use assent_social::{channels::NewChannel, networks, networks::NetworkAccount};
use assent_testkit::{
    doubles::{
        chat::SendFault,
        mastodon::{MastodonDouble, PostOutcome},
    },
    world::{Person, assert_says},
};
use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};

use super::{HOUR, MINUTE};
use crate::support::TestApp;

const THREAD: &str = "/post in 1 minute One & <all>\n---\nTwo\n---\nThree";

async fn crash_at_each_point(new_world: impl AsyncFn() -> TestApp) {
    for (answered, posted) in [
        (0, false),
        (0, true),
        (1, false),
        (1, true),
        (2, false),
        (2, true),
    ] {
        let (mut world, ana, network) = new_world().await.with_mastodon().await;
        network.stored().outcomes.extend(
            [PostOutcome::Answered]
                .repeat(answered)
                .into_iter()
                .chain([PostOutcome::Hangs { posted }]),
        );
        world.confirm(&ana, THREAD).await;
        world.store.clock().advance(MINUTE);
        network.hanging.notified().await;
        world.crash().await;
        world.pass(MINUTE).await;

        assert_eq!(
            network.texts(),
            ["One & <all>", "Two", "Three"],
            "killed at item {answered}, posted: {posted}"
        );
        let parents: Vec<_> = network
            .stored()
            .statuses
            .iter()
            .map(|status| status["in_reply_to_id"].clone())
            .collect();
        assert_eq!(parents, [Value::Null, json!("0"), json!("1")]);
        assert_says(
            &world.last(&ana).text,
            &["Published on Mastodon", "https://social.example/0"],
        );
    }
}

#[tokio::test]
async fn a_thread_that_a_crash_cuts_off_resumes_and_never_repeats() {
    crash_at_each_point(TestApp::new).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn a_thread_resumes_on_postgres_too() {
    crash_at_each_point(TestApp::clustered).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn two_nodes_publish_each_post_once() {
    let (world, ana, network) = TestApp::clustered().await.with_mastodon().await;
    let role = app::NodeOptions {
        instance: "second".into(),
        platforms: Vec::new(),
        listener: None,
        more_tools: Vec::new(),
    };
    let second = app::Node::start(&world.config, &world.store, role)
        .await
        .unwrap();
    let texts = Vec::from_iter((10..30).map(|number| number.to_string()));
    let entry = |text| {
        json!({
            "type": "schedule",
            "date": "in 2 seconds",
            "postsAndComments": [{ "content": text }],
        })
    };
    world
        .run(
            &ana,
            "schedulePostTool",
            json!({ "socialPost": Vec::from_iter(texts.iter().map(entry)) }),
        )
        .await;
    world.pass(Duration::from_secs(2)).await;
    second.queue.drain().await.unwrap();
    let mut published = network.texts();
    published.sort();
    assert_eq!(published, texts);
    second.kill().await;
}

#[tokio::test]
async fn a_post_waits_for_its_second_and_then_for_a_busy_network() {
    let (world, ana, network) = TestApp::new().await.with_mastodon().await;
    network.stored().outcomes.extend([
        PostOutcome::Answered,
        PostOutcome::Refused(StatusCode::TOO_MANY_REQUESTS),
        PostOutcome::AnswerLost,
    ]);
    world.confirm(&ana, THREAD).await;
    world.pass(Duration::from_secs(59)).await;
    assert!(network.texts().is_empty());
    world.pass(Duration::from_secs(1)).await;
    assert_eq!(network.texts().len(), 1);
    world.pass(MINUTE).await;
    world.pass(MINUTE).await;
    assert_eq!(network.texts(), ["One & <all>", "Two", "Three"]);

    let id = world.newest_id().await;
    let said = world.confirm(&ana, &format!("/delete {id} live")).await;
    assert_says(
        &said,
        &["On Mastodon: It is taken down", "Taken down from Mastodon"],
    );
    assert_eq!(network.texts(), ["(deleted)"; 3]);
}

#[tokio::test]
async fn a_refused_thread_says_why_and_goes_on_from_where_it_stopped() {
    let (world, ana, network) = TestApp::new().await.with_mastodon().await;
    network.stored().outcomes.extend([
        PostOutcome::Answered,
        PostOutcome::Refused(StatusCode::UNAUTHORIZED),
    ]);
    world.confirm(&ana, THREAD).await;
    world.pass(MINUTE).await;
    let id = world.newest_id().await;
    assert_says(
        &world.last(&ana).text,
        &[
            "Failed: “Two”",
            "401",
            "not today",
            "stopped after 1 item",
            &format!("/move {id} now"),
        ],
    );
    assert_says(
        &world.say(&ana, &format!("/move {id} now")).await,
        &["needs new credentials"],
    );
    assert_says(
        &world.say(&ana, &format!("/edit {id} Other")).await,
        &["went out already"],
    );

    world
        .add_channel(
            &world.acme,
            "mastodon",
            [("api_url", &network.url), ("access_token", "token")],
        )
        .await;
    assert_says(
        &world.confirm(&ana, &format!("/move {id} now")).await,
        &["Already out: 1 item", "Published"],
    );
    assert_eq!(network.texts(), ["One & <all>", "Two", "Three"]);
}

#[tokio::test]
async fn a_freeze_holds_posts_and_one_that_is_badly_late_asks() {
    let (world, ana, network) = TestApp::new().await.with_mastodon().await;
    world.confirm(&ana, "/post in 1 minute Early").await;
    world.confirm(&ana, "/post in 2 hours Late").await;
    world.say(&ana, "/freeze").await;
    world.pass(2 * HOUR + MINUTE).await;
    assert!(network.texts().is_empty());
    world.say(&ana, "/unfreeze").await;
    world.pass(MINUTE).await;
    assert_eq!(network.texts(), ["Late"]);
    let asked = world
        .posted(&ana.place)
        .into_iter()
        .find(|posted| posted.text.contains("Should it still go?"))
        .unwrap();
    world
        .confirm(
            &ana,
            asked
                .text
                .lines()
                .nth(1)
                .unwrap()
                .trim_start_matches("To send it: "),
        )
        .await;
    assert_eq!(network.texts(), ["Late", "Early"]);
}

#[tokio::test]
async fn a_webhook_is_signed_and_one_in_doubt_is_never_sent_again_unasked() {
    let mut world = TestApp::new().await;
    let network = MastodonDouble::serve(world.store.clock()).await;
    let ana = world.member("ana", Role::Member).await;
    world
        .add_channel(
            &world.acme,
            "webhook",
            [
                ("url", &format!("{}/hook", network.url)),
                ("secret", "whsec_a2V5"),
            ],
        )
        .await;
    assert_says(
        &world.confirm(&ana, "/post now Hello").await,
        &["Published on Webhook", "https://blog.example/1"],
    );
    let (headers, body) = network.stored().hooks[0].clone();
    let [id, time, signature] = ["id", "timestamp", "signature"]
        .map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
    let signed = Hmac::<sha2::Sha256>::new_from_slice(b"key")
        .unwrap()
        .chain_update(format!("{id}.{time}.{body}"));
    signed
        .verify_slice(
            &BASE64_STANDARD
                .decode(signature.strip_prefix("v1,").unwrap())
                .unwrap(),
        )
        .unwrap();
    assert_eq!(headers["connection"], "close");
    assert_eq!(
        serde_json::from_str::<Value>(&body).unwrap()["data"]["content"],
        "Hello"
    );

    network
        .stored()
        .outcomes
        .push_back(PostOutcome::Hangs { posted: true });
    world.confirm(&ana, "/post in 1 minute Again").await;
    world.store.clock().advance(MINUTE);
    network.hanging.notified().await;
    world.crash().await;
    world.pass(MINUTE).await;
    assert_says(
        &world.last(&ana).text,
        &["Unknown:", "may or may not be on Webhook"],
    );
    assert_eq!(network.stored().hooks.len(), 2);
    assert_says(
        &world
            .say(&ana, &format!("/move {} now", world.newest_id().await))
            .await,
        &["may appear twice"],
    );
}

#[cfg(feature = "telegram")]
#[tokio::test]
async fn a_room_is_posted_to_by_its_bot_and_a_lost_answer_is_not_repeated() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let room = Person::stranger("news").place;
    let bot = assent_core::delivery::bots::named(&mut &world.store, "bot")
        .await
        .unwrap()
        .id;
    let new = NewChannel {
        org: world.acme.id,
        name: "News",
        network: networks::named("telegram").unwrap(),
        account: NetworkAccount {
            id: "news".into(),
            bot: Some(bot),
            ..NetworkAccount::default()
        },
        credentials: &[].into(),
        given_by: GivenBy::Operator,
    };
    world
        .change(async |tx| world.social().add_channel(tx, new).await)
        .await;
    assert_says(
        &world.confirm(&ana, "/post now *Hello*").await,
        &["Published on News"],
    );

    world.confirm(&ana, "/post in 1 minute Again").await;
    world.chat.state().faults.push_back(SendFault::LoseAnswer);
    world.pass(MINUTE).await;
    world.pass(MINUTE).await;
    assert_says(&world.last(&ana).text, &["Unknown:"]);
    assert_eq!(
        Vec::from_iter(world.posted(&room).into_iter().map(|posted| posted.text)),
        ["*Hello*", "Again"]
    );
}
