//! `Idempotency-Key`: a write that is sent again gets its first answer, and does not run again.
//!
//! The key is claimed before the write starts. So if a node dies in between, the key stays in
//! progress until it lapses, and the write has run once at most.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_core::tenancy::{OrgId, sign_in::Principal};
use assent_store::{Reader, Sealed, Store, random_token};
use axum::{
    body::to_bytes,
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ApiResult, Code, caller_key, operation::RawRequest};

const HEADER: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;
const KEPT_FOR: Duration = Duration::from_hours(24);
/// Sets the key unless it is set, and returns what it then holds.
const CLAIM: &str =
    "redis.call('SET', KEYS[1], ARGV[1], 'NX', 'EX', ARGV[2]) return redis.call('GET', KEYS[1])";

/// One caller's key, with the request that it came on.
pub struct IdempotencyKey {
    store: Store,
    org: Option<OrgId>,
    name: String,
    attempt: Attempt,
}

#[derive(Clone, Serialize, Deserialize)]
struct Attempt {
    id: String,
    /// A hash of the method, the address and the body.
    request: String,
    answer: Option<(u16, String)>,
}

/// The header, as OpenAPI describes it.
pub fn parameter() -> Value {
    json!({
        "name": HEADER,
        "in": "header",
        "description": "For 24 hours, the same request with the same key gets the first answer, \
                        and does not run again.",
        "schema": { "type": "string", "minLength": 1, "maxLength": MAX_KEY_BYTES },
    })
}

impl IdempotencyKey {
    /// Reads the request's key, if it has one.
    pub fn of(
        store: &Store,
        who: &Principal,
        method: &Method,
        headers: &HeaderMap,
        raw: &RawRequest,
    ) -> ApiResult<Option<Self>> {
        let Some(key) = headers.get(HEADER).map(HeaderValue::as_bytes) else {
            return Ok(None);
        };
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
            return Err(Code::InvalidArguments
                .because(format!("an {HEADER} is 1 to {MAX_KEY_BYTES} bytes")));
        }
        let hash = |head: String, rest: &[u8]| {
            store
                .vault()
                .hash("idempotency", [head.as_bytes(), rest].concat())
        };
        let name = format!(
            "api:idempotency:{}",
            hash(format!("{}:", caller_key(who)), key)
        );
        // So that a token is never given the answer to one that has more tools.
        let tools = raw.tool_limit.patterns().unwrap_or_default().join(" ");
        let request = hash(format!("{tools}{method} {}\n", raw.uri), &raw.body);
        let attempt = Attempt {
            id: random_token(),
            request,
            answer: None,
        };
        let org = who.member.as_ref().map(|member| member.org.id);
        Ok(Some(Self {
            store: store.clone(),
            org,
            name,
            attempt,
        }))
    }

    /// Runs `write` if this is the key's first use, and otherwise repeats the first answer.
    pub async fn once(mut self, write: impl Future<Output = Response>) -> ApiResult<Response> {
        let first = self.claim().await?;
        if first.request != self.attempt.request {
            return Err(
                Code::KeyReused.because(format!("this {HEADER} was used for another request"))
            );
        }
        if first.id != self.attempt.id {
            let unanswered = || {
                Code::InProgress.because(format!(
                    "the first request with this {HEADER} has not ended"
                ))
            };
            let (status, body) = first.answer.ok_or_else(unanswered)?;
            let status = StatusCode::from_u16(status).map_err(Error::unreadable)?;
            let headers = [
                (header::CONTENT_TYPE.as_str(), "application/json"),
                ("idempotent-replayed", "true"),
            ];
            return Ok((status, headers, body).into_response());
        }
        let (head, body) = write.await.into_parts();
        let body = to_bytes(body, usize::MAX)
            .await
            .map_err(Error::unreadable)?;
        self.attempt.answer = Some((
            head.status.as_u16(),
            String::from_utf8_lossy(&body).into_owned(),
        ));
        if let Err(error) = self.keep_answer().await {
            tracing::warn!(%error, "an answer could not be kept for its idempotency key");
        }
        Ok((head, body).into_response())
    }

    /// Returns the first attempt with this key, which may be this one.
    async fn claim(&self) -> Result<Attempt> {
        let store = &self.store;
        let own = self.store.vault().seal(&self.name, &self.attempt)?;
        let first: Sealed = if let Some(redis) = store.redis() {
            let mut claim = redis::cmd("EVAL");
            claim
                .arg(CLAIM)
                .arg(1)
                .arg(&self.name)
                .arg(own.as_bytes())
                .arg(KEPT_FOR.as_secs());
            Sealed::from_bytes(redis.run(&claim).await?)
        } else {
            let mut tx = store.begin().await?;
            let org = self.org;
            let now = tx.now();
            let claim = tx.sql(
                "INSERT INTO idempotency_keys (org_id, name, attempt, expires_at) \
                 VALUES ($1, $2, $3, $4) \
                 ON CONFLICT (name) DO UPDATE SET attempt = $3, expires_at = $4 \
                 WHERE idempotency_keys.expires_at <= $5",
            );
            claim
                .bind(org)
                .bind(&self.name)
                .bind(own)
                .bind(store.clock().after(KEPT_FOR))
                .bind(now)
                .run()
                .await?;
            let select = tx.sql("SELECT attempt FROM idempotency_keys WHERE name = $1");
            let first = select.bind(&self.name).one().await?;
            tx.commit().await?;
            first
        };
        store.vault().open(&self.name, &first)
    }

    async fn keep_answer(&self) -> Result<()> {
        let sealed = self.store.vault().seal(&self.name, &self.attempt)?;
        if let Some(redis) = self.store.redis() {
            return redis
                .run(
                    redis::cmd("SET")
                        .arg(&self.name)
                        .arg(sealed.as_bytes())
                        .arg("XX")
                        .arg("KEEPTTL"),
                )
                .await;
        }
        let mut tx = self.store.begin().await?;
        let update = tx.sql("UPDATE idempotency_keys SET attempt = $2 WHERE name = $1");
        update.bind(&self.name).bind(sealed).run().await?;
        tx.commit().await
    }
}
