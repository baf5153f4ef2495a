//! The stores go away, the disk fills up, open files run short, a node is paused, a sender floods.

use assent_testkit::{
    binary::{Receipt, until},
    doubles::proxy::{Connections, TcpProxy},
    faults::FaultInjector,
    store::{new_postgres_database, redis_url},
};
use sqlx::{Connection, PgConnection};
use url::Url;

use crate::install;

async fn count(database: &Url, sql: &'static str) -> i64 {
    let mut connection = PgConnection::connect(database.as_str()).await.unwrap();
    sqlx::query_scalar(sql)
        .fetch_one(&mut connection)
        .await
        .unwrap()
}

async fn postgres_goes_away(how: Connections) {
    let database = new_postgres_database().await;
    let mut world = install(Some(&database)).await;
    let proxy = TcpProxy::start(database, 5432, FaultInjector::default()).await;
    world
        .env
        .insert("ASSENT_DATABASE_URL", proxy.url.to_string());
    let one = world.serve().await;
    let two = world.serve().await;
    let mut ana = world.person(&[&one, &two]).await;
    ana.park("api").await;

    proxy.set(how);
    let yes = ana.update("yes");
    assert!(
        !ana.offer(&yes).await,
        "it acknowledged what it could not store"
    );
    one.until_readyz(&world.http, "the database is away").await;
    assert!(
        one.get(&world.http, "/metrics")
            .await
            .contains("assent_store_up 0")
    );
    assert_eq!(world.mcp.runs_of("api"), 0);

    proxy.set(Connections::Open);
    ana.deliver(&yes).await;
    let receipt = ana.hear_of("api").await;
    assert_eq!(ana.check("api", &receipt), Receipt::Done);
    // Both nodes hear of changes again.
    world.cli("bot remove telegram").await;
    for node in [one, two] {
        node.until_readyz(&world.http, "ready").await;
        let hook = async || {
            world
                .http
                .post(format!("{}/hooks/telegram", node.url))
                .send()
                .await
                .unwrap()
                .status()
        };
        until("the bot to stop", async || hook().await == 404).await;
        assert!(node.deaths() == 0 && !node.has_logged("taken for dead"));
    }
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn postgres_is_cut_off() {
    postgres_goes_away(Connections::Cut).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn postgres_hangs() {
    postgres_goes_away(Connections::Hung).await;
}

#[tokio::test]
#[ignore = "needs Redis at TEST_REDIS_URL"]
async fn without_redis_nothing_runs_and_the_bot_says_so() {
    let mut world = install(None).await;
    let proxy = TcpProxy::start(redis_url(), 6379, FaultInjector::default()).await;
    world.env.insert("ASSENT_REDIS_URL", proxy.url.to_string());
    let node = world.serve().await;
    let mut ana = world.person(&[&node]).await;
    for (how, service) in [(Connections::Cut, "first"), (Connections::Hung, "second")] {
        ana.park(service).await;
        proxy.set(how);
        node.until_readyz(&world.http, "Redis is away").await;
        ana.say("yes").await;
        ana.hear(|text| text.contains("reach Redis")).await;
        assert_eq!(world.mcp.runs_of(service), 0);

        proxy.set(Connections::Open);
        node.until_readyz(&world.http, "ready").await;
        assert_eq!(ana.confirm(service).await, Receipt::Done);
        ana.ask(service).await;
    }
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn paused_between_its_claim_and_the_tool_a_node_never_starts_it() {
    let database = new_postgres_database().await;
    let world = install(Some(&database)).await;
    let paused = world.serve().await;
    let _other = world.serve().await;
    world.mcp.hold(true);
    let mut ana = world.person(&[&paused]).await;
    ana.park("api").await;
    ana.say("yes").await;
    until("the claim", async || {
        count(&database, "SELECT COUNT(*) FROM recent_runs").await == 1
    })
    .await;

    paused.signal("STOP");
    world.mcp.hold(false);
    ana.hear(|text| text.starts_with("Unknown:")).await;
    paused.signal("CONT");
    until("it to join again", async || {
        paused.has_logged("taken for dead")
    })
    .await;
    assert_eq!(ana.deploy("web").await, Receipt::Done);
    assert_eq!(world.mcp.runs_of("api"), 0);
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn paused_with_its_locks_held_a_node_holds_up_nobody_for_long() {
    let database = new_postgres_database().await;
    let faults = FaultInjector::default();
    let mut world = install(Some(&database)).await;
    let other = world.serve().await;
    let proxy = TcpProxy::start(database.clone(), 5432, faults.clone()).await;
    world
        .env
        .insert("ASSENT_DATABASE_URL", proxy.url.to_string());
    let paused = world.serve().await;
    let mut ana = world.person(&[&paused]).await;
    world.model.hold(true);
    ana.say("deploy-api").await;

    // Its next commit is the one that parks the action, with the org locked, unless a heartbeat's
    // slips in.
    let node = paused.clone();
    faults.arm(0, move || node.signal("STOP"));
    world.model.hold(false);
    ana.reach(&[&other]);
    ana.hear_of("api").await;
    assert!(faults.disarm());
    assert_eq!(ana.confirm("api").await, Receipt::Done);

    paused.signal("CONT");
    until("it to join again", async || {
        paused.has_logged("taken for dead")
    })
    .await;
    ana.reach(&[&paused]);
    ana.ask("again").await;
    assert_eq!(count(&database, "SELECT COUNT(*) FROM actions").await, 1);
    assert_eq!(world.mcp.runs_of("api"), 1);
}

/// With the signal ignored, a write past the limit fails, as on a full disk.
#[tokio::test]
#[ignore = "needs prlimit"]
async fn on_a_full_disk_nothing_is_acknowledged_or_run() {
    let world = install(None).await;
    let node = world.serve_after("trap '' XFSZ").await;
    let mut ana = world.person(&[&node]).await;
    ana.park("api").await;
    until("the prompt to be recorded", async || {
        !node
            .get(&world.http, "/metrics")
            .await
            .contains("queue_depth{")
    })
    .await;

    node.limit_files("1");
    let yes = ana.update("yes");
    assert!(
        !ana.offer(&yes).await,
        "it acknowledged what it could not store"
    );
    node.until_readyz(&world.http, "the database cannot be written")
        .await;
    assert_eq!(world.mcp.runs_of("api"), 0);

    node.limit_files("unlimited");
    node.until_readyz(&world.http, "ready").await;
    ana.deliver(&yes).await;
    let receipt = ana.hear_of("api").await;
    assert_eq!(
        (ana.check("api", &receipt), node.deaths()),
        (Receipt::Done, 0)
    );
}

#[tokio::test]
async fn a_flood_is_refused_once_and_delays_nobody_else() {
    let world = install(None).await;
    let node = world.serve().await;
    let mut flooder = world.person(&[&node]).await;
    let mut other = world.person(&[&node]).await;
    world.model.hold(true);
    flooder.say("ask-first").await;
    for _ in 0..204 {
        flooder.say("/whoami").await;
    }
    flooder
        .hear(|text| text.starts_with("200 messages of yours are waiting"))
        .await;
    other.say("/whoami").await;
    other.hear(|text| text.contains("ana")).await;
    let metrics = node.get(&world.http, "/metrics").await;
    assert!(
        metrics.contains(r#"assent_messages_refused_total{platform="telegram",limit="queue"} 5"#),
        "{metrics}"
    );

    world.model.hold(false);
    flooder.hear_answer("first").await;
    flooder.ask("last").await;
    // The link, the refusal, all that was queued, and the last answer.
    assert_eq!(flooder.all_heard().len(), 1 + 1 + 200 + 1);
}

#[tokio::test]
async fn more_turns_wait_on_the_model_than_the_shell_allows_open_files() {
    const OPEN_FILES: usize = 48;
    let world = install(None).await;
    let node = world.serve_after(&format!("ulimit -Sn {OPEN_FILES}")).await;
    let mut people = Vec::new();
    for _ in 0..=OPEN_FILES {
        people.push(world.person(&[&node]).await);
    }
    world.model.hold(true);
    for person in &people {
        person.say("ask-slow").await;
    }
    until("every turn to reach the model", async || {
        world.model.count() == people.len()
    })
    .await;

    world.model.hold(false);
    for person in &mut people {
        person.hear_answer("slow").await;
    }
}
