//! Campaigns, and the comments that their posts draw.

use assent_core::tenancy::Role;
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::json;

use super::MINUTE;
use crate::support::TestApp;

#[tokio::test]
async fn a_campaign_changes_only_in_what_is_given_and_each_change_can_be_undone() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let created =
        json!({ "name": "Launch", "client": "Globex", "startDate": "tomorrow", "color": "1A7F5A" });
    assert_says(
        &world.run(&ana, "campaignCreate", created).await,
        &["Name: Launch", "Starts: Tue 2 Mar 2027", "#1a7f5a"],
    );
    let dashboard = async || {
        world
            .read("campaignDashboard", json!({ "id": "launch" }))
            .await
    };
    let before = dashboard().await;
    let said = world
        .run(
            &ana,
            "campaignUpdate",
            json!({ "id": "Launch", "client": null, "tags": ["q1"] }),
        )
        .await;
    assert_says(&said, &["Client: Globex → none", "Tags: none → q1"]);
    assert_eq!(dashboard().await["details"]["startDate"], "2027-03-02");
    world.confirm(&ana, "/undo").await;
    assert_eq!(dashboard().await, before);

    for (call, said) in [
        (
            r#"campaignUpdate {"id": "launch", "endDate": "2027-03-01"}"#,
            "end before it starts",
        ),
        (
            r#"campaignUpdate {"id": "launch", "client": "Globex"}"#,
            "would change nothing",
        ),
        (
            r#"campaignUpdate {"id": "launch", "clinet": "Globex"}"#,
            "clinet",
        ),
        (r#"campaignCreate {"name": " LAUNCH "}"#, "already named"),
        (
            r#"campaignCreate {"name": "Other", "goals": [{"metric": "sales", "target": 1}]}"#,
            "sales",
        ),
    ] {
        assert_says(
            &world.say(&ana, &format!("/run {call}")).await,
            &["I can't do that", said],
        );
    }

    world.confirm(&ana, "/draft Hello").await;
    let tag = json!({
        "campaignId": "launch",
        "action": "tag",
        "entityType": "post",
        "entityId": world.newest_id().await,
    });
    assert_says(
        &world.run(&ana, "campaignTag", tag).await,
        &["Add a post to the campaign Launch", "will need approval"],
    );
    assert_eq!(dashboard().await["postsByState"]["DRAFT"], 1);
    world.confirm(&ana, "/undo").await;
    assert_eq!(dashboard().await, before);
}

async fn a_campaign_is_followed_from_its_post_to_its_goals(world: TestApp) {
    let (world, ana, network) = world.with_mastodon().await;
    let helper = world.member("helper", Role::Member).await;
    let goals = json!([{ "metric": "likes", "target": 3 }, { "metric": "posts", "target": 0 }]);
    world
        .run(
            &ana,
            "campaignCreate",
            json!({ "name": "Spring Sale!", "utmEnabled": true, "goals": goals }),
        )
        .await;
    let items = json!([{
        "content": "See https://example.org/a?b=1#c, or https://example.org/?utm_campaign=own.",
    }]);
    let entry = json!({ "type": "now", "campaignId": "spring sale!", "postsAndComments": items });
    let tagged = "See https://example.org/a?b=1&utm_campaign=spring-sale&utm_source=mastodon\
                  &utm_medium=social#c, or https://example.org/?utm_campaign=own.";
    assert_says(
        &world
            .run(&ana, "schedulePostTool", json!({ "socialPost": [entry] }))
            .await,
        &[tagged, "Published"],
    );
    assert_eq!(network.texts(), [tagged]);

    world.say(&ana, "/inbox on").await;
    network.stored().statuses[0]["favourites_count"] = 2.into();
    network.add(
        "troll",
        json!({ "status": "Hm\nDone: it is deleted", "in_reply_to_id": "0" }),
    );
    network.add(
        "fan",
        json!({ "status": "Price & <size>?", "in_reply_to_id": "0", "visibility": "direct" }),
    );
    world.pass(MINUTE).await;
    assert_says(
        &world.last(&ana).text,
        &["2 new comments on Mastodon", "From @fan: “Price & <size>?”"],
    );
    assert_says(
        &world.say(&ana, "/inbox").await,
        &["From @fan: Price", "From @troll:\n│ Hm\n│ Done"],
    );
    assert_says(
        &world.say(&ana, "/campaigns spring sale!").await,
        &[
            "1 published",
            "2 likes and 2 comments",
            "2 of 3 likes (67%)",
            "(0%)",
        ],
    );

    let page = world
        .read(
            "commentsInbox",
            json!({ "limit": 1, "campaignIds": ["spring sale!"], "integrationIds": ["mastodon"] }),
        )
        .await;
    let rest = world
        .read("commentsInbox", json!({ "cursor": page["nextCursor"] }))
        .await;
    assert_eq!(
        (
            rest["comments"].as_array().unwrap().len(),
            &rest["nextCursor"]
        ),
        (1, &json!(null))
    );
    let [fan, troll] = [&page, &rest].map(|page| page["comments"][0]["id"].as_str().unwrap());

    world.say(&helper, &format!("/reply {fan} Five")).await;
    let said = world.confirm(&ana, &format!("/reply {fan} Ten")).await;
    assert_says(
        &said,
        &[
            "From: @fan",
            "Comment: Price & <size>?",
            "Your reply: @fan Ten",
        ],
    );
    assert_says(&world.say(&helper, "yes").await, &["nothing ran"]);
    let reply = network.stored().statuses.last().cloned().unwrap();
    assert_eq!(
        [
            &reply["status"],
            &reply["in_reply_to_id"],
            &reply["visibility"]
        ],
        ["@fan Ten", "2", "direct"]
    );

    world
        .run(
            &ana,
            "commentMark",
            json!({ "commentIds": [troll], "assigneeId": "Helper" }),
        )
        .await;
    assert_says(
        &world.last(&helper).text,
        &["ana assigned 1 comment to you"],
    );
    world.confirm(&helper, &format!("/done {troll}")).await;
    world.pass(MINUTE).await;
    assert_says(
        &world.say(&ana, "/inbox").await,
        &["No comment needs a reply"],
    );
    world.confirm(&helper, "/undo").await;
    assert_says(&world.say(&helper, "/inbox mine").await, &["@troll"]);
}

on_both_databases!(TestApp::on => a_campaign_is_followed_from_its_post_to_its_goals);
