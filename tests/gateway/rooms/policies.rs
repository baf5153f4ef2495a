//! The rooms that a policy keeps a tool to, and those that it keeps a tool out of.

use std::time::Duration;

use assent_core::tenancy::{Role, rooms};
use assent_gate::policy::{Policy, Rule, Who};
use assent_testkit::world::{QUESTION, assert_says};

use super::{ana_in_ops, room};
use crate::support::TestApp;

fn for_callers(role: Role) -> Rule {
    Rule {
        callers: Who::Role(role),
        ..Rule::default()
    }
}

async fn only_in_ops(world: &TestApp) -> Rule {
    Rule {
        rooms: Some(vec![room(world, "ops").await.id]),
        ..Rule::default()
    }
}

#[tokio::test]
async fn a_tool_is_kept_to_its_rooms_and_to_nowhere_once_they_are_gone() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    world
        .set_policy("status", None, only_in_ops(&world).await)
        .await;
    assert_says(&world.say(&ana, "!run status api").await, &["From status"]);
    for elsewhere in [ana.in_room("ana"), ana.in_room("g2")] {
        assert_says(
            &world.say(&elsewhere, "!run status api").await,
            &["only in #ops"],
        );
        assert_says(
            &world.say(&elsewhere, "!help status").await,
            &["no command or tool named status"],
        );
    }

    let ops = room(&world, "ops").await;
    world.change(async |tx| rooms::remove(tx, &ops).await).await;
    world.say(&ana, "!room ops").await;
    for anywhere in [ana.in_room("ana"), ana] {
        assert_says(
            &world.say(&anywhere, "!run status api").await,
            &["has been removed"],
        );
    }
}

#[tokio::test]
async fn a_tool_that_is_kept_from_some_members_is_used_only_in_a_group_that_is_named() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    world.set_policy("*", None, for_callers(Role::Member)).await;
    assert_says(
        &world.say(&ana, "!run status api").await,
        &["from some members"],
    );
    assert_says(
        &world.say(&ana.in_room("ana"), "!run status api").await,
        &["From status"],
    );
    // A viewer could not call a write anyway.
    assert_says(&world.say(&ana, "!run deploy api").await, &[QUESTION]);

    world
        .set_policy("status", None, only_in_ops(&world).await)
        .await;
    assert_says(&world.say(&ana, "!run status api").await, &["From status"]);
}

#[tokio::test]
async fn a_condition_leaves_the_other_calls_alone_and_is_tried_again_at_the_yes() {
    let world = TestApp::new().await;
    let ana = ana_in_ops(&world).await;
    for tool in ["status", "deploy"] {
        world
            .set_policy(tool, Some("service=vault"), for_callers(Role::Admin))
            .await;
        let refusal = world.say(&ana, &format!("!run {tool} vault")).await;
        assert_says(&refusal, &["from some members"]);
    }
    assert_says(&world.say(&ana, "!run status api").await, &["From status"]);

    let elsewhere = ana.in_room("g2");
    assert_says(&world.say(&elsewhere, "!run deploy api").await, &[QUESTION]);
    world
        .set_policy("deploy", Some("service=api"), only_in_ops(&world).await)
        .await;
    assert_says(
        &world.say(&elsewhere, "yes").await,
        &["Failed:", "only in #ops"],
    );
    assert!(world.runs().is_empty());
}

#[test]
fn dropping_the_shortest_standing_time_loosens() {
    let standing = |minutes| Rule {
        standing: Some(Duration::from_mins(minutes)),
        ..Rule::default()
    };
    let wider = Policy {
        rule: standing(60),
        ..Policy::new("*", None).unwrap()
    };
    let cleared = Policy::new("deploy", None).unwrap();
    assert!(!cleared.loosens(&standing(5), &[]));
    assert!(cleared.loosens(&standing(5), &[wider]));
}

#[tokio::test]
async fn naming_a_room_loosens_only_where_it_opens_one() {
    let world = TestApp::new().await;
    ana_in_ops(&world).await;
    let policy = |pattern, rule| Policy {
        rule,
        ..Policy::new(pattern, None).unwrap()
    };
    let kept = policy("infra__deploy", only_in_ops(&world).await);
    let no_rule = Rule::default();
    assert!(!kept.loosens(&no_rule, &[policy("other", for_callers(Role::Admin))]));
    assert!(kept.loosens(&no_rule, &[policy("infra__*", for_callers(Role::Admin))]));
    assert!(no_rule.is_looser_than(&kept.rule));

    let admins_in_ops = Rule {
        callers: Who::Role(Role::Admin),
        ..kept.rule
    };
    assert!(admins_in_ops.is_looser_than(&for_callers(Role::Admin)));
}
