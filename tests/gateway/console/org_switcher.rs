//! Changing to another org, in one session.

use std::time::Duration;

use assent_core::tenancy::{Role, members};
use assent_testkit::{on_both_databases, world::assert_says};

use super::{Tab, signed_in, tab::captures};
use crate::support::TestApp;

on_both_databases!(TestApp::on => a_session_reaches_only_the_orgs_of_the_account_that_opened_it);

async fn a_session_reaches_only_the_orgs_of_the_account_that_opened_it(world: TestApp) {
    let person = world.member("ana", Role::Admin).await;
    let link = captures(r"(/sign-in/[\w-]+)", &world.say(&person, "/login").await);
    let ana = Tab::new(&world).sign_in(&link[0][0]).await;
    let globex = world.add_org("globex").await;
    let code = world.invite(&globex, "annie", Role::Viewer).await;
    world.say(&person, &code).await;
    let namesake = world
        .change(async |tx| members::add(tx, &globex, "ana", Role::Admin).await)
        .await;
    let id = namesake.id.to_string();
    let refused = ana.post("/account/org", &[("member", &id)]).await;
    assert_eq!(refused.status, 404);
    let by_name = signed_in(&world, Some(world.named("ana").await), false).await;
    assert!(!by_name.read("/account").await.contains("globex"));
    let operator = signed_in(&world, Some(world.named("ana").await), true).await;
    assert_says(&operator.read("/account").await, &["ana, admin", "annie"]);

    let day = Duration::from_hours(24);
    world.store.clock().advance(13 * day);
    let page = ana.submit("/account", "Switch to globex", &[]).await;
    assert_says(&page, &["viewer in globex"]);
    let old_page = ana.post("/account/timezone", &[("zone", "UTC")]).await;
    assert_says(&old_page.text(), &["out of date"]);
    assert_says(&ana.read("/account").await, &["Switch to acme"]);
    world.store.clock().advance(2 * day);
    assert_eq!(ana.get("/account").await.status, 401);
}
