//! `/role`, `/remove`, and accounts that their platform deactivates.

use assent_core::tenancy::Role;
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};

use super::{member_names, say_mentioning};
use crate::support::TestApp;

on_both_databases!(TestApp::on => a_deactivated_account_is_unlinked_in_every_org_and_admins_are_told);

async fn a_deactivated_account_is_unlinked_in_every_org_and_admins_are_told(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    let globex = world.add_org("globex").await;
    world
        .say(&bob, &world.invite(&globex, "bob", Role::Member).await)
        .await;
    let phone = Person::stranger("phone");
    world
        .say(&phone, &world.code_for(&world.named("bob").await).await)
        .await;
    let unused_code = world.code_for(&world.named("bob").await).await;
    let deactivate = async |person: &Person| {
        world
            .chat
            .host()
            .account_deactivated(person.account.clone())
            .await
            .unwrap();
        world.settle().await;
    };

    deactivate(&bob).await;
    assert_says(
        &world.last(&ana).text,
        &["bob's account", "other accounts", "/remove bob"],
    );
    assert_says(&world.say(&bob, "/whoami").await, &["don't know you"]);
    assert_says(&world.say(&phone, "/whoami").await, &["bob"]);
    let told = world.posted(&ana.place).len();
    deactivate(&bob).await;
    assert_eq!(
        world.posted(&ana.place).len(),
        told,
        "a repeat tells nobody"
    );

    deactivate(&phone).await;
    assert_says(
        &world.last(&ana).text,
        &["revoked their sessions and tokens"],
    );
    assert_says(
        &world.say(&phone, &unused_code).await,
        &["wrong, used or expired"],
    );
}

#[tokio::test]
async fn an_admin_changes_a_role_by_name_or_by_mention() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await.in_room("team");
    let bo = world.member("Bo Li", Role::Member).await;
    assert_says(
        &world.say(&bo, "/role Bo Li admin").await,
        &["only an admin"],
    );
    assert_says(
        &world.say(&ana, "!role bo li Viewer").await,
        &["Bo Li is now viewer"],
    );

    // The account decides who is meant, whatever it calls itself.
    say_mentioning(&world, &ana, "/role @ana member", &[("Bo Li", "ana")]).await;
    assert_eq!(world.named("Bo Li").await.role, Role::Member);
    let no_role = say_mentioning(&world, &ana, "/role @Bo admin", &[("Bo Li", "Bo admin")]).await;
    assert_says(&no_role, &["/role NAME ROLE"]);
    let stranger = say_mentioning(&world, &ana, "/role @Bo Li admin", &[("u9", "Bo Li")]).await;
    assert_says(&stranger, &["is not a member of acme"]);
    assert_says(&world.say(&ana, "/role ana member").await, &["only admin"]);
    assert_eq!(world.named("Bo Li").await.role, Role::Member);
}

#[tokio::test]
async fn removing_a_member_ends_their_requests_and_tells_a_room_only_how_many() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    let cy = world.member("cy", Role::Member).await;
    world.park(&bob, &["billing"]).await;
    world.park(&cy, &["payroll"]).await;
    assert_says(&world.say(&bob, "/remove cy").await, &["only an admin"]);

    let room = ana.in_room("team");
    let answer = say_mentioning(&world, &room, "/remove @Robert", &[("bob", "Robert")]).await;
    assert_says(&answer, &["Removed bob from acme", "one piece of work"]);
    assert!(!answer.contains("billing"));
    assert_says(
        &world.say(&ana, "/remove cy").await,
        &["Removed cy", "payroll"],
    );
    world.say(&bob, "yes").await;
    assert!(world.runs().is_empty());
    assert_says(&world.say(&ana, "/remove ana").await, &["only admin"]);
    assert_eq!(member_names(&world).await, ["ana"]);
}

#[tokio::test]
async fn a_request_ends_aloud_when_its_only_seconder_is_deactivated() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    world.require_approvals(2).await;
    world.park(&bob, &["api"]).await;
    world.say(&bob, "yes").await;
    world
        .chat
        .host()
        .account_deactivated(ana.account)
        .await
        .unwrap();
    world.settle().await;
    assert_says(&world.last(&bob).text, &["Cancelled:", "api"]);
}
