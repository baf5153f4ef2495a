//! Every built-in tool, in every access mode and with every scope.

use std::collections::BTreeSet;

use assent::app;
use assent_adapter::Verdict;
use assent_core::{delivery::ThreadId, tenancy::Role};
use assent_gate::{Called, Caller, ErrorCode, Mode, State, Step, Writes};
use assent_testkit::world::{Person, QUESTION};
use serde_json::{Value, json};

use crate::social::{HOUR, MINUTE};
use crate::support::{TestApp, callers::client};

/// The built-in writes that no token runs unasked.
const ALWAYS_ASKED: &[&str] = &[
    "memoryAdd",
    "memoryForget",
    "routineCreate",
    "routineRemove",
];

/// Good arguments for each tool, in an order in which each write leaves the later ones something to
/// act on.
async fn calls(world: &TestApp, ana: &Person) -> Vec<(&'static str, Value)> {
    let channel = &world.read("integrationList", json!({})).await["channels"][0]["id"];
    let published = world.newest_id().await;
    let text = json!([{ "content": "Hello" }]);
    let comment = world.newest_comment_id().await;
    let drafting = json!({
        "socialPost": [{ "integrationId": channel, "type": "draft", "postsAndComments": text }],
    });
    world.run(ana, "schedulePostTool", drafting.clone()).await;
    let draft = &world.read("listPosts", json!({ "state": "draft" })).await["posts"][0]["id"];
    world
        .add_channel(&world.acme, "manual", [("network", "x")])
        .await;
    world.confirm(ana, "/post to x now Paste me").await;
    let due = json!({ "state": "to_paste" });
    let handed_over = &world.read("listPosts", due).await["posts"][0]["id"];
    world
        .run(ana, "campaignCreate", json!({ "name": "Spring" }))
        .await;
    let campaign = &world.read("campaignDashboard", json!({})).await["campaigns"][0]["id"];
    world.confirm(ana, "/remember all Foxes are shy.").await;
    world.say(ana, "/remind in 30 days renew the domain").await;
    let routine = &world.read("routineList", json!({})).await["routines"][0]["name"];
    let memory = &world.read("memorySearch", json!({ "query": "shy" })).await["notes"][0]["id"];
    let prompt = json!({ "prompt": "a fox" });
    let query = json!({ "query": "fox" });
    vec![
        ("integrationList", json!({})),
        ("integrationSchema", json!({ "platform": "mastodon" })),
        (
            "triggerTool",
            json!({
                "integrationId": channel,
                "methodName": "profile",
                "dataSchema": [{ "key": "handle", "value": "reader" }],
            }),
        ),
        ("listPosts", json!({})),
        ("getPost", json!({ "id": draft })),
        ("campaignDashboard", json!({ "id": campaign })),
        ("commentsInbox", json!({})),
        (
            "analyticsOverview",
            json!({ "from": "2027-03-01", "to": "2027-03-02" }),
        ),
        ("bestTime", json!({})),
        ("recommendations", json!({})),
        ("analyticsPost", json!({ "postId": published })),
        ("watchlist", json!({})),
        ("filesSearch", json!({})),
        ("stockSearch", json!({ "query": "fox", "kind": "photos" })),
        ("listMediaProviders", json!({})),
        (
            "listMediaModels",
            json!({ "provider": "replicate", "operation": "image" }),
        ),
        ("mediaJobStatus", json!({ "provider": "replicate" })),
        ("ragSearch", query.clone()),
        ("brandMemorySearch", query),
        ("brandProfile", json!({})),
        ("memorySearch", json!({ "query": "fox" })),
        ("readRoom", json!({})),
        ("routineList", json!({})),
        (
            "routineCreate",
            json!({ "every": "sunday 9:00", "say": "Rest" }),
        ),
        ("routineRemove", json!({ "name": routine })),
        ("memoryAdd", json!({ "text": "Foxes are red." })),
        ("memoryForget", json!({ "id": memory })),
        ("generatePostContent", prompt.clone()),
        ("runContentPipeline", json!({ "brief": "a fox" })),
        ("schedulePostTool", drafting),
        (
            "editPost",
            json!({ "id": draft, "postsAndComments": [{ "content": "Hello again" }] }),
        ),
        ("markPasted", json!({ "id": handed_over })),
        ("approveDraft", json!({ "postId": draft })),
        (
            "reschedulePost",
            json!({ "id": draft, "date": "2027-04-01 09:00" }),
        ),
        ("campaignCreate", json!({ "name": "Summer" })),
        (
            "campaignUpdate",
            json!({ "id": campaign, "client": "Globex" }),
        ),
        (
            "campaignTag",
            json!({
                "campaignId": campaign,
                "action": "tag",
                "entityType": "post",
                "entityId": draft,
            }),
        ),
        ("deletePost", json!({ "group": draft })),
        (
            "commentMark",
            json!({ "commentIds": [comment], "status": "ignored" }),
        ),
        (
            "commentReply",
            json!({ "postId": published, "message": "Thanks" }),
        ),
        ("brandMemoryReindex", json!({})),
        ("knowledgeAdd", json!({ "text": "Foxes are red." })),
        (
            "designerDesign",
            json!({
                "doc": {
                    "width": 64,
                    "height": 64,
                    "elements": [{ "type": "rect", "x": 0, "y": 0, "width": 9, "height": 9 }],
                },
            }),
        ),
        (
            "uploadFromUrlTool",
            json!({ "url": world.url.replace("127.0.0.1", "localhost") }),
        ),
        ("generateImageTool", prompt.clone()),
        ("generateVideoTool", prompt.clone()),
        (
            "mediaStudioGenerate",
            json!({ "provider": "replicate", "operation": "image", "input": prompt }),
        ),
        (
            "runGenerator",
            json!({
                "research": "a fox in snow",
                "format": "one_short",
                "tone": "company",
                "isPicture": true,
            }),
        ),
    ]
}

