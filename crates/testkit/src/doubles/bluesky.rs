//! A Bluesky server that takes posts with pictures.

use std::sync::Arc;

use axum::{Json, Router, body::Bytes, http::StatusCode, routing::post};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::loopback::listen;

/// The double of a Bluesky server, on which the org has the account `acme.example`.
pub struct BlueskyDouble {
    pub url: String,
    /// The record of each post.
    pub records: Arc<Mutex<Vec<Value>>>,
}

impl BlueskyDouble {
    pub async fn serve() -> Self {
        let records = Arc::<Mutex<Vec<Value>>>::default();
        let kept = records.clone();
        let sign_in = async || {
            Json(json!({ "did": "did:plc:acme", "handle": "acme.example", "accessJwt": "token" }))
        };
        let upload = async |blob: Bytes| Json(json!({ "blob": { "size": blob.len() } }));
        let put = move |Json(put): Json<Value>| async move {
            let images = put["record"]["embed"]["images"].as_array();
            if !images.into_iter().flatten().all(has_valid_ratio) {
                return Err(StatusCode::BAD_REQUEST);
            }
            kept.lock().push(put["record"].clone());
            let key = put["rkey"].as_str().unwrap();
            let uri = format!("at://did:plc:acme/app.bsky.feed.post/{key}");
            Ok(Json(json!({ "uri": uri, "cid": key })))
        };
        let routes = Router::new()
            .route("/xrpc/com.atproto.server.createSession", post(sign_in))
            .route("/xrpc/com.atproto.repo.uploadBlob", post(upload))
            .route("/xrpc/com.atproto.repo.putRecord", post(put));
        Self {
            url: listen(routes).await,
            records,
        }
    }
}

/// It may be left out. If it is given, both sides are whole numbers from 1.
fn has_valid_ratio(image: &Value) -> bool {
    image.get("aspectRatio").is_none_or(|ratio| {
        ["width", "height"]
            .iter()
            .all(|side| ratio[side].as_u64() >= Some(1))
    })
}
