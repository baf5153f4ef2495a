//! Servers that speak an older version of the protocol, or its older transport.

use assent_testkit::binary::{free_address, until};
use tokio::net::TcpStream;

use super::*;

#[tokio::test]
async fn a_server_whose_discovery_lists_only_older_versions_is_added() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    infra.state().answers_discovery = true;

    world
        .add("infra", &address_of(&infra), ToolRules::default())
        .await
        .unwrap();
    assert_eq!(world.deploy().await.unwrap().note, "green");
}

fn sse_address(server: &McpDouble, token: &str) -> ServerAddress {
    ServerAddress::Http {
        url: format!("{}/sse", server.origin).parse().unwrap(),
        headers: vec![("Authorization".into(), token.into())],
        given_by: GivenBy::Operator,
    }
}

#[tokio::test]
async fn an_http_sse_server_is_added_and_its_write_is_sent_once() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    world
        .add("infra", &sse_address(&infra, TOKEN), ToolRules::default())
        .await
        .unwrap();
    assert_eq!(
        world.read("infra__status", json!({})).await.unwrap(),
        "green"
    );
    assert_eq!(world.deploy().await.unwrap().note, "green");

    infra.state().on_call = OnCall::HangUp;
    assert_eq!(
        world.deploy().await.unwrap_err().code,
        ErrorCode::OutcomeUnknown
    );
    infra.state().on_call = OnCall::Succeed;
    world.deploy().await.unwrap();
    assert_eq!(infra.runs_of("api"), 3);
}

#[tokio::test]
async fn an_http_sse_server_cannot_send_its_headers_elsewhere() {
    let test = TestStore::sqlite().await;
    let clock = test.store.clock();
    let infra = McpDouble::start().await;
    let refusal = probe(&sse_address(&infra, "Bearer wrong"), clock).await;
    assert!(
        matches!(refusal, Err(McpFailure::Unauthorized)),
        "{refusal:?}"
    );

    let elsewhere = McpDouble::start().await;
    infra.state().sse_origin = elsewhere.origin.clone();
    let refusal = probe(&sse_address(&infra, TOKEN), clock).await.unwrap_err();
    assert!(refusal.to_string().contains("another host"), "{refusal}");
    assert_eq!(elsewhere.state().handshakes, 0);
}

/// It names only loopback, where no cluster listens.
const KUBECONFIG: &str = "
apiVersion: v1
kind: Config
clusters: [{name: none, cluster: {server: 'http://127.0.0.1:1'}}]
users: [{name: none, user: {token: none}}]
contexts: [{name: none, context: {cluster: none, user: none}}]
current-context: none
";

#[tokio::test]
#[ignore = "needs kubernetes-mcp-server at TEST_MCP_KUBERNETES"]
async fn the_kubernetes_server_is_added_and_answers_a_read() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let folder = tempfile::tempdir().unwrap();
    let kubeconfig = folder.path().join("config");
    std::fs::write(&kubeconfig, KUBECONFIG).unwrap();
    let listen = free_address();
    let (host, port) = listen.split_once(':').unwrap();
    let _server = tokio::process::Command::new(std::env::var("TEST_MCP_KUBERNETES").unwrap())
        .args(["--bind-address", host, "--port", port, "--kubeconfig"])
        .arg(&kubeconfig)
        .env_clear()
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    until("the server", async || {
        TcpStream::connect(&listen).await.is_ok()
    })
    .await;

    let address = ServerAddress::Http {
        url: format!("http://{listen}/mcp").parse().unwrap(),
        headers: Vec::new(),
        given_by: GivenBy::Operator,
    };
    world
        .add("k8s", &address, ToolRules::default())
        .await
        .unwrap();
    assert!(!world.tool("k8s__pods_list").await.is_write());
    assert!(world.tool("k8s__pods_delete").await.is_write());
    let shown = world
        .read("k8s__configuration_view", json!({}))
        .await
        .unwrap();
    assert!(shown.to_string().contains("http://127.0.0.1:1"), "{shown}");
}
