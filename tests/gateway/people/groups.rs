//! Groups as the people whom a policy names.

use assent::{
    admin::{self, Outcome},
    app,
};
use assent_adapter::Verdict;
use assent_core::tenancy::{Role, members};
use assent_gate::policy::{Rule, Who};
use assent_testkit::{
    on_both_databases,
    world::{QUESTION, assert_says},
};
use serde_json::json;
use tempfile::TempDir;

use super::{in_console, operator, require_second, set_group, who};
use crate::support::{TestApp, cli};

on_both_databases!(
    TestApp::on =>
    whoever_is_in_the_group_at_the_time_seconds,
    a_removed_group_stands_for_nobody_and_ends_what_waited_on_it
);

async fn whoever_is_in_the_group_at_the_time_seconds(world: TestApp) {
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Member).await;
    let cy = world.member("cy", Role::Member).await;
    set_group(&world, "sre", &["ana", "bob"]).await;
    set_group(&world, "dba", &["bob"]).await;
    require_second(&world, "@SRE").await;

    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;
    assert_says(&world.last(&bob).text, &["api", QUESTION]);
    assert!(!world.last(&cy).text.contains("api"));
    set_group(&world, "sre", &["ana", "cy"]).await;
    world.say(&bob, "yes").await;
    assert!(world.runs().is_empty());

    world.park(&ana, &["web"]).await;
    let prompt = world.last(&ana);
    world.press(&ana, &prompt, Verdict::Yes).await;
    world.press(&cy, &world.last(&cy), Verdict::Yes).await;
    assert_eq!(world.runs(), ["web"]);
}

async fn a_removed_group_stands_for_nobody_and_ends_what_waited_on_it(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await;
    set_group(&world, "sre", &["bob"]).await;
    require_second(&world, "@sre").await;
    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;

    let removals = app::removals(&world.config, &world.store, &world.node().queue).unwrap();
    let group = "sre".parse().unwrap();
    let removed = admin::groups::remove(&operator(&world), &removals, &group)
        .await
        .unwrap();
    world.settle().await;
    assert_eq!(removed.policies[0].title(), "deploy");
    assert_says(&removed.ended[0], &["of ana", "api"]);
    world.say(&bob, "yes").await;
    let refusal = world.say(&ana, r#"/run deploy {"service":"web"}"#).await;
    assert!(!refusal.contains(QUESTION), "{refusal}");
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn a_list_holds_groups_and_names_and_an_ambiguous_one_is_refused() {
    let world = TestApp::new().await;
    for name in ["ana", "bob", "cy"] {
        world.member(name, Role::Member).await;
    }
    set_group(&world, "sre", &["bob"]).await;
    let everyone = members::all(&mut &world.store, world.acme.id)
        .await
        .unwrap();
    for typed in ["@sre,ana", " @Ana ; ＠ＳＲＥ ", "@sre, ana"] {
        let who = who(&world, typed).await;
        assert_eq!(who.describe(&everyone), "@sre, ana");
        let included: Vec<_> = everyone.iter().map(|it| who.includes(it)).collect();
        assert_eq!(included, [true, true, false]);
    }

    let sre = world.member("sre", Role::Member).await;
    let refusal = async |typed| {
        let parsed = Who::parse(&mut &world.store, &world.acme, typed).await;
        parsed.unwrap_err().to_string()
    };
    assert_says(&refusal("@sre").await, &["both a group and a member"]);
    assert_says(&refusal("@dba").await, &["no group or member named @dba"]);
    let member = world.named(sre.account.as_str()).await;
    assert_eq!(who(&world, "sre").await, Who::Members(vec![member.id]));
}

#[tokio::test]
async fn an_admin_needs_a_second_person_to_widen_a_group_that_a_policy_names() {
    let world = TestApp::new().await;
    world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    world.member("cy", Role::Member).await;
    set_group(&world, "sre", &["bob"]).await;
    set_group(&world, "dba", &[]).await;
    require_second(&world, "@sre").await;
    let callers = who(&world, "@dba").await;
    world
        .set_policy(
            "status",
            None,
            Rule {
                callers,
                ..Rule::default()
            },
        )
        .await;
    let ana = in_console(&world, &world.named("ana").await);
    let both = [world.named("bob").await, world.named("cy").await];
    let waits = async |group: &str, members| {
        let outcome = admin::groups::set(&ana, group.parse().unwrap(), members).await;
        world.settle().await;
        matches!(outcome.unwrap(), Outcome::Waiting(_))
    };

    assert!(waits("sre", &both[..]).await);
    assert!(world.named("cy").await.groups.is_empty());
    assert_says(&world.last(&bob).text, &["@sre", "Added: cy", QUESTION]);
    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
    assert_eq!(world.named("cy").await.groups, ["sre".parse().unwrap()]);

    assert!(waits("dba", &both[..]).await);
    assert!(!waits("lunch", &both[..]).await);
    assert!(!waits("sre", &both[..1]).await);
}

#[tokio::test]
async fn the_command_line_sets_lists_and_removes_a_group() {
    let home = TempDir::new().unwrap();
    for line in ["org create acme", "member add ana", "member add bo"] {
        cli::succeeds(&home, line).await;
    }
    assert_eq!(
        cli::succeeds(&home, "group set @SRE bo,Ana").await,
        "@sre is now ana, bo.\n"
    );
    assert_says(
        &cli::fails(&home, "group set sre ana,zed").await,
        &["no member named zed"],
    );
    assert_says(
        &cli::fails(&home, "group set ana bo").await,
        &["another name"],
    );
    let policy = cli::json(&home, "policy set release* --approvals 2 --seconders @sre").await;
    assert_eq!(policy["seconders"], "@sre");

    cli::succeeds(&home, "member remove bo").await;
    let listed = json!([{ "name": "sre", "members": ["ana"], "policies": ["release*"] }]);
    assert_eq!(cli::json(&home, "group list").await, listed);
    assert_says(
        &cli::succeeds(&home, "group remove sre").await,
        &["stands for nobody", "release*"],
    );
    assert_says(
        &cli::fails(&home, "group remove sre").await,
        &["no group named @sre"],
    );
}
