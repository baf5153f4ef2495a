//! Which models a provider has: its own list first, filled in from the catalogue.

use std::{collections::HashMap, time::Duration};

use assent_store::Store;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    ModelFacts, Price, Usd,
    endpoint::{Endpoint, ProviderError, ProviderErrorKind},
    wire::Wire,
};

const KEPT_FOR: Duration = Duration::from_hours(24);
const PATIENCE: Duration = Duration::from_secs(15);
const NOT_CHAT: [&str; 8] = [
    "tts",
    "whisper",
    "transcribe",
    "speech",
    "audio",
    "moderation",
    "realtime",
    "rerank",
];
const CONTEXT_FIELDS: [&str; 7] = [
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_model_len",
    "/max_input_tokens",
    "/inputTokenLimit",
    "/meta/n_ctx",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Model {
    pub id: String,
    pub kind: ModelKind,
    pub facts: ModelFacts,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ModelKind {
    Text,
    Embedding,
    Image,
    Other,
}

#[derive(Debug)]
pub struct ModelList {
    pub models: Vec<Model>,
    /// Why these are only the catalogue's.
    pub not_live: Option<String>,
}

/// Live lists, in Redis when there is one.
pub(super) struct Lists {
    store: Store,
    local: Mutex<HashMap<String, (Timestamp, String)>>,
}

impl Lists {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            local: Mutex::default(),
        }
    }

    pub async fn of(&self, endpoint: &Endpoint) -> ModelList {
        let vendor = endpoint.vendor;
        let provider = &endpoint.provider;
        let key = format!(
            "ai:models:{}",
            self.store.vault().hash(
                "models",
                json!([vendor.id, provider.credentials]).to_string()
            )
        );
        let live = match self
            .recall(&key)
            .await
            .and_then(|json| serde_json::from_str(&json).ok())
        {
            Some(models) => Ok(models),
            None => match fetch(endpoint).await {
                Ok(models) => Ok(self.remember(key, models).await),
                Err(fault) => Err(endpoint.explain(&fault)),
            },
        };
        let (mut models, not_live) = match live {
            Ok(models) => (models, None),
            Err(cause) => {
                let known = vendor
                    .models
                    .keys()
                    .chain(provider.told.keys())
                    .chain(provider.models());
                (
                    known
                        .map(|id| Model {
                            id: id.clone(),
                            kind: kind_of(id),
                            facts: ModelFacts::default(),
                        })
                        .collect(),
                    Some(cause),
                )
            }
        };
        models.sort_by(|a, b| a.id.cmp(&b.id));
        models.dedup_by(|a, b| a.id == b.id);
        for model in &mut models {
            model.facts = provider.facts_given(vendor, &model.id, model.facts);
        }
        ModelList { models, not_live }
    }

    async fn recall(&self, key: &str) -> Option<String> {
        match self.store.redis() {
            Some(redis) => redis.run(redis::cmd("GET").arg(key)).await.ok().flatten(),
            None => self
                .local
                .lock()
                .get(key)
                .filter(|(until, _)| self.store.clock().now() < *until)
                .map(|(_, json)| json.clone()),
        }
    }

    async fn remember(&self, key: String, models: Vec<Model>) -> Vec<Model> {
        let json = json!(models).to_string();
        match self.store.redis() {
            // A list that could not be kept is asked for again.
            Some(redis) => {
                _ = redis
                    .run::<()>(
                        redis::cmd("SET")
                            .arg(key)
                            .arg(json)
                            .arg("EX")
                            .arg(KEPT_FOR.as_secs()),
                    )
                    .await
            }
            None => {
                _ = self
                    .local
                    .lock()
                    .insert(key, (self.store.clock().after(KEPT_FOR), json))
            }
        }
        models
    }
}

