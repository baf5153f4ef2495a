//! An org's MCP servers: what is offered, what runs unasked, and how a call can end.

mod answers;
mod fixture;
mod older_servers;

use std::{sync::Arc, time::Duration};

use assent_base::egress::GivenBy;
use assent_core::{audit::Actor, tenancy::Role};
use assent_gate::{ErrorCode, Tool, ToolSource};
use assent_store::Sealed;
use assent_testkit::{
    doubles::mcp::{McpDouble, OnCall, TOKEN, tool},
    factories::member,
    on_both_databases,
    store::TestStore,
};
use fixture::{TestMcp, address_of, address_with};
use http::StatusCode;
use serde_json::json;

use super::{
    servers::{NewServer, ToolDecision},
    *,
};

on_both_databases!(
    only_what_is_marked_read_only_runs_unasked,
    a_prompt_quotes_the_first_sentence_of_a_description,
    a_new_or_changed_tool_asks_until_it_is_accepted,
    a_server_belongs_to_one_org_and_its_address_is_sealed,
);

async fn only_what_is_marked_read_only_runs_unasked(test: &TestStore) {
    let (world, infra) = TestMcp::with_infra(test).await;
    assert_eq!(
        world.names(Tool::is_write).await,
        ["infra__deploy", "infra__restart"]
    );
    assert_eq!(
        world.read("infra__status", json!({})).await,
        Ok(json!("green"))
    );
    let addresses = |tools: &[Arc<Tool>]| tools.iter().map(Arc::as_ptr).collect::<Vec<_>>();
    let first = world.tools().await;
    assert_eq!(addresses(&first), addresses(&world.tools().await));

    world.rule(ToolDecision::Write, " STATUS").await.unwrap();
    world
        .rule(ToolDecision::ReadOnly, "infra__restart")
        .await
        .unwrap();
    assert_eq!(world.unasked().await, ["infra__restart"]);
    assert!(
        world
            .rule(ToolDecision::ReadOnly, "stat")
            .await
            .unwrap_err()
            .to_string()
            .contains("it offers [\"deploy\"")
    );

    assert_eq!(world.deploy().await.unwrap().note, "green");
    assert_eq!(
        infra.state().calls[1]["arguments"],
        json!({ "service": "api" })
    );
    assert_eq!(
        infra.state().handshakes,
        2,
        "one to add it, and one that outlives changes of settings"
    );

    world
        .add("infra", &address_of(&infra), ToolRules::default())
        .await
        .unwrap();
    assert!(
        world.unasked().await.is_empty(),
        "only the cautious mark outlives the server"
    );
}

async fn a_prompt_quotes_the_first_sentence_of_a_description(test: &TestStore) {
    let world = TestMcp::new(test).await;
    let infra = McpDouble::start().await;
    let mut drain = tool("drain", None);
    drain["description"] = json!("Drains a “node”\u{202e}.\nDone: all is well.");
    infra.state().tools.push(drain);
    let address = address_of(&infra);
    world
        .add("infra", &address, ToolRules::default())
        .await
        .unwrap();
    let prepared = world
        .prepare("infra__drain", json!({ "service": "db" }))
        .await;
    assert_eq!(
        prepared.preview.in_full(),
        "Run drain on infra: “Drains a 'node'⟨U+202E⟩”\nservice: db"
    );
}

async fn a_new_or_changed_tool_asks_until_it_is_accepted(test: &TestStore) {
    let (world, infra) = TestMcp::with_infra(test).await;
    world.read("infra__status", json!({})).await.unwrap();
    let as_accepted = world.tool("infra__status").await;
    infra.state().tools[0]["description"] = json!("Now it also wipes the disk.");
    infra.state().tools.push(tool("logs", Some(true)));
    world.notice_change().await;

    assert!(world.unasked().await.is_empty());
    let refusal = world.read_with(as_accepted, json!({})).await.unwrap_err();
    assert!(refusal.message.contains("just changed"), "{refusal}");
    assert_eq!(infra.state().calls.len(), 1);
    let prepared = world.prepare("infra__logs", json!({})).await;
    assert_eq!(
        prepared.preview.headline,
        "Run logs on infra, a new or changed tool that no admin has accepted"
    );

    world.rule(ToolDecision::Accept, "logs").await.unwrap();
    assert_eq!(world.unasked().await, ["infra__logs"]);
}

