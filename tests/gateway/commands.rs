//! Chat commands, none of which needs a model.

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_social::feed;
use assent_testkit::world::{Person, QUESTION, assert_says};

use crate::support::TestApp;

#[tokio::test]
async fn an_admin_invites_lists_and_unlinks_but_only_in_a_direct_chat() {
    let world = TestApp::new().await;
    let admin = world.member("admin", Role::Admin).await;
    let newcomer = Person::stranger("newcomer");
    assert_says(
        &world.say(&admin.in_room("team"), "/invite ana").await,
        &["direct chat"],
    );
    let invitation = world.say(&admin, "/invite Ana B Viewer").await;
    assert_says(
        &invitation,
        &[
            "Ana B",
            "viewer",
            "/connect ",
            "https://chat.example/bot?start=",
        ],
    );
    assert_says(
        &world
            .say(&newcomer, invitation.rsplit('=').next().unwrap())
            .await,
        &["acme as Ana B (viewer)"],
    );
    assert_says(
        &world.say(&newcomer, "/invite friend").await,
        &["only an admin"],
    );
    assert_says(
        &world.say(&admin, "/members").await,
        &["Ana B (viewer): newcomer on memory"],
    );

    world.say(&admin, "/unlink ana b").await;
    assert_says(&world.say(&newcomer, "/whoami").await, &["don't know you"]);
    assert!(world.model.requests().is_empty());
}

#[tokio::test]
async fn a_member_has_a_time_zone_of_their_own() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    assert_says(
        &world.say(&ana, "!WhoAmI").await,
        &["Mon 1 Mar 2027, 09:00 (Europe/Berlin)"],
    );
    assert_says(
        &world.say(&ana, "/timezone asia/tokyo").await,
        &["17:00 (Asia/Tokyo)"],
    );
    assert_says(
        &world.say(&ana, "/timezone moon").await,
        &["not a time zone"],
    );
    assert_says(
        &world.say(&ana, "/timezone org").await,
        &["09:00 (Europe/Berlin)"],
    );
}

#[tokio::test]
async fn new_and_disconnect_cancel_what_waits() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    assert_says(&world.say(&ana, "/new").await, &["Cancelled:", "afresh"]);
    world.say(&ana, "yes").await;
    assert!(!world.model.last_heard().contains("ship it"));
    world.park(&ana, &["web"]).await;
    assert_says(
        &world.say(&ana, "/disconnect").await,
        &["Cancelled:", "Disconnected from acme"],
    );
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn run_reads_what_a_phone_types_and_names_what_it_cannot() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    assert_says(
        &world.say(&ana, "/run Deploy {service: api}").await,
        &["not JSON"],
    );
    assert_says(
        &world.say(&ana, "/run nothing").await,
        &["no tool named nothing"],
    );
    assert_says(&world.say(&ana, "/hlep").await, &["no command /hlep"]);
    assert_says(
        &world.say(&ana, "/tools").await,
        &["Run at once", "status", "Ask first", "deploy"],
    );
    assert_says(
        &world.say(&ana, "/run Deploy{“service”: “api”}").await,
        &["service: api", QUESTION],
    );
}

#[tokio::test]
async fn undo_parks_the_inverse_and_history_tells_of_both() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world
        .change(async |tx| feed::ensure(tx, world.acme.id).await)
        .await;
    assert_says(&world.say(&ana, "/undo").await, &["no action of yours"]);
    assert!(
        !world
            .say(&ana, "/post tomorrow 9am Hello world")
            .await
            .contains("can't be undone")
    );
    world.say(&ana, "yes").await;
    assert_says(&world.say(&ana, "/undo").await, &["Hello world", QUESTION]);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    let last = world.last(&ana).order;
    world.pass(Duration::from_hours(24)).await;
    assert_eq!(world.last(&ana).order, last, "nothing was published");

    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;
    assert_says(&world.say(&ana, "/undo").await, &["can't be undone", "api"]);
    assert_says(
        &world.say(&ana, "/history").await,
        &[
            "api",
            "It ran",
            "Hello world",
            "It ran",
            "Hello world",
            "It ran",
        ],
    );
}

#[tokio::test]
async fn a_member_that_an_invitation_adds_is_in_the_audit_log() {
    let world = TestApp::new().await;
    world
        .say(
            &world.member("admin", Role::Admin).await,
            "/invite ana admin",
        )
        .await;
    let entries = assent_core::audit::latest(&world.store, world.acme.id, 2)
        .await
        .unwrap();
    assert_eq!(
        [&entries[0].event, &entries[1].event],
        ["member.added", "member.invited"]
    );
    assert_eq!(
        (&*entries[0].actor, entries[0].detail["role"].as_str()),
        ("member:admin", Some("admin"))
    );
}
