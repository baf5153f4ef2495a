//! Times each social read tool in one org at two sizes. Ten posts go out a day at both, so the
//! larger org has ten times the history, and each call asks for the same amount of it.

#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant};

use assent::app;
use assent_core::{
    delivery::Outbox,
    jobs::Queue,
    tenancy::{Member, Role, members},
};
use assent_gate::{Caller, Gate, Mode};
use assent_social::feed;
use assent_store::Reader;
use assent_testkit::{store::TestStore, world::World};
use serde_json::{Value, json};
use sqlx::AssertSqlSafe;

const SIZES: [u32; 2] = [10_000, 100_000];
const RUNS: usize = 9;
/// The time on the test clock.
const NOW: &str = "2027-03-01T08:00:00Z";
/// The id of the newest post.
const POST: &str = "p222222222";

/// For each post, ten snapshots and a comment. A campaign has a hundred posts.
async fn fill(world: &World, posts: u32) -> Member {
    let org = &world.acme;
    let mut tx = world.store.begin().await.unwrap();
    let member = members::add(&mut tx, org, "ana", Role::Admin)
        .await
        .unwrap();
    let channel = feed::ensure(&mut tx, org.id).await.unwrap().id;
    let org = org.id;
    let author = member.id;
    let up_to = |count: u32| {
        format!(
            "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + \
             1 < {count})"
        )
    };
    // In base eight, with the digits that ids allow.
    let id = |letter: char, n: &str| {
        let digits = (0..9)
            .rev()
            .map(|place| format!(" || (({n} >> {}) % 8 + 2)", 3 * place));
        format!("'{letter}'{}", digits.collect::<String>())
    };
    let at = format!("{} - n * 8640000000", tx.now().as_microsecond());
    let items = r#"[{"content":"Hello"}]"#;
    let campaign = id('c', "n");
    let post = id('p', "n");
    let comment = id('m', "n");
    let of_campaign = id('c', "(n / 100)");
    let metrics = "(SELECT 'likes' AS metric UNION SELECT 'comments')";
    for sql in [
        format!(
            "{} INSERT INTO campaigns SELECT {campaign}, '{org}', n, IIF(n = {posts} / 100 - 1, \
             'oldest', n), '{{}}', FALSE, '{author}', -n FROM numbers",
            up_to(posts / 100)
        ),
        format!(
            "{} INSERT INTO posts (id, org_id, channel_id, campaign_id, author_id, items, \
             settings, state, publish_at, revision, sent, likes, synced_at) SELECT {post}, \
             '{org}', '{channel}', {of_campaign}, '{author}', '{items}', '{{}}', 'PUBLISHED', \
             {at}, 1, '[]', n % 37, {at} FROM numbers",
            up_to(posts)
        ),
        format!(
            "{} INSERT INTO comments SELECT {comment}, '{org}', '{channel}', {post}, n, NULL, \
             '{{\"id\":\"\"}}', '', 'fan', 'Nice', 0, 0, FALSE, {at}, IIF(n < 50, 'needs_reply', \
             'handled'), NULL FROM numbers",
            up_to(posts)
        ),
        format!(
            "{} INSERT INTO post_snapshots SELECT id, metric, date(publish_at / 1000000 + n * \
             86400, 'unixepoch'), n FROM posts CROSS JOIN {metrics} CROSS JOIN numbers",
            up_to(5)
        ),
        format!(
            "{} INSERT INTO channel_snapshots SELECT '{channel}', metric, date('{NOW}', -n || ' \
             days'), n % 37 FROM numbers, {metrics}",
            up_to(posts / 10)
        ),
    ] {
        tx.sql(AssertSqlSafe(sql)).run().await.unwrap();
    }
    tx.commit().await.unwrap();
    member
}

async fn medians(posts: u32, calls: &[(&str, Value)]) -> Vec<Duration> {
    let world = World::on(&TestStore::sqlite().await).await;
    let store = &world.store;
    let config = &world.config;
    let caller = Caller {
        member: fill(&world, posts).await,
        mode: Mode::Headless,
    };
    let (queue, _) = Queue::new(store);
    let inventory = app::inventory(config, store, &queue).unwrap();
    let gate = Gate::new(store, &queue, &Outbox::new(&queue), inventory, config.gate);
    let mut medians = Vec::new();
    for (tool, args) in calls {
        let mut times = [Duration::ZERO; RUNS];
        for time in &mut times {
            let started = Instant::now();
            gate.call(&caller, tool, args.clone()).await.unwrap();
            *time = started.elapsed();
        }
        times.sort();
        medians.push(times[RUNS / 2]);
    }
    medians
}

#[tokio::main]
async fn main() {
    let calls = [
        ("listPosts", json!({})),
        ("listPosts", json!({ "state": "draft" })),
        (
            "listPosts",
            json!({ "campaignId": "oldest", "state": "published" }),
        ),
        (
            "listPosts",
            json!({ "integrationId": "feed", "state": "scheduled" }),
        ),
        ("listPosts", json!({ "endDate": "2025-01-01" })),
        ("getPost", json!({ "id": POST })),
        ("campaignDashboard", json!({ "id": "oldest" })),
        ("commentsInbox", json!({})),
        ("commentsInbox", json!({ "unreadOnly": true, "limit": 50 })),
        ("commentsInbox", json!({ "campaignIds": ["oldest"] })),
        ("commentsInbox", json!({ "assigneeId": "ana" })),
        (
            "analyticsOverview",
            json!({ "from": "2026-12-01", "to": "today" }),
        ),
        ("analyticsPost", json!({ "postId": POST })),
        ("bestTime", json!({})),
        ("recommendations", json!({})),
    ];
    let small = medians(SIZES[0], &calls).await;
    let large = medians(SIZES[1], &calls).await;
    println!(
        "| Call | Time with {} posts, over that with {} |\n|---|---|",
        SIZES[1], SIZES[0]
    );
    for (((tool, args), small), large) in calls.iter().zip(small).zip(large) {
        println!(
            "| `{tool} {args}` | {:.1} |",
            large.as_secs_f64() / small.as_secs_f64()
        );
    }
}
