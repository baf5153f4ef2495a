//! One org's command is nothing to another.

use assent_core::tenancy::Role;
use assent_testkit::world::{Person, QUESTION, assert_says};

use super::{Scripts, add};
use crate::support::TestApp;

#[tokio::test]
async fn another_orgs_member_learns_nothing_of_a_command() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    add(&world, &scripts.tool(&["service"], "./deploy.sh {service}")).await;
    let ana = world.member("ana", Role::Member).await;
    let globex = world.add_org("globex").await;
    let gil = Person::stranger("gil");
    let code = world.invite(&globex, "gil", Role::Admin).await;
    world.say(&gil, &code).await;

    assert_says(
        &world.say(&ana.in_room("both"), "!ship api").await,
        &[QUESTION],
    );
    for typed in ["!ship api", "!ship", "!shpi"] {
        assert_eq!(world.say(&gil.in_room("both"), typed).await, "", "{typed}");
    }
    assert_says(&world.say(&gil, "/ship").await, &["no command /ship;"]);
    assert!(!world.say(&gil, "/help").await.contains("/ship"));
}