/// The provider's own list, which is never empty.
pub(super) async fn fetch(endpoint: &Endpoint) -> Result<Vec<Model>, ProviderError> {
    let url = endpoint.listing_url().ok_or_else(|| {
        ProviderError::new(ProviderErrorKind::Refused, "it does not list its models")
    })?;
    let late = || {
        Err(ProviderError::new(
            ProviderErrorKind::Unreachable,
            "it did not answer in time",
        ))
    };
    let answer = endpoint
        .clock
        .timeout(PATIENCE, endpoint.json(url, None))
        .await
        .unwrap_or_else(late)?;
    let entries = ["/data", "/models", ""]
        .iter()
        .find_map(|place| answer.pointer(place)?.as_array());
    let models: Vec<_> = entries
        .into_iter()
        .flatten()
        .filter_map(read_entry)
        .collect();
    if models.is_empty() {
        Err(ProviderError::new(
            ProviderErrorKind::Refused,
            "it lists no models",
        ))
    } else {
        Ok(models)
    }
}

/// Ollama lists only names, and tells the rest model by model. The context is what to ask for, not
/// all it could take.
pub(super) async fn describe(endpoint: &Endpoint, model: &str) -> Option<ModelFacts> {
    if endpoint.vendor.wire != Wire::Ollama {
        return None;
    }
    let shown = endpoint
        .json(
            endpoint.url(["api", "show"]),
            Some(&json!({"model": model})),
        )
        .await
        .ok()?;
    let trained = shown["model_info"]
        .as_object()?
        .iter()
        .find(|(key, _)| key.ends_with(".context_length"));
    let context = trained
        .and_then(|(_, tokens)| size(tokens))
        .map(|tokens| tokens.min(endpoint.vendor.context));
    let can = |what: &str| {
        shown["capabilities"]
            .as_array()
            .map(|all| all.iter().any(|each| each == what))
    };
    Some(ModelFacts {
        context,
        vision: can("vision"),
        tools: can("tools"),
        ..ModelFacts::default()
    })
}

fn read_entry(entry: &Value) -> Option<Model> {
    let id = entry["id"]
        .as_str()
        .or(entry["name"].as_str())?
        .trim_start_matches("models/")
        .to_owned();
    // Google and Cohere say what each model is for.
    let uses = entry["supportedGenerationMethods"]
        .as_array()
        .or(entry["endpoints"].as_array());
    let chats = uses.is_none_or(|uses| {
        uses.iter()
            .any(|each| each == "generateContent" || each == "chat")
    });
    let kind = Some(kind_of(&id))
        .filter(|kind| chats || *kind != ModelKind::Text)
        .unwrap_or(ModelKind::Other);
    let inputs = entry["architecture"]["input_modalities"].as_array();
    let facts = ModelFacts {
        context: CONTEXT_FIELDS
            .iter()
            .find_map(|field| size(entry.pointer(field)?)),
        output: [
            "/outputTokenLimit",
            "/max_completion_tokens",
            "/top_provider/max_completion_tokens",
        ]
        .iter()
        .find_map(|field| size(entry.pointer(field)?)),
        price: read_price(&entry["pricing"]),
        vision: inputs
            .map(|inputs| inputs.iter().any(|input| input == "image"))
            .or(entry["capabilities"]["vision"].as_bool()),
        tools: None,
    };
    Some(Model { id, kind, facts })
}

/// OpenRouter and Vercel give dollars a token, as text. Others' numbers are in units that differ,
/// and are left alone.
fn read_price(pricing: &Value) -> Option<Price> {
    let per_million = |fields: &[&str]| {
        let per_token: f64 = fields
            .iter()
            .find_map(|field| pricing[field].as_str())?
            .parse()
            .ok()?;
        Usd::try_from(per_token * 1e6).ok()
    };
    let input = per_million(&["prompt", "input"])?;
    let output = per_million(&["completion", "output"])?;
    Some(Price {
        input,
        output,
        cache_read: per_million(&["input_cache_read"]),
        cache_write: per_million(&["input_cache_write"]),
    })
}

fn size(tokens: &Value) -> Option<u32> {
    tokens
        .as_u64()?
        .try_into()
        .ok()
        .filter(|tokens| *tokens > 0)
}

fn kind_of(id: &str) -> ModelKind {
    let id = id.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| id.contains(word));
    let kinds = [
        (has(&["embed"]), ModelKind::Embedding),
        (has(&["image", "dall-e"]), ModelKind::Image),
        (has(&NOT_CHAT), ModelKind::Other),
    ];
    kinds
        .into_iter()
        .find_map(|(fits, kind)| fits.then_some(kind))
        .unwrap_or(ModelKind::Text)
}
