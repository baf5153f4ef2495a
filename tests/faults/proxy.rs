//! Behind a real company proxy, which asks for a password.

use assent_testkit::binary::{Receipt, free_address, until};
use tokio::{net::TcpStream, process::Command};

use crate::install;

#[tokio::test]
#[ignore = "needs tinyproxy at TEST_TINYPROXY"]
async fn a_bot_works_through_the_proxy_and_local_servers_go_around_it() {
    let mut world = install(None).await;
    let listen = free_address();
    let (host, port) = listen.split_once(':').unwrap();
    let log = world.folder.path().join("proxy.log");
    let config = world.folder.path().join("proxy.conf");
    let settings = format!(
        "Listen {host}\nPort {port}\nBasicAuth ana secret\nLogLevel Connect\nLogFile {log:?}\n"
    );
    std::fs::write(&config, settings).unwrap();
    let _proxy = Command::new(std::env::var("TEST_TINYPROXY").unwrap())
        .args(["-d", "-c"])
        .arg(&config)
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    until("the proxy", async || {
        TcpStream::connect(&listen).await.is_ok()
    })
    .await;

    world
        .env
        .insert("http_proxy", format!("http://ana:secret@{listen}"));
    let node = world.serve().await;
    let mut ana = world.person(&[&node]).await;
    assert_eq!(ana.deploy("api").await, Receipt::Done);

    let passed = std::fs::read_to_string(log).unwrap().to_lowercase();
    assert!(passed.contains("/sendmessage"), "{passed}");
    assert!(
        !passed.contains("/mcp") && !passed.contains("/completions"),
        "{passed}"
    );
}
