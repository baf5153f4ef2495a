//! Several people answer one inbox.

use assent_core::tenancy::Role;
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::json;

use super::MINUTE;
use crate::support::TestApp;

async fn a_reply_is_listed_and_a_second_one_is_warned_of(world: TestApp) {
    let (world, ana, network) = world.with_mastodon().await;
    let helper = world.member("helper", Role::Member).await;
    world.member("vic", Role::Viewer).await;
    world.confirm(&ana, "/post now Hello").await;
    network.add("fan", json!({ "status": "Price?", "in_reply_to_id": "0" }));
    world.pass(MINUTE).await;
    let id = world.newest_comment_id().await;

    let assign = json!({ "commentIds": [id], "assigneeId": "vic" });
    assert_says(
        &world.say(&ana, &format!("/run commentMark {assign}")).await,
        &["vic is a viewer, and cannot reply"],
    );

    let first = world.confirm(&ana, &format!("/reply {id} Ten")).await;
    assert!(!first.contains("second reply"));
    let inbox = world.read("commentsInbox", json!({})).await;
    assert_eq!(inbox["comments"][0]["ownReplies"][0]["content"], "@fan Ten");
    assert_says(
        &world.say(&helper, &format!("/reply {id} Five")).await,
        &["second reply", "“@fan Ten”"],
    );

    // The YES was for a second reply, and not for a third.
    world.confirm(&ana, &format!("/reply {id} Or nine")).await;
    assert_says(&world.say(&helper, "yes").await, &["nothing ran"]);
    assert_eq!(network.texts().len(), 4);
}

on_both_databases!(TestApp::on => a_reply_is_listed_and_a_second_one_is_warned_of);
