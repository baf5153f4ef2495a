//! Invitations in chat, while a policy needs a second person.

use assent_core::{
    audit,
    tenancy::{Role, members},
};
use assent_gate::policy::Rule;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use super::{code_in, two_people};
use crate::support::TestApp;

async fn with_two_admins(world: &TestApp) -> [Person; 2] {
    let admins = [
        world.member("ana", Role::Admin).await,
        world.member("bob", Role::Admin).await,
    ];
    world.require_approvals(2).await;
    admins
}

async fn is_member(world: &TestApp, name: &str) -> bool {
    members::named(&mut &world.store, &world.acme, name)
        .await
        .is_ok()
}

async fn a_new_admin_waits_and_can_then_second_at_once(world: TestApp) {
    let [ana, bob] = with_two_admins(&world).await;
    world.park(&ana, &["api"]).await;
    assert_says(
        &world.say(&ana, "/invite cat admin").await,
        &["needs a second person", "Still waiting:", "api"],
    );
    assert_says(
        &world.last(&bob).text,
        &["ana asked", "Add cat to acme as admin", QUESTION],
    );
    assert!(!is_member(&world, "cat").await);

    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
    let codes_of = |person: &Person| {
        world
            .posted(&person.place)
            .iter()
            .find_map(|posted| code_in(&posted.text))
    };
    let code = codes_of(&ana).unwrap();
    assert_eq!(codes_of(&bob), None);
    assert!(
        !json!(
            audit::latest(&world.store, world.acme.id, 50)
                .await
                .unwrap()
        )
        .to_string()
        .contains(&code)
    );

    let cat = Person::stranger("cat");
    assert_says(
        &world.say(&cat, &code).await,
        &["Connected to acme as cat (admin)"],
    );
    world.park(&ana, &["web"]).await;
    world.say(&ana, "yes").await;
    world.say(&cat, "yes").await;
    assert_eq!(world.runs(), ["web"]);
}

on_both_databases!(TestApp::on => a_new_admin_waits_and_can_then_second_at_once);

#[tokio::test]
async fn an_admin_invited_before_the_policy_seconds_on_their_first_day() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = Person::stranger("bob");
    world
        .say(
            &bob,
            &code_in(&world.say(&ana, "/invite bob admin").await).unwrap(),
        )
        .await;
    world.require_approvals(2).await;
    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;
    world.say(&bob, "yes").await;
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn an_admin_cannot_take_a_colleagues_place_by_unlinking_them() {
    let world = TestApp::new().await;
    let [ana, _] = with_two_admins(&world).await;
    world.member("dan", Role::Member).await;
    for colleague in ["bob", "dan"] {
        assert_says(
            &world.say(&ana, &format!("/unlink {colleague}")).await,
            &["unlinked everywhere"],
        );
    }
    for invitation in ["/invite bob", "/invite dan", "/invite puppet admin"] {
        assert_says(
            &world.say(&ana, invitation).await,
            &["nobody else can second", "command line"],
        );
    }
    assert!(
        code_in(&world.say(&ana, "/invite max").await).is_some(),
        "a member cannot second"
    );
}

#[tokio::test]
async fn a_change_lapses_with_its_requesters_role() {
    let world = TestApp::new().await;
    let [ana, bob] = with_two_admins(&world).await;
    world.say(&ana, "/invite cat admin").await;
    world.set_role("ana", Role::Member).await;
    assert_says(
        &world.say(&bob, "yes").await,
        &["Failed:", "ana is not an admin"],
    );
    assert!(!is_member(&world, "cat").await);
}

#[tokio::test]
async fn a_policy_on_every_tool_and_a_freeze_leave_settings_to_two_people() {
    let world = TestApp::new().await;
    let [ana, bob] = with_two_admins(&world).await;
    world
        .set_policy(
            "*",
            None,
            Rule {
                approvals: 3,
                ..two_people()
            },
        )
        .await;
    world.say(&ana, "/freeze").await;
    world.say(&ana, "/invite cat admin").await;
    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn no_command_or_model_can_call_the_tools_that_change_settings() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let args = json!({ "change": "add_member", "name": "mole", "role": "admin" });
    assert_says(
        &world
            .say(&ana, &format!("/run assent:change-settings {args}"))
            .await,
        &["there is no tool named"],
    );
    assert_says(
        &world.say(&ana, "/run assent:link-account {}").await,
        &["there is no tool named"],
    );
    assert_says(&world.say(&ana, "/tools assent").await, &["no tool"]);
    world
        .model
        .will(ModelReply::calling("assent:change-settings", args));
    world.model.will(ModelReply::saying("I can't."));
    assert!(!world.say(&ana, "add a mole").await.contains(QUESTION));
    assert!(!is_member(&world, "mole").await);
}
