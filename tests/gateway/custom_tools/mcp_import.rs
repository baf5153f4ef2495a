//! `assent mcp import`, with the real binary.

use assent_testkit::{
    doubles::mcp::{McpDouble, TOKEN},
    world::assert_says,
};
use serde_json::Value;

use super::{Scripts, command_line::chat};

/// Lists one tool, whose name is made of its first argument and of `$KEY`.
const SERVER: &str = r#"
while read -r line; do
    id=${line#*\"id\":} && id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"tools/list"'*) result="{\"tools\":[{\"name\":\"$1-$KEY\",\"inputSchema\":{}}]}" ;;
    *'"tools/call"'*) result="{\"content\":[{\"type\":\"text\",\"text\":\"with $2\"}]}" ;;
    *) continue ;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done
"#;

async fn with_server() -> Scripts {
    let scripts = Scripts::new();
    scripts.script("server.sh", SERVER);
    scripts.assent("org create acme").await.unwrap();
    scripts
}

#[tokio::test]
async fn each_editors_form_is_read() {
    let scripts = with_server().await;
    let entry = r#"{"command": "./server.sh", "args": ["a"], "env": {"KEY": "b"}}"#;
    let nested = r#"{"command": {"path": "./server.sh", "args": ["a"], "env": {"KEY": "b"}}}"#;
    let listed = r#"{"command": ["./server.sh", "a"], "environment": {"KEY": "b"}}"#;
    let one_line = r#"{"command": "./server.sh a", "env": {"KEY": "b"}}"#;
    for text in [
        format!("\u{feff}{{\r\n// Ours\r\n\"mcpServers\": {{\"notes\": {entry},}},\r\n}}"),
        format!(r#"{{"servers": {{"Notes": {one_line}}}}}"#),
        format!(r#"{{"editor.tabSize": 2, "mcp": {{"servers": {{"acme/notes": {entry}}}}}}}"#),
        format!(r#"{{"context_servers": {{"notes": {nested}}}}}"#),
        format!(r#"{{"mcp": {{"notes": {listed}}}}}"#),
        format!(r#""mcpServers": {{"notes": {entry}}}"#),
        format!(r#""notes": {entry}, // and so on"#),
        format!("```json\n{entry}\n```\n"),
    ] {
        scripts.write("notes.json", &text);
        scripts.assent("mcp import notes.json").await.expect(&text);
        assert_says(
            &scripts.assent("mcp list notes").await.unwrap(),
            &["notes__a-b"],
        );
        scripts.assent("mcp remove notes").await.unwrap();
    }
}

#[tokio::test]
async fn what_cannot_be_imported_is_named_and_the_rest_goes_in() {
    let scripts = with_server().await;
    let remote = McpDouble::start().await;
    let file = r#"{"servers": {
        "local": {"command": "./server.sh", "args": ["${UNSET:-a}"], "env": {"KEY": "${env:TEAM_TOKEN}"}},
        "remote": {"type": "http", "url": "URL", "headers": {"Authorization": "${input:key}"}},
        "off": {"command": "./deploy.sh", "disabled": true},
        "unset": {"command": "./deploy.sh", "args": ["${UNSET}"]},
        "asking": {"command": "./deploy.sh", "args": ["${input:other}"]},
        "prying": {"command": "./deploy.sh", "args": ["${ASSENT_DATA_DIR}"]},
        "gone": {"command": "./gone.sh"},
        "odd": {"command": 7}
    }}"#;
    scripts.write("mcp.json", &file.replace("URL", remote.url().as_str()));
    let import = format!("mcp import mcp.json --input 'key={TOKEN}'");
    assert_says(
        &scripts.assent(&import).await.unwrap(),
        &[
            "local",
            "remote",
            "off: it is disabled",
            "unset: it needs the variable UNSET",
            "asking: it needs the input other",
            "prying: it asks for ASSENT_DATA_DIR",
            "gone: cannot list",
            "odd: its command",
        ],
    );
    assert_eq!(scripts.read("ran"), "");
    let local = scripts.assent("mcp list local").await.unwrap();
    assert_says(&local, &["local__a-from-the-environment"]);
    let again = scripts.assent(&format!("{import} --json")).await.unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&again).unwrap()["added"][1]["replaced"],
        true
    );

    for (text, cause) in [
        ("{}", "no MCP server"),
        ("{]", "not JSON"),
        (r#""a": {"url": 1}"#, "a: "),
    ] {
        scripts.write("mcp.json", text);
        assert_says(
            &scripts.assent("mcp import mcp.json").await.unwrap_err(),
            &[cause],
        );
    }
}

#[tokio::test]
async fn a_server_and_an_api_cannot_share_a_name() {
    let scripts = with_server().await;
    scripts.write("api.yaml", "openapi: 3.1.0\npaths: {/a: {get: {}}}");
    let import = |name| format!("tool import {name} api.yaml --base-url https://example.org");
    scripts.assent(&import("desk")).await.unwrap();
    scripts
        .assent("mcp add notes -- ./server.sh")
        .await
        .unwrap();
    let refusal = scripts
        .assent("mcp add desk -- ./server.sh")
        .await
        .unwrap_err();
    assert_says(&refusal, &["name of an imported API"]);
    assert_says(
        &scripts.assent(&import("notes")).await.unwrap_err(),
        &["name of an MCP server"],
    );
    assert!(scripts.assent("tool show notes").await.is_err());
}

#[tokio::test]
async fn a_password_is_struck_from_results_whatever_it_is_named() {
    let scripts = with_server().await;
    let file = r#"{
        "inputs": [{"id": "login", "password": true}],
        "servers": {"notes": {"command": "./server.sh", "args": ["a", "${input:login}"]}}
    }"#;
    scripts.write("mcp.json", file);
    let import = "mcp import mcp.json --input login=hush-hush";
    scripts.assent(import).await.unwrap();
    let said = chat(&scripts, "/run notes__a-\nyes\n").await;
    assert_says(&said, &["Done:", "with [secret]"]);
}
