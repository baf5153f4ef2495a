//! Texts to vectors, on each wire that has them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Wire, count, items};
use crate::{
    Usage, Vendor, catalogue::Auth, endpoint::ProviderError, estimate_tokens, resolve::Target,
};

/// How many texts go in one request. Titan, and Gemini on Vertex, take one.
pub fn batch_size(vendor: &Vendor) -> usize {
    if matches!(vendor.auth, Auth::Google | Auth::Aws) {
        1
    } else {
        32
    }
}

pub async fn embed(
    target: &Target<'_>,
    texts: &[String],
) -> Result<(Vec<Vec<f32>>, Usage), ProviderError> {
    let endpoint = target.endpoint;
    let model = target.model;
    let action = |name: &str| endpoint.url(["models", &format!("{model}:{name}")]);
    // The address, the body, and where in the answer are the list, each item's vector, and the
    // count of tokens.
    let (url, body, [list, vector, tokens]) = match endpoint.vendor.wire {
        Wire::Gemini
            if endpoint.vendor.auth == Auth::Google && model.starts_with("gemini-embedding-2") =>
        {
            (
                action("embedContent"),
                json!({"content": {"parts": [{"text": texts.first()}]}}),
                ["/embedding", "/values", "/usageMetadata/promptTokenCount"],
            )
        }
        Wire::Gemini if endpoint.vendor.auth == Auth::Google => {
            let instances = Value::from_iter(texts.iter().map(|text| json!({"content": text})));
            let places = [
                "/predictions",
                "/embeddings/values",
                "/predictions/0/embeddings/statistics/token_count",
            ];
            (action("predict"), json!({"instances": instances}), places)
        }
        Wire::Gemini => {
            let requests = texts
                .iter()
                .map(|text| json!({"model": format!("models/{model}"), "content": {"parts": [{"text": text}]}}));
            let places = ["/embeddings", "/values", "/usageMetadata/promptTokenCount"];
            (
                action("batchEmbedContents"),
                json!({"requests": Value::from_iter(requests)}),
                places,
            )
        }
        Wire::Converse => (
            endpoint.url(["model", model, "invoke"]),
            json!({"inputText": texts.first()}),
            ["", "/embedding", "/inputTextTokenCount"],
        ),
        Wire::Ollama => (
            endpoint.url(["api", "embed"]),
            json!({"model": model, "input": texts}),
            ["/embeddings", "", "/prompt_eval_count"],
        ),
        Wire::Chat | Wire::Messages => {
            let body = json!({"model": model, "input": texts, "encoding_format": "float"});
            (
                endpoint.url(["embeddings"]),
                body,
                ["/data", "/embedding", "/usage/prompt_tokens"],
            )
        }
    };
    let answer = endpoint.json(url, Some(&body)).await?;
    let mut listed = match answer.pointer(list) {
        Some(one @ Value::Object(_)) => vec![one],
        list => list.map_or(&[][..], items).iter().collect(),
    };
    listed.sort_by_key(|item| item["index"].as_u64());
    let vectors = listed
        .iter()
        .map(|item| Vec::deserialize(item.pointer(vector).unwrap_or(&Value::Null)));
    let vectors = vectors.collect::<Result<Vec<Vec<f32>>, _>>()?;
    if vectors.len() != texts.len() {
        return Err(ProviderError::broken(format!(
            "it gave {} vectors for {} texts",
            vectors.len(),
            texts.len()
        )));
    }
    let estimate = || {
        texts
            .iter()
            .map(|text| estimate_tokens(text))
            .sum::<usize>()
            .try_into()
            .unwrap_or(u32::MAX)
    };
    let input = answer
        .pointer(tokens)
        .map(count)
        .filter(|counted| *counted > 0)
        .unwrap_or_else(estimate);
    Ok((
        vectors,
        Usage {
            input,
            ..Usage::default()
        },
    ))
}
