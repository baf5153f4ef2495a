//! A room's tools and instructions, and rooms that are shared with another organisation.

use assent::admin::{self, Admin, Outcome, Requester, rooms::RoomChange};
use assent_core::tenancy::{Role, ToolLimit};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{QUESTION, assert_says},
};

use super::{ana_in_ops, mark_shared, only, room, set};
use crate::support::TestApp;

#[tokio::test]
async fn a_room_has_only_its_own_tools_and_instructions() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    let change = RoomChange {
        instructions: Some("Answer like a pirate.".into()),
        ..only(&["stat*"])
    };
    set(&world, "ops", change).await;
    assert_says(&world.say(&ana, "!run status api").await, &["From status"]);
    assert_says(
        &world.say(&ana, "!run deploy api").await,
        &["not among this room's"],
    );
    assert_says(
        &world.say(&ana, "!done 1").await,
        &["needs tools that this room"],
    );

    world
        .model
        .will_all([ModelReply::deploying(&["api"]), ModelReply::saying("Arr.")]);
    assert_eq!(world.mention(&ana, "ship it").await, "Arr.");
    assert_eq!(world.model.last().tools(), ["status"]);
    assert!(world.model.last().holds("like a pirate"));

    for elsewhere in [ana.in_room("ana"), ana.in_room("g2")] {
        world.park(&elsewhere, &["api"]).await;
        assert!(!world.model.last().holds("pirate"));
    }
}

#[tokio::test]
async fn a_rooms_tools_are_checked_again_before_each_step() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    world.park(&ana, &["api", "web"]).await;
    world.infra.state().holds = true;
    world.say(&ana, "yes").await;
    set(&world, "ops", only(&["status"])).await;
    world.release().await;
    assert_says(
        &world.last(&ana).text,
        &["Failed:", "not among this room's"],
    );
    assert_eq!(world.runs(), ["api"]);
}

async fn a_shared_room_is_closed_until_tools_are_listed(world: &TestApp) {
    let ana = world.member("ana", Role::Admin).await.in_room("g1");
    world.park(&ana, &["api"]).await;
    mark_shared(world, "g1", true, 100).await;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed:", "shared with another"],
    );
    assert!(world.runs().is_empty());
    for command in ["!run status api", "!file", "!spend"] {
        assert_says(&world.say(&ana, command).await, &["shared with another"]);
    }
    let help = world.say(&ana, "!help").await;
    assert!(
        help.contains("no tools here") && !help.contains("/post"),
        "{help}"
    );

    world.say(&ana, "!room partners").await;
    assert_says(&world.say(&ana, "!room").await, &["shared", "Tools: none"]);
    set(world, "partners", only(&["status"])).await;
    assert_says(&world.say(&ana, "!run status api").await, &["From status"]);
    assert_says(&world.say(&ana, "!run deploy api").await, &["not among"]);
}

#[tokio::test]
async fn a_room_that_may_not_list_the_channels_is_not_told_their_names() {
    let (world, ana, _network) = TestApp::new().await.with_mastodon().await;
    world.add_channel(&world.acme, "feed", []).await;
    let ana = ana.in_room("g1");
    world.say(&ana, "!room ops").await;
    assert_says(
        &world.say(&ana, "!post now Hello").await,
        &["The channels are"],
    );
    set(&world, "ops", only(&["listPosts"])).await;
    assert_says(
        &world.say(&ana, "!post now Hello").await,
        &["write it as /post"],
    );
}

async fn only_later_news_opens_a_shared_room_again(world: &TestApp) {
    let ana = world.member("ana", Role::Member).await.in_room("g1");
    mark_shared(world, "g1", false, 50).await;
    mark_shared(world, "g1", true, 100).await;
    mark_shared(world, "g1", false, 99).await;
    assert_says(
        &world.say(&ana, "!run deploy api").await,
        &["shared with another"],
    );
    mark_shared(world, "g1", false, 101).await;
    assert_says(&world.say(&ana, "!run deploy api").await, &[QUESTION]);
}

on_both_databases!(
    &TestApp::on =>
    a_shared_room_is_closed_until_tools_are_listed,
    only_later_news_opens_a_shared_room_again
);

#[tokio::test]
async fn widening_a_room_waits_for_a_second_person_and_narrowing_does_not() {
    let world = TestApp::new().await;
    ana_in_ops(&world).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    let requester = Requester::over_http(&world.node().gate, &world.named("ana").await);
    let ana = Admin::member(&world.store, &world.outbox(), requester);
    let ops = room(&world, "ops").await;
    let waits = async |change| {
        let outcome = admin::rooms::set(&ana, &ops, change).await.unwrap();
        world.settle().await;
        matches!(outcome, Outcome::Waiting(_))
    };
    assert!(!waits(only(&["stat*"])).await);
    assert!(!waits(only(&["status"])).await);
    let lifted = RoomChange {
        tools: Some(ToolLimit::default()),
        ..RoomChange::default()
    };
    assert!(waits(lifted).await);
    assert!(!room(&world, "ops").await.tools.permits("deploy"));
    assert_says(
        &world.last(&bob).text,
        &["#ops", "status", "every tool", QUESTION],
    );
    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
    assert!(room(&world, "ops").await.tools.is_unlimited());

    mark_shared(&world, "g1", true, 100).await;
    assert!(waits(only(&["status"])).await, "it had no tools");
}
