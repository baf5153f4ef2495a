//! Worked examples. Berlin's clocks go forward on Sunday 28 March 2027.

use assent_base::egress::GivenBy;
use assent_social::watchlist::Watch;
use assent_testkit::{on_both_databases, world::assert_says};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{HOUR, MINUTE};
use crate::support::TestApp;

impl TestApp {
    async fn pass_until(&self, time: Timestamp) {
        let wait = self.store.clock().now().duration_until(time);
        self.pass(wait.try_into().unwrap()).await;
    }
}

fn kpi(overview: &Value, metric: &str) -> Value {
    let kpi = overview["kpis"]
        .as_array()
        .unwrap()
        .iter()
        .find(|kpi| kpi["metric"] == metric)
        .unwrap();
    json!([kpi["total"], kpi["previousTotal"], kpi["percentageChange"]])
}

#[tokio::test]
async fn with_no_data_the_answers_say_so() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    world.confirm(&ana, "/post now Hello").await;
    assert_says(&world.say(&ana, "/stats").await, &["There are no figures"]);
    assert_says(&world.say(&ana, "/stats best").await, &["nothing to go by"]);
    assert!(world.chat.state().files.is_empty());
    let advice = world.read("recommendations", json!({})).await["recommendations"].clone();
    assert_eq!(
        (advice.as_array().unwrap().len(), &advice[0]["type"]),
        (1, &json!("no_coverage"))
    );
    for (from, to) in [
        ("2027-03-02", "2027-03-01"),
        ("2026-01-01", "2027-03-01"),
        ("soon", "today"),
    ] {
        assert!(
            world
                .try_read("analyticsOverview", json!({ "from": from, "to": to }))
                .await
                .is_err()
        );
    }
}

async fn figures_across_a_clock_change(world: TestApp) {
    let (world, ana, network) = world.with_mastodon().await;
    // When each post goes out, and the likes that it and the first post have a minute later.
    for (position, (at, likes, first_likes, followers)) in [
        ("2027-03-22T09:00+01:00", 110, 110, 50),
        ("2027-03-27T23:30+01:00", 10, 110, 60),
        ("2027-03-29T00:30+02:00", 4, 120, 70),
        ("2027-03-29T09:10+02:00", 31, 120, 66),
    ]
    .into_iter()
    .enumerate()
    {
        let early = at.parse::<Timestamp>().unwrap() - MINUTE;

        network.stored().followers = followers;
        if position > 0 {
            network.stored().statuses[0]["favourites_count"] = first_likes.into();
        }
        world.pass_until(early).await;
        world
            .confirm(&ana, &format!("/post {at} Post {position}"))
            .await;
        world.pass(MINUTE).await;
        network.stored().statuses[position]["favourites_count"] = likes.into();
        world.pass(2 * MINUTE).await;
    }

    // Half past midnight on Monday is still Sunday in UTC, and would be in winter time.
    let week = world
        .read(
            "analyticsOverview",
            json!({ "from": "2027-03-29", "to": "2027-04-04" }),
        )
        .await;
    assert_eq!(kpi(&week, "likes"), json!([45, 120, -62.5]));
    assert_eq!(kpi(&week, "followers"), json!([66, 60, 10.0]));
    assert_eq!(week["breakdown"]["byPlatform"]["mastodon"]["likes"], 45);
    let first_week = world
        .read(
            "analyticsOverview",
            json!({ "from": "2027-03-22", "to": "2027-03-28" }),
        )
        .await;
    assert_eq!(kpi(&first_week, "likes"), json!([120, null, null]));

    // 09:00 in Berlin was 08:00 in UTC for one Monday's post, and 07:00 for the other's.
    let slots = async |zone| {
        let best = world.read("bestTime", json!({ "timezone": zone })).await;
        let brief = |slot: &Value| {
            json!([
                slot["day"],
                slot["hour"],
                slot["avgEngagement"],
                slot["postCount"]
            ])
        };
        Value::from_iter(best["bestSlots"].as_array().unwrap().iter().map(brief))
    };
    assert_eq!(
        slots("Europe/Berlin").await,
        json!([[1, 9, 76, 2], [6, 23, 10, 1], [1, 0, 4, 1]])
    );
    assert_eq!(
        slots("UTC").await,
        json!([[1, 8, 120, 1], [1, 7, 31, 1], [6, 22, 10, 1], [0, 22, 4, 1]])
    );

    let first = world
        .read("listPosts", json!({ "endDate": "2027-03-22" }))
        .await["posts"][0]["id"]
        .clone();
    let likes = world
        .read("analyticsPost", json!({ "postId": first }))
        .await["metrics"]["likes"]
        .clone();
    assert_eq!(likes[0], json!({ "date": "2027-03-22", "value": 110 }));
    assert_eq!(
        likes.as_array().unwrap().last().unwrap(),
        &json!({ "date": "2027-03-29", "value": 120 })
    );

    assert_says(
        &world.say(&ana, "/stats 14 days").await,
        &["Likes: 165", "Followers: 66"],
    );
    assert_says(
        &world.say(&ana, "/stats best").await,
        &["Monday 09:00: 76 on average, over 2 posts"],
    );
    world
        .say(
            &ana,
            &format!("/run analyticsPost {}", json!({ "postId": first })),
        )
        .await;
    let pictures = world.chat.state().files.clone();
    assert_eq!(
        Vec::from_iter(pictures.iter().map(|file| &*file.media_type)),
        ["image/png"; 3]
    );
    for picture in pictures {
        std::fs::write(
            std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(picture.name),
            picture.bytes,
        )
        .unwrap();
    }

    let advice = async || world.read("recommendations", json!({})).await.to_string();
    assert_says(
        &advice().await,
        &[
            "best_time",
            "Mondays at 09:00",
            "top_posts",
            "Post 0",
            "120",
            "Post 3",
            "Post 1",
        ],
    );
    world.pass(100 * 24 * HOUR).await;
    assert_says(
        &advice().await,
        &[
            "underperforming",
            "It had 0 likes in the last 90 days, and 165 in the 90 before",
        ],
    );
}

on_both_databases!(TestApp::on => figures_across_a_clock_change);

#[tokio::test]
async fn a_watched_profile_is_read_again_and_again() {
    let (world, _, network) = TestApp::new().await.with_mastodon().await;
    assert!(Watch::new("mastodon", "../admin", None, GivenBy::Operator).is_err());
    let by_tenant = Watch::new(
        "mastodon",
        "acme",
        network.url.parse().ok(),
        GivenBy::Tenant,
    )
    .unwrap();
    assert_says(
        &by_tenant.read().await.unwrap_err().to_string(),
        &["not a public address"],
    );

    let watch = Watch::new(
        "Mastodon",
        " @Acme ",
        network.url.parse().ok(),
        GivenBy::Operator,
    )
    .unwrap();
    let first = watch.read().await.unwrap();
    world
        .change(async |tx| {
            world
                .social()
                .watch(tx, world.acme.id, &watch, &first)
                .await
        })
        .await;
    network.stored().followers = 12;
    world.pass(8 * 24 * HOUR).await;
    let entry = world.read("watchlist", json!({})).await["watchlist"][0].clone();
    assert_eq!(
        json!([entry["handle"], entry["value"], entry["changeInWeek"]]),
        json!(["acme", 12, 12])
    );
}