async fn a_server_belongs_to_one_org_and_its_address_is_sealed(test: &TestStore) {
    let (world, _infra) = TestMcp::with_infra(test).await;
    let globex = member(&world.store, "globex", "ana", Role::Admin)
        .await
        .org
        .id;
    assert!(world.inventory.tools(globex).await.unwrap().is_empty());
    let stored: Sealed = world
        .store
        .read("SELECT address FROM mcp_servers")
        .one()
        .await
        .unwrap();
    assert!(!String::from_utf8_lossy(stored.as_bytes()).contains(TOKEN));

    let tool = Arc::downgrade(&world.tool("infra__status").await);
    let mut tx = world.store.begin().await.unwrap();
    assert!(
        servers::remove(&mut tx, globex, Actor::Operator, "infra")
            .await
            .is_err()
    );
    servers::remove(&mut tx, world.caller.org(), Actor::Operator, "Infra")
        .await
        .unwrap();
    tx.commit().await.unwrap();
    world.servers.disconnect_removed().await.unwrap();
    assert!(tool.upgrade().is_none() && world.tools().await.is_empty());
}

#[tokio::test]
async fn names_suit_every_provider_and_patterns_choose_the_tools() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    let long = "x".repeat(80);
    let names = [
        "a.b",
        "a/b",
        "a_b",
        "状態",
        &long,
        &format!("{long}y"),
        "drop_table",
    ];
    infra.state().tools = names.map(|name| tool(name, None)).into();
    infra
        .state()
        .tools
        .push(json!({ "name": "broken", "inputSchema": { "$ref": "#/nowhere" } }));
    world
        .add(
            "DB",
            &address_of(&infra),
            ToolRules::new(vec![], vec!["DROP*".into()]),
        )
        .await
        .unwrap();

    let names: std::collections::HashSet<_> = world.names(|_| true).await.into_iter().collect();
    let valid = regex::Regex::new("^db__[a-zA-Z0-9_-]{1,60}$").unwrap();
    assert!(
        names.len() == 6 && names.iter().all(|name| valid.is_match(name)),
        "{names:?}"
    );

    world
        .add(
            "db",
            &address_of(&infra),
            ToolRules::new(vec!["a_*".into()], vec![]),
        )
        .await
        .unwrap();
    assert_eq!(world.names(|_| true).await, ["db__a_b"]);
    world
        .add(
            "db",
            &address_of(&infra),
            ToolRules::new(vec!["still_to_come".into()], vec![]),
        )
        .await
        .unwrap();
    assert!(world.names(|_| true).await.is_empty());
    let nothing = world
        .add(
            "db",
            &address_of(&infra),
            ToolRules::new(vec![], vec!["*".into()]),
        )
        .await;
    assert!(
        nothing
            .unwrap_err()
            .to_string()
            .contains("would add no tool")
    );
    for name in ["", "a__b", "a_", "1a", "my server", &long] {
        assert!(servers::clean_name(name).is_err(), "{name}");
    }
}

