//! Rooms, groups, and requests to join.

use assent_core::tenancy::{Role, links, rooms};
use assent_testkit::world::{Person, assert_says};

use super::{add_routine, assert_lacks, assert_refused, name_room};
use crate::{
    console::{join, owner, tab::captures},
    support::TestApp,
};

#[tokio::test]
async fn a_room_is_edited_renamed_and_removed() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let in_ops = name_room(&world, "ops").await;
    add_routine(&ana, &[]).await;
    let settings = [("tools", "status"), ("instructions", "Be brief.")];
    assert_says(
        &ana.submit("/rooms", "Edit", &settings).await,
        &["Saved #ops"],
    );
    assert_says(&world.say(&in_ops, "/room").await, &["status", "Be brief."]);

    let stale = [("shown", "something else"), ("instructions", "")];
    assert_refused(
        &ana.try_submit("/rooms", "Edit", &stale).await,
        422,
        "reload",
    );
    let renamed = ana.submit("/rooms", "Rename", &[("name", "#SRE")]).await;
    assert_says(&renamed, &["#sre", "Be brief."]);

    assert_lacks(&renamed, &["Remove"]);
    let remove = format!("/rooms/{}/remove", ana.id_in("/rooms", "/rooms/").await);
    assert_refused(&ana.post(&remove, &[]).await, 422, "“Tools”");
    let lifted = ana.submit("/rooms", "Edit", &[("tools", "")]).await;
    assert_says(&lifted, &["routine standup"]);
    let removed = ana.submit("/rooms", "Remove", &[]).await;
    assert_says(&removed, &["Removed #sre", "1 piece", "No rooms yet"]);
    assert_says(&ana.read("/").await, &["Routines that failed", "No room"]);
}

#[tokio::test]
async fn only_a_group_that_the_org_has_pinned_can_be_named() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let in_group = Person::stranger("ana").in_room("lobby");
    world.say(&in_group, "/org pin").await;
    let elsewhere = [("name", "theirs"), ("room", "another-group")];
    let seen = ana.try_submit("/rooms", "Name it", &elsewhere).await;
    assert_refused(&seen, 404, "no such room");

    ana.submit("/rooms", "Unpin", &[]).await;
    let mut store = &world.store;
    let pins = links::pinned_rooms(&mut store, world.acme.id).await;
    assert!(pins.unwrap().is_empty());
    world.say(&in_group, "/org pin").await;
    ana.submit("/rooms", "Name it", &[("name", "lobby")]).await;
    assert!(
        rooms::named(&mut store, world.acme.id, "lobby")
            .await
            .is_ok()
    );
}

#[tokio::test]
async fn opening_a_room_or_growing_a_group_that_seconds_waits_for_a_second_person() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    world.member("bob", Role::Admin).await;
    world.member("max", Role::Member).await;
    name_room(&world, "ops").await;
    ana.submit("/rooms", "Edit", &[("tools", "status")]).await;
    let sre = [("name", "sre"), ("members", "ana, bob")];
    ana.submit("/people", "Add a group", &sre).await;
    let policy = [("tools", "deploy"), ("seconders", "@sre")];
    ana.submit("/settings/policy", "Add a policy", &policy)
        .await;

    let opened = ana.submit("/rooms", "Edit", &[("tools", "")]).await;
    assert_says(&opened, &["Nothing has changed yet"]);
    let grown = ana.submit("/people", "Edit", &[("members", "ana, bob, max")]);
    assert_says(&grown.await, &["Nothing has changed yet"]);
    assert!(world.named("max").await.groups.is_empty());
    assert_says(&ana.read("/people").await, &["it then stands for nobody"]);
}

#[tokio::test]
async fn a_group_is_neither_replaced_unasked_nor_by_a_stale_form() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    world.member("bob", Role::Member).await;
    let sre = |members| [("name", "@SRE"), ("members", members)];
    ana.submit("/people", "Add a group", &sre("Ana")).await;
    let before = ana.get("/people").await.html;
    let before = captures(r#"name="shown" value="([^"]+)""#, &before).concat();
    ana.submit("/people", "Edit", &[("members", "ana、bob")])
        .await;

    let again = ana.try_submit("/people", "Add a group", &sre("ana")).await;
    assert_refused(&again, 409, "exists, with ana, bob");
    let stale = [("shown", before[0].as_str()), ("members", "ana")];
    assert_refused(
        &ana.try_submit("/people", "Edit", &stale).await,
        422,
        "reload",
    );
    let unknown = ana
        .try_submit("/people", "Edit", &[("members", "eve")])
        .await;
    assert_refused(&unknown, 404, "eve");
    assert_eq!(world.named("bob").await.groups.len(), 1);

    assert_says(
        &ana.submit("/people", "Remove", &[]).await,
        &["Removed @sre"],
    );
    assert!(world.named("bob").await.groups.is_empty());
}

#[tokio::test]
async fn a_request_to_join_is_listed_until_it_is_answered() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    world.say(&Person::stranger("zoe"), "/join").await;
    assert_says(&ana.read("/people").await, &["zoe", "Review"]);

    let request = ana.id_in("/people", "/approvals/").await;
    ana.submit(&format!("/approvals/{request}"), "Approve", &[])
        .await;
    assert_eq!(world.named("zoe").await.role, Role::Member);
    assert_lacks(&ana.read("/people").await, &["Review"]);
}
