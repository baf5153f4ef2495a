//! Qdrant, over its REST API: a collection for each length of vector. It is sent vectors and ids,
//! and never text.

use std::time::Duration;

use assent_base::{
    egress,
    egress::{EgressError, GivenBy},
    text::clip,
};
use assent_core::tenancy::OrgId;
use assent_gate::{ToolError, ToolResult};
use reqwest::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{NearestQuery, Point, Vector};
use crate::{config::KnowledgeConfig, sources::SourceId};

const PREFIX: &str = "assent_";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_BYTES: usize = 4 << 20;
/// Every field that a query filters by. Qdrant's strict mode refuses a filter on any other.
const INDEXED_FIELDS: [&str; 4] = ["org", "model", "kind", "source"];

/// A client of the Qdrant server that the operator configured.
#[derive(Clone)]
pub struct Qdrant {
    url: Url,
    api_key: Option<SecretString>,
}

impl Qdrant {
    pub fn from_config(config: &KnowledgeConfig) -> Option<Self> {
        Some(Self {
            url: config.qdrant_url.clone()?,
            api_key: config.qdrant_api_key.clone(),
        })
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// The names of the collections that assent made.
    pub async fn collections(&self) -> ToolResult<Vec<String>> {
        let listed = self.call(Method::GET, "collections", None).await?;
        let listed = listed.ok_or_else(|| {
            ToolError::failed("The address given for Qdrant is not that of its API.")
        })?;
        let names = listed["collections"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["name"].as_str());
        let is_ours = |name: &&str| {
            name.strip_prefix(PREFIX)
                .is_some_and(|length| length.parse::<u32>().is_ok())
        };
        Ok(names.filter(is_ours).map(str::to_owned).collect())
    }

    /// Stores vectors, which must all have the same length.
    pub async fn put(
        &self,
        org: OrgId,
        model: &str,
        points: &[(&Point, &Vector)],
    ) -> ToolResult<()> {
        let Some(dimensions) = points.first().map(|(_, vector)| vector.dimensions()) else {
            return Ok(());
        };
        self.ensure_collection(dimensions).await?;
        let mut entries = Vec::new();
        for (point, vector) in points {
            let payload = json!({
                "org": org,
                "model": model,
                "kind": point.kind,
                "source": point.source,
                "chunk": point.chunk,
            });
            entries.push(json!({ "id": point_id(point), "vector": vector, "payload": payload }));
        }
        let path = format!("collections/{PREFIX}{dimensions}/points?wait=true");
        let body = json!({ "points": entries });
        let stored = self.call(Method::PUT, &path, Some(body)).await?;
        stored
            .map(drop)
            .ok_or_else(|| ToolError::failed("Qdrant has lost its collection."))
    }

    /// Makes whatever is missing of a collection and its indexes.
    async fn ensure_collection(&self, dimensions: usize) -> ToolResult<()> {
        let path = format!("collections/{PREFIX}{dimensions}");
        let known = self.call(Method::GET, &path, None).await?;
        if known.is_none() {
            let body = json!({ "vectors": { "size": dimensions, "distance": "Cosine" } });
            self.call(Method::PUT, &path, Some(body)).await?;
        }
        let known = known.unwrap_or_default();
        for field in INDEXED_FIELDS
            .into_iter()
            .filter(|field| known["payload_schema"][field].is_null())
        {
            let schema = json!({ "type": "keyword", "is_tenant": field == "org" });
            let index = json!({ "field_name": field, "field_schema": schema });
            self.call(Method::PUT, &format!("{path}/index?wait=true"), Some(index))
                .await?;
        }
        Ok(())
    }

    pub async fn nearest(&self, wanted: NearestQuery<'_>) -> ToolResult<Vec<i64>> {
        let NearestQuery {
            org,
            kind,
            model,
            to,
            limit,
        } = wanted;
        let is = |key: &str, value: String| json!({ "key": key, "match": { "value": value } });
        let mut must = vec![is("org", org.into()), is("model", model.into())];
        must.extend(kind.map(|kind| is("kind", kind.to_string())));
        let query = json!({
            "query": to,
            "filter": { "must": must },
            "limit": limit,
            "with_payload": ["chunk"],
        });
        let path = format!("collections/{PREFIX}{}/points/query", to.dimensions());
        let found = self
            .call(Method::POST, &path, Some(query))
            .await?
            .unwrap_or_default();
        Ok(found["points"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["payload"]["chunk"].as_i64())
            .collect())
    }

    pub async fn remove(&self, sources: &[SourceId]) -> ToolResult<()> {
        let theirs =
            json!({ "filter": { "must": [{ "key": "source", "match": { "any": sources } }] } });
        for collection in self.collections().await? {
            let path = format!("collections/{collection}/points/delete?wait=true");
            self.call(Method::POST, &path, Some(theirs.clone())).await?;
        }
        Ok(())
    }

    /// Sends a request, and returns the `result` of its response, or `None` if there is no such
    /// collection.
    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> ToolResult<Option<Value>> {
        let url = self.url.join(path).map_err(ToolError::failed)?;
        let exchange = async {
            let mut request = egress::client_for(&url, GivenBy::Operator)?
                .request(method, url)
                .timeout(TIMEOUT);
            if let Some(key) = &self.api_key {
                request = request.header("api-key", key.expose_secret());
            }
            if let Some(body) = &body {
                request = request.json(body);
            }
            let response = request.send().await?;
            Ok((
                response.status(),
                egress::read_capped(response, MAX_RESPONSE_BYTES).await?,
            ))
        };
        let unreachable =
            |cause: EgressError| ToolError::failed(format!("Qdrant cannot be reached: {cause}."));
        let (status, answer) = exchange.await.map_err(unreachable)?;
        let mut answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        match (status, answer.get_mut("result").map(Value::take)) {
            (StatusCode::OK, Some(result)) => Ok(Some(result)),
            // Another node made the collection first.
            (StatusCode::CONFLICT, _) => Ok(Some(Value::Null)),
            (StatusCode::NOT_FOUND, _) => Ok(None),
            _ => {
                let cause = clip(answer["status"]["error"].as_str().unwrap_or_default(), 200);
                Err(ToolError::failed(
                    format!("Qdrant answered {status}. {cause}").trim_end(),
                ))
            }
        }
    }
}

/// A UUID made of the chunk's source and position. The chunk's own number would collide with those
/// of another installation that uses the same Qdrant.
fn point_id(point: &Point) -> String {
    let digits = hex::encode(Sha256::digest(format!(
        "{} {}",
        point.source, point.position
    )));
    [
        &digits[..8],
        &digits[8..12],
        &digits[12..16],
        &digits[16..20],
        &digits[20..32],
    ]
    .join("-")
}
