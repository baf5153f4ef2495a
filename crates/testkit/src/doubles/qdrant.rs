//! Qdrant, as its OpenAPI description has it, in strict mode: a filter needs an index.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::loopback;

/// The API key that it asks for.
pub const KEY: &str = "key";

/// The double of a Qdrant server.
pub struct QdrantDouble {
    pub url: String,
    server: Arc<Mutex<Server>>,
}

impl QdrantDouble {
    pub async fn serve() -> Self {
        let server = Arc::<Mutex<Server>>::default();
        let routes = Router::new().fallback(answer).with_state(server.clone());
        let url = loopback::listen(routes).await;
        Self { url, server }
    }

    /// While this is set, it answers every request with a 503.
    pub fn set_down(&self, is_down: bool) {
        self.server.lock().down = is_down;
    }

    /// The points of every collection.
    pub fn points(&self) -> Vec<Value> {
        self.server.lock().points()
    }
}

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
                let scored = points
                    .iter()
                    .take(body["limit"].as_u64().unwrap_or(10) as usize)
                    .map(|point| {
                        let payload = body.get("with_payload").map(|_| &point["payload"]);
                        json!({
                            "id": point["id"],
                            "version": 0,
                            "score": score(point),
                            "payload": payload,
                        })
                    });
                return Ok(json!({ "points": scored.collect::<Value>() }));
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
            ("GET", ["collections"]) => {
                let names = self.collections.keys();
                let collections: Value = names.map(|name| json!({ "name": name })).collect();
                Ok(json!({ "collections": collections }))
            }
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
    State(server): State<Arc<Mutex<Server>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, Json<Value>) {
    let path: Vec<_> = uri.path().split('/').skip(1).collect();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let answer = if headers.get("api-key").is_some_and(|key| key == KEY) {
        server.lock().answer(method.as_str(), &path, &body)
    } else {
        Err((StatusCode::UNAUTHORIZED, "Must provide an API key"))
    };
    match answer {
        Ok(result) => (
            StatusCode::OK,
            Json(json!({ "result": result, "status": "ok" })),
        ),
        Err((status, error)) => (status, Json(json!({ "status": { "error": error } }))),
    }
}
