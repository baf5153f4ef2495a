//! What the console does not let one person do, or see.

use assent_core::{audit, audit::Actor, tenancy::Role};
use assent_gate::{
    firewall,
    policy::{Rule, Who},
};
use assent_mcp::{ListedTool, ServerAddress, ToolRules, servers, servers::NewServer};
use assent_store::Reader;
use assent_testkit::world::{Person, assert_says};
use serde_json::json;

use super::{join, owner};
use crate::{
    policy::{code_in, two_people},
    support::TestApp,
};

const WAITS: &str = "Nothing has changed yet";
const POLICY: &str = "/settings/policy";

#[tokio::test]
async fn loosening_policy_or_the_firewall_waits_and_tightening_does_not() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    let bob = join(&world, "bob", Role::Admin).await;
    ana.submit(POLICY, "Add a policy", &[("tools", "deploy")])
        .await;
    assert_says(
        &ana.try_submit(POLICY, "Add a rule", &[("tools", "statsu")])
            .await
            .text(),
        &["did you mean status?"],
    );
    assert_says(
        &ana.submit(POLICY, "Add a rule", &[("tools", "db__*")])
            .await,
        &["Saved", "Warning: no tool"],
    );

    assert_says(
        &ana.submit(POLICY, "Remove", &[]).await,
        &[WAITS, "Remove the firewall's rule for db__*"],
    );
    assert_eq!(
        firewall::list(&mut &world.store, world.acme.id)
            .await
            .unwrap()
            .len(),
        1
    );
    assert_says(&bob.submit("/approvals", "Approve", &[]).await, &["Done"]);
    assert_says(&ana.read(POLICY).await, &["No rules"]);

    assert_says(
        &ana.submit(POLICY, "Edit", &[("approvals", "1")]).await,
        &[WAITS],
    );
    bob.submit("/approvals", "Decline", &[]).await;
    assert_says(&ana.read(POLICY).await, &["1 more from admins"]);
}

#[tokio::test]
async fn a_code_for_an_admin_with_no_account_comes_in_chat_after_the_second_yes() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    let bob = join(&world, "bob", Role::Admin).await;
    ana.submit(
        "/settings",
        "Add a member",
        &[("name", "cat"), ("role", "admin")],
    )
    .await;
    world.require_approvals(2).await;
    let page = ana.submit("/settings", "Connect code", &[]).await;
    assert_says(&page, &["needs a second person"]);
    assert_eq!(
        [
            code_in(&page),
            code_in(&bob.submit("/approvals", "Approve", &[]).await)
        ],
        [None, None]
    );
    let code = world
        .posted(&Person::stranger("ana").place)
        .iter()
        .find_map(|posted| code_in(&posted.text));
    assert_says(
        &world.say(&Person::stranger("cat"), &code.unwrap()).await,
        &["Connected to acme as cat"],
    );
}

#[tokio::test]
async fn a_new_server_waits_and_its_credentials_are_shown_to_nobody() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    // The server is this gateway again.
    let made = ana
        .try_submit("/account", "New token", &[("name", "Robot")])
        .await;
    let token = super::tab::captures(r#"data-copies="([^"]+)""#, &made.html)
        .concat()
        .concat();
    world.require_approvals(2).await;
    let address = format!("{}/mcp", world.url);
    let header = format!("Authorization: Bearer {token}");
    let form = |except| {
        [
            ("name", "own"),
            ("address", &*address),
            ("header", &*header),
            ("except", except),
        ]
    };

    let misspelt = ana
        .try_submit("/settings/mcp", "Add a server", &form("statsu"))
        .await;
    assert_says(&misspelt.text(), &["did you mean status?"]);
    let page = ana
        .submit("/settings/mcp", "Add a server", &form("wipe_*"))
        .await;
    assert_says(
        &page,
        &[
            WAITS,
            "Warning: no tool matches wipe_*",
            "Add the MCP server own",
            "status",
        ],
    );
    assert_says(&ana.read("/settings/mcp").await, &["No MCP servers"]);
    assert_says(&bob.submit("/approvals", "Approve", &[]).await, &["Done"]);
    assert_says(&ana.read("/settings/mcp/own").await, &["own__status"]);

    let log = audit::latest(&world.store, world.acme.id, 50)
        .await
        .unwrap();
    let ledger = world
        .node()
        .gate
        .actions(world.acme.id, None, 5)
        .await
        .unwrap();
    assert!(!json!([log, ledger]).to_string().contains(&token));
}

