//! What the settings pages say of the health of providers and servers.

use assent_base::egress::GivenBy;
use assent_core::audit::Actor;
use assent_mcp::{Catalog, ListedTool, ServerAddress, ToolRules, servers, servers::NewServer};
use assent_testkit::{loopback, on_both_databases, world::assert_says};
use serde_json::json;

use super::owner;
use crate::support::TestApp;

on_both_databases!(
    TestApp::on =>
    a_provider_shows_its_last_check_and_not_that_of_a_key_that_was_refused,
    a_server_is_down_from_a_failed_check_until_it_lists_its_tools
);

async fn a_provider_shows_its_last_check_and_not_that_of_a_key_that_was_refused(world: TestApp) {
    const PAGE: &str = "/settings/ai";
    let ana = owner(&world).await;
    for (status, health) in [
        (404, "Failing It has no such model"),
        (401, "Failing It refused the credentials"),
        (400, "Failing It failed its check"),
    ] {
        world.model.will_fail(1, status);
        let page = ana.submit(PAGE, "Check", &[]).await;
        assert_says(&page, &["The check failed", health]);
    }
    assert_says(&ana.submit(PAGE, "Check", &[]).await, &["scripted On"]);

    world.model.will_fail(1, 401);
    let renew = "/settings/ai/new?kind=openai-compatible&name=openai-compatible";
    let wrong_key = [("set.api_key", "wrong")];
    let refused = ana.try_submit(renew, "Replace", &wrong_key).await;
    assert_says(&refused.text(), &["401"]);
    assert_says(&ana.read(PAGE).await, &["scripted On"]);
}

async fn a_server_is_down_from_a_failed_check_until_it_lists_its_tools(world: TestApp) {
    const PAGE: &str = "/settings/mcp/infra";
    let ana = owner(&world).await;
    let org = world.acme.id;
    let address = ServerAddress::Http {
        url: loopback::listen(axum::Router::new()).await.parse().unwrap(),
        headers: Vec::new(),
        given_by: GivenBy::Operator,
    };
    let catalog = Catalog::from(vec![ListedTool {
        name: "deploy".to_owned(),
        description: String::new(),
        schema: json!({ "type": "object" }),
        read_only: false,
        fingerprint: "first".to_owned(),
    }]);
    let new = NewServer {
        name: "infra",
        address: &address,
        catalog: catalog.clone(),
        rules: ToolRules::default(),
    };
    let server = world
        .change(async |tx| servers::add(tx, org, Actor::Operator, new).await)
        .await;
    let page = ana.submit(PAGE, "Check now", &[]).await;
    assert_says(&page, &["infra is down", "Health Down Since"]);
    servers::update_listing(&world.store, org, server.id, &catalog)
        .await
        .unwrap();
    assert_says(&ana.read(PAGE).await, &["Health Up when last asked"]);
}
