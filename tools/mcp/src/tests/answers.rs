//! Answers and connections that must not hide a write's outcome, and tools that must not cost too
//! much.

use assent_testkit::doubles::mcp::EVENTS;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::*;

const HALF_AN_EMOJI: &str = r#"{"content":[{"type":"text","text":"live \ud83d"}]}"#;

#[tokio::test]
async fn a_result_that_a_strict_parser_would_refuse_still_ends_its_write() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    for content_type in ["application/json", EVENTS] {
        infra.state().on_call = OnCall::Written(content_type, HALF_AN_EMOJI.to_owned());
        assert_eq!(world.deploy().await.unwrap().note, "live \u{fffd}");
        for levels in [65, 500] {
            let deep = format!("{}7{}", "[".repeat(levels), "]".repeat(levels));
            let result = format!(r#"{{"content":[],"structuredContent":{{"a":{deep}}}}}"#);
            infra.state().on_call = OnCall::Written(content_type, result);
            let result = world.deploy().await.unwrap().result;
            assert_eq!(result.as_str().unwrap().matches('[').count(), levels);
        }
    }
}

#[tokio::test]
async fn an_event_that_is_too_large_is_refused_with_the_limit() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    infra.state().on_call = OnCall::Written(EVENTS, json!("x".repeat(17 << 20)).to_string());
    let error = world.deploy().await.unwrap_err();
    assert!(
        error.code == ErrorCode::OutcomeUnknown && error.message.contains("16 MiB"),
        "{error:?}"
    );
}

/// Answers each request by its method, and a call with `$RESULT`.
#[cfg(unix)]
const SHELL_SERVER: &str = r#"
while read -r line; do
    case "$line" in
        *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"sh","version":"1"}}' ;;
        *tools/list*) result='{"tools":[{"name":"deploy","description":"Ships \ud83d","inputSchema":{}}]}' ;;
        *tools/call*) result=$RESULT ;;
        *) continue ;;
    esac
    id=${line#*'"id":'}
    printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$result"
done"#;

#[cfg(unix)]
#[tokio::test]
async fn a_program_may_cut_an_emoji_too() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let address = command("sh", &["-c", SHELL_SERVER], &[("RESULT", HALF_AN_EMOJI)]);
    world
        .add("infra", &address, ToolRules::default())
        .await
        .unwrap();
    assert_eq!(world.deploy().await.unwrap().note, "live \u{fffd}");
}

#[tokio::test]
async fn a_failure_keeps_the_end_of_its_output() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    let output = format!(
        "Building.\n{}no space left on the disk",
        "copying-a-file\n".repeat(1_000)
    );
    infra.state().on_call =
        OnCall::Answer(json!({ "isError": true, "content": [{ "type": "text", "text": output }] }));
    let told = world.deploy().await.unwrap_err().message;
    assert!(
        told.starts_with("Building.")
            && told.ends_with("no space left on the disk")
            && told.len() < 2_100,
        "{told}"
    );
}

/// Passes on one exchange, and hangs up when the next begins, as a server does that has dropped an
/// idle connection.
async fn relay_once(mut client: TcpStream, mut server: TcpStream) -> std::io::Result<()> {
    let mut asked = [0; 4096];
    let mut answered = [0; 4096];
    let mut has_answered = false;
    loop {
        tokio::select! {
            count = client.read(&mut asked) => match count? {
                count if count == 0 || has_answered => return Ok(()),
                count => server.write_all(&asked[..count]).await?,
            },
            count = server.read(&mut answered) => match count? {
                0 => return Ok(()),
                count => {
                    has_answered = true;
                    client.write_all(&answered[..count]).await?;
                }
            },
        }
    }
}

#[tokio::test]
async fn a_write_is_never_sent_on_a_connection_that_was_used_before() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    let ServerAddress::Http {
        mut url,
        headers,
        given_by,
    } = address_of(&infra)
    else {
        unreachable!()
    };
    let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = url.port().unwrap();
    url.set_port(Some(relay.local_addr().unwrap().port()))
        .unwrap();
    tokio::spawn(async move {
        while let Ok((client, _)) = relay.accept().await {
            tokio::spawn(relay_once(
                client,
                TcpStream::connect(("127.0.0.1", port)).await.unwrap(),
            ));
        }
    });
    world
        .add(
            "infra",
            &ServerAddress::Http {
                url,
                headers,
                given_by,
            },
            ToolRules::default(),
        )
        .await
        .unwrap();
    for _ in 0..3 {
        world.deploy().await.unwrap();
    }
    assert_eq!(infra.state().calls.len(), 3);
}

