//! The models that a provider has. Its own list is asked for first, and kept for a day. If it
//! cannot be had, the built-in table stands in.

use std::{collections::HashMap, time::Duration};

use assent_store::Store;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    endpoint::{Endpoint, ProviderError, ProviderErrorKind},
    money::{Price, Usd},
    vendors::{ModelFacts, Wire},
};

const CACHE_TTL: Duration = Duration::from_hours(24);
const LISTING_TIMEOUT: Duration = Duration::from_secs(15);
/// Words in a model's id that show that it does not chat.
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
/// Where vendors' lists give the size of a model's context.
const CONTEXT_FIELDS: [&str; 7] = [
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_model_len",
    "/max_input_tokens",
    "/inputTokenLimit",
    "/meta/n_ctx",
];
/// Where they give its output limit.
const OUTPUT_FIELDS: [&str; 3] = [
    "/outputTokenLimit",
    "/max_completion_tokens",
    "/top_provider/max_completion_tokens",
];

// A doc comment on this type or the next would go into the API's schema.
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

/// A provider's models.
#[derive(Debug)]
pub struct ModelList {
    pub models: Vec<Model>,
    /// Why the provider's own list could not be had. If this is set, the models are only those that
    /// assent already knew of.
    pub not_live: Option<String>,
}

/// A cache of providers' own lists, which is in Redis if there is one.
pub(crate) struct ModelListCache {
    store: Store,
    local: Mutex<HashMap<String, CachedList>>,
}

struct CachedList {
    json: String,
    expires_at: Timestamp,
}

impl ModelListCache {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            local: Mutex::default(),
        }
    }

    /// The provider's models, sorted by id, with all that is known of each.
    pub async fn list(&self, endpoint: &Endpoint) -> ModelList {
        let mut list = match self.live_list(endpoint).await {
            Ok(models) => ModelList {
                models,
                not_live: None,
            },
            Err(error) => ModelList {
                models: known_models(endpoint),
                not_live: Some(endpoint.explain(&error)),
            },
        };
        list.models.sort_by(|a, b| a.id.cmp(&b.id));
        list.models.dedup_by(|a, b| a.id == b.id);
        for model in &mut list.models {
            model.facts = endpoint
                .provider
                .facts_with(endpoint.vendor, &model.id, model.facts);
        }
        list
    }

    async fn live_list(&self, endpoint: &Endpoint) -> Result<Vec<Model>, ProviderError> {
        let account = json!([endpoint.vendor.id, endpoint.provider.credentials]).to_string();
        let key = format!("ai:models:{}", self.store.vault().hash("models", account));
        if let Some(json) = self.get(&key).await
            && let Ok(models) = serde_json::from_str(&json)
        {
            return Ok(models);
        }
        let models = fetch(endpoint).await?;
        self.put(key, json!(models).to_string()).await;
        Ok(models)
    }

    async fn get(&self, key: &str) -> Option<String> {
        if let Some(redis) = self.store.redis() {
            return redis.run(redis::cmd("GET").arg(key)).await.ok().flatten();
        }
        let local = self.local.lock();
        let cached = local.get(key)?;
        (self.store.clock().now() < cached.expires_at).then(|| cached.json.clone())
    }

    async fn put(&self, key: String, json: String) {
        if let Some(redis) = self.store.redis() {
            let mut set = redis::cmd("SET");
            set.arg(key).arg(json).arg("EX").arg(CACHE_TTL.as_secs());
            // If this fails, the list is only fetched again.
            _ = redis.run::<()>(&set).await;
        } else {
            let expires_at = self.store.clock().after(CACHE_TTL);
            self.local
                .lock()
                .insert(key, CachedList { json, expires_at });
        }
    }
}

/// The models that the built-in table or the org's settings name for this provider.
fn known_models(endpoint: &Endpoint) -> Vec<Model> {
    let provider = &endpoint.provider;
    let ids = endpoint
        .vendor
        .models
        .keys()
        .chain(provider.facts_from_admin.keys())
        .chain(provider.models());
    ids.map(|id| Model {
        id: id.clone(),
        kind: guess_kind(id),
        facts: ModelFacts::default(),
    })
    .collect()
}

/// Asks the provider for its own list. An empty list is an error.
pub(crate) async fn fetch(endpoint: &Endpoint) -> Result<Vec<Model>, ProviderError> {
    let refused = |cause: &str| ProviderError::new(ProviderErrorKind::Refused, cause);
    let url = endpoint
        .listing_url()
        .ok_or_else(|| refused("it does not list its models"))?;
    let request = endpoint.json(url, None);
    let Some(answer) = endpoint.clock.timeout(LISTING_TIMEOUT, request).await else {
        return Err(ProviderError::new(
            ProviderErrorKind::Unreachable,
            "it did not answer in time",
        ));
    };
    let answer = answer?;
    let entries = ["/data", "/models", ""]
        .iter()
        .find_map(|place| answer.pointer(place)?.as_array());
    let models: Vec<_> = entries
        .into_iter()
        .flatten()
        .filter_map(read_entry)
        .collect();
    if models.is_empty() {
        return Err(refused("it lists no models"));
    }
    Ok(models)
}

/// Asks Ollama about one model, since its list holds only names. Returns `None` for other vendors.
/// The context is the size to ask for, which may be less than the model could take.
pub(crate) async fn describe(endpoint: &Endpoint, model: &str) -> Option<ModelFacts> {
    if endpoint.vendor.wire != Wire::Ollama {
        return None;
    }
    let url = endpoint.url(["api", "show"]);
    let body = json!({"model": model});
    let shown = endpoint.json(url, Some(&body)).await.ok()?;
    let trained = shown["model_info"]
        .as_object()?
        .iter()
        .find(|(key, _)| key.ends_with(".context_length"));
    let context = trained
        .and_then(|(_, tokens)| token_count(tokens))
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
    let kind = match guess_kind(&id) {
        ModelKind::Text if !chats => ModelKind::Other,
        kind => kind,
    };
    let first_count = |fields: &[&str]| {
        fields
            .iter()
            .find_map(|field| token_count(entry.pointer(field)?))
    };
    let inputs = entry["architecture"]["input_modalities"].as_array();
    let facts = ModelFacts {
        context: first_count(&CONTEXT_FIELDS),
        output: first_count(&OUTPUT_FIELDS),
        price: read_price(&entry["pricing"]),
        vision: inputs
            .map(|inputs| inputs.iter().any(|input| input == "image"))
            .or(entry["capabilities"]["vision"].as_bool()),
        tools: None,
    };
    Some(Model { id, kind, facts })
}

/// Reads the prices of OpenRouter and Vercel, which are strings in dollars a token. Other vendors
/// give numbers in varying units, so those are ignored.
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

fn token_count(tokens: &Value) -> Option<u32> {
    tokens
        .as_u64()?
        .try_into()
        .ok()
        .filter(|tokens| *tokens > 0)
}

fn guess_kind(id: &str) -> ModelKind {
    let id = id.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| id.contains(word));
    if has(&["embed"]) {
        ModelKind::Embedding
    } else if has(&["image", "dall-e"]) {
        ModelKind::Image
    } else if has(&NOT_CHAT) {
        ModelKind::Other
    } else {
        ModelKind::Text
    }
}
