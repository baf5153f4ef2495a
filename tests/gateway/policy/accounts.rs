//! A code for a member who has an account.

use std::time::Duration;

use assent_core::tenancy::{Role, links};
use assent_testkit::{
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};

use super::code_in;
use crate::support::TestApp;

/// Two admins, and a code that `ana` has made for `bob`.
async fn with_code_for_bob(world: &TestApp) -> (Person, String) {
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    (bob, code_in(&world.say(&ana, "/invite bob").await).unwrap())
}

async fn accounts_of_bob(world: &TestApp) -> usize {
    links::list(
        &mut &world.store,
        world.acme.id,
        Some(world.named("bob").await.id),
    )
    .await
    .unwrap()
    .len()
}

async fn a_colleagues_code_links_after_their_yes(world: TestApp) {
    let (bob, code) = with_code_for_bob(&world).await;
    let phone = Person::stranger("phone");
    assert_says(
        &world.say(&phone, &code).await,
        &["bob already has a chat account in acme"],
    );
    assert_says(
        &world.last(&bob).text,
        &["with a connect code", "account phone on memory", QUESTION],
    );
    world.say(&phone, "yes").await;
    world.say(&Person::stranger("ana"), "yes").await;
    assert_eq!(accounts_of_bob(&world).await, 1);

    assert_says(&world.say(&bob, "yes").await, &["Done:", "phone"]);
    assert_says(&world.last(&phone).text, &["Connected to acme as bob"]);
    assert_says(&world.say(&phone, "/whoami").await, &["You are bob"]);
}

on_both_databases!(TestApp::on => a_colleagues_code_links_after_their_yes);

#[tokio::test]
async fn a_no_or_silence_links_nothing() {
    let world = TestApp::new().await;
    let (bob, code) = with_code_for_bob(&world).await;
    let puppet = Person::stranger("puppet");
    world.say(&puppet, &code).await;
    assert_says(&world.say(&bob, "no").await, &["Cancelled:"]);
    assert_says(
        &world.say(&puppet, &code).await,
        &["wrong, used or expired"],
    );

    let code = code_in(&world.say(&Person::stranger("ana"), "/invite bob").await).unwrap();
    world.say(&puppet, &code).await;
    world.pass(Duration::from_hours(25)).await;
    assert_eq!(accounts_of_bob(&world).await, 1);
}

#[tokio::test]
async fn the_code_is_void_once_nobody_is_left_to_ask() {
    let world = TestApp::new().await;
    let (bob, code) = with_code_for_bob(&world).await;
    world.say(&bob, "/disconnect").await;
    assert_says(
        &world.say(&Person::stranger("puppet"), &code).await,
        &["wrong, used or expired"],
    );
}

#[tokio::test]
async fn a_viewer_is_asked_too() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Viewer).await;
    world
        .say(
            &Person::stranger("phone"),
            &code_in(&world.say(&ana, "/invite bob").await).unwrap(),
        )
        .await;
    assert_eq!(accounts_of_bob(&world).await, 1);
    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
    assert_eq!(accounts_of_bob(&world).await, 2);
}

#[tokio::test]
async fn the_operators_code_links_at_once_and_the_first_account_is_told() {
    let world = TestApp::new().await;
    let bob = world.member("bob", Role::Member).await;
    let code = world.code_for(&world.named("bob").await).await;
    assert_says(
        &world.say(&Person::stranger("phone"), &code).await,
        &["Connected to acme as bob"],
    );
    assert_says(
        &world.last(&bob).text,
        &["[acme] Another chat account now speaks as you", "phone"],
    );
}
