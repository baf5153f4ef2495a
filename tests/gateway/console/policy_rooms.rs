//! The policy form, and the settings about rooms.

use assent_core::tenancy::Role;
use assent_testkit::world::assert_says;

use super::{join, tab::captures};
use crate::support::TestApp;

#[tokio::test]
async fn the_form_changes_only_the_fields_that_were_edited() {
    const PAGE: &str = "/settings/policy";
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await.in_room("g1");
    world.say(&bob, "!room ops").await;
    let policy = [
        ("tools", "deploy"),
        ("approvals", "1"),
        ("rooms", "ops"),
        ("ask_in", "ops"),
        ("standing", "1h"),
    ];
    ana.submit(PAGE, "Add a policy", &policy).await;
    let page = ana.submit(PAGE, "Edit", &[("wait", "5m")]).await;
    assert_says(
        &page,
        &[
            "5 minutes; only in #ops",
            "#ops; a YES may stand for 1 hour",
        ],
    );
    let html = ana.get(PAGE).await.html;
    let shown = r#"type="text" name="(?:rooms|ask_in|standing)" value="([^"]+)""#;
    assert_eq!(captures(shown, &html).concat(), ["#ops", "#ops", "1 hour"]);
    ana.submit(PAGE, "Edit", &[("ask_in", "")]).await;

    world.say(&bob, "!org unpin").await;
    let page = ana.submit(PAGE, "Edit", &[("standing", "")]).await;
    assert_says(&page, &["only in a room that has been removed"]);
    assert!(!page.contains("may stand for"), "{page}");
    let page = ana.submit(PAGE, "Edit", &[("rooms", "")]).await;
    assert!(!page.contains("; only in"), "{page}");
}
