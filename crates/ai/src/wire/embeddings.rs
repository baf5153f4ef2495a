//! Turns texts into vectors, in each protocol that can.

use assent_core::say;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::lenient::count;
use crate::{
    chat::{Usage, clamp_tokens, estimate_tokens},
    endpoint::ProviderError,
    target::ModelTarget,
    vendors::{Auth, Vendor, Wire},
};

/// A request for embeddings, with JSON pointers to the parts of its response.
struct EmbeddingRequest {
    url: Url,
    body: Value,
    /// The list of results, or the only result.
    results_at: &'static str,
    /// The vector within each result.
    vector_at: &'static str,
    /// The count of input tokens.
    tokens_at: &'static str,
}

/// How many texts go in one request. Bedrock and Vertex take only one.
pub fn batch_size(vendor: &Vendor) -> usize {
    if matches!(vendor.auth, Auth::Google | Auth::Aws) {
        1
    } else {
        32
    }
}

/// Makes one try at embedding at most [`batch_size`] texts.
pub async fn embed(
    target: &ModelTarget<'_>,
    texts: &[String],
) -> Result<(Vec<Vec<f32>>, Usage), ProviderError> {
    let request = request(target, texts);
    let response = target
        .endpoint
        .json(request.url, Some(&request.body))
        .await?;

    let mut results = match response.pointer(request.results_at) {
        Some(Value::Array(results)) => results.iter().collect(),
        Some(only @ Value::Object(_)) => vec![only],
        _ => Vec::new(),
    };
    results.sort_by_key(|result| result["index"].as_u64());
    let mut vectors = Vec::with_capacity(results.len());
    for result in results {
        let vector = result.pointer(request.vector_at).unwrap_or(&Value::Null);
        vectors.push(Vec::<f32>::deserialize(vector)?);
    }
    if vectors.len() != texts.len() {
        let cause = say::ai::cause_wrong_vector_count(vectors.len(), texts.len());
        return Err(ProviderError::broken(cause));
    }

    let mut input = response.pointer(request.tokens_at).map_or(0, count);
    if input == 0 {
        input = clamp_tokens(texts.iter().map(|text| estimate_tokens(text)).sum());
    }
    let usage = Usage {
        input,
        ..Usage::default()
    };
    Ok((vectors, usage))
}

fn request(target: &ModelTarget<'_>, texts: &[String]) -> EmbeddingRequest {
    let endpoint = target.endpoint;
    let model = target.model;
    match endpoint.vendor.wire {
        Wire::Gemini => google_request(target, texts),
        Wire::Converse => EmbeddingRequest {
            url: endpoint.url(["model", model, "invoke"]),
            body: json!({"inputText": texts.first()}),
            results_at: "",
            vector_at: "/embedding",
            tokens_at: "/inputTextTokenCount",
        },
        Wire::Ollama => EmbeddingRequest {
            url: endpoint.url(["api", "embed"]),
            body: json!({"model": model, "input": texts}),
            results_at: "/embeddings",
            vector_at: "",
            tokens_at: "/prompt_eval_count",
        },
        Wire::Chat | Wire::Responses | Wire::Messages => EmbeddingRequest {
            url: endpoint.url(["embeddings"]),
            body: json!({"model": model, "input": texts, "encoding_format": "float"}),
            results_at: "/data",
            vector_at: "/embedding",
            tokens_at: "/usage/prompt_tokens",
        },
    }
}

/// The Gemini API has one method for embeddings. Vertex has two others, depending on the model.
fn google_request(target: &ModelTarget<'_>, texts: &[String]) -> EmbeddingRequest {
    let model = target.model;
    let url_of = |method: &str| {
        target
            .endpoint
            .url(["models", &format!("{model}:{method}")])
    };
    let is_vertex = target.endpoint.vendor.auth == Auth::Google;
    if !is_vertex {
        let name = format!("models/{model}");
        let requests: Vec<_> = texts
            .iter()
            .map(|text| json!({"model": name, "content": {"parts": [{"text": text}]}}))
            .collect();
        EmbeddingRequest {
            url: url_of("batchEmbedContents"),
            body: json!({"requests": requests}),
            results_at: "/embeddings",
            vector_at: "/values",
            tokens_at: "/usageMetadata/promptTokenCount",
        }
    } else if model.starts_with("gemini-embedding-2") {
        EmbeddingRequest {
            url: url_of("embedContent"),
            body: json!({"content": {"parts": [{"text": texts.first()}]}}),
            results_at: "/embedding",
            vector_at: "/values",
            tokens_at: "/usageMetadata/promptTokenCount",
        }
    } else {
        let instances: Vec<_> = texts.iter().map(|text| json!({"content": text})).collect();
        EmbeddingRequest {
            url: url_of("predict"),
            body: json!({"instances": instances}),
            results_at: "/predictions",
            vector_at: "/embeddings/values",
            tokens_at: "/predictions/0/embeddings/statistics/token_count",
        }
    }
}
