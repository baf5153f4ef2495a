//! Signing in to the console, and how a session ends.

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};
use reqwest::Method;

use super::{Tab, join, link_for, signed_in};
use crate::support::TestApp;

fn link_in(answer: &str) -> &str {
    &answer[answer
        .find("/sign-in/")
        .unwrap_or_else(|| panic!("no link in {answer}"))..]
}

#[tokio::test]
async fn a_link_from_chat_works_once_and_leads_to_the_page_that_was_wanted() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Viewer).await;
    assert_says(
        &world.mention(&ana.in_room("team"), "/login").await,
        &["direct chat"],
    );
    let answer = world.say(&ana, "/login").await;
    let tab = Tab::new(&world);
    let link = link_in(&answer);

    assert_says(
        &tab.get("/posts?state=draft").await.text(),
        &["Sign in", "/login"],
    );
    for _ in 0..2 {
        assert_says(&tab.read(link).await, &["acme", "ana"]);
    }
    let from_elsewhere = tab
        .request(Method::POST, link)
        .header("sec-fetch-site", "cross-site");
    assert_eq!(tab.send(from_elsewhere).await.status, 403);
    assert_eq!(
        tab.send(tab.request(Method::POST, link)).await.path,
        "/posts?state=draft"
    );
    assert_eq!(tab.send(tab.request(Method::POST, link)).await.status, 410);

    world.say(&ana, "/disconnect").await;
    assert_eq!(tab.get("/").await.status, 401);
}

#[tokio::test]
async fn nobody_is_sent_on_to_another_site() {
    use base64::prelude::*;
    let world = TestApp::new().await;
    world.member("ana", Role::Viewer).await;
    for wanted in [
        "//other.example/",
        "/\\other.example",
        "https://other.example",
        "/\t/other.example",
    ] {
        let link = link_for(&world, Some(world.named("ana").await), false).await;
        let tab = Tab::new(&world);
        tab.cookies.lock().insert(
            "assent_wanted".into(),
            BASE64_URL_SAFE_NO_PAD.encode(wanted),
        );
        assert_eq!(
            tab.request(Method::POST, &link)
                .send()
                .await
                .unwrap()
                .headers()["location"],
            "/"
        );
    }
}

#[tokio::test]
async fn links_and_sessions_expire() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    let operator = signed_in(&world, None, true).await;
    let link = link_for(&world, None, true).await;
    world.pass(Duration::from_mins(15)).await;
    assert_eq!(ana.send(ana.request(Method::POST, &link)).await.status, 410);
    world.pass(Duration::from_hours(12)).await;
    assert_eq!(
        [ana.get("/").await.status, operator.get("/").await.status],
        [200, 401]
    );
    world.pass(Duration::from_hours(14 * 24)).await;
    assert_eq!(ana.get("/").await.status, 401);
}

async fn sessions_end(world: TestApp) {
    let first = join(&world, "ana", Role::Admin).await;
    let again = async || signed_in(&world, Some(world.named("ana").await), false).await;
    let second = again().await;
    let third = again().await;
    let bob = join(&world, "bob", Role::Admin).await;

    let stolen = first.cookies.lock().clone();
    first.submit("/account", "Sign out", &[]).await;
    *first.cookies.lock() = stolen;
    assert_eq!(
        [first.get("/").await.status, second.get("/").await.status],
        [401, 200]
    );
    second.submit("/account", "Sign out everywhere", &[]).await;
    assert_eq!(
        [
            third.get("/").await.status,
            bob.get("/settings").await.status
        ],
        [401, 200]
    );

    world.set_role("bob", Role::Member).await;
    assert_eq!(bob.get("/settings").await.status, 403);
    again().await.submit("/settings", "Unlink", &[]).await;
    assert_eq!(bob.get("/").await.status, 401);
}

on_both_databases!(TestApp::on => sessions_end);

#[tokio::test]
async fn behind_https_the_cookie_is_locked_down_and_pages_allow_nothing_foreign() {
    let world =
        TestApp::with(|config| config.public_url = "https://assent.example/".parse().ok()).await;
    let link = link_for(&world, None, true).await;
    let tab = Tab::new(&world);
    let answer = tab.request(Method::POST, &link).send().await.unwrap();
    let cookie = answer.headers()["set-cookie"].to_str().unwrap();
    assert_says(
        cookie,
        &[
            "__Host-assent_session=",
            "HttpOnly",
            "SameSite=Lax",
            "Secure",
            "Path=/",
        ],
    );
    let headers = tab.get("/").await.headers;
    let policy = headers["content-security-policy"].to_str().unwrap();
    assert!(
        policy.starts_with("default-src 'none'")
            && !policy.contains("unsafe")
            && !policy.contains("http")
    );
    assert_eq!(headers["cache-control"], "no-store");
}

#[tokio::test]
async fn an_admin_cannot_become_their_own_second_approver() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    world.member("bob", Role::Admin).await;
    let page = ana.try_submit("/settings", "Connect code", &[]).await;
    let code = super::tab::captures(r#"data-copies="([^"]+)""#, &page.html).concat();
    let puppet = Person::stranger("puppet");
    assert_says(
        &world.say(&puppet, &code[0]).await,
        &["bob already has a chat account"],
    );

    assert!(!world.say(&puppet, "/login").await.contains("sign-in/"));
    link_in(&world.say(&Person::stranger("bob"), "/login").await);
}

#[tokio::test]
async fn an_account_that_becomes_another_member_loses_the_first_ones_session() {
    let world = TestApp::new().await;
    let person = world.member("ana", Role::Admin).await;
    let tab = Tab::new(&world)
        .sign_in(link_in(&world.say(&person, "/login").await))
        .await;
    assert_says(
        &world
            .say(
                &person,
                &world.invite(&world.acme, "bo", Role::Viewer).await,
            )
            .await,
        &["as bo"],
    );
    assert_eq!(tab.get("/").await.status, 401);
}
