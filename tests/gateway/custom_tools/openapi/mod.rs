//! `assent tool import`: what a document's operations become, and what they send.

mod limits;

use assent::admin::{self, Admin};
use assent_base::{clock::Clock, error::Result};
use assent_commands::openapi::{self, ImportRequest, Imported, Source};
use assent_core::tenancy::Role;
use assent_testkit::world::{QUESTION, assert_says};
use axum::{http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};

use super::{Endpoint, Scripts, named};
use crate::support::TestApp;

const DESK: &str = include_str!("desk.yaml");

fn request(source: &str) -> ImportRequest {
    ImportRequest {
        name: "desk".into(),
        source: Source::parse(source),
        base_url: None,
        headers: vec![named("Authorization", "Bearer hush-hush")],
        only: Vec::new(),
        except: Vec::new(),
        timeout: None,
    }
}

async fn read(text: &str, change: impl FnOnce(&mut ImportRequest)) -> Result<Imported> {
    let folder = Scripts::new();
    folder.write("api", text);
    let mut request = request(folder.path().join("api").to_str().unwrap());
    change(&mut request);
    openapi::import(&request, &Clock::system()).await
}

/// The call that these values make of an imported tool.
fn call(imported: &Imported, name: &str, values: Value) -> String {
    let mut definitions = imported.set.definitions.iter();
    let definition = definitions.find(|it| it.name == name).unwrap();
    let values = definition.read_values(serde_json::from_value(values).unwrap());
    let described = values.and_then(|it| definition.target.describe(&definition.arguments, &it));
    described.unwrap_or_else(|refusal| refusal.message)
}

