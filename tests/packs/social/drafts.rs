//! A draft's date, its pictures, and what it counts towards.

use assent::app;
use assent_core::audit::Actor;
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::json;

use super::HOUR;
use crate::support::TestApp;

async fn a_draft_with_no_date_to_come_takes_the_next_free_time(world: TestApp) {
    let (world, ana) = world.with_feed().await;
    world.confirm(&ana, "/draft in 1 hour Overdue").await;
    let overdue = world.newest_id().await;
    world.pass(2 * HOUR).await;
    world.confirm(&ana, "/draft Undated").await;
    let undated = world.newest_id().await;
    assert_says(
        &world.say(&ana, &format!("/posts {undated}")).await,
        &["Date: none"],
    );
    let today = json!({ "startDate": "today", "endDate": "today" });
    let dated = world.read("listPosts", today).await;
    assert_eq!(dated["posts"].as_array().unwrap().len(), 1);

    let mut times = Vec::new();
    for id in [&overdue, &undated] {
        let review = json!({ "postId": id, "schedule": true });
        world.run(&ana, "approveDraft", review).await;
        let post = world.read("getPost", json!({ "id": id })).await;
        assert_eq!(post["state"], "QUEUE");
        let time = post["posts"][0]["publishDate"].as_str().unwrap();
        times.push(time.parse::<jiff::Timestamp>().unwrap());
    }
    assert!(world.store.clock().now() < times[0] && times[0] < times[1]);

    world.confirm(&ana, "/undo").await;
    let post = world.read("getPost", json!({ "id": undated })).await;
    assert_eq!(post["undated"], true);
}

#[tokio::test]
async fn a_draft_that_is_only_approved_keeps_the_date_that_it_is_given() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    world.confirm(&ana, "/draft Hello").await;
    let id = world.newest_id().await;
    let review = json!({ "postId": id, "schedule": false, "date": "fri 9am" });
    assert_says(
        &world.run(&ana, "approveDraft", review).await,
        &["Approve a draft", "Planned for: Fri 5 Mar 2027, 09:00"],
    );
    assert_says(
        &world.say(&ana, "/drafts").await,
        &["Fri 5 Mar, 09:00 · Feed · approved"],
    );
}

async fn a_removed_picture_names_its_posts_and_an_edit_drops_it(world: TestApp) {
    let (world, ana) = world.with_feed().await;
    let picture = world.add_picture().await;
    let entry = |kind, text| {
        let items = json!([{ "content": text, "attachments": [picture.id] }]);
        json!({ "type": kind, "date": "fri 9am", "postsAndComments": items })
    };
    let both = json!({ "socialPost": [entry("schedule", "Queued"), entry("draft", "Drafted")] });
    world.run(&ana, "schedulePostTool", both).await;

    let removals = app::removals(&world.config, &world.store, &world.node().queue).unwrap();
    let ended = removals.file(Actor::Operator, &picture).await.unwrap();
    assert_says(&ended.join("\n"), &["Queued", "unscheduled", "Drafted"]);
    world.settle().await;
    assert_says(&world.last(&ana).text, &["“Drafted”, has lost a picture"]);

    for (state, command) in [("failed", "move"), ("draft", "approve")] {
        let listed = world.read("listPosts", json!({ "state": state })).await;
        let id = listed["posts"][0]["id"].as_str().unwrap();
        let send = format!("/{command} {id} now");
        assert_says(&world.say(&ana, &send).await, &["dot.png has been removed"]);
        world.confirm(&ana, &format!("/edit {id} Plain")).await;
        assert_says(&world.confirm(&ana, &send).await, &["Published on Feed"]);
    }
}

#[tokio::test]
async fn a_goal_counts_no_drafts_and_says_what_no_channel_reports() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let goals =
        json!([{ "metric": "posts", "target": 4 }, { "metric": "impressions", "target": 900 }]);
    let unmeasured = "900 impressions (no channel reports them)";
    let campaign = json!({ "name": "Spring", "goals": goals });
    assert_says(
        &world.run(&ana, "campaignCreate", campaign).await,
        &[unmeasured],
    );
    let entries = ["draft", "schedule", "now"].map(|kind| {
        let items = json!([{ "content": kind }]);
        json!({ "type": kind, "date": "fri 9am", "campaignId": "spring", "postsAndComments": items })
    });
    world
        .run(&ana, "schedulePostTool", json!({ "socialPost": entries }))
        .await;
    assert_says(
        &world.say(&ana, "/campaigns spring").await,
        &["2 of 4 posts (50%)", unmeasured],
    );
}

on_both_databases!(TestApp::on => a_draft_with_no_date_to_come_takes_the_next_free_time);
on_both_databases!(TestApp::on => a_removed_picture_names_its_posts_and_an_edit_drops_it);
