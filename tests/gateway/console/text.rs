//! What people, strangers and models write stays text.

use std::collections::BTreeSet;

use assent::http::console::{RouteMethod, all_routes};
use assent_adapter::Sender;
use assent_core::tenancy::Role;
use assent_testkit::{doubles::model::ModelReply, world::Person};
use serde_json::json;

use super::{furnish, owner, tab::route_of};
use crate::support::TestApp;

const MARKUP: &str = r#""'></textarea><marquee onstart=alert(1)>"#;

#[tokio::test]
async fn markup_stays_text_on_every_page() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let _network = furnish(&world, &ana, MARKUP).await;
    let bob = Person::stranger("bob");
    let code = world.invite(&world.acme, "bob", Role::Admin).await;
    let mut hello = world.write(&bob, &code, |_| {});
    hello.sender = Some(Sender {
        id: bob.account.clone(),
        name: Some(MARKUP.into()),
    });
    world.send(hello).await;
    world.require_approvals(2).await;
    world
        .model
        .will(ModelReply::calling("deploy", json!({ "service": MARKUP })));
    world.say(&bob, "ship it").await;
    world.say(&bob, "yes").await;

    let mut pages = ana.crawl().await;
    let query = url::form_urlencoded::byte_serialize(MARKUP.as_bytes()).collect::<String>();
    for path in [
        "/files?words=",
        "/knowledge?words=",
        "/settings/ai/new?kind=",
        "/settings/bots/new?kind=memory&name=",
        "/settings/mcp/",
    ] {
        pages.push(ana.get(&format!("{path}{query}")).await);
    }
    let (pages, downloads): (Vec<_>, Vec<_>) = pages
        .iter()
        .partition(|page| page.html.starts_with("<!doctype"));
    for page in &pages {
        assert!(
            page.status == 200 || page.path.contains(&query),
            "{}: {}",
            page.path,
            page.text()
        );
        assert!(
            !page.html.contains("<marquee") && !page.html.contains("\"'>"),
            "{}",
            page.path
        );
    }
    for download in &downloads {
        assert!(
            download.headers["content-disposition"]
                .as_bytes()
                .starts_with(b"attachment"),
            "{}",
            download.path
        );
    }
    let showing = BTreeSet::from_iter(
        pages
            .iter()
            .filter(|page| page.text().contains(MARKUP))
            .flat_map(|it| route_of(&it.path)),
    );
    for path in [
        "/",
        "/approvals",
        "/runs",
        "/runs/{id}",
        "/commands",
        "/commands/{id}",
        "/routines",
        "/routines/{id}",
        "/rooms",
        "/memory",
        "/calendar",
        "/posts/{id}",
        "/campaigns/{id}",
        "/comments",
        "/files",
        "/knowledge",
        "/knowledge/brands",
        "/settings",
    ] {
        assert!(showing.contains(path), "{path} does not show it");
    }
    let seen = BTreeSet::from_iter(
        pages
            .iter()
            .chain(&downloads)
            .flat_map(|page| route_of(&page.path)),
    );
    let unseen = Vec::from_iter(
        all_routes()
            .filter(|it| it.method == RouteMethod::Get && !seen.contains(it.path))
            .map(|it| it.path),
    );
    assert!(unseen.is_empty(), "no link leads to {unseen:?}");
}

#[tokio::test]
async fn a_formula_stays_text_in_every_csv() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    world.model.will(ModelReply::saying("Hello"));
    let formula = world.member("-2-3", Role::Member).await;
    world.say(&formula, "hi").await;
    world.park(&formula, &["api"]).await;

    let mut cells = Vec::new();
    for path in all_routes()
        .map(|route| route.path)
        .filter(|path| path.ends_with(".csv"))
    {
        let text = ana.get(path).await.html;
        let rows = Vec::from_iter(
            csv::Reader::from_reader(text.as_bytes())
                .into_records()
                .map(Result::unwrap),
        );
        assert!(text.contains("-2-3"), "{path}");
        cells.extend(rows.iter().flatten().map(str::to_owned));
    }
    assert!(cells.iter().any(|cell| cell == "'-2-3"));
    assert!(
        !cells
            .iter()
            .any(|cell| cell.starts_with(['=', '+', '-', '@']))
    );
}
