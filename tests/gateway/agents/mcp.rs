//! The MCP server: its tools, its doors, and approval by chat.

use std::time::Duration;

use assent::app;
use assent_base::config::Config;
use assent_core::tenancy::{Role, members, tokens};
use assent_gate::{State, ToolSource};
use assent_testkit::{
    on_both_databases,
    world::{QUESTION, assert_says},
};
use serde_json::{Value, json};

use super::{Client, Events, Site, add_node, call, initialize, refusal};
use crate::support::{TestApp, cli};

fn names(tools: &[Value]) -> Vec<&str> {
    tools
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect()
}

fn cancellation(id: u32) -> Value {
    json!({ "method": "notifications/cancelled", "params": { "requestId": id } })
}

#[tokio::test]
async fn the_list_is_the_inventory() {
    let site = Site::new().await;
    site.add_own_server().await;
    let inventory = app::inventory(&site.config, &site.store, &site.node().queue).unwrap();
    let stock = inventory.tools(site.acme.id).await.unwrap();
    let extra = site.infra.tools();
    let inventory: Vec<_> = stock.iter().map(|tool| &**tool).chain(&extra).collect();
    assert!(inventory.iter().any(|tool| tool.name() == "own__deploy"));

    let listed = site.connect("mcp:ask").await.tools().await;
    assert_eq!(listed.len(), inventory.len());
    for tool in &inventory {
        let shown = listed
            .iter()
            .find(|shown| shown["name"] == tool.name())
            .unwrap();
        assert_eq!(
            (&shown["description"], &shown["inputSchema"]),
            (&json!(tool.spec.description), &tool.spec.schema)
        );
        assert_eq!(
            shown["annotations"]["readOnlyHint"],
            !tool.is_write(),
            "{shown}"
        );
    }
    let hint = |name: &str| {
        let tool = listed.iter().find(|shown| shown["name"] == name).unwrap();
        &tool["annotations"]["destructiveHint"]
    };
    assert_eq!(
        ["deletePost", "own__deploy", "campaignCreate", "listPosts"].map(hint),
        [true, true, false, false]
    );

    let reads = inventory.iter().filter(|tool| !tool.is_write()).count();
    assert_eq!(site.connect("mcp:read").await.tools().await.len(), reads);

    let media = site.client("/media-mcp", &site.token("ana", "mcp:ask").await);
    let owned = inventory
        .iter()
        .filter(|tool| tool.spec.owner == assent_media::MEDIA)
        .map(|tool| tool.name());
    assert_eq!(names(&media.tools().await), owned.collect::<Vec<_>>());
    assert_eq!(
        media.call("filesSearch", json!({})).await["result"]["isError"],
        false
    );
    assert_eq!(
        media.call("listPosts", json!({})).await["error"]["code"],
        -32602
    );
}

#[tokio::test]
async fn every_call_is_audited_and_answers_in_one_shape() {
    let site = Site::new().await;
    site.infra.state().status = "green".into();
    let client = site.connect("mcp:read").await;
    let read = client.call("status", json!({ "service": "api" })).await;
    assert_eq!(
        read["result"]["structuredContent"],
        json!({ "status": "green" })
    );
    assert_eq!(
        read["result"]["content"][0]["text"],
        r#"{"status":"green"}"#
    );
    assert_says(
        refusal(&client.call("status", json!({})).await),
        &["service"],
    );
    assert_says(
        refusal(&client.call("deploy", json!({ "service": "api" })).await),
        &["can only read", "mcp:ask"],
    );
    assert_eq!(
        client.call("nonesuch", json!({})).await["error"]["code"],
        -32602
    );

    let calls = site.audited("tool.called").await;
    assert_eq!(
        Vec::from_iter(calls.iter().map(|call| &call["tool"])),
        ["status", "status", "deploy", "nonesuch"]
    );
    assert!(calls.iter().all(|call| call["client"] == "Editor"));
}

#[tokio::test]
async fn a_token_ends_with_its_time_its_revocation_or_its_member() {
    let site = Site::new().await;
    let refused = site
        .client("/mcp", "assent_guess")
        .post(initialize())
        .send()
        .await
        .unwrap();
    assert_eq!(refused.status(), 401);
    assert_says(
        refused.headers()["www-authenticate"].to_str().unwrap(),
        &["invalid_token", "resource_metadata"],
    );

    let token = site.token("ana", "mcp:posts:write").await;
    let by_header = site.client("/mcp", &token);
    let by_url = site.client(&format!("/mcp/{token}"), "unused");
    assert_eq!(
        (by_header.status().await, by_url.status().await),
        (200, 200)
    );
    site.set_role("ana", Role::Viewer).await;
    assert_says(
        refusal(&by_header.call("deploy", json!({ "service": "api" })).await),
        &["viewer"],
    );
    site.revoke_all().await;
    assert_eq!(
        (by_header.status().await, by_url.status().await),
        (401, 401)
    );

    let expiring = site.connect("").await;
    site.store.clock().advance(tokens::DEFAULT_LIFETIME);
    assert_eq!(expiring.status().await, 401);

    let orphaned = site.connect("").await;
    let ana = site.named("ana").await;
    site.change(async |tx| members::remove(tx, &ana).await)
        .await;
    assert_eq!(orphaned.status().await, 401);
}

