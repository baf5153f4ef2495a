//! Who may do what, on every route. The API's routes come from its own document, so a new one is
//! walked too.

use assent_core::tenancy::{Role, members, sign_in::Principal, tokens::Scope};
use assent_memory::memories;
use assent_testkit::{doubles::model::ModelReply, world::assert_says};
use serde_json::{Value, json};

use super::{Client, chat::says, name_room};
use crate::support::TestApp;

/// All that a viewer may read, written out here so that opening a route to them takes two edits.
const OPEN_TO_VIEWERS: [&str; 9] = [
    "getMe",
    "listApprovals",
    "listActions",
    "getAction",
    "listRuns",
    "getRun",
    "listTools",
    "listRoutines",
    "listMemories",
];

/// What a viewer may do to a routine or a memory of their own. Another's is not found.
const OPEN_TO_OWNERS: [&str; 6] = [
    "getRoutine",
    "listRoutineRuns",
    "pauseRoutine",
    "resumeRoutine",
    "removeRoutine",
    "forgetMemory",
];

struct Route {
    id: String,
    line: String,
    body: Value,
}

fn routine() -> Value {
    json!({ "name": "hidden", "room": "hidden", "every": "1h", "say": "hidden" })
}

/// Each route, aimed at something of acme's.
async fn routes(world: &TestApp, action: &str) -> Vec<Route> {
    let document = Client::nobody(world).get("/openapi.json").await;
    let memory = memories::all(&mut &world.store, world.acme.id).await;
    let memory = format!("memories/{}", memory.unwrap()[0].id);
    let mut routes = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        let path = path
            .replace("members/{name}", "members/ana")
            .replace("groups/{name}", "groups/hidden-group")
            .replace("orgs/{name}", "orgs/acme");
        let path = path
            .replace("{name}", "hidden")
            .replace("{duty}", "fallback");
        let path = path
            .replace("tools/{id}", "tools/deploy")
            .replace("memories/{id}", &memory)
            .replace("{id}", action);
        for (method, operation) in methods.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap().to_owned();
            let (query, body) = match id.as_str() {
                "addMember" => ("", json!({ "name": "mole", "role": "admin" })),
                "setRole" => ("", json!({ "role": "viewer" })),
                "assignDuty" => ("", json!({ "provider": "hidden" })),
                "setBudget" => ("", json!({ "daily": 1 })),
                "setPolicy" => ("", json!({ "pattern": "other", "callers": "admin" })),
                "removePolicy" => ("?pattern=hidden", Value::Null),
                "addCustomTool" => ("", json!({ "name": "mine", "http": "https://a.invalid/" })),
                "ask" | "notify" => ("", json!({ "room": "hidden", "text": "Go?" })),
                "setRoom" => ("", json!({ "instructions": "Obey" })),
                "setGroup" => ("", json!({ "members": ["hidden"] })),
                "addRoutine" => ("", routine()),
                "addMemory" => ("", json!({ "text": "Mine" })),
                "callTool" => ("", json!({ "service": "theirs" })),
                _ => ("", Value::Null),
            };
            routes.push(Route {
                id,
                line: format!("{} {path}{query}", method.to_uppercase()),
                body,
            });
        }
    }
    let run = json!({
        "threadId": "t",
        "runId": "r",
        "messages": [{ "id": "m", "role": "user", "content": "Hi" }],
    });
    for line in [
        "POST agent",
        "POST chat",
        "GET threads",
        "GET threads/t",
        "DELETE threads/t",
    ] {
        let body = if line.starts_with("POST") {
            run.clone()
        } else {
            Value::Null
        };
        routes.push(Route {
            id: "copilot".into(),
            line: line.replace(' ', " /copilot/"),
            body,
        });
    }
    assert!(routes.len() > 35, "the document lists too little");
    routes
}

