//! A new key for an MCP server, from an admin who is not the operator.

use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::mcp::{McpDouble, TOKEN, tool},
    world::assert_says,
};

use super::{join, owner};
use crate::support::TestApp;

#[tokio::test]
async fn it_accepts_no_tool_and_changes_no_other_header_of_a_private_server() {
    const PAGE: &str = "/settings/mcp/infra";
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let server = McpDouble::start().await;
    let url = server.url();
    let key = format!("Authorization: {TOKEN}");
    let form = [
        ("name", "infra"),
        ("address", url.as_str()),
        ("header", &key),
    ];
    ana.submit("/settings/mcp", "Add a server", &form).await;

    server.state().tools.push(tool("wipe", Some(true)));
    let page = bob
        .submit(PAGE, "Replace credentials", &[("header", &key)])
        .await;
    assert_says(&page, &["infra__wipe Asks (new, not accepted)"]);
    assert_says(&page, &["infra__status Runs unasked"]);

    let team = [("header", "X-Team: ours")];
    ana.submit(PAGE, "Replace credentials", &team).await;
    let team = [("header", "X-Team: theirs")];
    let refused = bob.try_submit(PAGE, "Replace credentials", &team).await;
    assert_says(&refused.text(), &["not a public address"]);
}
