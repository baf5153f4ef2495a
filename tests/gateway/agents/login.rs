//! OAuth as a client. The server that it logs in to is another assent.

use std::{process::Stdio, time::Duration};

use assent_base::egress::GivenBy;
use assent_core::{audit::Actor, tenancy::Role};
use assent_gate::{Called, Caller, Mode, ToolResult};
use assent_mcp::{
    ServerAddress, ToolRules,
    authorize::{Authorization, LoginOptions},
    login, probe_stored, servers,
    servers::NewServer,
};
use assent_store::Sealed;
use assent_testkit::{on_both_databases, world::assert_says};
use futures::future::join_all;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::Site;
use crate::support::{TestApp, cli};

async fn log_in(world: &TestApp, host: &Site) {
    let address = ServerAddress::Http {
        url: host.at("/mcp").parse().unwrap(),
        headers: Vec::new(),
        given_by: GivenBy::Operator,
    };
    let redirect = "http://127.0.0.1:7777/callback".parse().unwrap();
    let begun = Authorization::begin(&address, &redirect, LoginOptions::default())
        .await
        .unwrap();
    let back = host.consent("ana", begun.url(), "allow", "mcp:ask").await;
    let (login, catalog) = begun
        .finish(back.as_str(), &address, world.store.clock())
        .await
        .unwrap();
    let new = NewServer {
        name: "host",
        address: &address,
        catalog,
        rules: ToolRules::new(vec!["status".into()], Vec::new()),
    };
    let server = world
        .change(async |tx| servers::add(tx, world.acme.id, Actor::Operator, new).await)
        .await;
    world
        .change(async |tx| login::save(tx, Actor::Operator, &server, &login).await)
        .await;
}

async fn read(site: &Site) -> ToolResult<()> {
    let caller = Caller {
        member: site.named("ana").await,
        mode: Mode::Headless,
    };
    let called = site
        .node()
        .gate
        .call(&caller, "host__status", json!({ "service": "api" }))
        .await?;
    assert!(matches!(called, Called::Read(status) if status == r#"{"status":"green"}"#));
    Ok(())
}

async fn a_login_is_renewed_once_and_its_lapse_is_told(site: &Site) {
    let host = Site::new().await;
    let admin = site.member("ben", Role::Admin).await;
    host.infra.state().status = "green".into();
    log_in(site, &host).await;
    read(site).await.unwrap();
    let stored: Sealed = site
        .store
        .read("SELECT login FROM mcp_servers")
        .one()
        .await
        .unwrap();
    assert!(!String::from_utf8_lossy(stored.as_bytes()).contains("assent_"));

    // The host refuses a refresh token's second use, so these succeed only if one of them renews
    // for all.
    for side in [site, &host] {
        side.store.clock().advance(Duration::from_hours(2));
    }
    let server = servers::named(&mut &site.store, site.acme.id, "host")
        .await
        .unwrap();
    for listed in join_all((0..4).map(|_| probe_stored(&site.store, &server))).await {
        listed.unwrap();
    }
    read(site).await.unwrap();

    // A token that ends sooner than it said is renewed when it is refused.
    host.store.clock().advance(Duration::from_hours(2));
    read(site).await.unwrap();

    // The renewed token is struck out like the first.
    let stored: Sealed = site
        .store
        .read("SELECT login FROM mcp_servers")
        .one()
        .await
        .unwrap();
    let stored: serde_json::Value = site
        .store
        .vault()
        .open(&format!("mcp login:{}", server.id), &stored)
        .unwrap();
    host.infra.state().status = stored["tokens"]["access"].as_str().unwrap().into();
    let caller = Caller {
        member: site.named("ana").await,
        mode: Mode::Headless,
    };
    let called = site
        .node()
        .gate
        .call(&caller, "host__status", json!({ "service": "api" }))
        .await
        .unwrap();
    assert!(matches!(called, Called::Read(status) if status == r#"{"status":"[secret]"}"#));

    host.revoke_all().await;
    for _ in 0..2 {
        assert_says(
            &read(site).await.unwrap_err().message,
            &["lapsed", "assent mcp login host"],
        );
    }
    site.settle().await;
    assert_eq!(
        site.posted(&admin.place)
            .iter()
            .filter(|posted| posted.text.contains("assent mcp login host"))
            .count(),
        1
    );
    assert_eq!(site.audited("mcp.login_lapsed").await.len(), 1);
}

on_both_databases!(&Site::on => a_login_is_renewed_once_and_its_lapse_is_told);

#[tokio::test]
async fn a_server_cannot_send_the_login_to_another_private_address() {
    let sign_in = Site::new().await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let metadata = axum::Json(json!({ "resource": url, "authorization_servers": [sign_in.base] }));
    let describe = axum::routing::get(move || std::future::ready(metadata.clone()));
    let routes = axum::Router::new().route("/.well-known/oauth-protected-resource/mcp", describe);
    tokio::spawn(axum::serve(listener, routes).into_future());

    let address = ServerAddress::Http {
        url: url.parse().unwrap(),
        headers: Vec::new(),
        given_by: GivenBy::Operator,
    };
    let redirect = "http://127.0.0.1:7777/callback".parse().unwrap();
    let refused = Authorization::begin(&address, &redirect, LoginOptions::default())
        .await
        .err()
        .unwrap();
    assert_says(&refused.to_string(), &[&sign_in.base]);
    let vouched = LoginOptions {
        trusted: vec![sign_in.base.parse().unwrap()],
        ..LoginOptions::default()
    };
    assert!(
        Authorization::begin(&address, &redirect, vouched)
            .await
            .unwrap()
            .url()
            .starts_with(&sign_in.base)
    );
}

#[tokio::test]
async fn the_operator_logs_in_by_a_pasted_address_or_by_the_browser() {
    let host = Site::new().await;
    let home = tempfile::TempDir::new().unwrap();
    cli::succeeds(&home, "org create globex").await;
    let server = format!("host --url {} --only status", host.at("/mcp-oauth"));
    assert_says(
        &cli::fails(&home, &format!("mcp add {server}")).await,
        &["wants credentials", "login"],
    );

    for (line, verdict, is_pasted) in [
        (&*server, "allow", true),
        ("host", "deny", true),
        ("host", "allow", false),
    ] {
        let mut login = cli::assent(home.path(), &format!("mcp login {line}"));
        let mut login = login
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut said = BufReader::new(login.stderr.take().unwrap()).lines();
        let page = loop {
            match said.next_line().await.unwrap().unwrap() {
                line if line.starts_with("http") => break line,
                line => assert!(!line.starts_with("assent: "), "{line}"),
            }
        };
        let back = host.consent("ana", &page, verdict, "mcp:read").await;
        if is_pasted {
            let typed = format!(
                "what?\r\n  {} \r\n",
                back.as_str().trim_start_matches("http://")
            );
            login
                .stdin
                .as_mut()
                .unwrap()
                .write_all(typed.as_bytes())
                .await
                .unwrap();
        } else {
            host.http
                .get(back)
                .send()
                .await
                .unwrap()
                .error_for_status()
                .unwrap();
        }
        let output = login.wait_with_output().await.unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).contains("host__status"),
            verdict == "allow"
        );
        assert_eq!(cli::json(&home, "mcp list").await[0]["state"], "up");
        if verdict == "deny" {
            host.revoke_all().await;
            assert_says(&cli::succeeds(&home, "mcp list").await, &["down", "lapsed"]);
        }
    }
}