#[tokio::test]
async fn foreign_pages_floods_and_huge_bodies_are_turned_away() {
    let site = Site::beside(TestApp::new().await, |config| {
        config.mcp.requests_per_minute = 3
    })
    .await;
    let client = site.connect("").await;
    let from = async |origin: &str| {
        client
            .post(initialize())
            .header("origin", origin)
            .send()
            .await
            .unwrap()
            .status()
    };
    assert_eq!(
        (
            from("https://other.example").await.as_u16(),
            from(&site.base).await.as_u16()
        ),
        (403, 200)
    );
    let huge = client
        .post(call(1, "status", json!({ "service": "x".repeat(1 << 20) })))
        .send()
        .await
        .unwrap();
    assert_eq!((huge.status().as_u16(), client.status().await), (413, 429));
    site.store.clock().advance(Duration::from_mins(1));
    assert_eq!(client.status().await, 200);
}

#[tokio::test]
async fn each_surface_can_be_switched_off() {
    const ALL: [&str; 7] = [
        "/mcp",
        "/mcp/x",
        "/mcp-oauth",
        "/media-mcp",
        "/sse",
        "/a2a",
        "/oauth/token",
    ];
    type Switch = fn(&mut Config);
    let site = Site::new().await;
    let switches: [(Switch, &[&str]); 7] = [
        (|_| {}, &[]),
        (|config| config.mcp.enabled = false, &ALL[..5]),
        (|config| config.mcp.token_in_url = false, &["/mcp/x"]),
        (
            |config| config.mcp.oauth = false,
            &["/mcp-oauth", "/oauth/token"],
        ),
        (|config| config.mcp.media = false, &["/media-mcp"]),
        (|config| config.mcp.sse = false, &["/sse"]),
        (|config| config.a2a.enabled = false, &["/a2a"]),
    ];
    for (switch, gone) in switches {
        let (node, base) = add_node(&site, switch).await;
        for path in ALL {
            let status = site
                .http
                .get(format!("{base}{path}"))
                .send()
                .await
                .unwrap()
                .status();
            assert_eq!(
                status == 404,
                gone.contains(&path),
                "{path} without {gone:?}: {status}"
            );
        }
        node.kill().await;
    }
}

async fn the_person_decides(site: &Site) {
    let client = site.connect("mcp:ask mcp:posts:write").await;
    let mut approved = client.deploy(1, "api").await;
    site.settle().await;
    assert_says(&site.last(&site.ana).text, &["Editor", "api", QUESTION]);
    assert!(site.runs().is_empty());
    assert_says(&site.answer("yes").await, &["Done: ", "api"]);
    assert_eq!(
        approved.answer().await["result"]["structuredContent"],
        json!({ "deployed": "api" })
    );

    let mut declined = client.deploy(2, "web").await;
    site.answer("no: not on a Friday").await;
    assert_says(
        refusal(&declined.answer().await),
        &["Cancelled", "not on a Friday"],
    );

    let mut ignored = client.deploy(3, "db").await;
    site.store.clock().advance(Duration::from_secs(5));
    assert_eq!(ignored.message().await["params"]["progress"], 2.0);
    site.pass(Duration::from_mins(15)).await;
    assert_says(refusal(&ignored.answer().await), &["Expired"]);
    assert_eq!(site.runs(), ["api"]);
}

async fn giving_up_withdraws_the_prompt(site: &Site) {
    let client = site.connect("mcp:ask").await;
    let twin = add_node(site, |_| {}).await;
    let elsewhere = Client {
        url: format!("{}/mcp", twin.1),
        ..client.clone()
    };

    drop(client.deploy(1, "hung up").await);
    assert_eq!(site.latest_ending().await.state(), State::Cancelled);

    let mut waiting = client.deploy(2, "cancelled").await;
    client
        .clone()
        .initialized()
        .await
        .send(cancellation(2))
        .await;
    Client {
        token: site.token("ana", "mcp:ask").await,
        ..client.clone()
    }
    .send(cancellation(2))
    .await;
    assert_eq!(
        site.latest_action().await.state(),
        State::Parked,
        "those were other sessions"
    );
    elsewhere.send(cancellation(2)).await;
    assert_says(refusal(&waiting.answer().await), &["Cancelled", "withdrew"]);

    elsewhere.send(cancellation(3)).await;
    let mut overtaken = client
        .send(call(3, "deploy", json!({ "service": "overtaken" })))
        .await;
    assert_says(refusal(&overtaken.answer().await), &["Cancelled"]);

    let mut closed = client.deploy(4, "closed").await;
    let close = site.http.delete(&elsewhere.url).bearer_auth(&client.token);
    close
        .header("mcp-session-id", client.session.as_ref().unwrap())
        .send()
        .await
        .unwrap();
    assert_says(refusal(&closed.answer().await), &["Cancelled"]);

    let mut revoked = client.deploy(5, "revoked").await;
    site.revoke_all().await;
    site.store.clock().advance(Duration::from_secs(5));
    assert_says(refusal(&revoked.answer().await), &["Cancelled"]);

    assert!(
        site.answer("yes")
            .await
            .lines()
            .all(|line| !line.starts_with("Done"))
    );
    assert!(site.last(&site.ana).buttons.is_none() && site.runs().is_empty());
}

