//! What a thread and the API say after a card's YES, and how far back a thread can be read.

use assent_testkit::doubles::mastodon::PostOutcome;
use reqwest::StatusCode;

use super::*;

fn publishing(kind: &str, text: &str) -> Value {
    let items = json!([{ "content": text }]);
    json!({ "socialPost": [{ "type": kind, "date": "in 1 hour", "postsAndComments": items }] })
}

async fn queued_work_is_followed_to_its_end(world: TestApp) {
    let (world, in_chat, network) = world.with_mastodon().await;
    let member = world.named("ana").await;
    let ana = Client::token(&world, &member, assent_core::tenancy::tokens::Scope::Api).await;
    let viewer = Client::join(&world, &world.acme, "vic", Role::Viewer).await;
    let call = ModelReply::calling("schedulePostTool", publishing("schedule", "Hello"));
    world.model.will(call);
    let id = says(&ana, "t", "post it").await.interrupt();
    answers(&ana, "t", &id, json!({ "approved": true })).await;
    let path = &format!("/actions/{id}");
    assert_eq!(ana.get(path).await["work"]["state"], "scheduled");

    let refused = PostOutcome::Refused(StatusCode::UNPROCESSABLE_ENTITY);
    network.stored().outcomes.push_back(refused);
    world.pass(Duration::from_mins(61)).await;
    let action = ana.get(path).await;
    assert_eq!(action["state"], "succeeded");
    assert_eq!(action["work"]["state"], "failed");
    assert_says(&action["work"].to_string(), &["Hello", "was not published"]);
    assert_eq!(ana.get("/actions").await["items"][0], action);
    assert_eq!(
        ana.listed("/actions?outcome=failed", "id").await,
        [id.as_str()]
    );
    assert!(
        ana.listed("/actions?outcome=succeeded", "id")
            .await
            .is_empty()
    );
    let withheld = json!({ "state": "failed", "items": [] });
    assert_eq!(viewer.get(path).await["work"], withheld);
    let history = world.say(&in_chat, "/history").await;
    assert_says(&history, &["was not published"]);

    let told = says(&ana, "t", "and?").await.story();
    assert_says(&told, &["assent: Failed:", "was not published"]);
    assert_says(&world.model.last_heard(), &["was not published", "and?"]);
    assert!(!says(&ana, "t", "so?").await.story().contains("assent:"));
}

on_both_databases!(TestApp::on => queued_work_is_followed_to_its_end);

#[tokio::test]
async fn a_post_that_is_called_off_or_stays_up_is_not_done() {
    let (world, _, network) = TestApp::new().await.with_mastodon().await;
    let bo = Client::join(&world, &world.acme, "bo", Role::Admin).await;
    let call = async |tool: &str, args| {
        let answer = bo.ok(&format!("POST /tools/{tool}"), args).await;
        world.settle().await;
        format!("/actions/{}", answer["action"]["id"].as_str().unwrap())
    };
    let work = async |path: &str| bo.get(path).await["work"].take();

    let drafted = call("schedulePostTool", publishing("draft", "One")).await;
    assert_eq!(work(&drafted).await, Value::Null);
    let post = world.newest_id().await;
    let approved = call("approveDraft", json!({ "postId": post, "schedule": true })).await;
    assert_eq!(work(&approved).await["state"], "scheduled");
    call("deletePost", json!({ "group": post })).await;
    assert_eq!(work(&approved).await["state"], "cancelled");

    let published = call("schedulePostTool", publishing("now", "Two")).await;
    assert_eq!(work(&published).await["state"], "succeeded");
    let until = world.store.clock().after(Duration::from_mins(5));
    network.stored().limited_until = Some(until);
    let post = world.newest_id().await;
    let deleted = call("deletePost", json!({ "group": post, "live": true })).await;
    assert_eq!(work(&deleted).await["state"], "queued");
    world.pass(Duration::from_mins(6)).await;
    assert_eq!(work(&deleted).await["state"], "succeeded");
    assert_eq!(work(&published).await["state"], "succeeded");
}

#[tokio::test]
async fn a_post_is_not_done_until_it_is_pasted() {
    let world = TestApp::new().await;
    world
        .add_channel(&world.acme, "manual", [("network", "x")])
        .await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let asked = ana.ok("POST /tools/schedulePostTool", publishing("now", "Hi"));
    let path = format!("/actions/{}", asked.await["action"]["id"].as_str().unwrap());
    world.settle().await;
    assert_eq!(ana.get(&path).await["work"]["state"], "manual");
    let pasted = json!({ "id": world.newest_id().await });
    ana.ok("POST /tools/markPasted", pasted).await;
    assert_eq!(ana.get(&path).await["work"]["state"], "succeeded");
}

#[tokio::test]
async fn a_model_that_fails_after_a_yes_is_said_to_have() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let id = parked(&world, &ana, "web").await;
    world.model.will(ModelReply::error(400, "It is retired."));
    let approved = answers(&ana, "t", &id, json!({ "approved": true })).await;
    let said = ["assent: Done", "assent: The agent stopped", "retired"];
    assert_says(&approved.story(), &said);
}

async fn threads_and_entries_are_read_a_page_at_a_time(world: TestApp) {
    let (world, ana) = with_ana(world).await;
    let member = world.named("ana").await;
    let said = |number: usize| ThreadEntry::Said {
        text: number.to_string(),
    };
    for (id, entries) in (0..101).map(|id| (id, if id == 0 { 301 } else { 1 })) {
        let thread = ConsoleThread::new(member.clone(), &id.to_string()).unwrap();
        let entries = Vec::from_iter((0..entries).map(said));
        world
            .change(async |tx| thread.append(tx, &entries).await)
            .await;
    }

    let latest = ana.get("/copilot/threads/0").await;
    assert_eq!(latest["entries"][0]["text"], "1");
    let path = format!("/copilot/threads/0?before={}", latest["earlier"]);
    let first = ana.get(&path).await;
    assert_eq!(each(&first["entries"], "text"), ["0"]);
    assert_eq!(first["earlier"], Value::Null);

    assert_eq!(ana.get("/copilot/threads").await["hasEarlier"], true);
    let rest = ana.get("/copilot/threads?skip=100").await;
    assert_eq!(each(&rest["threads"], "id").len(), 1);
    assert_eq!(rest["hasEarlier"], false);
    let malformed = ana.refused("GET /copilot/threads/0?before=x", Value::Null);
    assert_says(&malformed.await, &["400"]);
}

on_both_databases!(TestApp::on => threads_and_entries_are_read_a_page_at_a_time);
