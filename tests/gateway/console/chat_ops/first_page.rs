//! The first page, the menu, and the end of the walk-through.

use std::time::Duration;

use assent_core::{audit, tenancy::Role};
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};

use super::{add_command, add_routine, assert_lacks, commands::endpoint, deploy, name_room};
use crate::{
    console::{join, owner},
    support::TestApp,
};

on_both_databases!(TestApp::on => it_shows_what_waits_runs_and_failed_this_week);

async fn it_shows_what_waits_runs_and_failed_this_week(world: TestApp) {
    let ana = join(&world, "ana", Role::Admin).await;
    assert_says(&ana.read("/").await, &["All is quiet"]);
    let bob = world.member("bob", Role::Member).await;
    world.infra.state().failing = Some("broken".into());
    deploy(&world, &bob, "broken").await;
    world.park(&Person::stranger("ana"), &["next"]).await;
    world.infra.state().holds = true;
    deploy(&world, &bob, "slow").await;
    let page = ana.read("/").await;
    assert_says(&page, &["Waiting for you 1 Running 1 Failed this week 1"]);
    assert_says(&page, &["next ana", "slow bob", "broken bob"]);
    world.infra.state().holds = false;
    world.release().await;

    name_room(&world, "ops").await;
    world.infra.state().failing_read = Some("db".into());
    let check = [
        ("when", "0 0 1 1 *"),
        ("does", "run"),
        ("text", "status db"),
    ];
    add_routine(&ana, &check).await;
    ana.submit("/routines/standup", "Run now", &[]).await;
    let failures = [
        "Running 0 Failed this week 2",
        "Routines that failed",
        "standup",
    ];
    assert_says(&ana.read("/").await, &failures);
    assert_says(
        &ana.read("/routines/standup").await,
        &["Failed", "such service"],
    );

    world.pass(Duration::from_hours(8 * 24)).await;
    assert_says(&ana.read("/").await, &["All is quiet"]);
}

on_both_databases!(TestApp::on => social_pages_come_forward_once_the_org_has_a_channel);

async fn social_pages_come_forward_once_the_org_has_a_channel(world: TestApp) {
    let ana = owner(&world).await;
    for path in ["/", "/agents"] {
        assert_says(&ana.read(path).await, &["Social and media Calendar"]);
    }
    assert_lacks(&ana.read("/").await, &["Scheduled posts"]);
    assert_says(&ana.get("/posts").await.html, &["<details open>"]);

    let new_feed = "/settings/channels/new?kind=feed";
    ana.submit(new_feed, "Check and add", &[]).await;
    for path in ["/", "/agents"] {
        assert_says(&ana.read(path).await, &["Content Calendar"]);
    }
    assert_says(&ana.read("/").await, &["Scheduled posts"]);

    // An open page asks for its live part every two seconds.
    let last_entry = async || audit::verify(&world.store, world.acme.id, None).await;
    let before = last_entry().await.unwrap().seq;
    ana.read("/?live=true").await;
    assert_eq!(last_entry().await.unwrap().seq, before);
}

#[tokio::test]
async fn the_walk_through_ends_only_with_a_command_that_was_confirmed_in_a_room() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let last_step = async || ana.read("/setup?step=run").await;
    assert_says(
        &last_step().await,
        &["Still missing", "No group chat", "no command"],
    );
    let in_ops = name_room(&world, "ops").await;
    add_command(&ana, &endpoint().await.0, &[]).await;

    let direct = Person::stranger("ana");
    for (person, answer) in [(&direct, "yes"), (&in_ops, "no")] {
        world.mention(person, "/flag beta").await;
        world.mention(person, answer).await;
    }
    deploy(&world, &in_ops, "built-in").await;
    assert_says(
        &last_step().await,
        &["In #ops", "flag NAME", "Still missing"],
    );
    assert_lacks(&last_step().await, &["You are set up", "No group chat"]);

    world.mention(&in_ops, "/flag beta").await;
    world.mention(&in_ops, "yes").await;
    assert_says(&last_step().await, &["You are set up"]);
    assert_lacks(&last_step().await, &["Still missing"]);
}