#[tokio::test]
async fn a_schema_that_is_too_deep_costs_only_its_own_tool() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    let schema = (0..200).fold(json!({}), |inner, _| json!({ "items": inner }));
    infra
        .state()
        .tools
        .push(json!({ "name": "abyss", "inputSchema": schema }));
    world
        .add("infra", &address_of(&infra), ToolRules::default())
        .await
        .unwrap();
    assert_eq!(
        world.names(|_| true).await,
        ["infra__deploy", "infra__restart", "infra__status"]
    );
    let listed = probe(&address_of(&infra), world.store.clock())
        .await
        .unwrap();
    assert!(
        listed.tools[0]
            .why_unusable()
            .unwrap()
            .contains("64 levels deep")
    );
}

#[tokio::test]
async fn a_change_of_settings_compiles_only_the_tools_that_it_changed() {
    let test = TestStore::sqlite().await;
    let (world, _infra) = TestMcp::with_infra(&test).await;
    let before = world.tools().await;
    world.rule(ToolDecision::Write, "status").await.unwrap();
    let after = world.tools().await;
    let kept = before
        .iter()
        .zip(after.iter())
        .map(|(before, after)| Arc::ptr_eq(before, after));
    assert_eq!(Vec::from_iter(kept), [true, true, false]);
}

#[tokio::test]
async fn a_tool_that_breaks_the_protocol_costs_only_itself() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    infra.state().tools.extend([
        json!({ "name": "bare" }),
        json!({ "name": "garbled", "inputSchema": "object" }),
        json!({ "name": "mistyped", "inputSchema": { "properties": { "a": { "type": "int" } } } }),
        json!({ "description": "It has no name." }),
    ]);
    world
        .add("infra", &address_of(&infra), ToolRules::default())
        .await
        .unwrap();

    assert_eq!(
        world.names(|_| true).await,
        [
            "infra__bare",
            "infra__deploy",
            "infra__restart",
            "infra__status"
        ]
    );
    assert_eq!(world.unasked().await, ["infra__status"]);
}

#[tokio::test]
async fn structured_content_is_passed_on_unless_the_text_repeats_it() {
    let test = TestStore::sqlite().await;
    let (world, infra) = TestMcp::with_infra(&test).await;
    let answer = |texts: &[&str], structured: &serde_json::Value| {
        let blocks = texts
            .iter()
            .map(|text| json!({ "type": "text", "text": text }));
        let blocks: Vec<_> = blocks.collect();
        OnCall::Answer(json!({ "content": blocks, "structuredContent": structured }))
    };

    let pods = json!({ "pods": ["a", "b"] });
    infra.state().on_call = answer(&["2 pods"], &pods);
    let done = world.deploy().await.unwrap();
    assert_eq!(done.note, "2 pods");
    assert_eq!(
        done.result,
        json!({ "text": "2 pods", "structuredContent": pods })
    );

    for texts in [
        &[r#"{ "pods": ["a", "b"] }"#][..],
        &["a", "b"],
        &[r#"["a","b"]"#],
    ] {
        infra.state().on_call = answer(texts, &pods);
        let result = world.read("infra__status", json!({})).await.unwrap();
        assert_eq!(result, texts.join("\n"));
    }
}

#[tokio::test]
async fn a_servers_instructions_go_with_its_tools_and_are_clipped() {
    let test = TestStore::sqlite().await;
    let world = TestMcp::new(&test).await;
    let infra = McpDouble::start().await;
    infra.state().instructions = Some(format!("Times are UTC. {}", "More. ".repeat(1000)));
    world
        .add("infra", &address_of(&infra), ToolRules::default())
        .await
        .unwrap();
    let guidance = world.tool("infra__status").await.guidance.clone().unwrap();
    assert!(guidance.text.starts_with("Times are UTC.") && guidance.text.len() < 2_010);

    let catalog = {
        infra.state().instructions = None;
        probe(&address_of(&infra), world.store.clock())
            .await
            .unwrap()
    };
    let org = world.caller.org();
    let server = servers::named(&mut &world.store, org, "infra")
        .await
        .unwrap();
    servers::update_listing(&world.store, org, server.id, &catalog)
        .await
        .unwrap();
    assert_eq!(world.tool("infra__status").await.guidance, None);
}
