//! One story, against real servers. The reader is a second account, which talks to them with no
//! code of assent's.

use std::{env::var, time::Duration};

use assent_base::egress::GivenBy;
use assent_core::tenancy::Role;
use assent_social::watchlist::Watch;
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, assert_says},
};
use serde_json::{Value, json};

use super::MINUTE;
use crate::support::TestApp;

const ROOT: &str = "We launch today 🎉 https://example.org/new #launch";

struct Reader {
    server: String,
    token: String,
}

impl Reader {
    async fn call(&self, path: &str, body: Option<Value>) -> Option<Value> {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let url = format!("{}/{path}", self.server);
        let request = body.map_or_else(|| client.get(&url), |body| client.post(&url).json(&body));
        let request = if self.token.is_empty() {
            request
        } else {
            request.bearer_auth(&self.token)
        };
        request
            .send()
            .await
            .unwrap()
            .error_for_status()
            .ok()?
            .json()
            .await
            .ok()
    }
}

/// The servers index and deliver in the background, and announce nothing when they are done.
async fn eventually<T>(what: &str, look: impl AsyncFn() -> Option<T>) -> T {
    for _ in 0..600 {
        if let Some(found) = look().await {
            return found;
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    panic!("gave up waiting for {what}");
}

/// Returns the link that the author is sent.
async fn publish_a_thread(world: &TestApp, ana: &Person) -> String {
    let picture = world.add_picture().await;
    world.model.will(ModelReply::calling(
        "campaignCreate",
        json!({ "name": "Launch", "goals": [{ "metric": "likes", "target": 4 }] }),
    ));
    world.confirm(ana, "start a campaign").await;
    let items =
        json!([{ "content": ROOT, "attachments": [picture.id] }, { "content": "More soon." }]);
    let entry = json!({
        "type": "schedule",
        "date": "in 10 minutes",
        "campaignId": "Launch",
        "postsAndComments": items,
    });
    world.model.will(ModelReply::calling(
        "schedulePostTool",
        json!({ "socialPost": [entry] }),
    ));
    assert_says(
        &world.confirm(ana, "announce it").await,
        &["Schedule a thread", ROOT, "dot.png", "More soon.", "Launch"],
    );
    world.pass(10 * MINUTE).await;
    let told = world.last(ana).text;
    assert!(told.starts_with("Published on"), "{told}");
    told.lines().last().unwrap().to_owned()
}

async fn answer_the_comment(world: &TestApp, ana: &Person) {
    eventually("the like and the comment", async || {
        world.pass(MINUTE).await;
        world
            .say(ana, "/campaigns launch")
            .await
            .contains("1 like and 1 comment")
            .then_some(())
    })
    .await;
    assert_says(&world.say(ana, "/inbox").await, &["When can I buy it?"]);
    let said = world
        .confirm(
            ana,
            &format!("/reply {} On Friday!", world.newest_comment_id().await),
        )
        .await;
    assert_says(&said, &["When can I buy it?", "On Friday!"]);
    world.pass(5 * MINUTE).await;
    assert_says(
        &world.say(ana, "/inbox").await,
        &["No comment needs a reply"],
    );
    assert_says(
        &world.say(ana, "/stats").await,
        &["Likes: 1", "Comments: 1"],
    );
    assert_eq!(
        world.chat.state().files.last().unwrap().media_type,
        "image/png"
    );
}

async fn look_up(world: &TestApp, platform: &str, handle: &str, server: &str) {
    let args = json!({
        "integrationId": platform,
        "methodName": "profile",
        "dataSchema": [{ "key": "handle", "value": handle }],
    });
    assert_says(
        world.read("triggerTool", args).await["mention"]
            .as_str()
            .unwrap(),
        &[handle],
    );
    Watch::new(platform, handle, server.parse().ok(), GivenBy::Operator)
        .unwrap()
        .read()
        .await
        .unwrap();
}

#[tokio::test]
#[ignore = "needs .ci/servers/bluesky.sh"]
async fn the_story_on_bluesky() {
    let server = var("TEST_BLUESKY_URL").unwrap();
    let password = var("TEST_BLUESKY_PASSWORD").unwrap();
    let world = TestApp::new().await;
    let credentials = [
        ("api_url", &*server),
        ("handle", "@acme-team.test"),
        ("app_password", &password),
    ];
    let did = world
        .add_channel(&world.acme, "bluesky", credentials)
        .await
        .account;
    let ana = world.member("ana", Role::Member).await;
    let key = publish_a_thread(&world, &ana)
        .await
        .rsplit('/')
        .next()
        .unwrap()
        .to_owned();

    let mut reader = Reader {
        server,
        token: String::new(),
    };
    let sign_in = json!({ "identifier": "acme-reader.test", "password": password });
    let session = reader
        .call("xrpc/com.atproto.server.createSession", Some(sign_in))
        .await
        .unwrap();
    reader.token = session["accessJwt"].as_str().unwrap().into();
    let address =
        format!("xrpc/app.bsky.feed.getPostThread?uri=at://{did}/app.bsky.feed.post/{key}");
    let thread_with = async |text| {
        reader
            .call(&address, None)
            .await
            .filter(|thread| thread.to_string().contains(text))
    };
    let post =
        eventually("the thread", async || thread_with("More soon.").await).await["thread"]["post"]
            .clone();
    assert_eq!(
        [&post["record"]["text"], &post["embed"]["images"][0]["alt"]],
        [ROOT, "A red dot"]
    );
    assert_says(
        &post["record"]["facets"].to_string(),
        &["https://example.org/new", "launch"],
    );

    let root = json!({ "uri": post["uri"], "cid": post["cid"] });
    for mut record in [
        json!({ "$type": "app.bsky.feed.like", "subject": root }),
        json!({
            "$type": "app.bsky.feed.post",
            "text": "When can I buy it?",
            "reply": { "root": root, "parent": root },
        }),
    ] {
        record["createdAt"] = format!("{:.3}", jiff::Timestamp::now()).into();
        let create =
            json!({ "repo": session["did"], "collection": record["$type"], "record": record });
        reader
            .call("xrpc/com.atproto.repo.createRecord", Some(create))
            .await
            .unwrap();
    }
    answer_the_comment(&world, &ana).await;
    let thread = eventually("the answer", async || thread_with("On Friday!").await).await;
    let mut replies = thread["thread"]["replies"].as_array().unwrap().iter();
    let comment = replies
        .find(|reply| reply["post"]["author"]["did"] == session["did"])
        .unwrap();
    assert_eq!(
        comment["replies"][0]["post"]["record"]["text"],
        "On Friday!"
    );

    look_up(
        &world,
        "bluesky",
        "acme-reader.test",
        &var("TEST_BLUESKY_APPVIEW_URL").unwrap(),
    )
    .await;
    assert_says(
        &world
            .confirm(&ana, &format!("/delete {} live", world.newest_id().await))
            .await,
        &["Taken down"],
    );
    eventually("the deletion", async || {
        thread_with(ROOT).await.is_none().then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs .ci/servers/mastodon.sh"]
async fn the_story_on_mastodon() {
    let [server, token, readers] =
        ["URL", "TOKEN", "READER_TOKEN"].map(|name| var(format!("TEST_MASTODON_{name}")).unwrap());
    let world = TestApp::new().await;
    let account = world
        .add_channel(
            &world.acme,
            "mastodon",
            [("api_url", &server), ("access_token", &token)],
        )
        .await
        .account;
    let ana = world.member("ana", Role::Member).await;
    let id = account.rsplit(' ').next().unwrap();

    // On this server, one can like only what is in one's own timeline, and follow only an account
    // that was looked at.
    let reader = Reader {
        server,
        token: readers,
    };
    reader
        .call(&format!("api/v1/accounts/{id}"), None)
        .await
        .unwrap();
    reader
        .call(&format!("api/v1/accounts/{id}/follow"), Some(json!({})))
        .await
        .unwrap();
    let author = Reader {
        server: reader.server.clone(),
        token,
    };
    let me = reader
        .call("api/v1/accounts/verify_credentials", None)
        .await
        .unwrap();
    let relation = format!(
        "api/v1/accounts/relationships?id[]={}",
        me["id"].as_str().unwrap()
    );
    eventually("the follow", async || {
        author
            .call(&relation, None)
            .await
            .filter(|it| it[0]["followed_by"] == true)
    })
    .await;

    let link = publish_a_thread(&world, &ana).await;
    let post = eventually("the post", async || {
        let statuses = reader
            .call(&format!("api/v1/accounts/{id}/statuses"), None)
            .await?;
        statuses
            .as_array()?
            .iter()
            .find(|status| status["url"] == link)
            .cloned()
    })
    .await;
    assert_eq!(post["media_attachments"][0]["description"], "A red dot");
    let status = format!("api/v1/statuses/{}", post["id"].as_str().unwrap());
    eventually("the like to be taken", async || {
        reader
            .call(&format!("{status}/favourite"), Some(json!({})))
            .await
    })
    .await;
    let comment = json!({ "status": "When can I buy it?", "in_reply_to_id": post["id"] });
    let comment = reader.call("api/v1/statuses", Some(comment)).await.unwrap();

    answer_the_comment(&world, &ana).await;
    let under = format!(
        "api/v1/statuses/{}/context",
        comment["id"].as_str().unwrap()
    );
    eventually("the answer", async || {
        reader
            .call(&under, None)
            .await
            .filter(|it| it["descendants"].to_string().contains("On Friday!"))
    })
    .await;
    look_up(&world, "mastodon", "reader", &reader.server).await;
}
