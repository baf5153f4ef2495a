//! Long runs of real programs and of an MCP server's tool, on the real clock.

use std::sync::Arc;

use assent_testkit::{
    binary::{ServeProcess, TelegramUser, TestBinary, until},
    doubles::mcp::OnCall,
    world::{QUESTION, assert_says},
};

use crate::install;

/// Ana has confirmed `script`, and it has started.
async fn running(script: &str) -> (TestBinary, Arc<ServeProcess>, TelegramUser) {
    let world = install(None).await;
    let script = format!("echo once >> started\n{script}\n");
    std::fs::write(world.folder.path().join("job.sh"), script).unwrap();
    let added = world.try_cli("tool add job -- /bin/sh job.sh").await;
    assert!(added.status.success(), "{added:?}");
    let node = world.serve().await;
    let mut ana = world.person(&[&node]).await;
    ana.say("/job").await;
    ana.hear(|text| text.ends_with(QUESTION)).await;
    ana.say("yes").await;
    until_exists(&world, "started").await;
    (world, node, ana)
}

async fn until_exists(world: &TestBinary, file: &str) {
    let path = world.folder.path().join(file);
    until(file, async || path.exists()).await;
}

#[tokio::test]
async fn a_crash_ends_a_program_and_its_child_and_starts_neither_again() {
    let child = "(exec > /dev/null 2>&1; trap ': > ended; exit' TERM; : > ready; sleep 600 & wait)";
    let (world, node, mut ana) = running(&format!("{child} & wait")).await;
    until_exists(&world, "ready").await;
    ana.hear(|text| text.starts_with("Running:")).await;
    node.signal("KILL");
    until_exists(&world, "ended").await;
    ana.hear(|text| text.starts_with("Unknown:")).await;
    let started = std::fs::read_to_string(world.folder.path().join("started"));
    assert_eq!(started.unwrap(), "once\n");
}

#[tokio::test]
async fn a_node_that_is_told_to_stop_goes_on_serving_until_its_run_has_ended() {
    let (world, node, mut ana) = running("until [ -e go ]; do sleep 1; done; echo live").await;
    node.signal("TERM");
    until("the signal", async || node.has_logged("serving until")).await;
    ana.ask("meanwhile").await;
    assert_eq!(node.deaths(), 0);

    std::fs::write(world.folder.path().join("go"), "").unwrap();
    let receipt = ana.hear(|text| text.starts_with("Done:")).await;
    assert_says(&receipt, &["<pre>live</pre>"]);
    until("the node's exit", async || node.deaths() == 1).await;
}

#[tokio::test]
async fn a_servers_progress_is_shown_until_its_time_out() {
    let world = install(None).await;
    let add = format!("mcp add infra --url {} --timeout", world.mcp.url());
    assert_says(&world.refusal(&format!("{add} 25h")).await, &["24h"]);
    world.cli(&format!("{add} 6s")).await;
    world.mcp.state().on_call = OnCall::ReportAndHang("410 of 655 segments");
    let node = world.serve().await;
    let mut ana = world.person(&[&node]).await;
    ana.park("archiver").await;
    ana.say("yes").await;
    let status = ana.hear(|text| text.starts_with("Running:")).await;
    assert_says(&status, &["archiver", "410 of 655 segments"]);
    let receipt = ana.hear(|text| text.starts_with("Unknown:")).await;
    assert_says(&receipt, &["time-out of 6 seconds"]);
}
