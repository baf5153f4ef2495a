//! Messages that a platform fails on or refuses, and hints to strangers.

use assent_adapter::{ErrorKind, Verdict};
use assent_core::tenancy::{Role, links};
use assent_testkit::{
    doubles::{chat::SendFault, model::ModelReply},
    world::{Person, QUESTION, assert_says},
};

use super::{HOUR, MINUTE, heard};
use crate::support::TestApp;

const SERVER_ERROR: SendFault = SendFault::Refuse(ErrorKind::ServerError);

async fn queued_sends(world: &TestApp) -> i64 {
    world
        .store
        .read("SELECT COUNT(*) FROM jobs WHERE kind = 'send'")
        .one()
        .await
        .unwrap()
}

#[tokio::test]
async fn a_reply_is_sent_once_after_a_run_of_server_errors() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().faults.extend([SERVER_ERROR; 5]);
    world.model.will(ModelReply::saying("An answer."));
    world.say(&ana, "hello").await;
    for _ in 0..6 {
        world.pass(MINUTE).await;
    }
    assert_eq!(heard(&world, &ana).matches("An answer.").count(), 1);
}

#[tokio::test]
async fn a_message_that_keeps_failing_lets_the_next_go_first_and_still_arrives() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().faults.extend([SERVER_ERROR; 10]);
    world.model.will(ModelReply::saying("An answer."));
    world.say(&ana, "hello").await;
    world.say(&ana, "/whoami").await;
    for _ in 0..11 {
        world.pass(MINUTE).await;
    }
    assert_says(&heard(&world, &ana), &["You are ana", "An answer."]);
}

#[tokio::test]
async fn a_prompt_does_not_wait_for_another_conversation_in_its_room() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("ops");
    world.chat.state().faults.push_back(SERVER_ERROR);
    assert_eq!(
        world
            .say(&Person::stranger("sam").in_room("ops"), "/connect")
            .await,
        ""
    );
    assert!(world.park(&ana, &["api"]).await.text.ends_with(QUESTION));
}

#[tokio::test]
async fn a_receipt_that_its_room_refuses_goes_to_the_direct_chat() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let in_group = ana.in_room("ops");
    let prompt = world.park(&in_group, &["api"]).await;
    world.chat.state().blocked_in = Some(in_group.place.clone());
    assert_eq!(world.press(&in_group, &prompt, Verdict::Yes).await, "");
    assert_says(&heard(&world, &ana), &["Done:", "api"]);
}

#[tokio::test]
async fn a_receipt_waits_for_someone_who_blocked_the_bot_for_as_long_as_they_are_linked() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let member = world.named("ana").await;
    let tell = async |text| {
        world.chat.state().blocked_in = Some(ana.place.clone());
        world
            .change(async |tx| {
                world
                    .outbox()
                    .tell_member(tx, world.acme.id, member.id, text)
                    .await
            })
            .await;
    };
    tell("Done: the first").await;
    for _ in 0..3 {
        world.pass(48 * HOUR).await;
    }
    world.chat.state().blocked_in = None;
    world.pass(24 * HOUR).await;
    assert_eq!(world.last(&ana).text, "Done: the first");

    tell("Done: the second").await;
    assert_eq!(queued_sends(&world).await, 1);
    world
        .change(async |tx| links::unlink_member(tx, &member).await)
        .await;
    world.pass(HOUR).await;
    assert_eq!(queued_sends(&world).await, 0);
}

#[tokio::test]
async fn hints_are_metered_and_the_answer_to_a_code_is_not() {
    let world = TestApp::new().await;
    let strangers =
        Vec::from_iter((0..8).map(|n| Person::stranger(&format!("sam{n}")).in_room("lobby")));
    for (stranger, words) in strangers
        .iter()
        .zip(["hello", "/connect"].into_iter().cycle())
    {
        world.mention(stranger, words).await;
    }
    assert_eq!(world.posted(&strangers[0].place).len(), 3);
    assert_says(
        &world.say(&strangers[7], "/connect 2345-6789").await,
        &["wrong, used or expired"],
    );
    assert_says(
        &world.say(&strangers[7], "/connect 2345").await,
        &["looks like XXXX-XXXX"],
    );

    world.pass(MINUTE).await;
    assert_says(
        &world.mention(&strangers[6], "hello").await,
        &["I don't know you yet"],
    );
}

#[tokio::test]
async fn a_crowd_of_strangers_gets_sixty_hints_a_minute() {
    let world = TestApp::new().await;
    for n in 0..70 {
        world
            .say(&Person::stranger(&format!("sam{n}")), "hello")
            .await;
    }
    assert_eq!(world.chat.state().posted.len(), 60);
}
