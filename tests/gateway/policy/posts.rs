//! Policy follows the effect.

use assent_core::{audit::Actor, tenancy::Role};
use assent_gate::{
    firewall,
    policy::{Rule, Who},
};
use assent_testkit::{
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use super::{NEEDS_SECOND, two_people};
use crate::support::TestApp;

/// A feed, the admin `ana`, and the member `max` with one queued post and one draft, whose ids are
/// returned.
async fn with_posts(world: TestApp) -> (TestApp, Person, [String; 2]) {
    let (world, _) = world.with_feed().await;
    let max = world.member("max", Role::Member).await;
    world.confirm(&max, "/post tomorrow 9am Queued words").await;
    let queued = world.newest_id().await;
    world.confirm(&max, "/draft fri 9am Drafted words").await;
    let draft = world.newest_id().await;
    (world, max, [queued, draft])
}

async fn needs_second(world: &TestApp, person: &Person, command: &str) -> bool {
    let prompt = world.say(person, command).await;
    assert!(prompt.ends_with(QUESTION), "{command}: {prompt}");
    prompt.contains(NEEDS_SECOND)
}

#[tokio::test]
async fn a_policy_on_scheduling_covers_all_that_queues_or_changes_a_queued_post() {
    let (world, max, [queued, draft]) = with_posts(TestApp::new().await).await;
    world
        .set_policy("schedulePostTool", None, two_people())
        .await;
    for (command, is_covered) in [
        (format!("/move {queued} now"), true),
        (format!("/approve {draft}"), true),
        (format!("/edit {draft} Other words"), false),
        (format!("/move {draft} sat 9am"), false),
        (format!("/reject {draft}"), false),
        (format!("/delete {queued}"), false),
        (format!("/edit {queued} Other words"), true),
    ] {
        assert_eq!(
            needs_second(&world, &max, &command).await,
            is_covered,
            "{command}"
        );
    }
    assert_says(&world.say(&max, "yes").await, &["still needs approval"]);
    assert_says(
        &world.say(&max, &format!("/posts {queued}")).await,
        &["Queued words"],
    );
    assert_says(
        &world.say(&Person::stranger("ana"), "yes").await,
        &["Done:", "Other words"],
    );

    world
        .change(async |tx| {
            firewall::set(
                tx,
                world.acme.id,
                Actor::Operator,
                "schedulePostTool",
                false,
            )
            .await
        })
        .await;
    assert_says(
        &world.say(&max, &format!("/approve {draft}")).await,
        &["firewall"],
    );
}

async fn a_condition_knows_a_channel_by_name_and_by_id(world: TestApp) {
    let (world, max, [queued, _]) = with_posts(world).await;
    let channels = world.read("integrationList", json!({})).await.to_string();
    let id = regex::Regex::new(r#""id":"(\w+)""#)
        .unwrap()
        .captures(&channels)
        .unwrap()[1]
        .to_owned();
    world
        .set_policy(
            "schedulePostTool",
            Some("integrationId=Elsewhere"),
            two_people(),
        )
        .await;
    assert!(!needs_second(&world, &max, "/post tomorrow 10am Hello").await);
    world
        .set_policy("schedulePostTool", Some("integrationId=Fe*"), two_people())
        .await;
    assert!(needs_second(&world, &max, "/post tomorrow 10am Hello").await);
    assert!(needs_second(&world, &max, &format!("/move {queued} now")).await);

    let admins_only = Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    world
        .set_policy(
            "bestTime",
            Some(&format!("integrationIds={id}")),
            admins_only,
        )
        .await;
    assert_says(
        &world
            .say(&max, r#"/run bestTime {"integrationIds": ["feed"]}"#)
            .await,
        &["does not let max"],
    );
}

on_both_databases!(TestApp::on => a_condition_knows_a_channel_by_name_and_by_id);

#[tokio::test]
async fn a_post_for_now_is_one_however_it_is_asked_for() {
    let (world, max, [queued, _]) = with_posts(TestApp::new().await).await;
    world
        .set_policy("schedulePostTool", Some("type=now"), two_people())
        .await;
    let entry =
        json!({ "type": "schedule", "date": "now", "postsAndComments": [{ "content": "Hello" }] });
    assert!(
        needs_second(
            &world,
            &max,
            &format!("/run schedulePostTool {}", json!({ "socialPost": [entry] }))
        )
        .await
    );
    assert!(needs_second(&world, &max, &format!("/move {queued} now")).await);
    assert!(!needs_second(&world, &max, &format!("/move {queued} fri 9am")).await);
}

#[tokio::test]
async fn no_post_of_a_campaign_is_queued_but_by_someone_who_may_review() {
    let (world, max, [queued, _]) = with_posts(TestApp::new().await).await;
    let ana = Person::stranger("ana");
    world
        .run(&max, "campaignCreate", json!({ "name": "Spring" }))
        .await;
    world
        .set_policy(
            "approveDraft",
            None,
            Rule {
                callers: Who::Role(Role::Admin),
                ..Rule::default()
            },
        )
        .await;
    let post = |kind: &str| {
        let items = json!([{ "content": "Sale" }]);
        let entry = json!({
            "type": kind,
            "date": "sun 9am",
            "campaignId": "spring",
            "postsAndComments": items,
        });
        format!("/run schedulePostTool {}", json!({ "socialPost": [entry] }))
    };
    let tag = json!({
        "campaignId": "spring",
        "action": "tag",
        "entityType": "post",
        "entityId": queued,
    });
    for command in [
        post("now"),
        post("schedule"),
        format!("/run campaignTag {tag}"),
    ] {
        assert_says(
            &world.say(&max, &command).await,
            &["the policy for approvedraft does not let max"],
        );
    }
    assert_says(
        &world.say(&max, &post("draft")).await,
        &["needs approval", QUESTION],
    );

    assert_says(
        &world.confirm(&ana, &post("schedule")).await,
        &["counts as its review"],
    );
    let reviewed = world.newest_id().await;
    assert_says(
        &world
            .confirm(&max, &format!("/edit {reviewed} Unreviewed"))
            .await,
        &["needs approval again"],
    );
    assert_eq!(world.newest().await["state"], "DRAFT");
}
