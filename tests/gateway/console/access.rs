//! Every route, as each kind of visitor who should get nothing from it.

use std::collections::BTreeSet;

use assent::http::{
    console::{Route, RouteMethod, all_routes},
    page::Audience,
};
use assent_core::{
    audit,
    tenancy::{Role, members},
};
use assent_mcp::{ListedTool, ServerAddress, ToolRules, servers, servers::NewServer};
use assent_testkit::world::Person;
use reqwest::Method;

use super::{
    Tab, furnish, join, owner, signed_in,
    tab::{Seen, captures, route_of},
};
use crate::support::TestApp;

const PRIVATE: &str = "acme-eyes-only";
/// What a viewer may open or do, written out so that a route's own word is not taken for it.
const A_VIEWERS: &[&str] = &[
    "/",
    "/account",
    "/approvals",
    "/runs",
    "/commands",
    "/routines",
    "/memory",
    "/calendar",
    "/posts",
    "/campaigns",
    "/comments",
    "/analytics",
    "/files",
    "/knowledge",
];
/// Enough for most forms to get as far as looking for their target.
const FIELDS: &[(&str, &str)] = &[
    ("role", "viewer"),
    ("date", "tomorrow 10am"),
    ("name", "Mine"),
    ("message", "Mine"),
    ("status", "ignored"),
    ("times", "09:00"),
    ("input_price", "1"),
    ("output_price", "1"),
    ("platform", "x"),
    ("operation", "image"),
];

async fn call(tab: &Tab<'_>, route: &Route, id: &str) -> Seen {
    let path = route.path.replace("{id}", id);
    if route.method == RouteMethod::Get {
        tab.get(&path).await
    } else {
        tab.post(&path, FIELDS).await
    }
}

async fn entries(world: &TestApp) -> i64 {
    audit::verify(&world.store, world.acme.id, None)
        .await
        .unwrap()
        .seq
}

#[tokio::test]
async fn nobody_gets_in_and_no_write_passes_without_the_csrf_token() {
    let world = TestApp::new().await;
    let nobody = Tab::new(&world);
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let before = entries(&world).await;
    for route in all_routes() {
        assert_eq!(
            call(&nobody, route, "a2aaaaaaaa").await.status,
            401,
            "{}",
            route.path
        );
    }
    for path in all_routes()
        .filter(|route| route.method != RouteMethod::Get)
        .map(|route| route.path)
        .chain(["/sign-out"])
    {
        let request = || ana.request(Method::POST, &path.replace("{id}", "a2aaaaaaaa"));
        for forged in [
            request(),
            request().form(&[("csrf", &bob.csrf)]),
            request().header("x-csrf-token", ""),
        ] {
            assert_eq!(ana.send(forged).await.status, 403, "{path}");
        }
    }
    assert_eq!(entries(&world).await, before);
}

