//! How an answer uses what its platform offers: replies, batches, streams and the typing signal.

use std::time::Duration;

use assent_adapter::{ErrorKind, Health, Inbound, Purpose, ReplyToken};
use assent_core::{delivery::bots, tenancy::Role};
use assent_testkit::{
    doubles::{
        chat::{MESSAGE_CHARS, SendFault},
        model::ModelReply,
    },
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;
use tokio::sync::oneshot;

use crate::support::TestApp;

const RATE_LIMIT: ErrorKind = ErrorKind::TryLater(Some(Duration::from_secs(30)));

/// A message that mentions the bot, with its own text as its reply token.
fn question(world: &TestApp, person: &Person, text: &str) -> Inbound {
    Inbound {
        reply_token: Some(ReplyToken(text.into())),
        ..world.write(person, text, |message| message.mentioned = true)
    }
}

fn words_and_a_write(words: &str) -> ModelReply {
    ModelReply::saying(words).and_calling("deploy", json!({ "service": "api" }))
}

/// Moves the clock in small steps, between which the node gets to work.
async fn run_until(world: &TestApp, is_done: impl Fn() -> bool) {
    while !is_done() {
        world.store.clock().advance(Duration::from_millis(10));
        let count = world.store.read("SELECT COUNT(*) FROM jobs").one::<i64>();
        count.await.unwrap();
    }
}

/// Asks for an answer that the model does not finish until the result is dropped.
async fn ask_slowly(world: &TestApp, person: &Person, answer: &str) -> oneshot::Sender<()> {
    let (reply, release) = ModelReply::saying(answer).held();
    world.model.will(reply);
    world.chat.deliver(question(world, person, "more")).await;
    release
}

#[tokio::test]
async fn the_first_part_of_an_answer_and_its_prompt_reply_to_the_question() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("team");
    let words = "a".repeat(MESSAGE_CHARS + 1);
    world.model.will(words_and_a_write(&words));
    world.send(question(&world, &ana, "ship it")).await;
    world.send(question(&world, &ana, "yes")).await;
    let posted = world.posted(&ana.place).into_iter();
    let replies: Vec<_> = posted.map(|it| (it.purpose, it.replies_to)).collect();
    let token = |text: &str| Some(ReplyToken(text.into()));
    assert_eq!(
        replies[..4],
        [
            (Purpose::Reply, token("ship it")),
            (Purpose::Reply, None),
            (Purpose::Prompt, token("ship it")),
            (Purpose::Receipt, token("yes")),
        ]
    );
}

#[tokio::test]
async fn words_and_their_prompt_are_one_request_and_the_prompt_counts_as_shown() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().takes_batches = true;
    world.model.will(words_and_a_write("I will."));
    let said = world.send(question(&world, &ana, "ship it")).await;
    assert_says(&said, &["I will.", QUESTION]);
    assert_eq!(said.matches(QUESTION).count(), 1);
    assert_eq!(world.chat.state().batches, [2]);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn what_does_not_fit_a_batch_or_is_refused_in_one_goes_by_itself() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().takes_batches = true;
    let words = "a".repeat(5 * MESSAGE_CHARS);
    world.model.will(words_and_a_write(&words));
    assert_says(&world.say(&ana, "ship it").await, &["aaa", QUESTION]);

    let refusal = SendFault::Refuse(ErrorKind::Refused);
    world.chat.state().faults.extend([refusal; 2]);
    world.model.will(ModelReply::saying("Refused words."));
    let said = world.say(&ana, "why?").await;
    assert!(said.contains(QUESTION) && !said.contains("Refused words."));
    assert_eq!(world.chat.state().batches, [5]);
}

#[tokio::test]
async fn a_free_reply_does_not_clear_a_spent_quota() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let becomes = async |wanted: Health| {
        while bots::named(&mut &world.store, "bot")
            .await
            .unwrap()
            .health()
            != wanted
        {}
    };
    let refusal = SendFault::Refuse(ErrorKind::QuotaSpent);
    world.chat.state().faults.push_back(refusal);
    world.chat.state().is_quota_still_spent = true;
    world.say(&ana, "/whoami").await;
    for _ in 0..3 {
        assert_says(&world.say(&ana, "/whoami").await, &["You are ana"]);
    }
    becomes(Health::QuotaSpent("refused".into())).await;

    world.chat.state().is_quota_still_spent = false;
    world.say(&ana, "/whoami").await;
    becomes(Health::Connected).await;
}

#[tokio::test]
async fn when_edits_are_limited_the_answer_is_sent_anew_and_its_draft_deleted() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("team");
    let answer = "word ".repeat(200) + "end";
    let release = ask_slowly(&world, &ana, &answer).await;
    run_until(&world, || !world.posted(&ana.place).is_empty()).await;
    assert!(world.last(&ana).replies_to.is_some());
    world.chat.state().edit_faults.extend([RATE_LIMIT; 3]);
    drop(release);
    world.settle().await;
    let posted = world.posted(&ana.place);
    assert_eq!((posted.len(), &posted[0].text), (1, &answer));
}

#[tokio::test]
async fn when_edits_are_limited_a_receipt_does_not_wait_for_its_prompts_edit() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let prompt = world.park(&ana, &["api"]).await;
    world.chat.state().edit_faults.push_back(RATE_LIMIT);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert!(world.reread(&prompt).buttons.is_some());
    world.pass(Duration::from_secs(30)).await;
    assert!(world.reread(&prompt).buttons.is_none());
}

#[tokio::test]
async fn a_stream_shows_no_live_link_and_the_answer_follows_as_a_message() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("team");
    world.chat.state().streams = true;
    let answer = "https://example.com/ ".repeat(50) + "end";
    let release = ask_slowly(&world, &ana, &answer).await;
    run_until(&world, || world.chat.state().stream.is_some()).await;
    let shown = world.chat.state().stream.clone().unwrap();
    assert!(shown.contains("example") && !shown.contains("://"));
    drop(release);
    world.settle().await;
    let posted = world.posted(&ana.place);
    assert_eq!((posted.len(), &posted[0].text), (1, &answer));
    assert_eq!(world.chat.state().stream, None);
}

#[tokio::test]
async fn a_stopped_turn_ends_its_stream_and_its_typing_signal() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().streams = true;
    world.chat.state().shows_typing = true;
    let signs = || {
        let state = world.chat.state();
        (state.stream.is_some(), state.is_typing)
    };
    let _release = ask_slowly(&world, &ana, &"word ".repeat(200)).await;
    run_until(&world, || signs() == (true, true)).await;
    world.say(&ana, "stop").await;
    run_until(&world, || signs() == (false, false)).await;
}

#[tokio::test]
async fn the_hint_of_a_gateway_without_an_agent_has_the_platforms_prefix() {
    let world = TestApp::with(|config| config.agent.enabled = false).await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().command_prefix = Some('!');
    assert_says(&world.say(&ana, "hello").await, &["try !help"]);
}
