//! Naming a room, and what becomes of the name.

use assent::{admin, admin::Admin, app};
use assent_adapter::RoomId;
use assent_core::{delivery::bots, tenancy::Role};
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};

use super::{ana_in_ops, only, room, set};
use crate::support::TestApp;

#[tokio::test]
async fn an_admin_names_a_group_and_anyone_there_sees_its_settings() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await.in_room("g1");
    assert_says(&world.say(&ana, "!room ops").await, &["only a group"]);
    assert_says(&world.say(&bob, "!room ops").await, &["only an admin"]);
    assert_says(&world.say(&bob, "!room").await, &["has no name"]);

    let ana_there = ana.in_room("g1");
    assert_says(&world.say(&ana_there, "!room a, b").await, &["one word"]);
    assert_says(&world.say(&ana_there, "!room #G1").await, &["without #"]);
    assert_says(
        &world.say(&ana_there, "!room ＃Ops").await,
        &["#ops", "pinned to acme"],
    );
    set(&world, "#OPS", only(&["status"])).await;
    assert_says(
        &world.say(&bob, "!room").await,
        &["#ops", "Tools: status", "Id: g1"],
    );
    assert_says(&world.say(&ana, "!room").await, &["rooms of acme: #ops"]);
}

async fn a_name_never_takes_another_rooms_rights(world: &TestApp) {
    let ana = ana_in_ops(world).await;
    let id = room(world, "ops").await.id;
    let elsewhere = ana.in_room("g2");
    assert_says(
        &world.say(&elsewhere, "!room ops").await,
        &["another room is named #ops"],
    );
    assert_says(&world.say(&elsewhere, "!org").await, &["speaking in acme"]);

    assert_says(
        &world.say(&ana, "!room prod").await,
        &["was #ops", "now #prod"],
    );
    world.say(&elsewhere, "!room ops").await;
    assert_eq!(room(world, "prod").await.id, id);
    assert_ne!(room(world, "ops").await.id, id);
}

#[tokio::test]
async fn another_org_cannot_take_a_room_until_it_is_unpinned() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    let globex = world.add_org("globex").await;
    let gil = Person::stranger("gil");
    world
        .say(&gil, &world.invite(&globex, "gil", Role::Admin).await)
        .await;
    let gil = gil.in_room("g1");
    for taking in ["!room theirs", "!org unpin"] {
        assert_says(
            &world.say(&gil, taking).await,
            &["pinned to an org that you are not a member of"],
        );
    }
    assert_says(&world.say(&ana, "!org unpin").await, &["no longer #ops"]);
    assert_says(
        &world.say(&gil, "!room theirs").await,
        &["pinned to globex"],
    );
}

#[tokio::test]
async fn unpinning_lifts_no_limit() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    set(&world, "ops", only(&["status"])).await;
    assert_says(
        &world.say(&ana, "!org unpin").await,
        &["limited to some tools"],
    );
    assert_says(
        &world.say(&ana, "!run deploy api").await,
        &["not among this room's"],
    );
}

async fn a_room_keeps_its_settings_under_a_new_id(world: &TestApp) {
    let ana = ana_in_ops(world).await;
    set(world, "ops", only(&["status"])).await;
    let moved = ana.in_room("g2");
    assert_says(&world.say(&moved, "!tools deploy").await, &["asks first"]);
    let host = world.chat.host();
    host.room_moved(RoomId::new("g1"), RoomId::new("g2"))
        .await
        .unwrap();
    assert_says(
        &world.say(&moved, "!room").await,
        &["#ops", "Tools: status"],
    );
    assert_says(&world.say(&moved, "!tools deploy").await, &["no tool"]);
}

async fn removing_a_room_or_its_bot_names_what_ends(world: &TestApp) {
    let ana = ana_in_ops(world).await;
    world.say(&ana.in_room("g2"), "!room lobby").await;
    world.park(&ana, &["api"]).await;
    let operator = Admin::operator(&world.store, &world.acme);
    let removals = app::removals(&world.config, &world.store, &world.node().queue).unwrap();
    let ended = admin::rooms::remove(&operator, &removals, &room(world, "ops").await).await;
    assert_says(&ended.unwrap().concat(), &["of ana", "api"]);
    world.settle().await;
    assert_says(&world.last(&ana).text, &["Cancelled:", "#ops was removed"]);

    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    let ended = admin::bots::remove(&operator, &removals, &bot).await;
    assert_eq!(ended.unwrap(), ["the room #lobby"]);
}

on_both_databases!(
    &TestApp::on =>
    a_name_never_takes_another_rooms_rights,
    a_room_keeps_its_settings_under_a_new_id,
    removing_a_room_or_its_bot_names_what_ends
);
