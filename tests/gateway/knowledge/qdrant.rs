//! Qdrant, as a double that keeps to its OpenAPI description and to its strict mode.

use std::collections::{BTreeMap, BTreeSet};

use assent_core::{audit::Actor::Operator, tenancy::orgs};
use assent_knowledge::SearchMethod::{Both, Vector};
use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use serde_json::{Value, json};

use super::{Shared, Team, listen, search};
use crate::world::{World, assert_says};

#[derive(Default)]
struct Server {
    collections: BTreeMap<String, Collection>,
    down: bool,
}

#[derive(Default)]
struct Collection {
    size: usize,
    indexed: BTreeSet<String>,
    points: BTreeMap<String, Value>,
}

type Answer = Result<Value, (StatusCode, &'static str)>;

fn require(holds: bool, fault: &'static str) -> Result<(), (StatusCode, &'static str)> {
    holds.then_some(()).ok_or((StatusCode::BAD_REQUEST, fault))
}

fn numbers(vector: &Value) -> Vec<f64> {
    serde_json::from_value(vector.clone()).unwrap()
}

impl Collection {
    fn matching(&self, filter: &Value) -> Result<Vec<Value>, (StatusCode, &'static str)> {
        let must = filter["must"].as_array().unwrap();
        require(
            must.iter()
                .all(|it| self.indexed.contains(it["key"].as_str().unwrap())),
            "Index required but not found",
        )?;
        let meets = |point: &Value, condition: &Value| {
            let value = &point["payload"][condition["key"].as_str().unwrap()];
            let wanted = &condition["match"];
            wanted["any"]
                .as_array()
                .map_or(wanted["value"] == *value, |any| any.contains(value))
        };
        Ok(self
            .points
            .values()
            .filter(|point| must.iter().all(|it| meets(point, it)))
            .cloned()
            .collect())
    }

    fn answer(&mut self, method: &str, path: &[&str], body: &Value) -> Answer {
        match (method, path) {
            ("GET", []) => {
                let schema = self
                    .indexed
                    .iter()
                    .map(|field| (field.clone(), json!({ "data_type": "keyword" })));
                return Ok(json!({ "payload_schema": serde_json::Map::from_iter(schema) }));
            }
            ("PUT", ["index"]) => {
                require(body["field_schema"]["type"] == "keyword", "unknown schema")?;
                self.indexed
                    .insert(body["field_name"].as_str().unwrap().into());
            }
            ("PUT", ["points"]) => {
                for point in body["points"].as_array().unwrap() {
                    let id = point["id"].as_str().unwrap();
                    require(
                        id.split('-').map(str::len).eq([8, 4, 4, 4, 12]),
                        "not a valid point ID",
                    )?;
                    require(
                        numbers(&point["vector"]).len() == self.size,
                        "Vector dimension error",
                    )?;
                    self.points.insert(id.into(), point.clone());
                }
            }
            ("POST", ["points", "delete"]) => {
                let gone = self.matching(&body["filter"])?;
                self.points.retain(|_, point| !gone.contains(point));
            }
            ("POST", ["points", "query"]) => {
                let query = numbers(&body["query"]);
                let mut points = self.matching(&body["filter"])?;
                require(query.len() == self.size, "Vector dimension error")?;
                let score = |point: &Value| {
                    numbers(&point["vector"])
                        .iter()
                        .zip(&query)
                        .map(|(a, b)| a * b)
                        .sum::<f64>()
                };
                points.sort_by(|one, other| score(other).total_cmp(&score(one)));
                let scored = points.iter().take(body["limit"].as_u64().unwrap_or(10) as usize).map(|point| {
                    let payload = body.get("with_payload").map(|_| &point["payload"]);
                    json!({ "id": point["id"], "version": 0, "score": score(point), "payload": payload })
                });
                return Ok(json!({ "points": Vec::from_iter(scored) }));
            }
            _ => return Err((StatusCode::NOT_FOUND, "")),
        }
        Ok(json!({ "operation_id": 0, "status": "completed" }))
    }
}

impl Server {
    fn answer(&mut self, method: &str, path: &[&str], body: &Value) -> Answer {
        match (method, path) {
            _ if self.down => Err((StatusCode::SERVICE_UNAVAILABLE, "Service unavailable")),
            ("GET", ["collections"]) => Ok(
                json!({ "collections": Vec::from_iter(self.collections.keys().map(|name| json!({ "name": name }))) }),
            ),
            ("PUT", ["collections", name]) if self.collections.contains_key(*name) => {
                Err((StatusCode::CONFLICT, "exists"))
            }
            ("PUT", ["collections", name]) => {
                require(body["vectors"]["distance"] == "Cosine", "unknown distance")?;
                let size = body["vectors"]["size"].as_u64().unwrap() as usize;
                self.collections.insert(
                    (*name).into(),
                    Collection {
                        size,
                        ..Collection::default()
                    },
                );
                Ok(json!(true))
            }
            (_, ["collections", name, rest @ ..]) => self
                .collections
                .get_mut(*name)
                .ok_or((StatusCode::NOT_FOUND, "no collection"))?
                .answer(method, rest, body),
            _ => Err((StatusCode::NOT_FOUND, "")),
        }
    }

    fn points(&self) -> Vec<Value> {
        self.collections
            .values()
            .flat_map(|collection| collection.points.values().cloned())
            .collect()
    }
}

async fn answer(
    State(server): State<Shared<Server>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, Json<Value>) {
    let path = Vec::from_iter(uri.path().split('/').skip(1));
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let answer = match headers.get("api-key").is_some_and(|key| key == "key") {
        true => server.lock().answer(method.as_str(), &path, &body),
        false => Err((StatusCode::UNAUTHORIZED, "Must provide an API key")),
    };
    match answer {
        Ok(result) => (
            StatusCode::OK,
            Json(json!({ "result": result, "status": "ok" })),
        ),
        Err((status, error)) => (status, Json(json!({ "status": { "error": error } }))),
    }
}

async fn with_qdrant() -> (Team, Shared<Server>) {
    let server = Shared::<Server>::default();
    let url = listen(Router::new().fallback(answer).with_state(server.clone()))
        .await
        .parse()
        .ok();
    let world = World::with(|config| {
        (config.knowledge.qdrant_url, config.knowledge.qdrant_api_key) = (url, Some("key".into()))
    });
    (Team::of(world.await).await, server)
}

#[tokio::test]
async fn it_finds_what_the_databases_find() {
    search::words_and_meaning_both_find_and_only_in_the_org(with_qdrant().await.0).await;
    search::a_new_model_embeds_again_and_is_never_compared_with_the_old(with_qdrant().await.0)
        .await;
}

#[tokio::test]
async fn it_gets_no_text_loses_what_is_removed_and_its_outage_costs_no_embedding_twice() {
    let (team, server) = with_qdrant().await;
    let team = team.embedding().await;
    server.lock().down = true;
    team.learn_the_handbook().await;
    assert_says(
        &team
            .search(&team.acme, Both, "refund")
            .await
            .unwrap()
            .notice
            .unwrap(),
        &["Qdrant answered 503"],
    );
    assert!(team.index().check_vector_store().await.is_err());

    server.lock().down = false;
    team.index().finish(&team.acme, |_| {}).await.unwrap();
    assert_eq!(team.embedder.count(), 3 + 1, "three chunks and a query");
    assert_eq!(team.titles(Vector, "parcel").await[0], "Delivery");
    assert!(!json!(server.lock().points()).to_string().contains("refund"));

    team.index()
        .remove(team.acme.id, Operator, "Leave")
        .await
        .unwrap();
    team.settle().await;
    assert_eq!(server.lock().points().len(), 2);
    team.change(async |tx| orgs::remove(tx, team.acme.id).await)
        .await;
    team.learn(
        &team.add_org("globex").await,
        "Other",
        "Any org's next job clears them.",
    )
    .await;
    assert_eq!(server.lock().points().len(), 0);
}
