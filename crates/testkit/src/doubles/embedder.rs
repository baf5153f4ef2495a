//! An OpenAI-compatible embedding model that counts words, and knows a few synonyms.

use std::{collections::HashMap, sync::Arc};

use axum::{Json, Router, extract::State, http::StatusCode, routing::post};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::loopback::listen;

const DIMENSIONS: usize = 64;
const SYNONYMS: [(&str, &str); 3] = [
    ("reimbursement", "refund"),
    ("parcel", "shipping"),
    ("vacation", "holiday"),
];

/// The double of an embedding model, whose vectors are near when texts share words.
#[derive(Clone, Default)]
pub struct EmbedderDouble {
    pub url: String,
    /// Each text that it has embedded.
    pub texts: watch::Sender<Vec<String>>,
    /// The words that it has met. Each has the next axis.
    words: Arc<Mutex<HashMap<String, usize>>>,
    /// It answers with this status if that is set.
    pub refusing: Arc<Mutex<Option<StatusCode>>>,
    /// It answers a batch only once this is false.
    pub held: watch::Sender<bool>,
}

impl EmbedderDouble {
    pub async fn serve() -> Self {
        let embedder = Self::default();
        let routes = Router::new()
            .route("/v1/embeddings", post(embed))
            .with_state(embedder.clone());
        Self {
            url: format!("{}/v1", listen(routes).await),
            ..embedder
        }
    }

    pub fn count(&self) -> usize {
        self.texts.borrow().len()
    }
}

/// Each model starts at another axis, so two models' vectors have one length and nothing else in
/// common.
fn vector(words: &mut HashMap<String, usize>, model: &str, text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; DIMENSIONS];
    for word in text
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 3)
    {
        let usual = SYNONYMS
            .iter()
            .find(|(other, _)| *other == word)
            .map_or(word, |(_, usual)| usual);
        let next = words.len() + 1;
        let axis = *words.entry(usual.to_owned()).or_insert(next)
            + model.bytes().map(usize::from).sum::<usize>();
        vector[axis % DIMENSIONS] += 1.0;
    }
    assert!(
        words.len() <= DIMENSIONS,
        "words share axes, so what is nearest depends on which text came first"
    );
    vector[0] += 0.01;
    vector
}

async fn embed(
    State(embedder): State<EmbedderDouble>,
    Json(request): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    if let Some(status) = *embedder.refusing.lock() {
        return Err(status);
    }
    let texts: Vec<String> = serde_json::from_value(request["input"].clone()).unwrap();
    if texts.is_empty()
        || texts
            .iter()
            .any(|text| text.is_empty() || text.len() > 1000)
    {
        return Err(StatusCode::BAD_REQUEST);
    }
    embedder.texts.send_modify(|all| all.extend(texts.clone()));
    if texts.len() > 1 {
        drop(embedder.held.subscribe().wait_for(|held| !held).await);
    }
    let model = request["model"].as_str().unwrap();
    let mut words = embedder.words.lock();
    let data = texts.iter().enumerate().map(
        |(index, text)| json!({ "index": index, "embedding": vector(&mut words, model, text) }),
    );
    Ok(Json(json!({ "data": data.collect::<Value>() })))
}
