//! Members, providers, budgets, policy and the audit log, as an admin's script changes and reads
//! them.

use assent_core::{
    audit::Actor,
    tenancy::{Role, sign_in::Principal, tokens::Scope},
};
use assent_gate::{firewall, policy::Who};
use assent_testkit::{doubles::model::ModelReply, world::assert_says};
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

#[tokio::test]
async fn members_are_changed_in_the_admins_name_and_one_admin_stays() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    for (line, body) in [
        ("PATCH /members/ana", json!({ "role": "member" })),
        ("DELETE /members/ana", Value::Null),
    ] {
        assert_says(&ana.refused(line, body).await, &["400", "only admin"]);
    }
    assert_eq!(
        ana.ok("POST /members", json!({ "name": " Bo  Lind " }))
            .await["role"],
        "member"
    );
    assert_eq!(
        ana.ok("PATCH /members/bo%20lind", json!({ "role": "admin" }))
            .await["name"],
        "Bo Lind"
    );
    ana.ok("DELETE /members/BO%20LIND", Value::Null).await;

    let log = &ana.get("/audit?cursor=1").await["items"];
    assert_eq!(
        each(log, "event"),
        ["member.added", "member.changed", "member.removed"]
    );
    assert_eq!(each(log, "actor"), ["member:ana"; 3]);
    assert_eq!(ana.get("/audit/verify").await["intact"], true);
    assert_says(
        ana.get("/audit/verify?head=9:ab").await["fault"]
            .as_str()
            .unwrap(),
        &["entry 5 is missing"],
    );
}

#[tokio::test]
async fn pages_skip_nothing_when_the_list_changes_between_them() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    for name in ["Eli", "bo", "Dee", "cy"] {
        ana.ok("POST /members", json!({ "name": name })).await;
    }
    let first = ana.get("/members?limit=2").await;
    assert_eq!(each(&first["items"], "name"), ["ana", "bo"]);
    ana.ok("DELETE /members/bo", Value::Null).await;
    let rest = ana
        .get(&format!(
            "/members?limit=3&cursor={}",
            first["next"].as_str().unwrap()
        ))
        .await;
    assert_eq!(
        (each(&rest["items"], "name"), &rest["next"]),
        (vec![json!("cy"), json!("Dee"), json!("Eli")], &Value::Null)
    );
}

#[tokio::test]
async fn a_provider_is_set_up_and_its_key_never_comes_back() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    let at = |base_url: &str| {
        let credentials = json!({ "base_url": base_url, "API-key": " sk-secret " });
        json!({
            "kind": "openai-compatible",
            "name": "spare",
            "credentials": credentials,
            "check": false,
            "settings": { "model": "m1" },
        })
    };
    assert_says(
        &ana.refused("POST /providers", at(&world.url)).await,
        &["400", "public"],
    );
    let added = ana
        .ok("POST /providers", at("https://model.invalid/v1"))
        .await;
    let facts = json!({ "facts": { "price": { "input": 1.5, "output": 6 } }, "enabled": false });
    let edited = ana.ok("PATCH /providers/spare", facts).await;
    assert_eq!(
        (&edited["state"], &edited["facts"]["price"]["input"]),
        (&json!("off"), &json!(1.5))
    );

    assert_eq!(
        ana.ok("PUT /ai/fallback", json!({ "provider": "spare" }))
            .await["fallback"],
        "spare"
    );
    assert_eq!(
        ana.ok("PUT /ai/vision", json!({ "provider": "spare" }))
            .await["defaults"]["vision"]["model"],
        "m1"
    );
    assert_says(
        &ana.refused("PUT /ai/cooking", json!({ "provider": "spare" }))
            .await,
        &["404", "high-reasoning"],
    );
    let listed = ana.get("/providers").await;
    assert_eq!(
        each(&listed["items"], "used_as"),
        [json!(["active"]), json!(["fallback", "vision: m1"])]
    );
    assert!(
        !json!([added, edited, listed, ana.get("/audit").await])
            .to_string()
            .contains("sk-secret")
    );

    ana.ok("DELETE /providers/spare", Value::Null).await;
    assert_eq!(
        ana.get("/ai").await,
        json!({ "active": "openai-compatible", "fallback": null, "defaults": {} })
    );
}

#[tokio::test]
async fn a_budget_shows_what_a_call_spent() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    let price = json!({ "facts": { "price": { "input": 100, "output": 0 } } });
    ana.ok("PATCH /providers/openai-compatible", price).await;
    ana.ok("PATCH /budgets", json!({ "daily": 5, "monthly": 50 }))
        .await;
    let check = "POST /providers/openai-compatible/check";
    world
        .model
        .will(ModelReply::calling("connectionTest", json!({})));
    ana.ok(check, Value::Null).await;
    assert!(world.model.last().tools().contains(&"deploy"));
    let mut tx = world.store.begin().await.unwrap();
    firewall::set(&mut tx, world.acme.id, Actor::Operator, "deploy", false)
        .await
        .unwrap();
    tx.commit().await.unwrap();
    assert_says(
        &ana.refused(check, Value::Null).await,
        &["call a tool, and did not"],
    );
    assert!(!world.model.last().tools().contains(&"deploy"));
    ana.ok("DELETE /budgets?period=monthly", Value::Null).await;
    let daily = json!({
        "provider": null,
        "period": "daily",
        "limit": 5.0,
        "spent": 0.03,
        "unpriced_calls": 0,
        "reserved": 0.0,
        "alert_at": 80,
    });
    assert_eq!(ana.get("/budgets").await["items"], json!([daily]));
    assert_eq!(
        each(
            &ana.get("/spend?from=2027-03-01&limit=1").await["items"],
            "cost"
        ),
        [0.03]
    );
    assert_says(
        &ana.refused("PATCH /budgets", json!({ "daily": -1 })).await,
        &["400", "from 0 to"],
    );
}