#[tokio::test]
async fn operations_become_reads_and_writes_and_the_rest_are_named() {
    let as_windows_saves_it = format!("\u{feff}{}", DESK.replace('\n', "\r\n"));
    let imported = read(&as_windows_saves_it, |_| {}).await.unwrap();
    assert_eq!(imported.base_url.as_str(), "https://eu.example.org/v1");
    let tools = imported.set.definitions.iter().map(|it| {
        let arguments: Vec<_> = it.arguments.iter().map(|it| it.to_string()).collect();
        format!("{} {} {}", it.name, it.is_read_only, arguments.join(" "))
    });
    assert_eq!(
        tools.collect::<Vec<_>>(),
        [
            "desk__tickets_list true page_size:int label:array sort:array paged:on|no|1 X-Trace",
            "desk__head_tickets_id true id:int",
            "desk__editTicket false id:int title body_id state:open|closed parent:object",
            "desk__addNote false id text",
            "desk__setNotes false id body:array",
        ]
    );
    assert_says(
        &json!(imported.skipped).to_string(),
        &[
            "upload",
            "multipart",
            "remote",
            "outside the document",
            "elsewhere",
            "another server",
        ],
    );

    let list =
        json!({ "page_size": "5", "label": ["a&b", "c"], "sort": ["x", "y"], "X-Trace": "t" });
    assert_says(
        &call(&imported, "desk__tickets_list", list),
        &[
            "/v1/tickets?page%5Bsize%5D=5&label=a%26b&label=c&sort=x%2Cy\n",
            "X-Trace: t",
        ],
    );
    let joined = call(&imported, "desk__tickets_list", json!({ "sort": ["x,y"] }));
    assert_says(&joined, &["separates them"]);
    let note = call(
        &imported,
        "desk__addNote",
        json!({ "id": "7", "text": "a b" }),
    );
    assert_says(
        &note,
        &["/tickets/7/notes", "x-www-form-urlencoded\n\ntext=a%20b"],
    );
    let notes = call(
        &imported,
        "desk__setNotes",
        json!({ "id": "7", "body": r#"["a"]"# }),
    );
    assert!(notes.ends_with("application/json\n\n[\"a\"]"), "{notes}");
}

#[tokio::test]
async fn a_read_runs_at_once_and_a_write_shows_its_request_and_sends_only_what_it_showed() {
    let world = TestApp::new().await;
    let endpoint = Endpoint::start().await;
    let base_url = format!("{}/v2", endpoint.url).parse().ok();
    let imported = read(DESK, |it| it.base_url = base_url).await.unwrap();
    let operator = Admin::operator(&world.store, &world.acme);
    admin::custom_tools::import(&operator, imported.set)
        .await
        .unwrap();
    let ana = world.member("ana", Role::Member).await;

    assert_says(
        &world.say(&ana, "/run desk__tickets_list").await,
        &["all is well"],
    );
    let edit = r#"/run desk__editTicket {"body_id": "x", "title": "Disk", "id": 7}"#;
    let lines = "Edit a ticket\nRequest: PATCH /tickets/7\nid: 7\ntitle: Disk\nbody_id: x\n\n";
    assert_says(&world.say(&ana, edit).await, &[lines, QUESTION]);
    assert_eq!(endpoint.take_lines(), ["GET /v2/tickets"]);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    let sent = endpoint.take().remove(0);
    assert_eq!(sent.line(), "PATCH /v2/tickets/7");
    assert_eq!(sent.body, r#"{"id":"x","title":"Disk"}"#);
    assert_eq!(sent.headers["authorization"], "Bearer hush-hush");
    assert_eq!(sent.headers["content-type"], "application/merge-patch+json");
}

#[tokio::test]
async fn patterns_choose_operations_and_one_that_fits_nothing_says_so() {
    let choose = async |only: &[&str], except: &[&str]| {
        read(DESK, |request| {
            request.only = only.iter().map(|it| it.to_string()).collect();
            request.except = except.iter().map(|it| it.to_string()).collect();
        })
        .await
    };
    let chosen = choose(&["*NOTE*", "tickets/*", "billing*"], &["set*"])
        .await
        .unwrap();
    assert_eq!(
        chosen.set.tool_names(),
        ["desk__tickets_list", "desk__addNote"]
    );
    assert_eq!(chosen.warnings, ["no tool matches billing* today"]);
    assert!(chosen.skipped.is_empty());
    let near_miss = choose(&[], &["editTicet"]).await.err().unwrap();
    assert_says(&near_miss.to_string(), &["did you mean editTicket?"]);
    let nothing = choose(&["upload"], &[]).await.err().unwrap();
    assert_says(&nothing.to_string(), &["no operation", "multipart"]);
}

#[tokio::test]
async fn swagger_2_has_its_own_words_for_servers_lists_and_forms() {
    let list =
        json!({ "name": "tag", "in": "query", "type": "array", "items": { "type": "integer" } });
    let field = json!({ "name": "text", "in": "formData", "type": "string", "required": true });
    let document = json!({
        "swagger": "2.0",
        "basePath": "/api",
        "paths": {
            "/a/{name}.{kind}": { "post": { "operationId": "same", "parameters": [list, field] } },
            "/b": { "get": { "operationId": "Same" }, "put": { "operationId": "x".repeat(99) } },
        },
    });
    let refusal = read(&document.to_string(), |_| {}).await.err().unwrap();
    assert_says(&refusal.to_string(), &["--base-url"]);
    let origin = "https://example.org".parse().ok();
    let imported = read(&document.to_string(), |it| it.base_url = origin)
        .await
        .unwrap();
    let names = imported.set.tool_names();
    assert!(
        !names[0].eq_ignore_ascii_case(&names[1]) && names[2].len() == 64,
        "{names:?}"
    );
    let values = json!({ "name": "n", "kind": "diff", "tag": [1, 2], "text": "t" });
    assert_says(
        &call(&imported, &names[0], values),
        &[
            "POST https://example.org/api/a/n.diff?tag=1%2C2\n",
            "\n\ntext=t",
        ],
    );
}

#[tokio::test]
async fn a_fetched_document_cannot_send_the_headers_elsewhere() {
    let other = Endpoint::start().await;
    let elsewhere = other.url.clone();
    let host = Endpoint::answering(move |request| {
        let server = match request.uri.path() {
            "/docs/away" => &elsewhere,
            "/docs/sly" => elsewhere.trim_start_matches("http:"),
            "/docs/locked" if request.headers.get("authorization").is_none() => {
                return StatusCode::UNAUTHORIZED.into_response();
            }
            _ => "../v1",
        };
        let paths = json!({ "//example.org/a": { "get": { "operationId": "a" } } });
        let document =
            json!({ "openapi": "3.0.3", "servers": [{ "url": server }], "paths": paths });
        document.to_string().into_response()
    })
    .await;
    let fetch = async |name: &str, base_url: Option<&str>| {
        let mut request = request(&format!("{}/docs/{name}", host.url));
        request.base_url = base_url.map(|it| it.parse().unwrap());
        openapi::import(&request, &Clock::system()).await
    };
    let near = fetch("near", None).await.unwrap();
    let line = format!("GET {}/v1//example.org/a", host.url);
    assert_says(&call(&near, "desk__a", json!({})), &[&line]);
    for name in ["away", "sly"] {
        assert_says(
            &fetch(name, None).await.err().unwrap().to_string(),
            &["--base-url"],
        );
    }
    assert!(fetch("away", Some(&other.url)).await.is_ok());
    assert!(fetch("locked", Some(&other.url)).await.is_err());
    assert!(
        host.take()
            .iter()
            .all(|it| !it.headers.contains_key("authorization"))
    );
    assert!(fetch("locked", None).await.is_ok());
    assert!(other.take().is_empty());
}
