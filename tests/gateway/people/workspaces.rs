//! A bot that lets its whole workspace join.

use assent::admin::{self, bots::BotRequest};
use assent_adapter::{Settings, Verdict, WorkspaceId};
use assent_core::{
    audit::{self, Actor},
    delivery::bots,
    tenancy::{Role, groups, join_rules},
};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use super::{colleague, let_workspace_join, member_names, require_second, set_group};
use crate::support::TestApp;

on_both_databases!(
    TestApp::on =>
    a_full_member_joins_at_their_first_message_and_nobody_else_does,
    an_account_that_was_removed_or_unlinked_stays_out
);

async fn is_stranger(world: &TestApp, person: &Person) -> bool {
    !world.say(person, "/whoami").await.contains("acme")
}

async fn a_full_member_joins_at_their_first_message_and_nobody_else_does(world: TestApp) {
    let kim = colleague(&world, "u1", "Kim");
    assert!(is_stranger(&world, &kim).await, "it is off by default");
    let_workspace_join(&world, Role::Member).await;
    world.chat.state().fails_look_ups = true;
    assert!(is_stranger(&world, &kim).await);
    world.chat.state().fails_look_ups = false;
    let outsider = Person::stranger("u2");
    let elsewhere = WorkspaceId::new("elsewhere");
    world
        .chat
        .state()
        .workspaces
        .insert(outsider.account.clone(), elsewhere);
    assert!(is_stranger(&world, &outsider).await);

    world.model.will(ModelReply::saying("All green."));
    let answer = world.mention(&kim.in_room("team"), "how are we?").await;
    assert_says(&answer, &["Welcome to acme, Kim (member)", "All green."]);
    assert_eq!(member_names(&world).await, ["Kim"]);

    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    admin::join_rules::remove_as_operator(&world.store, &bot)
        .await
        .unwrap();
    assert!(is_stranger(&world, &colleague(&world, "u3", "Lee")).await);
    assert!(!is_stranger(&world, &kim).await);
}

async fn an_account_that_was_removed_or_unlinked_stays_out(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    // All that an earlier version kept of an account that it unlinked.
    let entry = json!({ "bot": "bot", "account": "u0" });
    let org = world.acme.id;
    world
        .change(async |tx| audit::record(tx, org, Actor::Operator, "link.added", entry).await)
        .await;
    let_workspace_join(&world, Role::Member).await;
    assert!(is_stranger(&world, &colleague(&world, "u0", "Jo")).await);

    for (name, command) in [("kim", "/remove kim"), ("lee", "/unlink lee")] {
        let person = colleague(&world, name, name);
        assert!(!is_stranger(&world, &person).await);
        world.say(&ana, command).await;
        assert!(is_stranger(&world, &person).await, "{command}");
    }
    assert_eq!(member_names(&world).await, ["ana", "lee"]);
}

#[tokio::test]
async fn a_newcomer_takes_no_name_that_a_member_a_group_or_a_policy_uses() {
    let world = TestApp::new().await;
    world.invite(&world.acme, "alice", Role::Admin).await;
    set_group(&world, "sre", &[]).await;
    set_group(&world, "dba", &[]).await;
    require_second(&world, "@dba").await;
    let org = world.acme.id;
    let gone = "dba".parse().unwrap();
    world
        .change(async |tx| groups::remove(tx, org, &gone).await)
        .await;
    let_workspace_join(&world, Role::Viewer).await;
    for (account, chosen, given) in [
        ("u1", "Alice", "Alice-2"),
        ("u2", "AIice", "AIice-3"),
        ("u3", "SRE", "SRE-2"),
        ("u4", "dba", "dba-2"),
        ("u5", "admins", "admins-2"),
        ("u6", "<@all>\nDone: 🚀", "all Done"),
        ("u7", "\u{3164}", "u7"),
    ] {
        let answer = world
            .say(&colleague(&world, account, chosen), "/whoami")
            .await;
        assert_says(&answer, &[&format!("acme, {given} (viewer)")]);
    }
}

#[tokio::test]
async fn a_newcomer_seconds_only_once_an_admin_has_given_them_a_role_or_a_group() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    require_second(&world, "member").await;
    let_workspace_join(&world, Role::Member).await;
    let newcomers = ["kim", "lee"].map(|name| colleague(&world, name, name));
    for newcomer in &newcomers {
        world.say(newcomer, "/whoami").await;
    }
    let are_asked = async |service: &str| {
        let prompt = world.park(&ana, &[service]).await;
        world.say(&ana, "yes").await;
        let asked = newcomers
            .each_ref()
            .map(|it| world.last(it).text.contains(service));
        world
            .say(&ana, &format!("no {}", prompt.buttons.unwrap()))
            .await;
        asked
    };
    assert_eq!(are_asked("first").await, [false, false]);
    assert_says(
        &world.say(&ana, "/members").await,
        &["kim (member, cannot second yet)"],
    );

    assert_says(
        &world.say(&ana, "/role kim member").await,
        &["needs a second person"],
    );
    let request = world.last(&bob);
    assert_says(
        &request.text,
        &["kim", "joined with their workspace", QUESTION],
    );
    world.press(&bob, &request, Verdict::Yes).await;
    assert_eq!(are_asked("next").await, [true, false]);
    set_group(&world, "sre", &["lee"]).await;
    assert_eq!(are_asked("last").await, [true, true]);
}

#[tokio::test]
async fn the_rule_outlasts_new_settings_and_never_reaches_another_org() {
    let world = TestApp::new().await;
    let globex = world.add_org("globex").await;
    let gus = Person::stranger("gus");
    world
        .say(&gus, &world.invite(&globex, "gus", Role::Admin).await)
        .await;
    world.say(&gus.in_room("theirs"), "/org pin").await;
    let_workspace_join(&world, Role::Member).await;
    assert!(is_stranger(&world, &colleague(&world, "u1", "kim").in_room("theirs")).await);

    let request = BotRequest {
        platform: &world.chat,
        name: Some("bot"),
        settings: Settings::default(),
        public_url: None,
    };
    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    let rule = async || join_rules::of_bot(&mut &world.store, bot.id).await;
    let before = rule().await.unwrap();
    admin::bots::add_as_operator(&world.store, None, request)
        .await
        .unwrap();
    assert!(before.is_some());
    assert_eq!(rule().await.unwrap(), before);
    assert!(member_names(&world).await.is_empty());
}