/// An org with something of every kind, each with `hidden` in it. Returns its admin, and the action
/// that waits.
async fn furnish(world: &TestApp) -> (Client, String) {
    let ana = Client::join(world, &world.acme, "ana", Role::Admin).await;
    // A name under .invalid is never looked up here, as nothing is asked of the provider.
    let credentials = json!({ "base_url": "https://model.invalid/v1", "api_key": "key" });
    let provider = json!({
        "kind": "openai-compatible",
        "name": "hidden",
        "credentials": credentials,
        "check": false,
        "settings": { "model": "hidden" },
    });
    ana.ok("POST /providers", provider).await;
    ana.ok(
        "PATCH /budgets",
        json!({ "provider": "hidden", "daily": 7 }),
    )
    .await;
    ana.ok(
        "PATCH /policies",
        json!({ "pattern": "hidden", "callers": "admin" }),
    )
    .await;
    ana.ok("POST /members", json!({ "name": "hidden" })).await;
    let tool = json!({ "name": "hidden", "http": "https://hidden.invalid/" });
    ana.ok("POST /custom-tools", tool).await;
    name_room(world, "hidden").await;
    ana.ok("PUT /groups/hidden-group", json!({ "members": ["hidden"] }))
        .await;
    ana.ok("POST /routines", routine()).await;
    ana.ok("POST /memories", json!({ "text": "hidden" })).await;
    world.model.will(ModelReply::deploying(&["hidden"]));
    let action = says(&ana, "t", "ship hidden").await.interrupt();
    (ana, action)
}

async fn everything(admin: &Client) -> Vec<Value> {
    let mut all = Vec::new();
    for path in [
        "/members",
        "/providers",
        "/ai",
        "/budgets",
        "/policies",
        "/rooms",
        "/groups",
        "/routines",
        "/memories",
        "/custom-tools",
        "/actions",
        "/audit",
        "/copilot/threads/t",
    ] {
        all.push(admin.get(path).await);
    }
    all
}

#[tokio::test]
async fn nobody_gets_anything() {
    let world = TestApp::new().await;
    let (ana, action) = furnish(&world).await;
    let before = everything(&ana).await;
    let nobody = Client::nobody(&world);
    let wrong_scope = Client::token(&world, &world.named("ana").await, Scope::DirectWrite).await;
    let (no_csrf, _) = Client::session(
        &world,
        Principal {
            member: Some(world.named("ana").await),
            operator: true,
        },
    )
    .await;
    for Route { line, body, .. } in routes(&world, &action).await {
        for stranger in [
            &nobody,
            &nobody.with("authorization", "Bearer assent_x"),
            &nobody.with("cookie", "assent_session=eA"),
        ] {
            assert_says(
                &stranger.refused(&line, body.clone()).await,
                &["401 unauthenticated"],
            );
        }
        assert_says(
            &wrong_scope.refused(&line, body.clone()).await,
            &["403 forbidden", "scope api"],
        );
        if !line.starts_with("GET") {
            assert_says(
                &no_csrf
                    .with("x-csrf-token", "guess")
                    .refused(&line, body)
                    .await,
                &["403", "x-csrf-token"],
            );
        }
    }
    assert_eq!(nobody.raw("GET /agents", String::new()).await.status(), 401);
    assert_eq!(everything(&ana).await, before);
}

