//! Who may second is judged as things are now, and a shortage names its cause.

use std::time::Duration;

use assent::admin::{self, Admin};
use assent_core::tenancy::{Role, members};
use assent_testkit::{
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};

use crate::support::TestApp;

/// `ana` has confirmed a deploy, and `bob` has been asked to second it.
async fn seconding(world: &TestApp) -> Person {
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;
    bob
}

fn prompts(world: &TestApp, person: &Person) -> usize {
    let posted = world.posted(&person.place);
    let prompts = posted.iter().filter(|it| it.text.ends_with(QUESTION));
    prompts.count()
}

async fn an_admin_who_is_linked_later_is_asked_once(world: TestApp) {
    let bob = seconding(&world).await;
    let cat = world.member("cat", Role::Admin).await;
    assert_says(&world.say(&cat, "/pending").await, &["api"]);
    world.pass(Duration::from_secs(3)).await;
    world.member("dan", Role::Member).await;
    world.pass(Duration::from_secs(3)).await;
    assert_eq!([&bob, &cat].map(|it| prompts(&world, it)), [1, 1]);

    world.say(&cat, "yes").await;
    assert_eq!(world.runs(), ["api"]);
}

on_both_databases!(TestApp::on => an_admin_who_is_linked_later_is_asked_once);

#[tokio::test]
async fn a_new_role_brings_the_prompt_and_a_lost_one_takes_the_request_off_the_list() {
    let world = TestApp::new().await;
    let cat = world.member("cat", Role::Member).await;
    let bob = seconding(&world).await;
    assert_eq!(prompts(&world, &cat), 0);
    let operator = Admin::operator(&world.store, &world.acme);
    for (name, role) in [("cat", Role::Admin), ("bob", Role::Member)] {
        let member = world.named(name).await.id;
        let outcome = admin::members::set_role(&operator, member, role).await;
        outcome.unwrap().into_made().unwrap();
    }
    world.pass(Duration::from_secs(3)).await;
    assert_eq!(prompts(&world, &cat), 1);
    assert!(!world.say(&bob, "/pending").await.contains("api"));

    // The reminder still comes, halfway.
    world.pass(Duration::from_hours(2)).await;
    assert_eq!(prompts(&world, &cat), 2);
}

#[tokio::test]
async fn a_shortage_names_what_keeps_each_person_from_seconding() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    world.require_approvals(2).await;
    let refusal = async || world.say(&ana, "/run deploy service=api").await;
    let alone = refusal().await;
    assert_says(&alone, &["too few people", "their own request"]);
    assert!(!alone.contains("account"), "{alone}");

    world.member("bob", Role::Admin).await;
    let bob = world.named("bob").await;
    world
        .change(async |tx| members::set_confirmed(tx, &bob, false).await)
        .await;
    let unconfirmed = refusal().await;
    assert_says(&unconfirmed, &["has yet to confirm bob"]);
    assert!(!unconfirmed.contains("account"), "{unconfirmed}");

    world.invite(&world.acme, "cat", Role::Admin).await;
    assert_says(
        &refusal().await,
        &["no chat account is linked for cat", "confirm bob"],
    );
}
