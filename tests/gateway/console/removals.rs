//! The console names the work that a removal ends, before and after.

use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::mcp::McpDouble,
    faults::FaultInjector,
    on_both_databases,
    world::{QUESTION, assert_says},
};

use super::owner;
use crate::support::TestApp;

#[tokio::test]
async fn a_members_request_is_named_before_they_are_removed() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = world.member("bob", Role::Member).await;
    world.park(&bob, &["billing"]).await;
    assert_says(
        &ana.read("/settings").await,
        &["bob leaves acme", "This work waits on it (1)", "billing"],
    );

    let removed = ana
        .post(
            &format!("/settings/members/{}/remove", world.named("bob").await.id),
            &[],
        )
        .await;
    assert_says(&removed.text(), &["Removed bob.", "of bob", "billing"]);
    assert_says(&world.last(&bob).text, &["Cancelled:"]);
}

#[tokio::test]
async fn a_provider_says_what_its_removal_does_to_the_agent() {
    const PAGE: &str = "/settings/ai/providers/openai-compatible";
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    assert_says(&ana.read(PAGE).await, &["key is deleted. AI is then off"]);
    let url = world.model.serve().await;
    let spare = [("name", "spare"), ("model", "m"), ("set.base_url", &*url)];
    let new = "/settings/ai/new?kind=openai-compatible";
    ana.submit(new, "Check and add", &spare).await;
    assert_says(
        &ana.submit(PAGE, "Remove", &[]).await,
        &["Removed openai-compatible. spare then answers in its place."],
    );
}

on_both_databases!(TestApp::on => a_server_names_and_cancels_the_requests_for_its_tools);

async fn a_server_names_and_cancels_the_requests_for_its_tools(world: TestApp) {
    const PAGE: &str = "/settings/mcp/infra";
    let ana = owner(&world).await;
    let bob = world.member("bob", Role::Member).await;
    let server = McpDouble::anonymous(&FaultInjector::default()).await;
    let url = server.url();
    let form = [("name", "infra"), ("address", url.as_str())];
    ana.submit("/settings/mcp", "Add a server", &form).await;
    let run = r#"/run infra__deploy {"service": "billing"}"#;
    assert_says(&world.say(&bob, run).await, &[QUESTION]);

    assert_says(&ana.read(PAGE).await, &["This work waits on it (1)"]);
    assert_says(
        &ana.submit(PAGE, "Remove", &[]).await,
        &["Removed infra and its tools.", "of bob"],
    );
    assert_says(
        &world.last(&bob).text,
        &["Cancelled:", "the MCP server infra was removed"],
    );
}

#[tokio::test]
async fn the_report_of_a_removal_withholds_values_from_who_may_not_call_their_tool() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = world.member("bob", Role::Member).await;
    let only_bob = [("tools", "deploy"), ("approvals", "1"), ("callers", "bob")];
    ana.submit("/settings/policy", "Add a policy", &only_bob)
        .await;
    world.park(&bob, &["billing"]).await;
    let id = world.named("bob").await.id;
    let path = format!("/settings/members/{id}/remove");
    let report = ana.post(&path, &[]).await.text();
    assert_says(&report, &["Removed bob.", "of bob"]);
    assert!(!report.contains("billing"), "{report}");
}
