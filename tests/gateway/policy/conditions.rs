//! Which calls a rule holds for, and from when.

use assent_core::tenancy::Role;
use assent_gate::policy::{Rule, Who};
use assent_store::Reader;
use assent_testkit::world::{QUESTION, assert_says};

use super::{NEEDS_SECOND, two_people};
use crate::support::TestApp;

fn admins_only() -> Rule {
    Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    }
}

#[tokio::test]
async fn leaving_an_argument_out_does_not_get_round_its_condition() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.member("bob", Role::Admin).await;
    world
        .set_policy("deploy", Some("note=urgent*"), two_people())
        .await;
    world
        .set_policy("status", Some("note=urgent*"), admins_only())
        .await;
    for (args, is_covered) in [
        (r#"{"service": "api"}"#, true),
        (r#"{"service": "api", "note": "Urgent fix"}"#, true),
        (r#"{"service": "api", "note": "routine"}"#, false),
    ] {
        assert_eq!(
            world
                .say(&ana, &format!("/run deploy {args}"))
                .await
                .contains(NEEDS_SECOND),
            is_covered,
            "{args}"
        );
        assert_eq!(
            world
                .say(&ana, &format!("/run status {args}"))
                .await
                .contains("not let ana"),
            is_covered,
            "{args}"
        );
    }
    assert_says(&world.say(&ana, "/tools sta").await, &["status"]);
}

#[tokio::test]
async fn a_named_tool_stays_covered_when_it_has_no_such_argument() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.member("bob", Role::Admin).await;
    world
        .set_policy("dep*", Some("region=eu"), two_people())
        .await;
    assert!(!world.park(&ana, &["api"]).await.text.contains(NEEDS_SECOND));
    world
        .set_policy("deploy", Some("region=eu"), two_people())
        .await;
    assert_says(&world.park(&ana, &["api"]).await.text, &[NEEDS_SECOND]);
}

#[tokio::test]
async fn a_condition_on_callers_is_tried_again_at_the_yes() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["billing"]).await;
    world
        .set_policy("deploy", Some("service=billing"), admins_only())
        .await;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed:", "does not let ana call deploy"],
    );
    assert_says(
        &world
            .say(&ana, r#"/run deploy {"service": "billing"}"#)
            .await,
        &["does not let ana"],
    );
    assert_says(
        &world.say(&ana, r#"/run deploy {"service": "web"}"#).await,
        &[QUESTION],
    );
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn a_rule_holds_before_this_node_has_heard_of_it() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    // With no signal, as another process's change looks until its signal arrives.
    let deny = "INSERT INTO firewall_rules (org_id, pattern, allow) VALUES ($1, 'deploy', FALSE)";
    world
        .change(async |tx| tx.sql(deny).bind(world.acme.id).run().await)
        .await;
    assert_says(&world.say(&ana, "yes").await, &["Failed:", "firewall"]);
    assert!(world.runs().is_empty());
}