#[tokio::test]
async fn a_policy_keeps_what_is_left_out_and_says_where_it_fits_nothing() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    world.member("bob", Role::Admin).await;
    ana.ok(
        "PATCH /policies",
        json!({ "pattern": "deploy", "approvals": 2 }),
    )
    .await;
    let policy = ana
        .ok(
            "PATCH /policies",
            json!({ "pattern": "Deploy", "callers": "ana" }),
        )
        .await;
    assert_eq!(
        json!([policy["approvals"], policy["callers"], policy["warning"]]),
        json!([2, "ana", null])
    );
    let misspelt = ana
        .refused(
            "PATCH /policies",
            json!({ "pattern": "deploy", "when": "servic=web" }),
        )
        .await;
    assert_says(
        &misspelt,
        &["400", "argument named servic", "did you mean service?"],
    );
    let unknown = ana
        .ok(
            "PATCH /policies",
            json!({ "pattern": "deploy", "when": "region=eu" }),
        )
        .await;
    assert_says(
        unknown["warning"].as_str().unwrap(),
        &["argument named region"],
    );
    ana.ok(
        "DELETE /policies?pattern=deploy&when=region%3Deu",
        Value::Null,
    )
    .await;
    assert_eq!(ana.get("/policies").await["items"], json!([policy]));
}

#[tokio::test]
async fn the_operator_sees_every_org_and_is_a_member_of_none() {
    let world = TestApp::new().await;
    world.add_org("rival").await;
    let (operator, csrf) = Client::session(
        &world,
        Principal {
            member: None,
            operator: true,
        },
    )
    .await;
    let operator = operator.with("x-csrf-token", csrf);
    assert_eq!(
        each(&operator.get("/operator/orgs").await["items"], "name"),
        ["acme", "rival"]
    );
    assert_eq!(
        each(
            &operator.get("/operator/orgs/rival/providers").await["items"],
            "state"
        ),
        ["on"]
    );
    assert_eq!(
        each(
            &operator.get("/operator/orgs/rival/audit").await["items"],
            "event"
        ),
        ["provider.added"]
    );
    operator
        .with("idempotency-key", "k")
        .ok(
            "PATCH /operator/budget",
            json!({ "org": "acme", "monthly": 9 }),
        )
        .await;
    assert_eq!(
        each(&operator.get("/operator/budget").await["items"], "limit"),
        [9.0]
    );
    operator.ok("DELETE /operator/budget", Value::Null).await;
    assert_eq!(operator.get("/operator/budget").await["items"], json!([]));
    assert_says(
        &operator.refused("GET /members", Value::Null).await,
        &["403"],
    );
}

#[tokio::test]
async fn a_member_may_go_by_an_email_address() {
    const BO: &str = "Bo.Lind+ops@acme.example";
    let world = TestApp::new().await;
    let admin = world.member("ana@acme.example", Role::Admin).await;
    let ana = Client::token(&world, &world.named("ANA@acme.example").await, Scope::Api).await;

    assert_says(
        &world.say(&admin, &format!("/invite {BO} viewer")).await,
        &[BO],
    );
    assert_says(&world.say(&admin, &format!("/unlink {BO}")).await, &[BO]);
    for path in [BO, "bo.lind%2Bops%40acme.example"] {
        let changed = ana
            .ok(
                &format!("PATCH /members/{path}"),
                json!({ "role": "member" }),
            )
            .await;
        assert_eq!(changed["name"], BO);
    }
    for list in [
        format!("ana@acme.example,{BO}"),
        format!("ana@acme.example; {BO}"),
    ] {
        let who = Who::parse(&mut &world.store, &world.acme, &list)
            .await
            .unwrap();
        assert!(who.includes(&world.named(BO).await));
    }
    for name in [
        "a@b@acme.example",
        "team @everyone",
        "bo@here",
        "<bo@acme.example>",
    ] {
        let refusal = ana.refused("POST /members", json!({ "name": name })).await;
        assert_says(&refusal, &["400", "an email address, or"]);
    }
}

#[tokio::test]
async fn adding_a_provider_again_says_so_and_keeps_its_address_and_its_switch() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    let off = json!({ "enabled": false });
    ana.ok("PATCH /providers/openai-compatible", off).await;
    let new_key = json!({ "kind": "openai-compatible", "credentials": { "api_key": "new" } });
    let added = ana.ok("POST /providers", new_key).await;
    assert_eq!(added["replaced"], true);
    assert_eq!(added["state"], "off");
    assert_says(
        &ana.refused("PATCH /budgets", json!({})).await,
        &["400", "US dollars a month"],
    );
}

#[tokio::test]
async fn a_policy_keeps_what_is_left_out_and_clears_what_is_null() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await.in_room("g1");
    world.say(&bob, "!room ops").await;
    let whole = json!({
        "pattern": "deploy",
        "wait_seconds": 300,
        "rooms": ["ops"],
        "ask_in": "ops",
        "standing_seconds": 3600,
    });
    ana.ok("PATCH /policies", whole.clone()).await;
    let no_wait = json!({ "pattern": "deploy", "wait_seconds": null });
    ana.ok("PATCH /policies", no_wait).await;
    let stored = &ana.get("/policies").await["items"][0];
    assert_eq!(stored["wait_seconds"], Value::Null);
    for kept in ["rooms", "ask_in", "standing_seconds"] {
        assert_eq!(stored[kept], whole[kept], "{kept}");
    }
}