async fn the_event_stream_is_fed_from_any_node(site: &Site) {
    let token = site.token("ana", "mcp:ask").await;
    let twin = add_node(site, |_| {}).await;
    let open = async || {
        let mut events = Events::of(
            site.http
                .get(site.at("/sse"))
                .bearer_auth(&token)
                .send()
                .await
                .unwrap(),
        );
        let client = Client {
            url: format!("{}{}", twin.1, events.data().await.unwrap()),
            ..site.client("", &token)
        };
        client.send(initialize()).await;
        assert_eq!(
            events.answer().await["result"]["serverInfo"]["name"],
            "assent"
        );
        client
            .send(json!({ "method": "notifications/initialized" }))
            .await;
        (client, events)
    };
    let (client, mut events) = open().await;
    let stranger = Client {
        token: site.token("ana", "").await,
        ..client.clone()
    };
    stranger
        .send(call(1, "deploy", json!({ "service": "by another token" })))
        .await;
    client
        .send(call(2, "deploy", json!({ "service": "api" })))
        .await;
    assert_eq!(events.message().await["params"]["progressToken"], 2);
    site.answer("yes").await;
    assert_eq!(
        events.answer().await["result"]["structuredContent"]["deployed"],
        "api"
    );

    client
        .send(call(3, "deploy", json!({ "service": "web" })))
        .await;
    events.message().await;
    drop(events);
    assert_eq!(site.latest_ending().await.state(), State::Cancelled);

    let (client, mut events) = open().await;
    site.set_role("ana", Role::Viewer).await;
    client
        .send(call(1, "deploy", json!({ "service": "db" })))
        .await;
    assert_says(refusal(&events.answer().await), &["viewer"]);
    site.revoke_all().await;
    site.store.clock().advance(Duration::from_mins(1));
    assert_eq!(events.data().await, None);
    assert_eq!(site.runs(), ["api"]);
}

on_both_databases!(
    &Site::on =>
    the_person_decides,
    giving_up_withdraws_the_prompt,
    the_event_stream_is_fed_from_any_node
);

#[tokio::test]
async fn a_call_displaces_nothing_and_one_yes_answers_one() {
    let site = Site::new().await;
    site.park(&site.ana, &["own"]).await;
    let client = site.connect("mcp:ask").await;
    let mut first = client.deploy(1, "api").await;
    let _second = client.deploy(2, "web").await;
    site.answer("yes").await;
    assert!(site.runs().is_empty(), "a bare YES is ambiguous");

    let pending = site
        .node()
        .gate
        .actions(site.acme.id, None, 3)
        .await
        .unwrap();
    let id_of = |service: &str| {
        pending
            .iter()
            .find(|action| action.calls()[0].args["service"] == service)
            .unwrap()
            .id
    };
    site.answer(&format!("yes {}", id_of("api"))).await;
    assert_eq!(first.answer().await["result"]["isError"], false);
    site.answer(&format!("yes {}", id_of("own"))).await;
    assert_eq!(site.runs(), ["api", "own"]);
}

#[tokio::test]
async fn tokens_are_made_listed_and_revoked_on_the_command_line() {
    let home = tempfile::TempDir::new().unwrap();
    for line in [
        "org create acme",
        "member add ana",
        "member add vic --role viewer",
    ] {
        cli::succeeds(&home, line).await;
    }
    let made = cli::json(
        &home,
        "token create ANA --scope MCP:Ask,api --name Cursor --expires 7d",
    )
    .await;
    assert_eq!(made["scopes"], json!(["mcp:read", "mcp:ask", "api"]));
    let secret = made["token"].as_str().unwrap();
    let listed = cli::succeeds(&home, "token list").await;
    assert!(
        listed.contains("Cursor") && !listed.contains(secret),
        "{listed}"
    );
    let log = cli::succeeds(&home, "audit export").await;
    assert!(
        log.contains("token.created") && !log.contains(secret),
        "{log}"
    );

    assert_says(
        &cli::fails(&home, "token create ana --scope mcp:write").await,
        &["not a scope", "mcp:posts:write"],
    );
    assert_says(
        &cli::fails(&home, "token create vic --scope mcp:ask").await,
        &["viewer"],
    );
    assert_says(
        &cli::fails(&home, "token create ana --expires 9999d").await,
        &["730 days"],
    );
    cli::succeeds(
        &home,
        &format!("token revoke {}", made["id"].as_str().unwrap()),
    )
    .await;
    assert_eq!(cli::json(&home, "token list").await, json!([]));
}
