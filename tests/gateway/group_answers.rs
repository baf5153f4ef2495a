//! Which YES counts in a group, where people also answer each other.

use assent_adapter::{Content, Inbound, MessageId, Place, Quote, TopicId, Verdict};
use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::{chat::Posted, model::ModelReply},
    world::{Person, QUESTION, assert_says},
};

use crate::support::TestApp;

const ASKED_AGAIN: &str = "To be sure that you mean this one:";

/// Ana's prompt, the latest message in the room that she shares with Bob.
async fn prompted(world: &TestApp) -> (Person, Person, Posted) {
    let ana = world.member("ana", Role::Member).await.in_room("team");
    let prompt = world.park(&ana, &["api"]).await;
    (ana, Person::stranger("bob").in_room("team"), prompt)
}

async fn reply(world: &TestApp, person: &Person, text: &str, to: i64, ours: bool) -> String {
    let quote = Quote {
        id: Some(MessageId::new(to)),
        ours,
        ..Quote::default()
    };
    world
        .send(world.write(person, text, |message| message.reply_to = Some(quote)))
        .await
}

fn in_thread(person: &Person, root: impl ToString) -> Person {
    let place = Place {
        topic: Some(TopicId::new(root.to_string())),
        ..person.place.clone()
    };
    Person {
        place,
        ..person.clone()
    }
}

#[tokio::test]
async fn a_bare_yes_counts_while_nobody_else_has_spoken_there() {
    let world = TestApp::new().await;
    let (ana, bob, _) = prompted(&world).await;
    world.say(&ana, "here goes").await;
    world.say(&bob.in_room("lunch"), "pizza?").await;
    world.say(&in_thread(&bob, "another"), "pizza?").await;
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn after_anyone_else_a_bare_yes_is_asked_about_and_the_next_counts() {
    let interjections: [fn(&TestApp, &Person) -> Inbound; 4] = [
        |world, bob| world.write(bob, "shall we wait for the backup?", |_| {}),
        |world, bob| Inbound {
            sender: None,
            ..world.write(bob, "shall we?", |_| {})
        },
        |world, bob| world.event(bob, Content::Chatter),
        |world, bob| world.event(bob, Content::Unreadable("no key".into())),
    ];
    for interjection in interjections {
        let mut world = TestApp::new().await;
        let (ana, bob, _) = prompted(&world).await;
        assert_eq!(world.send(interjection(&world, &bob)).await, "");
        world.crash().await;
        assert_says(
            &world.say(&ana, "yes").await,
            &[ASKED_AGAIN, "api", QUESTION],
        );
        assert!(world.runs().is_empty());
        assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    }
}

#[tokio::test]
async fn a_restart_leaves_doubt_only_where_the_platform_may_lose_messages() {
    for (loses_messages, answer) in [(false, "Done:"), (true, ASKED_AGAIN)] {
        let mut world = TestApp::new().await;
        world.chat.state().loses_messages = loses_messages;
        let (ana, ..) = prompted(&world).await;
        world.crash().await;
        assert_says(&world.say(&ana, "yes").await, &[answer]);
        world.say(&ana, "yes").await;
        assert_eq!(world.runs(), ["api"]);
    }
}

#[tokio::test]
async fn a_button_an_id_a_quote_and_a_mention_say_what_is_meant() {
    for way in 0..5 {
        let world = TestApp::new().await;
        let (ana, bob, prompt) = prompted(&world).await;
        world.say(&bob, "shall we wait?").await;
        let answer = match way {
            0 => world.press(&ana, &prompt, Verdict::Yes).await,
            1 => {
                world
                    .say(&ana, &format!("yes {}", prompt.buttons.unwrap()))
                    .await
            }
            2 => reply(&world, &ana, "lgtm", prompt.order, true).await,
            // LINE does not say whose message is quoted.
            3 => reply(&world, &ana, "👍", prompt.order, false).await,
            _ => world.mention(&ana, "go ahead").await,
        };
        assert_says(&answer, &["Done:"]);
    }
}

#[tokio::test]
async fn a_casual_word_that_is_not_plainly_for_the_prompt_runs_nothing() {
    let world = TestApp::new().await;
    let (ana, ..) = prompted(&world).await;
    assert_eq!(world.say(&ana, "ok").await, "");
    assert_eq!(reply(&world, &ana, "ok", 9000, false).await, "");
    world.model.will(ModelReply::saying("Glad to help."));
    assert_says(
        &reply(&world, &ana, "ok", 9001, true).await,
        &["Glad to help.", "Still waiting:"],
    );
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn stop_is_heard_in_the_thread_where_the_yes_was_said() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("team");
    world.model.will(ModelReply::deploying(&["canary", "eu"]));
    world.mention(&ana, "ship it").await;
    let below = in_thread(&ana, world.last(&ana).order);
    world.infra.state().holds = true;
    world.say(&below, "yes").await;
    assert_says(&world.say(&below, "stop").await, &["Stopping:"]);
    world.release().await;
    assert_eq!(world.runs(), ["canary"]);
}

#[tokio::test]
async fn a_yes_in_the_thread_under_the_prompt_is_bare() {
    let world = TestApp::new().await;
    let (ana, bob, prompt) = prompted(&world).await;
    let below = in_thread(&ana, prompt.order);
    world
        .say(&in_thread(&bob, prompt.order), "did you take the backup?")
        .await;
    world.say(&below, "yes").await;
    assert_says(&world.last(&ana).text, &[ASKED_AGAIN]);
    world.say(&below, "ok").await;
    assert!(world.runs().is_empty());
    world.say(&below, "yes").await;
    assert_eq!(world.runs(), ["api"]);
}
