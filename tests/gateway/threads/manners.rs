//! The bot keeps out of talk between people.

use std::time::Duration;

use assent_adapter::{Mention, Message, Quote};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, assert_says},
};

use super::{ana_and_bob, given_to};
use crate::support::TestApp;

const MAY_STAY_SILENT: &str = "answer exactly NOTHING";

fn mention(message: &mut Message, person: &Person) {
    message.mentions.push(Mention {
        id: Some(person.account.clone()),
        name: None,
        text: format!("@{}", person.account),
    });
}

#[tokio::test]
async fn a_message_that_mentions_someone_else_is_for_the_bot_only_if_it_mentions_it_too() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    given_to(&world, &ana).await;
    let is_asked = async |person: &Person, change: fn(&mut Message)| {
        let before = world.model.count();
        let message = world.write(person, "@bob can you look?", |message| {
            mention(message, &bob);
            change(message);
        });
        world.send(message).await;
        world.model.count() > before
    };
    let reply_to_the_bot = |message: &mut Message| {
        message.reply_to = Some(Quote {
            ours: true,
            ..Quote::default()
        });
    };
    assert!(!is_asked(&ana, |_| {}).await);
    assert!(!is_asked(&ana, reply_to_the_bot).await);
    assert!(is_asked(&ana, |message| message.mentioned = true).await);
    assert!(is_asked(&Person::stranger("ana"), |_| {}).await);

    let command = world.write(&ana, "/whoami @bob", |message| mention(message, &bob));
    assert_says(&world.send(command).await, &["ana"]);
}

#[tokio::test]
async fn nothing_is_no_answer_no_reminder_and_no_history_but_only_to_a_follow_up() {
    let world = TestApp::new().await;
    let [ana, _] = ana_and_bob(&world).await;
    world.park(&ana, &["api"]).await;
    assert!(!world.model.last_heard().contains(MAY_STAY_SILENT));
    for answer in ["NOTHING", " **Nothing.**", ""] {
        world.model.will(ModelReply::saying(answer));
        assert_eq!(world.say(&ana, "lunch-anyone?").await, "");
        assert_says(&world.model.last().situation(), &[MAY_STAY_SILENT]);
    }
    world.model.will(ModelReply::saying("Nothing is broken."));
    let answer = world.say(&ana, "is anything broken?").await;
    assert_says(&answer, &["Nothing is broken.", "Reply YES"]);

    let given = given_to(&world, &ana).await;
    assert!(!given.contains("lunch-anyone") && !given.contains(MAY_STAY_SILENT));
}

#[tokio::test]
async fn talk_that_the_bot_keeps_out_of_does_not_keep_it_listening() {
    let world = TestApp::new().await;
    let [ana, _] = ana_and_bob(&world).await;
    given_to(&world, &ana).await;
    for _ in 0..2 {
        world.pass(Duration::from_mins(40)).await;
        world.say(&ana, "lunch, anyone?").await;
    }
    assert_eq!(world.model.count(), 2);
}

#[tokio::test]
async fn a_command_does_not_make_the_bot_listen_to_what_follows() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    world.infra.state().status = "is-green".into();
    world.say(&ana, "/run status service=db").await;
    assert_eq!(world.say(&ana, "looks like the db").await, "");
    assert_eq!(world.model.count(), 0);
    assert_says(&given_to(&world, &bob).await, &["is-green"]);
}

#[tokio::test]
async fn only_a_mention_is_told_that_the_agent_is_off() {
    let world = TestApp::with(|config| config.agent.enabled = false).await;
    let [ana, _] = ana_and_bob(&world).await;
    assert_ne!(world.mention(&ana, "why?").await, "");
    assert_eq!(world.say(&ana, "looks like the db").await, "");
}