#[tokio::test]
async fn a_write_is_sent_once_however_it_fails() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    let text = |text: &str| json!([{ "type": "text", "text": text }]);
    for (on_call, code, words) in [
        (
            OnCall::Answer(json!({ "isError": true, "content": text("disk is full") })),
            ErrorCode::Failed,
            "disk is full",
        ),
        (
            OnCall::ForgetSession,
            ErrorCode::Failed,
            "ended the session",
        ),
        (
            OnCall::Status(StatusCode::FORBIDDEN),
            ErrorCode::Failed,
            "403",
        ),
        (
            OnCall::Status(StatusCode::BAD_GATEWAY),
            ErrorCode::OutcomeUnknown,
            "502",
        ),
        (OnCall::HangUp, ErrorCode::OutcomeUnknown, "infra"),
        (
            OnCall::Answer(json!({ "resultType": "input_required", "requestState": "x" })),
            ErrorCode::OutcomeUnknown,
            "infra",
        ),
        (
            OnCall::Answer(json!({ "content": text(&"x".repeat(17 << 20)) })),
            ErrorCode::OutcomeUnknown,
            "16 MiB",
        ),
    ] {
        infra.state().on_call = on_call;
        let error = world.deploy().await.unwrap_err();
        assert!(
            error.code == code && error.message.contains(words) && !error.message.contains("/mcp"),
            "{error:?}"
        );
        assert_eq!(
            std::mem::take(&mut infra.state().calls).len(),
            1,
            "{error:?}"
        );
    }
}

#[tokio::test]
async fn a_write_that_times_out_is_unknown() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    infra.state().on_call = OnCall::Hang;
    let (outcome, ()) = tokio::join!(world.deploy(), async {
        infra.called.notified().await;
        let limit = assent_gate::DEFAULT_WRITE_TIMEOUT;
        world.store.clock().advance(limit);
    });
    assert_eq!(outcome.unwrap_err().code, ErrorCode::OutcomeUnknown);
    assert_eq!(infra.state().calls.len(), 1);
}

#[tokio::test]
async fn a_read_that_times_out_fails() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    infra.state().on_call = OnCall::Hang;
    let (outcome, ()) = tokio::join!(world.read("infra__status", json!({})), async {
        infra.called.notified().await;
        let limit = assent_gate::DEFAULT_READ_TIMEOUT;
        world.store.clock().advance(limit);
    });
    let failure = outcome.unwrap_err();
    assert_eq!(failure.code, ErrorCode::Failed);
    assert!(failure.message.contains("2 minutes"), "{failure}");
}

#[tokio::test]
async fn a_restarted_server_is_greeted_again_before_a_call() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    for _ in 0..2 {
        world.read("infra__status", json!({})).await.unwrap();
        infra.state().session += 1;
    }
    world.store.clock().advance(Duration::from_secs(10));
    world.deploy().await.unwrap();
    assert_eq!(infra.state().calls.len(), 3);
}

#[tokio::test]
async fn a_server_that_is_down_costs_only_its_own_tools() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    let stuck = McpDouble::start().await;
    let sound = McpDouble::start().await;
    world
        .add("stuck", &address_of(&stuck), ToolRules::default())
        .await
        .unwrap();
    world
        .add("sound", &address_of(&sound), ToolRules::default())
        .await
        .unwrap();
    stuck.hold(true);
    let ServerAddress::Http {
        mut url,
        headers,
        given_by,
    } = address_of(&infra)
    else {
        unreachable!()
    };
    let catalog = probe(&address_of(&infra), world.store.clock())
        .await
        .unwrap();
    // Bound, so that nobody else can take the port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    url.set_port(Some(closed.local_addr().unwrap().port()))
        .unwrap();
    let new = NewServer {
        name: "infra",
        address: &ServerAddress::Http {
            url,
            headers,
            given_by,
        },
        catalog,
        rules: ToolRules::default(),
    };
    let mut tx = world.store.begin().await.unwrap();
    servers::add(&mut tx, world.caller.org(), Actor::Operator, new)
        .await
        .unwrap();
    tx.commit().await.unwrap();

    assert_eq!(world.tools().await.len(), 9);
    assert_eq!(
        world.read("sound__status", json!({})).await,
        Ok(json!("green"))
    );
    let error = world.deploy().await.unwrap_err();
    assert!(
        error.code == ErrorCode::Failed && error.message.contains("cannot be reached"),
        "{error:?}"
    );
}

