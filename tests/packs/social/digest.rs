//! The weekly digest.

use std::time::Duration;

use assent_core::tenancy::{Role, orgs};
use assent_social::config::DigestConfig;
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use super::HOUR;
use crate::support::TestApp;

impl TestApp {
    async fn with_digests() -> Self {
        Self::with(|config| config.sections.set(DigestConfig { enabled: true })).await
    }

    async fn digests(&self) -> Vec<(String, String)> {
        let sql = "SELECT o.name, d.outcome FROM digests d JOIN orgs o ON o.id = d.org_id ORDER \
                   BY d.week, o.name";
        self.store.read(sql).all().await.unwrap()
    }
}

#[tokio::test]
async fn a_digest_comes_once_a_week_to_those_who_asked_and_cannot_write() {
    let (world, ana) = TestApp::with_digests().await.with_feed().await;
    let other = world.member("other", Role::Member).await;
    world.say(&ana, "/post tomorrow 9am Hello").await;
    let post = json!({
        "socialPost": [{ "type": "now", "postsAndComments": [{ "content": "Sneaked" }] }],
    });
    world.model.will(
        ModelReply::calling("schedulePostTool", post)
            .and_calling("listPosts", json!({}))
            .and_calling("recommendations", json!({})),
    );
    world.model.will(ModelReply::saying("A quiet week."));
    // It is Monday, so the first reader gets this week's.
    world.say(&ana, "/digest on").await;

    let offered = world.model.requests()[0]["tools"].as_array().unwrap().len();
    assert_eq!(offered, 4);
    assert_says(
        &world.model.requests()[1]["messages"].to_string(),
        &["not run", "not run", "no_coverage"],
    );
    assert!(world.newest().await.is_null());
    let heard = Vec::from_iter(
        world
            .posted(&ana.place)
            .into_iter()
            .map(|posted| posted.text),
    )
    .join("\n");
    assert_says(
        &heard,
        &["Weekly digest for acme", "A quiet week.", QUESTION],
    );
    assert_says(&world.last(&other).text, &["Connected"]);

    // Next Monday, at 06:00 and then at 07:00.
    for (wait, digests) in [(HOUR, 1), (164 * HOUR, 1), (HOUR, 2)] {
        world.pass(wait).await;
        assert_eq!(world.digests().await.len(), digests);
    }
}

#[tokio::test]
async fn a_digest_with_no_reader_or_no_provider_is_skipped_with_its_reason() {
    let world = TestApp::with_digests().await;
    world.pass(24 * HOUR).await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, "/digest on").await;
    world.say(&ana, "/digest off").await;
    let bare = world
        .change(async |tx| orgs::create(tx, "bare", world.acme.timezone.clone()).await)
        .await;
    let reader = Person::stranger("reader");
    world
        .say(&reader, &world.invite(&bare, "reader", Role::Viewer).await)
        .await;
    let confirmed = world.say(&reader, "/digest on").await;
    world.pass(6 * 24 * HOUR).await;
    assert_eq!(
        json!(world.digests().await),
        json!([["acme", "no_opt_in"], ["bare", "ai_not_configured"]])
    );
    assert_eq!(world.last(&reader).text, confirmed);
    assert!(world.model.requests().is_empty());
}

#[tokio::test]
async fn earlier_readers_get_one_digest_once_it_is_turned_on() {
    let mut world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, "/digest on").await;
    assert!(world.digests().await.is_empty());
    world.model.will(ModelReply::saying("A quiet week."));
    world.config.sections.set(DigestConfig { enabled: true });
    world.crash().await;
    let is_claimed = async || {
        world
            .store
            .read("SELECT EXISTS (SELECT 1 FROM digests)")
            .one::<bool>()
            .await
            .unwrap()
    };
    tokio::time::timeout(Duration::from_mins(1), async {
        while !is_claimed().await {}
    })
    .await
    .unwrap();
    world.settle().await;
    world.say(&ana, "/digest on").await;
    assert_eq!(json!(world.digests().await), json!([["acme", "sent"]]));
    assert_eq!(world.model.count(), 1);
}
