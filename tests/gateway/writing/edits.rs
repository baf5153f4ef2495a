//! An edit is answered only if it is the first version of its message to mention the bot.

use std::time::Duration;

use assent_adapter::{Edit, Inbound, MessageId};
use assent_core::tenancy::Role;
use assent_testkit::world::{Person, assert_says};

use super::ana_and_one_answer;
use crate::support::TestApp;

const ORIGINAL: &str = "original";

fn original(world: &TestApp, person: &Person, mentioned: bool) -> Inbound {
    world.write(person, "status?", |message| {
        message.id = Some(MessageId::new(ORIGINAL));
        message.mentioned = mentioned;
    })
}

fn edit(world: &TestApp, person: &Person, text: &str) -> Inbound {
    world.write(person, text, |message| {
        message.id = Some(MessageId::new(ORIGINAL));
        message.mentioned = true;
        message.edit = Some(Edit {
            first_sent_at: world.store.clock().now().as_second(),
        });
    })
}

#[tokio::test]
async fn an_edit_that_adds_the_mention_is_answered_once() {
    let mut world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await.in_room("team");
    assert_eq!(world.send(original(&world, &ana, false)).await, "");
    assert_eq!(world.send(edit(&world, &ana, "status?")).await, "Answered.");
    world.crash().await;
    assert_eq!(world.send(edit(&world, &ana, "status now?")).await, "");
}

#[tokio::test]
async fn an_edit_of_what_was_answered_or_is_old_or_is_in_a_direct_chat_is_ignored() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    let in_team = ana.in_room("team");
    assert_eq!(
        world.send(original(&world, &in_team, true)).await,
        "Answered."
    );
    assert_eq!(world.send(edit(&world, &in_team, "status now?")).await, "");
    assert_eq!(world.send(edit(&world, &ana, "status now?")).await, "");

    let old = edit(&world, &ana.in_room("other"), "status now?");
    world.pass(Duration::from_hours(25)).await;
    assert_eq!(world.send(old).await, "");
}

#[tokio::test]
async fn an_edit_is_never_a_yes() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("team");
    world.park(&ana, &["api"]).await;
    world.send(edit(&world, &ana, "yes")).await;
    assert!(world.runs().is_empty());
    assert_says(&world.mention(&ana, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn an_original_that_comes_after_its_edit_is_not_answered_again() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await.in_room("team");
    assert_eq!(world.send(edit(&world, &ana, "status?")).await, "Answered.");
    assert_eq!(world.send(original(&world, &ana, true)).await, "");
}
