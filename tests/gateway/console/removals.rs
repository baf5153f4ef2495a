//! The console names the work that a removal ends, before and after.

use assent_testkit::world::assert_says;

use super::owner;
use crate::support::TestApp;

#[tokio::test]
async fn a_members_request_is_named_before_they_are_removed() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = world
        .member("bob", assent_core::tenancy::Role::Member)
        .await;
    world.park(&bob, &["billing"]).await;
    assert_says(
        &ana.read("/settings").await,
        &["bob leaves acme", "This work waits on it (1)", "billing"],
    );

    let removed = ana
        .post(
            &format!("/settings/members/{}/remove", world.named("bob").await.id),
            &[],
        )
        .await;
    assert_says(&removed.text(), &["Removed bob.", "of bob", "billing"]);
    assert_says(&world.last(&bob).text, &["Cancelled:"]);
}
