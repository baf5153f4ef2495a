//! Another org's id is a missing id.

use std::collections::BTreeSet;

use assent_core::{
    delivery::Conversation,
    tenancy::{Role, links, members},
};
use assent_gate::{Called, Caller, ErrorCode, Mode, pack::Pack};
use assent_testkit::world::Person;
use serde_json::json;

use super::MINUTE;
use crate::support::TestApp;

#[tokio::test]
async fn no_tool_finds_another_orgs_ids() {
    let (world, ana, network) = TestApp::new().await.with_mastodon().await;
    world
        .run(&ana, "campaignCreate", json!({ "name": "Secret" }))
        .await;
    world.confirm(&ana, "/post now Secret").await;
    network.add("fan", json!({ "status": "Secret", "in_reply_to_id": "0" }));
    network.stored().statuses[0]["favourites_count"] = 5.into();
    world.pass(MINUTE).await;
    let post = world.newest_id().await;
    let comment = world.newest_comment_id().await;
    let file = world.add_picture().await.id;
    let channel = &world.read("integrationList", json!({})).await["channels"][0]["id"];
    let campaign = &world.read("campaignDashboard", json!({})).await["campaigns"][0]["id"];
    let member = world.named("ana").await.id;

    let globex = world.add_org("globex").await;
    let outsider = Person::stranger("outsider");
    world
        .say(
            &outsider,
            &world.invite(&globex, "outsider", Role::Admin).await,
        )
        .await;
    world.add_channel(&globex, "feed", []).await;
    world
        .run(&outsider, "campaignCreate", json!({ "name": "Own" }))
        .await;
    let account = links::list(&mut &world.store, globex.id, None)
        .await
        .unwrap()[0]
        .account();
    let mode = Mode::Comms(Conversation::direct_with(account));
    let caller = Caller {
        member: members::named(&mut &world.store, &globex, "outsider")
            .await
            .unwrap(),
        mode,
    };

    let items = json!([{ "content": "x" }]);
    let tag = |campaign, kind, id| {
        json!({
            "campaignId": campaign,
            "action": "tag",
            "entityType": kind,
            "entityId": id,
        })
    };
    let with_ids = [
        (
            "triggerTool",
            json!({ "integrationId": channel, "methodName": "profile", "dataSchema": [] }),
        ),
        (
            "schedulePostTool",
            json!({
                "socialPost": [{
                    "integrationId": channel,
                    "type": "now",
                    "postsAndComments": items,
                }],
            }),
        ),
        (
            "schedulePostTool",
            json!({
                "socialPost": [{
                    "campaignId": campaign,
                    "type": "now",
                    "postsAndComments": items,
                }],
            }),
        ),
        (
            "schedulePostTool",
            json!({
                "socialPost": [{
                    "type": "now",
                    "postsAndComments": [{ "content": "x", "attachments": [file] }],
                }],
            }),
        ),
        ("listPosts", json!({ "integrationId": channel })),
        ("listPosts", json!({ "campaignId": campaign })),
        ("getPost", json!({ "id": post })),
        ("editPost", json!({ "id": post, "postsAndComments": items })),
        ("reschedulePost", json!({ "id": post, "date": "now" })),
        ("deletePost", json!({ "group": post })),
        ("markPasted", json!({ "id": post })),
        ("approveDraft", json!({ "postId": post })),
        ("campaignUpdate", json!({ "id": campaign, "name": "Taken" })),
        ("campaignDashboard", json!({ "id": campaign })),
        (
            "campaignTag",
            tag(campaign.clone(), "channel", json!("feed")),
        ),
        ("campaignTag", tag(json!("own"), "channel", channel.clone())),
        ("campaignTag", tag(json!("own"), "post", json!(post))),
        ("campaignTag", tag(json!("own"), "file", json!(file))),
        ("commentsInbox", json!({ "integrationIds": [channel] })),
        ("commentsInbox", json!({ "campaignIds": [campaign] })),
        ("commentsInbox", json!({ "assigneeId": member })),
        ("commentsInbox", json!({ "cursor": comment })),
        ("commentReply", json!({ "postId": post, "message": "x" })),
        (
            "commentReply",
            json!({ "commentId": comment, "message": "x" }),
        ),
        (
            "commentMark",
            json!({ "commentIds": [comment], "status": "handled" }),
        ),
        (
            "analyticsOverview",
            json!({ "from": "today", "to": "today", "integrationIds": [channel] }),
        ),
        ("bestTime", json!({ "integrationIds": [channel] })),
        ("analyticsPost", json!({ "postId": post })),
    ];
    for (tool, args) in &with_ids {
        let refusal = world
            .node()
            .gate
            .call(&caller, tool, args.clone())
            .await
            .err();
        assert_eq!(
            refusal.map(|refusal| refusal.code),
            Some(ErrorCode::NotFound),
            "{tool} {args}"
        );
    }
    let lists = [
        "integrationList",
        "listPosts",
        "campaignDashboard",
        "commentsInbox",
        "recommendations",
        "watchlist",
    ];
    for tool in lists {
        let Ok(Called::Read(result)) = world.node().gate.call(&caller, tool, json!({})).await
        else {
            panic!("{tool}")
        };
        assert!(
            !result.to_string().contains("Secret") && !result.to_string().contains("@acme"),
            "{tool}: {result}"
        );
    }

    let take_no_id = ["integrationSchema", "campaignCreate"];
    let tried = BTreeSet::from_iter(
        with_ids
            .iter()
            .map(|(tool, _)| *tool)
            .chain(lists)
            .chain(take_no_id),
    );
    let tools = world.social().built_in_tools().unwrap();
    assert_eq!(tried, tools.iter().map(|tool| tool.name()).collect());
}