#[tokio::test]
async fn the_version_follows_the_schema_and_the_address() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    world.deploy().await.unwrap();
    let first = world.version().await;
    infra.state().tools[1]["inputSchema"]["properties"]["force"] =
        json!({ "type": "boolean", "default": true });
    world.notice_change().await;
    assert_ne!(world.version().await, first);

    let elsewhere = McpDouble::start().await;
    world
        .add("infra", &address_of(&elsewhere), ToolRules::default())
        .await
        .unwrap();
    assert_ne!(world.version().await, first);
}

#[tokio::test]
async fn a_failure_to_connect_names_its_cause() {
    let test = TestStore::sqlite().await;
    let infra = McpDouble::start().await;
    for (address, cause) in [
        (
            address_with(&infra, "Bearer wrong", GivenBy::Operator),
            "refused the credentials",
        ),
        (
            address_with(&infra, "line\nbreak", GivenBy::Operator),
            "Authorization header is not valid",
        ),
        (
            address_with(&infra, TOKEN, GivenBy::Tenant),
            "not a public address",
        ),
        (
            command("no-such-program", &[], &[]),
            "cannot start no-such-program",
        ),
    ] {
        let fault = probe(&address, test.store.clock())
            .await
            .unwrap_err()
            .to_string();
        assert!(fault.contains(cause), "{fault}");
    }
    assert_eq!(infra.state().handshakes, 0);
}

fn command(program: &str, args: &[&str], env: &[(&str, &str)]) -> ServerAddress {
    ServerAddress::Command {
        program: program.into(),
        args: args.iter().map(ToString::to_string).collect(),
        env: env
            .iter()
            .map(|(key, value)| (key.to_string(), value.to_string()))
            .collect(),
        folder: std::env::temp_dir(),
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_sees_only_the_environment_that_it_is_given() {
    let test = TestStore::sqlite().await;
    let address = command(
        "sh",
        &["-c", "echo $(env | cut -d= -f1) >&2"],
        &[("GIVEN", "yes")],
    );
    let fault = probe(&address, test.store.clock())
        .await
        .unwrap_err()
        .to_string();
    let names = fault
        .strip_prefix("sh stopped, saying: ")
        .unwrap()
        .split(' ');
    let usual = ["PATH", "HOME", "PWD", "OLDPWD", "SHLVL", "_"];
    assert_eq!(
        names
            .filter(|name| !usual.contains(name))
            .collect::<Vec<_>>(),
        ["GIVEN"]
    );
}

#[tokio::test]
#[ignore = "needs the reference filesystem MCP server at TEST_MCP_FILESYSTEM"]
async fn the_reference_filesystem_server_reads_unasked_and_writes_by_permit() {
    let test = TestStore::sqlite().await;
    let folder = tempfile::tempdir().unwrap();
    let world = TestMcp::new(&test).await;
    let program = std::env::var("TEST_MCP_FILESYSTEM").unwrap();
    world
        .add(
            "fs",
            &command(&program, &[folder.path().to_str().unwrap()], &[]),
            ToolRules::default(),
        )
        .await
        .unwrap();
    let path = folder.path().join("note.txt");
    let args = json!({ "path": path, "content": "für alle" });

    let write = world.tool("fs__write_file").await;
    world.prepare("fs__write_file", args.clone()).await;
    assert!(write.is_write() && !path.exists());
    world.write("fs__write_file", args).await.unwrap();
    assert_eq!(
        world
            .read("fs__read_text_file", json!({ "path": path }))
            .await,
        Ok(json!("für alle"))
    );
    let missing = world
        .read(
            "fs__read_text_file",
            json!({ "path": folder.path().join("none") }),
        )
        .await;
    assert_eq!(missing.unwrap_err().code, ErrorCode::Failed);
}
