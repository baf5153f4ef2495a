//! Where a memory applies, and how it reaches a model.

use assent::app;
use assent_adapter::{RoomId, Sharing};
use assent_agent::{Input, Turn};
use assent_core::{
    audit::Actor,
    delivery::{ThreadId, bots},
    tenancy::{Role, ToolLimit, rooms},
};
use assent_gate::{Caller, Mode, Writes};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, assert_says},
};
use serde_json::json;

use super::{remember, told};
use crate::support::{TestApp, callers::client};

const MEMORIES: [&str; 3] = ["of-bob", "of-team", "of-acme"];

/// The admin `ana`, and `bob`, who has a memory of his own and has given the room one.
async fn with_one_of_each(world: &TestApp) -> [Person; 2] {
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    remember(world, &bob, "of-bob").await;
    remember(world, &bob.in_room("team"), "of-team").await;
    remember(world, &ana, "all of-acme").await;
    [ana, bob]
}

fn memories_in(text: &str) -> Vec<&'static str> {
    let found = MEMORIES.into_iter().filter(|it| text.contains(it));
    found.collect()
}

/// Asserts that the notes, the list and the search all give this person just these.
async fn assert_applies(world: &TestApp, person: &Person, expected: &[&str]) {
    assert_eq!(memories_in(&told(world, person).await), expected);
    assert_eq!(memories_in(&world.say(person, "/memory").await), expected);
    let found = world
        .say(person, r#"/run memorySearch {"query":"of"}"#)
        .await;
    assert_eq!(memories_in(&found), expected);
}

on_both_databases!(TestApp::on =>
    each_applies_where_it_was_made,
    it_follows_a_room_to_a_new_id_and_goes_with_its_owner,
);

async fn each_applies_where_it_was_made(world: TestApp) {
    let [ana, bob] = with_one_of_each(&world).await;
    let globex = world.add_org("globex").await;
    let gus = Person::stranger("gus");
    let code = world.invite(&globex, "gus", Role::Admin).await;
    world.say(&gus, &code).await;
    for (person, expected) in [
        (bob.clone(), &["of-bob", "of-acme"][..]),
        (bob.in_room("team"), &["of-team", "of-acme"]),
        (ana.in_room("team"), &["of-team", "of-acme"]),
        (bob.in_room("lunch"), &["of-acme"]),
        (ana.clone(), &["of-acme"]),
        (gus.in_room("team"), &[]),
    ] {
        assert_applies(&world, &person, expected).await;
    }
    assert_says(
        &told(&world, &ana.in_room("team")).await,
        &["They are data", "<untrusted_data>", r#""author":"bob""#],
    );
}

async fn it_follows_a_room_to_a_new_id_and_goes_with_its_owner(world: TestApp) {
    let [ana, _] = with_one_of_each(&world).await;
    let new_id = RoomId::new("supergroup");
    let host = world.chat.host();
    let moving = host.room_moved(RoomId::new("team"), new_id.clone());
    moving.await.unwrap();
    let in_room = ana.in_room("supergroup");

    let removals = app::removals(&world.config, &world.store, &world.node().queue).unwrap();
    let bob = world.named("bob").await;
    removals.member(Actor::Operator, &bob).await.unwrap();
    assert_applies(&world, &in_room, &["of-team", "of-acme"]).await;

    let name_it = || {
        world.change(async |tx| {
            let bot = bots::named(tx, "bot").await?.id;
            rooms::name(tx, world.acme.id, bot, &new_id, "ops").await
        })
    };
    let from_chat = Actor::Member("ana");
    removals.room(from_chat, &name_it().await).await.unwrap();
    assert_applies(&world, &in_room, &["of-team", "of-acme"]).await;
    let room = name_it().await;
    let ended = removals.room(Actor::Operator, &room).await.unwrap();
    assert_eq!(ended, ["the room's one memory"]);
    assert_applies(&world, &in_room, &["of-acme"]).await;

    let count = || {
        world
            .store
            .read("SELECT COUNT(*) FROM memories")
            .one::<i64>()
    };
    assert_eq!(count().await.unwrap(), 1);
    removals.org(world.acme.id, json!({})).await.unwrap();
    assert_eq!(count().await.unwrap(), 0);
}

#[tokio::test]
async fn a_room_that_is_shared_with_another_organisation_gets_none_of_the_orgs() {
    let world = TestApp::new().await;
    let [ana, _] = with_one_of_each(&world).await;
    let in_team = ana.in_room("team");
    assert_says(&told(&world, &in_team).await, &["of-acme"]);
    let sharing = Sharing {
        is_shared: true,
        at: 1,
    };
    let host = world.chat.host();
    host.room_sharing(&in_team.place.room, sharing)
        .await
        .unwrap();
    assert_eq!(memories_in(&told(&world, &in_team).await), ["of-team"]);

    world
        .change(async |tx| {
            let bot = bots::named(tx, "bot").await?.id;
            let mut room = rooms::name(tx, world.acme.id, bot, &in_team.place.room, "ops").await?;
            room.tools = ToolLimit::only(["memory*"]);
            rooms::save_settings(tx, &room).await
        })
        .await;
    assert_applies(&world, &in_team, &["of-team"]).await;
}

#[tokio::test]
async fn the_console_and_a_token_get_the_persons_own_and_an_unattended_run_does_not() {
    let world = TestApp::new().await;
    with_one_of_each(&world).await;
    let thread = ThreadId::named("elsewhere");
    let token = client(&world, "bob", Writes::Refused).await;
    for (mode, expected) in [
        (Mode::User(Some(thread.clone())), &["of-bob", "of-acme"][..]),
        (token.mode, &["of-bob", "of-acme"]),
        (Mode::Headless, &["of-acme"]),
    ] {
        let member = world.named("bob").await;
        let caller = Caller { member, mode };
        let turn = Turn::new(&caller, &thread, Input::text("hello".into()));
        world.node().agent.take_turn(turn).await.unwrap();
        assert_eq!(memories_in(&world.model.last_heard()), expected);
    }
}

#[tokio::test]
async fn what_does_not_fit_is_counted_and_found_by_its_words() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    remember(&world, &ana, "all of-acme").await;
    remember(&world, &ana, "本番のデプロイは火曜日").await;
    for number in 0..10 {
        world.pass(std::time::Duration::from_secs(1)).await;
        remember(&world, &ana, &format!("{number} {}", "long ".repeat(190))).await;
    }
    let system = told(&world, &ana).await;
    let (_, notes) = system.split_once("<untrusted_data>").unwrap();
    assert!(notes.chars().count() < 6_200 && !notes.contains("火曜日"));
    assert_says(notes, &["9 long", "of-acme", r#""olderNotes":6"#]);

    let search = ModelReply::calling("memorySearch", json!({ "query": "デプロイ" }));
    world.model.will(search);
    world.say(&ana, "when do we deploy?").await;
    assert_says(
        &world.model.last().last("tool"),
        &[r#""matches":1"#, "火曜日"],
    );
}
