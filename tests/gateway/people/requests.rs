//! `/join`.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_core::tenancy::Role;
use assent_testkit::{
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};

use super::{colleague, member_names, require_second};
use crate::support::TestApp;

on_both_databases!(
    TestApp::on =>
    an_admins_yes_adds_and_links_a_stranger_under_a_free_name,
    someone_who_could_second_needs_two_people_to_let_them_in
);

async fn an_admins_yes_adds_and_links_a_stranger_under_a_free_name(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    let stranger = colleague(&world, "u1", "Ana");
    assert_says(&world.say(&stranger, "hello").await, &["/join"]);
    let in_room = stranger.in_room("team");
    assert_says(&world.say(&in_room, "!join").await, &["asked the admins"]);
    let request = world.last(&ana);
    assert_says(
        &request.text,
        &["Let Ana-2 join acme", "Ana, account u1", QUESTION],
    );
    assert_says(&world.say(&stranger, "/join").await, &["asked already"]);
    assert_eq!(world.last(&ana).order, request.order);

    world.press(&stranger, &request, Verdict::Yes).await;
    world.press(&bob, &request, Verdict::Yes).await;
    assert_eq!(member_names(&world).await, ["ana", "bob"]);
    assert_says(&world.press(&ana, &request, Verdict::Yes).await, &["Done:"]);
    assert_says(
        &world.last(&in_room).text,
        &["Connected to acme as Ana-2 (member)"],
    );
    assert_says(&world.say(&stranger, "/join").await, &["already in acme"]);
}

async fn someone_who_could_second_needs_two_people_to_let_them_in(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    world.say(&Person::stranger("early"), "/join").await;
    let from_before_the_policy = world.last(&ana);
    require_second(&world, "member").await;
    let answer = world
        .press(&ana, &from_before_the_policy, Verdict::Yes)
        .await;
    assert_says(&answer, &["now needs a second person"]);

    world.say(&Person::stranger("sam"), "/join").await;
    let request = world.last(&ana);
    for _ in 0..2 {
        world.press(&ana, &request, Verdict::Yes).await;
    }
    assert_eq!(member_names(&world).await, ["ana", "bob"]);
    world.press(&bob, &world.last(&bob), Verdict::Yes).await;
    assert_eq!(member_names(&world).await, ["ana", "bob", "sam"]);
}

#[tokio::test]
async fn a_no_and_silence_are_told_and_the_stranger_may_ask_again_the_next_day() {
    let world = TestApp::new().await;
    let sam = Person::stranger("sam");
    assert_says(
        &world.say(&sam, "/join").await,
        &["cannot put that to an admin"],
    );
    let ana = world.member("ana", Role::Admin).await;
    world.say(&sam, "/join").await;
    world.press(&ana, &world.last(&ana), Verdict::No).await;
    assert_says(&world.last(&sam).text, &["sam", "not approved"]);
    assert_says(&world.say(&sam, "/join").await, &["asked already"]);

    world.pass(Duration::from_hours(24)).await;
    assert_says(&world.say(&sam, "/join").await, &["asked the admins"]);
    world.pass(Duration::from_hours(24)).await;
    assert_says(&world.last(&sam).text, &["not approved"]);
    assert_eq!(member_names(&world).await, ["ana"]);
    assert!(
        world
            .posted(&sam.place)
            .iter()
            .all(|it| !it.text.contains("acme"))
    );
}

#[tokio::test]
async fn with_several_orgs_only_a_pinned_room_says_which_is_asked() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let globex = world.add_org("globex").await;
    let gus = Person::stranger("gus");
    world
        .say(&gus, &world.invite(&globex, "gus", Role::Admin).await)
        .await;
    world.say(&gus.in_room("theirs"), "/org pin").await;
    assert_says(
        &world.say(&Person::stranger("sam"), "/join").await,
        &["several teams"],
    );

    world.say(&ana.in_room("theirs"), "/join").await;
    assert_says(&world.last(&gus).text, &["Let ana join globex"]);
    world.press(&gus, &world.last(&gus), Verdict::Yes).await;
    assert_says(
        &world.say(&ana.in_room("theirs"), "/whoami").await,
        &["globex"],
    );
    assert_says(&world.say(&ana, "/whoami").await, &["acme"]);
}

#[tokio::test]
async fn a_crowd_of_strangers_is_metered_and_two_of_one_name_both_get_in() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    for number in 0..62 {
        world
            .say(&colleague(&world, &format!("u{number}"), "sam"), "/join")
            .await;
    }
    let mut requests = world.posted(&ana.place);
    requests.retain(|posted| posted.buttons.is_some());
    assert_eq!(requests.len(), 60);
    assert_says(
        &world.last(&Person::stranger("u61")).text,
        &["again in an hour"],
    );
    for request in &requests[..2] {
        world.press(&ana, request, Verdict::Yes).await;
    }
    assert_eq!(member_names(&world).await, ["ana", "sam", "sam-2"]);
}

#[tokio::test]
async fn someone_who_got_in_another_way_is_not_told_that_they_were_refused() {
    let world = TestApp::new().await;
    world.member("ana", Role::Admin).await;
    let in_room = Person::stranger("sam").in_room("team");
    world.say(&in_room, "/join").await;
    world.member("sam", Role::Member).await;
    world.pass(Duration::from_hours(24)).await;
    assert_says(&world.last(&in_room).text, &["asked the admins"]);
}
