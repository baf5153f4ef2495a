//! Who is shown an action's values.

use assent_core::tenancy::Role;
use assent_gate::policy::{Rule, Who};
use assent_testkit::world::Person;
use serde_json::json;

use super::Client;
use crate::support::TestApp;

async fn sees(client: &Client, path: &str, value: &str) -> bool {
    client.get(path).await.to_string().contains(value)
}

#[tokio::test]
async fn a_direct_chat_is_open_to_admins_and_a_group_to_those_who_may_call_the_tool() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Member).await;
    let admin = Client::linked(&world, "bob", Role::Admin).await;
    let member = Client::linked(&world, "max", Role::Member).await;
    let viewer = Client::linked(&world, "vic", Role::Viewer).await;
    world.park(&Person::stranger("ana"), &["in-private"]).await;
    world
        .park(&Person::stranger("ana").in_room("team"), &["in-a-room"])
        .await;
    for (client, expected) in [
        (&ana, [true, true]),
        (&admin, [true, true]),
        (&member, [false, true]),
        (&viewer, [false, false]),
    ] {
        let seen = [
            sees(client, "/actions", "in-private").await,
            sees(client, "/actions", "in-a-room").await,
        ];
        assert_eq!(seen, expected, "{}", client.get("/me").await);
    }
    let id = viewer.get("/actions").await["items"][0]["id"].take();
    let one = viewer
        .get(&format!("/actions/{}", id.as_str().unwrap()))
        .await;
    assert_eq!(
        json!([
            one["withheld"],
            one["steps"][0]["tool"],
            one["steps"][0]["args"]
        ]),
        json!([true, "deploy", null])
    );
}

#[tokio::test]
async fn an_admin_whom_policy_shuts_out_reads_its_values_in_neither_the_ledger_nor_the_log() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Member).await;
    let asked = Client::linked(&world, "bob", Role::Admin).await;
    let other = Client::linked(&world, "cat", Role::Admin).await;
    let only = async |name| Who::Members(vec![world.named(name).await.id]);
    let rule = Rule {
        approvals: 2,
        callers: only("ana").await,
        seconders: only("bob").await,
        ..Rule::default()
    };
    world
        .set_policy("deploy", Some("service=vault*"), rule)
        .await;
    ana.ok("POST /tools/deploy", json!({ "service": "vault-key" }))
        .await;
    ana.ok("POST /tools/deploy", json!({ "service": "web-site" }))
        .await;
    for path in ["/actions", "/audit?limit=200", "/audit/actions"] {
        assert!(sees(&asked, path, "vault-key").await, "{path}");
        assert!(
            sees(&other, path, "web-site").await && !sees(&other, path, "vault-key").await,
            "{path}"
        );
    }
}