#[tokio::test]
async fn each_tool_is_run_parked_or_refused_as_its_mode_demands() {
    let (world, ana, network) = TestApp::new().await.with_mastodon().await;
    let _providers = (
        world.add_media("replicate").await,
        world.add_media("pexels").await,
    );
    world.confirm(&ana, "/post now Hello").await;
    network.add("reader", json!({ "status": "Hi", "in_reply_to_id": "0" }));
    world.pass(HOUR).await;
    world.member("vic", Role::Viewer).await;

    let gate = &world.node().gate;
    let calls = calls(&world, &ana).await;
    let tools = app::inventory(&world.config, &world.store, &world.node().queue)
        .unwrap()
        .built_in()
        .to_vec();
    let names = BTreeSet::from_iter(tools.iter().map(|tool| tool.name()));
    assert_eq!(BTreeSet::from_iter(calls.iter().map(|call| call.0)), names);

    let as_ana = async |mode| Caller {
        member: world.named("ana").await,
        mode,
    };
    let headless = as_ana(Mode::Headless).await;
    let click = as_ana(Mode::User(None)).await;
    let card = as_ana(Mode::User(Some(ThreadId::named("a chat in the console")))).await;
    let reading = client(&world, "ana", Writes::Refused).await;
    let asking = client(&world, "ana", Writes::Asked).await;
    let writing = client(&world, "ana", Writes::BuiltInAtOnce).await;
    let viewer = client(&world, "vic", Writes::BuiltInAtOnce).await;

    for (name, args) in calls {
        world.pass(MINUTE).await;
        let call = async |caller| gate.call(caller, name, args.clone()).await;
        let in_chat = world.say(&ana, &format!("/run {name} {args}")).await;
        if !tools
            .iter()
            .any(|tool| tool.name() == name && tool.is_write())
        {
            assert!(!in_chat.ends_with(QUESTION), "{name}: {in_chat}");
            for caller in [
                &headless, &click, &card, &reading, &asking, &writing, &viewer,
            ] {
                match call(caller).await {
                    Ok(called) => assert!(matches!(called, Called::Read(_)), "{name}"),
                    // It ran, and a double that has no script for it failed it.
                    Err(error) => assert_eq!(error.code, ErrorCode::Failed, "{name}: {error}"),
                }
            }
            continue;
        }
        assert!(in_chat.ends_with(QUESTION), "{name}: {in_chat}");
        world.say(&ana, "no").await;
        for caller in [&headless, &reading, &viewer] {
            assert_eq!(
                call(caller).await.err().map(|error| error.code),
                Some(ErrorCode::Forbidden),
                "{name}"
            );
        }
        let plan = async |caller| -> Vec<Step> {
            let Called::Write(step) = call(caller).await.unwrap() else {
                panic!("{name} ran")
            };
            vec![step]
        };
        let asked = gate.submit(&asking, plan(&asking).await).await.unwrap();
        for parked in [
            asked,
            gate.park_for_console(&card, plan(&card).await)
                .await
                .unwrap(),
        ] {
            assert_eq!(parked.state(), State::Parked, "{name}");
            gate.answer_by_click(&click.member, parked.id, Verdict::No, None)
                .await
                .unwrap();
        }
        let with_a_token = if ALWAYS_ASKED.contains(&name) {
            State::Parked
        } else {
            State::Running
        };
        for (caller, plan, state) in [
            (&click, plan(&click).await, State::Running),
            (&writing, plan(&writing).await, with_a_token),
        ] {
            let action = gate.submit(caller, plan).await.unwrap();
            assert_eq!(action.state(), state, "{name}");
            if state == State::Parked {
                gate.answer_by_click(&click.member, action.id, Verdict::No, None)
                    .await
                    .unwrap();
            }
        }
    }
}
