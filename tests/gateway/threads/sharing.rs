//! Whose turns a thread's history holds, and for how long.

use assent_adapter::{Attachment, RoomId};
use assent_agent::history;
use assent_core::{
    delivery::{Conversation, bots},
    tenancy::{Account, Role, members},
};
use assent_gate::{Caller, Mode};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, assert_says},
};
use serde_json::json;

use super::{ana_and_bob, given_to, in_thread, look_up};
use crate::support::TestApp;

on_both_databases!(TestApp::on =>
    a_colleague_goes_on_from_what_was_found_and_nothing_else_comes_along,
    a_history_from_before_sharing_stays_its_owners,
    new_forgets_the_thread_for_everyone_unless_a_viewer_says_it,
    a_sent_file_is_the_threads_and_follows_it_to_a_new_id,
);

async fn a_colleague_goes_on_from_what_was_found_and_nothing_else_comes_along(world: TestApp) {
    let [ana, bob] = ana_and_bob(&world).await;
    let globex = world.add_org("globex").await;
    let gus = Person::stranger("gus");
    let code = world.invite(&globex, "gus", Role::Admin).await;
    world.say(&gus, &code).await;

    look_up(&world, &Person::stranger("ana"), "db", "in-private").await;
    look_up(&world, &ana.in_room("team"), "db", "in-the-room").await;
    look_up(&world, &in_thread(&gus), "db", "of-globex").await;
    look_up(&world, &ana, "db", "lag-412").await;

    let given = given_to(&world, &bob).await;
    for other in ["in-private", "in-the-room", "of-globex"] {
        assert!(!given.contains(other), "{other}: {given}");
    }
    let request = world.model.last();
    assert_says(&request.last("tool"), &["lag-412"]);
    assert_says(&request.situation(), &["You work for bob"]);
    assert_says(
        &request.texts("user")[0],
        &["as data", r#"{"from":"ana","text":"how is db?"}"#],
    );

    given_to(&world, &ana).await;
    let asked = world.model.last().texts("user");
    assert_says(&asked[0], &["A turn of ana", "\nhow is db?"]);
    assert_says(&asked[1], &[r#""from":"bob""#]);
    assert!(!given_to(&world, &in_thread(&gus)).await.contains("lag-412"));
}

async fn a_history_from_before_sharing_stays_its_owners(world: TestApp) {
    let [ana, bob] = ana_and_bob(&world).await;
    let conversation = Conversation {
        account: Account {
            bot: bots::named(&mut &world.store, "bot").await.unwrap().id,
            id: ana.account.clone(),
        },
        place: Some(ana.place.clone()),
        direct: false,
    };
    // This is the key under which every turn was once kept.
    let own_key = conversation.thread();
    let caller = Caller {
        member: world.named("ana").await,
        mode: Mode::Comms(conversation),
    };
    world
        .change(async |tx| history::note(tx, &caller, &own_key, "quince").await)
        .await;

    assert!(!given_to(&world, &bob).await.contains("quince"));
    assert_says(&given_to(&world, &ana).await, &["quince", "bob"]);
    let copying = ModelReply::calling("status", json!({ "service": "quince" }));
    world.model.will_all([copying, ModelReply::saying("Fine.")]);
    world.mention(&ana, "and how is it?").await;
    let given = given_to(&world, &bob).await;
    assert!(given.contains("Fine.") && !given.contains("quince"));
    world.say(&bob, "/new").await;
    assert_says(&given_to(&world, &ana).await, &["quince"]);
    world.say(&ana, "/new").await;
    assert!(!given_to(&world, &ana).await.contains("quince"));
}

async fn new_forgets_the_thread_for_everyone_unless_a_viewer_says_it(world: TestApp) {
    let [ana, bob] = ana_and_bob(&world).await;
    let vic = in_thread(&world.member("vic", Role::Viewer).await);
    look_up(&world, &ana, "db", "of-ana").await;
    look_up(&world, &vic, "db", "of-vic").await;
    assert_says(&world.say(&vic, "/new").await, &["your own turns"]);
    let given = given_to(&world, &bob).await;
    assert!(given.contains("of-ana") && !given.contains("of-vic"));

    world.park(&ana, &["api"]).await;
    assert_says(&world.say(&bob, "/new").await, &["for everyone in acme"]);
    assert_says(&world.mention(&ana, "yes").await, &["Done:"]);
    assert!(!given_to(&world, &ana).await.contains("of-ana"));
}

async fn a_sent_file_is_the_threads_and_follows_it_to_a_new_id(world: TestApp) {
    let [ana, bob] = ana_and_bob(&world).await;
    let question = world.write(&ana.in_room("group"), "read this", |message| {
        message.mentioned = true;
        message.attachments = vec![Attachment {
            name: Some("notes.txt".into()),
            media_type: None,
            size: None,
            handle: "disk full".into(),
        }];
    });
    world.send(question).await;
    let has_file = async |person: Person| world.say(&person, "/file").await.contains("notes.txt");
    assert!(has_file(bob.in_room("group")).await);
    assert!(!has_file(bob.in_room("lunch")).await && !has_file(Person::stranger("ana")).await);

    let host = world.chat.host();
    let moving = host.room_moved(RoomId::new("group"), RoomId::new("supergroup"));
    moving.await.unwrap();
    let moved = bob.in_room("supergroup");
    assert_says(&given_to(&world, &moved).await, &["ana", "disk full"]);
    assert!(has_file(moved).await);
}

#[tokio::test]
async fn two_who_speak_at_once_are_both_answered_and_both_remembered() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    world.model.hold(true);
    for (person, text) in [(&ana, "from-ana"), (&bob, "from-bob")] {
        let message = world.write(person, text, |message| message.mentioned = true);
        world.chat.deliver(message).await;
        world.model.will(ModelReply::saying("Answered."));
    }
    world.model.until_received(2).await;
    world.model.hold(false);
    world.settle().await;
    assert_eq!(world.posted(&ana.place).len(), 2);
    let given = given_to(&world, &ana).await;
    assert!(given.contains("from-ana") && given.contains("from-bob"));
    world.model.take_checked(128_000);
}

#[tokio::test]
async fn each_person_keeps_their_own_request_and_their_own_yes() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    world.park(&ana, &["api"]).await;
    world.park(&bob, &["web"]).await;
    world.mention(&bob, "yes").await;
    assert_eq!(world.runs(), ["web"]);
    world.mention(&bob, "yes").await;
    assert_eq!(world.runs(), ["web"]);
    world.mention(&ana, "yes").await;
    assert_eq!(world.runs(), ["web", "api"]);
}

#[tokio::test]
async fn a_removed_members_turns_go_with_them() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    look_up(&world, &bob, "db", "of-bob").await;
    let member = world.named("bob").await;
    world
        .change(async |tx| members::remove(tx, &member).await)
        .await;
    assert!(!given_to(&world, &ana).await.contains("of-bob"));
}
