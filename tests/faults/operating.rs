//! Backup, the move to Postgres, key rotation, the doctor and the metrics.

use std::sync::Arc;

use assent_testkit::{
    binary::{Receipt, ServeProcess, TelegramUser, TestBinary, until},
    store::new_postgres_database,
};
use serde_json::Value;

use crate::install;

async fn until_idle(world: &TestBinary, node: &ServeProcess) {
    until("an empty queue", async || {
        !node
            .get(&world.http, "/metrics")
            .await
            .contains("queue_depth{")
    })
    .await;
}

/// A node that has run one action, has another parked, and holds a file.
async fn lived_in(world: &TestBinary) -> (Arc<ServeProcess>, TelegramUser) {
    std::fs::write(world.folder.path().join("notes.txt"), "kept").unwrap();
    world.cli("file add notes.txt").await;
    let node = world.serve().await;
    let mut ana = world.person(&[&node]).await;
    ana.deploy("first").await;
    ana.park("second").await;
    until_idle(world, &node).await;
    (node, ana)
}

async fn goes_on(world: &TestBinary, mut ana: TelegramUser) {
    let node = world.serve().await;
    ana.reach(&[&node]);
    assert_eq!(ana.confirm("second").await, Receipt::Done);
    has_its_past_and_takes_more(world, ana).await;
}

async fn has_its_past_and_takes_more(world: &TestBinary, mut ana: TelegramUser) {
    assert_eq!(ana.deploy("third").await, Receipt::Done);
    assert_eq!(world.mcp.runs_of("first"), 1);
    world.cli("audit verify").await;
    let file = world.cli("file list").await[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        std::fs::read_to_string(world.data_dir().join("files").join(file)).unwrap(),
        "kept"
    );
}

#[tokio::test]
async fn a_backup_taken_while_serving_can_be_served() {
    let mut world = install(None).await;
    let (node, mut ana) = lived_in(&world).await;
    world.cli("backup keyless").await;
    world.cli("backup copies/whole --with-key").await;
    assert!(world.refusal("backup keyless").await.contains("exists"));
    drop(node);

    world.env.insert("ASSENT_DATA_DIR", "keyless".to_owned());
    assert!(
        world
            .refusal("org list")
            .await
            .contains("needs its secret key")
    );
    world.env.insert(
        "ASSENT_DATA_DIR",
        world
            .folder
            .path()
            .join("copies/whole")
            .display()
            .to_string(),
    );
    let node = world.serve().await;
    ana.reach(&[&node]);
    ana.hear(|text| text.starts_with("Unknown:") && text.contains("second"))
        .await;
    until_idle(&world, &node).await;
    has_its_past_and_takes_more(&world, ana).await;
    assert_eq!(world.mcp.runs_of("second"), 0);
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn the_store_moves_to_postgres() {
    let mut world = install(None).await;
    let database = new_postgres_database().await;
    let (node, ana) = lived_in(&world).await;
    let migrate = format!("migrate-to {database}");
    assert!(
        world
            .refusal(&migrate)
            .await
            .contains("stop `assent serve`")
    );
    drop(node);
    until("its lease to lapse", async || {
        world.try_cli(&migrate).await.status.success()
    })
    .await;

    assert!(
        world
            .refusal("org list")
            .await
            .contains("has moved to Postgres")
    );
    assert!(
        install(None)
            .await
            .refusal(&migrate)
            .await
            .contains("is in use")
    );
    world
        .env
        .insert("ASSENT_DATABASE_URL", database.to_string());
    goes_on(&world, ana).await;
}

#[tokio::test]
async fn a_key_is_rotated_in_its_file_and_in_the_settings() {
    let mut world = install(None).await;
    let (node, mut ana) = lived_in(&world).await;
    let key_file = world.data_dir().join("secret.key");
    let first = std::fs::read_to_string(&key_file).unwrap();
    let kept = world.cli("key rotate").await["old_file"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(std::fs::read_to_string(kept).unwrap(), first);
    let second = std::fs::read_to_string(&key_file).unwrap();
    world.env.insert("ASSENT_SECRET_KEY", first);
    assert!(
        world
            .refusal("org list")
            .await
            .contains("another secret key")
    );

    world.env.insert("ASSENT_SECRET_KEY", second.clone());
    let third = world.cli("key rotate").await["key"]
        .as_str()
        .unwrap()
        .to_owned();
    world.cli("org list").await;
    world.env.insert("ASSENT_SECRET_KEY", third.clone());
    assert_eq!(world.cli("key retire").await["retired"], 1);
    world.env.insert("ASSENT_SECRET_KEY", second);
    assert!(
        world
            .refusal("org list")
            .await
            .contains("another secret key")
    );

    ana.ask("undisturbed").await;
    ana.hear_of("second").await;
    until_idle(&world, &node).await;
    drop(node);
    world.env.insert("ASSENT_SECRET_KEY", third);
    goes_on(&world, ana).await;
}

#[tokio::test]
async fn the_doctor_names_what_is_wrong_and_how_to_mend_it() {
    let mut world = install(None).await;
    let checks = |findings: &Value, ok: bool| -> Vec<String> {
        let picked = findings
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["ok"] == ok);
        picked
            .map(|finding| finding["check"].as_str().unwrap().to_owned())
            .collect()
    };
    let all = [
        "store",
        "redis",
        "queue",
        "vectors",
        "bot telegram",
        "provider openai-compatible of acme",
        "MCP server infra of acme",
    ];
    assert_eq!(checks(&world.cli("doctor").await, true), all);

    let failing = async |world: &TestBinary| {
        let output = world.try_cli("doctor").await;
        let findings: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(!output.status.success());
        assert!(
            findings
                .as_array()
                .unwrap()
                .iter()
                .all(|finding| finding["mend"].is_string() != finding["ok"])
        );
        checks(&findings, false)
    };
    // Neither is what it is said to be.
    let url = world.mcp.origin.clone();
    world
        .cli(&format!(
            "provider add openai-compatible --name lost --model m --no-check --set \
             base_url={url}/no"
        ))
        .await;
    world
        .env
        .insert("ASSENT_REDIS_URL", url.replace("http", "redis"));
    world.env.remove("ASSENT_PUBLIC_URL");
    assert_eq!(
        failing(&world).await,
        ["redis", "bot telegram", "provider lost of acme"]
    );
    std::fs::remove_file(world.data_dir().join("secret.key")).unwrap();
    assert_eq!(failing(&world).await, ["store"]);
}

#[tokio::test]
async fn metrics_count_by_platform_and_name_no_tenant() {
    let world = install(None).await;
    let (node, ana) = lived_in(&world).await;
    world.model.hold(true);
    ana.say("ask-1").await;
    ana.say("ask-2").await;
    let metrics = node.get(&world.http, "/metrics").await;
    for line in [
        r#"assent_turns_total{platform="telegram"} "#,
        r#"assent_decisions_total{platform="telegram",verdict="yes"} 1"#,
        r#"assent_actions_total{platform="telegram",state="succeeded"} 1"#,
        r#"assent_queue_depth{platform="telegram",kind="received"} 2"#,
        r#"assent_queue_age_seconds{platform="telegram",kind="received"} "#,
        r#"assent_bots{platform="telegram",health="connected"} 1"#,
        "assent_nodes 1",
    ] {
        assert!(metrics.contains(line), "{line} is not in:\n{metrics}");
    }
    assert!(!metrics.contains("acme") && !metrics.contains("infra"));
}
