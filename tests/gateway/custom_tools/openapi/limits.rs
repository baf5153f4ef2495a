//! Documents that are no descriptions, or that would grow without end.

use assent_testkit::world::assert_says;
use serde_json::{Map, Value, json};

use super::read;

fn with_body(schemas: Value) -> String {
    let content = json!({ "application/json": { "schema": { "$ref": "#/schemas/s0" } } });
    json!({
        "openapi": "3.0.0",
        "servers": [{ "url": "https://example.org" }],
        "paths": { "/a": { "get": {}, "post": { "requestBody": { "content": content } } } },
        "schemas": schemas,
    })
    .to_string()
}

#[tokio::test]
async fn references_that_multiply_give_a_small_schema() {
    let mut schemas = Map::new();
    for level in 0..30 {
        let next = json!({ "$ref": format!("#/schemas/s{}", (level + 1) % 30) });
        let properties: Map<_, _> = (0..10).map(|n| (format!("p{n}"), next.clone())).collect();
        let schema = json!({ "properties": properties, "allOf": [next, next] });
        schemas.insert(format!("s{level}"), schema);
    }
    let imported = read(&with_body(schemas.into()), |_| {}).await.unwrap();
    let write = &imported.set.definitions[1];
    assert_eq!(write.arguments.len(), 10);
    assert!(write.schema().to_string().len() < 50_000);
}

#[tokio::test]
async fn a_circle_or_a_gap_costs_only_its_operation() {
    for (target, cause) in [("#/schemas/s0", "circle"), ("#/nowhere", "missing")] {
        let document = with_body(json!({ "s0": { "$ref": target } }));
        let imported = read(&document, |_| {}).await.unwrap();
        assert_eq!(imported.set.tool_names(), ["desk__get_a"]);
        assert_says(&imported.skipped[0].cause, &[cause]);
    }
}

#[tokio::test]
async fn what_is_no_description_is_refused_with_the_cause() {
    let mut aliases = format!("openapi: 3.0.0\na0: &a0 {}\n", "x".repeat(100_000));
    for level in 1..20 {
        let nine = vec![format!("*a{}", level - 1); 9].join(",");
        aliases.push_str(&format!("a{level}: &a{level} [{nine}]\n"));
    }
    let deep = format!("{{\"a\": {}{}}}", "[".repeat(500), "]".repeat(500));
    let paths: Map<_, _> = (0..2001)
        .map(|n| (format!("/p{n}"), json!({ "get": {} })))
        .collect();
    let many = json!({ "swagger": "2.0", "host": "example.org", "paths": paths }).to_string();
    for (text, cause) in [
        ("", "not OpenAPI"),
        ("- a list", "not OpenAPI"),
        ("openapi: 4.0", "not OpenAPI"),
        ("<!doctype html>", "web page"),
        ("{\"openapi\": ", "line 1"),
        (&aliases, "neither JSON nor YAML"),
        (&deep, "64 levels"),
        (&many, "--only"),
    ] {
        assert_says(
            &read(text, |_| {}).await.err().unwrap().to_string(),
            &[cause],
        );
    }
}