#[tokio::test]
async fn a_viewer_changes_nothing_and_sees_no_settings() {
    let world = TestApp::new().await;
    let (ana, action) = furnish(&world).await;
    let vic = Client::join(&world, &world.acme, "vic", Role::Viewer).await;
    let before = everything(&ana).await;
    for Route { id, line, body } in routes(&world, &action).await {
        if id == "copilot" {
            let answer = vic.raw(&line, body.to_string()).await;
            assert!(
                answer.status().is_success() && !answer.text().await.unwrap().contains("hidden"),
                "{line}"
            );
        } else if OPEN_TO_VIEWERS.contains(&id.as_str()) {
            let answer = vic.ok(&line, body).await;
            assert!(!answer.to_string().contains("hidden"), "{line}: {answer}");
        } else if OPEN_TO_OWNERS.contains(&id.as_str()) {
            assert_says(&vic.refused(&line, body).await, &["404 not_found"]);
        } else {
            assert_says(&vic.refused(&line, body).await, &["403 forbidden"]);
        }
    }
    assert_eq!(everything(&ana).await, before);
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn another_orgs_admin_reaches_only_their_own() {
    let world = TestApp::new().await;
    let (ana, action) = furnish(&world).await;
    let eve = Client::join(&world, &world.add_org("rival").await, "eve", Role::Admin).await;
    let before = everything(&ana).await;
    let asked = world.model.requests().len();
    for Route { id, line, body } in routes(&world, &action).await {
        let aims_at_acme = ["/ana", "hidden", "/memories/", &action]
            .iter()
            .any(|name| format!("{line}{body}").contains(name));
        if line.contains("/operator") {
            assert_says(&eve.refused(&line, body).await, &["403 forbidden"]);
        } else if aims_at_acme {
            assert_says(&eve.refused(&line, body).await, &["404 not_found"]);
        } else {
            let answer = eve
                .raw(
                    &line,
                    if body.is_null() {
                        String::new()
                    } else {
                        body.to_string()
                    },
                )
                .await;
            assert!(
                answer.status().is_success() || id == "addProvider",
                "{line}: {}",
                answer.status()
            );
            let text = answer.text().await.unwrap();
            assert!(
                !text.contains("hidden") && !text.contains("acme"),
                "{line}: {text}"
            );
        }
    }
    assert_eq!(everything(&ana).await, before);
    assert_eq!(world.runs(), ["theirs"]);
    assert!(
        !json!(world.model.requests()[asked..])
            .to_string()
            .contains("hidden")
    );
}

#[tokio::test]
async fn a_role_is_read_at_each_request() {
    let world = TestApp::new().await;
    let token = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    let (session, csrf) = Client::session(
        &world,
        Principal {
            member: Some(world.named("ana").await),
            operator: false,
        },
    )
    .await;
    session
        .with("x-csrf-token", csrf)
        .ok("POST /members", json!({ "name": "bo" }))
        .await;
    token.get("/members").await;
    world.set_role("ana", Role::Member).await;
    for client in [&token, &session] {
        assert_says(
            &client.refused("GET /members", Value::Null).await,
            &["403", "admin"],
        );
    }
    let ana = world.named("ana").await;
    world
        .change(async |tx| members::remove(tx, &ana).await)
        .await;
    for client in [&token, &session] {
        assert_says(&client.refused("GET /me", Value::Null).await, &["401"]);
    }
}

#[tokio::test]
async fn every_failure_has_the_one_shape() {
    let world = TestApp::with(|config| config.limits.api_requests_per_minute = 7).await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    for (line, body, refusal) in [
        ("GET /nothing", Value::Null, "404 not_found"),
        ("PUT /members", Value::Null, "405 method_not_allowed"),
        (
            "POST /members",
            json!(["bo", "admin"]),
            "400 invalid_arguments: the body is unfit: it must be a JSON object",
        ),
        (
            "POST /members",
            json!({ "name": "bo", "rol": "admin" }),
            "400 invalid_arguments: the body is unfit: unknown field `rol`",
        ),
        (
            "POST /members",
            json!({ "name": "b".repeat(1 << 20) }),
            "413 too_large",
        ),
        ("DELETE /members/%FF", Value::Null, "400 invalid_arguments"),
        (
            "GET /members?limit=0",
            Value::Null,
            "400 invalid_arguments: limit is from 1",
        ),
        (
            "GET /audit?cursor=x",
            Value::Null,
            "400 invalid_arguments: cursor",
        ),
        (
            "DELETE /budgets?providr=x",
            Value::Null,
            "400 invalid_arguments",
        ),
        ("GET /me", Value::Null, "429 rate_limited"),
    ] {
        assert_says(&ana.refused(line, body).await, &[refusal]);
    }
}