#[tokio::test]
async fn marking_a_tool_read_only_waits_and_marking_it_back_does_not() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let address = ServerAddress::Command {
        program: "never-run".into(),
        args: vec![],
        env: vec![],
        folder: ".".into(),
    };
    let name = "wipe".to_owned();
    let schema = json!({ "type": "object" });
    let catalog = vec![ListedTool {
        name,
        description: String::new(),
        schema,
        read_only: false,
        fingerprint: "1".into(),
    }];
    let new = NewServer {
        name: "notes",
        address: &address,
        catalog: catalog.into(),
        rules: ToolRules::default(),
    };
    world
        .change(async |tx| servers::add(tx, world.acme.id, Actor::Operator, new).await)
        .await;
    world.require_approvals(2).await;
    let unasked = async || {
        servers::named(&mut &world.store, world.acme.id, "notes")
            .await
            .unwrap()
            .counts()
            .unasked
    };

    let page = "/settings/mcp/notes";
    assert_says(
        &ana.submit(page, "Run unasked", &[]).await,
        &[WAITS, "Let notes__wipe run with no YES"],
    );
    assert_eq!(unasked().await, 0);
    bob.submit("/approvals", "Approve", &[]).await;
    assert_eq!(unasked().await, 1);
    ana.submit(page, "Make it ask", &[]).await;
    assert_eq!(unasked().await, 0);
}

#[tokio::test]
async fn one_admin_cannot_redirect_the_bot_that_a_colleague_speaks_through() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    world.member("bob", Role::Admin).await;
    let confine = "UPDATE bots SET org_id = $1";
    world
        .change(async |tx| tx.sql(confine).bind(world.acme.id).run().await)
        .await;
    let replace = async || {
        ana.try_submit("/settings/bots/new?kind=memory&name=bot", "Replace", &[])
            .await
    };
    assert_eq!(replace().await.status, 200);
    world.require_approvals(2).await;
    assert_says(&replace().await.text(), &["only the operator"]);
}

#[tokio::test]
async fn an_upload_or_a_removal_is_held_to_the_freeze_and_to_policy() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    ana.upload(
        "/knowledge/upload",
        &[("name", "faq.md")],
        "Refunds take five days.",
    )
    .await;
    ana.upload("/files", &[("name", "notes.txt")], "Notes")
        .await;
    ana.submit(POLICY, "Freeze", &[]).await;
    for (upload, page) in [("/knowledge/upload", "/knowledge"), ("/files", "/files")] {
        assert_says(
            &ana.upload(upload, &[("name", "new.md")], "New")
                .await
                .text(),
            &["is frozen"],
        );
        assert_says(
            &ana.try_submit(page, "Remove", &[]).await.text(),
            &["is frozen"],
        );
    }
    ana.submit(POLICY, "Unfreeze", &[]).await;
    world.set_policy("knowledgeAdd", None, two_people()).await;
    let refused = ana
        .upload("/knowledge/upload", &[("name", "new.md")], "New")
        .await;
    assert_says(&refused.text(), &["policy for knowledgeadd covers this"]);
}

#[tokio::test]
async fn no_page_shows_the_values_of_a_tool_that_is_closed_to_its_reader() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let vic = join(&world, "vic", Role::Viewer).await;
    let callers = Who::Members(vec![world.named("ana").await.id]);
    world
        .set_policy(
            "deploy",
            None,
            Rule {
                callers,
                ..Rule::default()
            },
        )
        .await;
    world.park(&Person::stranger("ana"), &["vault-key"]).await;
    world.say(&Person::stranger("ana"), "yes").await;

    let action = format!(
        "/approvals/{}",
        vic.id_in("/approvals/history", "/approvals/").await
    );
    assert_says(
        &vic.read(&action).await,
        &["Done", "ana asked", "deploy", "not open to you"],
    );
    for path in [
        "/",
        "/approvals/history",
        &action,
        "/approvals/audit",
        "/approvals/audit.csv",
        "/approvals/audit/actions.csv",
        "/approvals/audit/actions.json",
    ] {
        assert_says(&ana.read(path).await, &["vault-key"]);
        for other in [&bob, &vic] {
            assert!(!other.get(path).await.html.contains("vault-key"), "{path}");
        }
    }
}