#[tokio::test]
async fn a_viewer_only_looks_and_a_member_manages_nothing() {
    let world = TestApp::new().await;
    furnish(&world, &owner(&world).await, PRIVATE).await;
    let vic = join(&world, "vic", Role::Viewer).await;
    let max = join(&world, "max", Role::Member).await;
    let operator = signed_in(&world, None, true).await;
    for route in all_routes() {
        let section = format!("/{}", route.path.split('/').nth(1).unwrap());
        let is_shared = A_VIEWERS.contains(&&*section) && !route.path.contains("audit");
        let is_refused = async |tab| call(tab, route, "a2aaaaaaaa").await.status == 403;
        let is_a_viewers = is_shared && (route.method == RouteMethod::Get || section == "/account");
        assert_eq!(
            is_refused(&vic).await,
            !is_a_viewers,
            "{:?} {}",
            route.method,
            route.path
        );
        assert!(is_shared || is_refused(&max).await, "{}", route.path);
        assert!(
            !matches!(route.audience, Audience::Role(_)) || is_refused(&operator).await,
            "{}",
            route.path
        );
    }
    for page in vic
        .crawl()
        .await
        .iter()
        .filter(|page| page.path != "/setup")
    {
        assert_eq!(page.status, 200, "{}", page.path);
        let forms = captures(r#"action="([^"]+)" method="post""#, &page.html).concat();
        assert!(
            forms
                .iter()
                .all(|form| form.starts_with("/account") || form == "/sign-out"),
            "{forms:?}"
        );
    }
}

#[tokio::test]
async fn another_orgs_admin_finds_nothing_and_changes_nothing() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let _network = furnish(&world, &ana, PRIVATE).await;
    let addresses = ana
        .crawl()
        .await
        .into_iter()
        .flat_map(|page| captures(r#"(?:href|action)="(/[^"?]*)"#, &page.html).concat());
    // Each of acme's ids, with the section that it belongs to.
    let ids = BTreeSet::from_iter(addresses.filter_map(|address| {
        let (section, _) = route_of(&address)?.split_once("{id}")?;
        Some((
            section,
            address[section.len()..].split('/').next()?.to_owned(),
        ))
    }));
    assert!(ids.len() > 8, "{ids:?}");
    let globex = world.add_org("globex").await;
    let eve = world
        .change(async |tx| members::add(tx, &globex, "eve", Role::Admin).await)
        .await;
    let eve = signed_in(&world, Some(eve), false).await;
    // Providers go by name, and hers is named as acme's is.
    eve.submit("/settings/ai/providers/openai-compatible", "Remove", &[])
        .await;

    let before = entries(&world).await;
    for route in all_routes() {
        let is_operators = route.path.starts_with("/admin")
            || ["/setup/org", "/settings/ai/reuse"].contains(&route.path);
        let theirs = Vec::from_iter(
            ids.iter()
                .filter(|(section, _)| route.path.starts_with(&format!("{section}{{id}}"))),
        );
        for id in theirs
            .iter()
            .map(|(_, id)| id.as_str())
            .chain(theirs.is_empty().then_some("a2aaaaaaaa"))
        {
            let seen = call(&eve, route, id).await;
            assert!(
                !seen.html.contains("acme") && !seen.html.contains("Spring"),
                "{}: {}",
                seen.path,
                seen.text()
            );
            match seen.status.as_u16() {
                status if is_operators => assert_eq!(status, 403, "{}", seen.path),
                status if route.path.contains("{id}") => {
                    assert_eq!(status, 404, "{}: {}", seen.path, seen.text())
                }
                status => assert!(status < 500, "{}", seen.path),
            }
        }
    }
    assert_eq!(entries(&world).await, before);
}

#[tokio::test]
async fn only_the_operator_names_a_private_address_or_touches_a_shared_bot() {
    let world = TestApp::new().await;
    let bob = join(&world, "bob", Role::Admin).await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = &*format!("http://{}/", listener.local_addr().unwrap());
    for (path, fields, why) in [
        (
            "/settings/ai",
            &[
                ("kind", "openai-compatible"),
                ("name", "mine"),
                ("set.base_url", url),
                ("set.api_key", "k"),
            ][..],
            "public",
        ),
        (
            "/settings/mcp",
            &[("name", "infra"), ("address", url)],
            "public",
        ),
        (
            "/settings/channels",
            &[
                ("kind", "mastodon"),
                ("set.api_url", url),
                ("set.access_token", "t"),
            ],
            "public",
        ),
        (
            "/settings/bots",
            &[("kind", "memory"), ("set.api_url", url)],
            "public",
        ),
        (
            "/settings/bots",
            &[("kind", "memory"), ("name", "bot")],
            "nother bot",
        ),
        ("/settings/bots/bot/remove", &[], "no such bot"),
    ] {
        let seen = bob.post(path, fields).await;
        assert!(
            seen.status.is_client_error() && seen.text().contains(why),
            "{path}: {}",
            seen.text()
        );
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "the gateway connected");
}

#[tokio::test]
async fn accepting_a_tool_that_calls_itself_read_only_is_a_loosening() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let org = world.acme.id;
    let address = ServerAddress::Command {
        program: "never-run".into(),
        args: vec![],
        env: vec![],
        folder: ".".into(),
    };
    let listing = |fingerprint: &str, read_only| {
        let name = "wipe".to_owned();
        let schema = serde_json::json!({ "type": "object" });
        vec![ListedTool {
            name,
            description: String::new(),
            schema,
            read_only,
            fingerprint: fingerprint.into(),
        }]
    };
    let new = NewServer {
        name: "notes",
        address: &address,
        catalog: listing("old", false).into(),
        rules: ToolRules::default(),
    };
    let server = world
        .change(async |tx| servers::add(tx, org, audit::Actor::Operator, new).await)
        .await;
    servers::update_listing(&world.store, org, server.id, &listing("new", true).into())
        .await
        .unwrap();

    let path = "/settings/mcp/notes/rule";
    let accept = [("tool", "wipe"), ("seen", "new"), ("ruling", "accept")];
    assert!(
        bob.post(path, &accept)
            .await
            .text()
            .contains("only the operator")
    );
    ana.post(path, &accept).await;
    world.settle().await;
    assert!(
        world
            .last(&Person::stranger("bob"))
            .text
            .contains("ana let notes__wipe run with no YES")
    );
}
