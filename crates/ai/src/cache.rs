//! An opt-in cache of answers. One is served only to the same member of the same org, in the same
//! context: the same model, system text, tools and conversation so far. Nothing that involves a
//! tool is stored or served.

use std::{sync::LazyLock, time::Duration};

use assent_base::error::{Error, Result};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_store::{Reader, Sealed, Store};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Ai, Message, Request, Response, resolve::Target, settings::change};

/// How many of a context's answers are looked through.
const MAX_COMPARED: u32 = 100;

/// The time of day is left out of the context, or nothing would be served past the minute. So an
/// answer that tells a time is not kept.
static TIME_OF_DAY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?").expect("a valid pattern"));

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheSettings {
    pub ttl: Duration,
    /// The cosine from which two questions count as the same. With none, they must be equal.
    pub similarity: Option<f64>,
}

/// Turns the cache on, or with `None` off. Either way it starts empty.
pub async fn set(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    cache: Option<CacheSettings>,
) -> Result<()> {
    if cache
        .and_then(|cache| cache.similarity)
        .is_some_and(|least| !(0.5..=1.0).contains(&least))
    {
        return Err(Error::invalid(
            "a similarity is from 0.5 to 1; 0.95 is a careful one",
        ));
    }
    change(store, org, actor, "ai_cache.changed", |settings| {
        settings.cache = cache;
        Ok(json!(cache.map(
            |cache| json!({"ttl_seconds": cache.ttl.as_secs(), "similarity": cache.similarity})
        )))
    })
    .await?;
    let mut tx = store.begin().await?;
    tx.sql("DELETE FROM ai_answers WHERE org_id = $1")
        .bind(org)
        .run()
        .await?;
    tx.commit().await
}

/// A question that the cache may answer, or keep the answer to.
pub(super) struct Question {
    org: OrgId,
    context: String,
    settings: CacheSettings,
    entry: Entry,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    question: String,
    /// The model that made the vector, and the vector.
    meaning: Option<(String, Vec<f32>)>,
    answer: String,
}

impl Question {
    pub fn of(
        store: &Store,
        settings: CacheSettings,
        request: &Request<'_>,
        target: &Target<'_>,
    ) -> Option<Self> {
        let (Message::User { text, pictures }, earlier) = request.messages.split_last()? else {
            return None;
        };
        if !pictures.is_empty()
            || earlier
                .iter()
                .any(|message| matches!(message, Message::Tool { .. }))
        {
            return None;
        }
        let tools: Vec<_> = request
            .tools
            .iter()
            .map(|tool| (&tool.name, &tool.description, tool.schema.get()))
            .collect();
        let org = request.org.id;
        let member = request.member.map(|member| member.id);
        let scope = <&str>::from(request.scope);
        let situation = TIME_OF_DAY.replace_all(request.situation, "");
        let context = json!([
            org,
            member,
            scope,
            request.reasoning,
            target.origin(),
            request.instructions,
            situation,
            tools,
            earlier
        ]);
        let context = store.vault().hash("answer context", context.to_string());
        Some(Self {
            org,
            context,
            settings,
            entry: Entry {
                question: text.trim().to_owned(),
                ..Entry::default()
            },
        })
    }

    pub async fn look_up(&mut self, ai: &Ai, request: &Request<'_>) -> Result<Option<String>> {
        let store = &ai.0.store;
        let select = store.read(
            "SELECT entry FROM ai_answers WHERE org_id = $1 AND context = $2 AND expires_at > $3 \
             ORDER BY id DESC LIMIT $4",
        );
        let sealed: Vec<Sealed> = select
            .bind(self.org)
            .bind(&self.context)
            .bind(store.clock().now())
            .bind(MAX_COMPARED)
            .all()
            .await?;
        let entries = sealed
            .iter()
            .map(|sealed| store.vault().open(&self.binding(), sealed))
            .collect::<Result<Vec<Entry>>>()?;
        if let Some(same) = entries
            .iter()
            .find(|entry| entry.question == self.entry.question)
        {
            return Ok(Some(same.answer.clone()));
        }
        let Some(least) = self.settings.similarity else {
            return Ok(None);
        };
        match ai
            .embed(
                request.org,
                request.member,
                std::slice::from_ref(&self.entry.question),
            )
            .await
        {
            Ok(mut embedded) => {
                self.entry.meaning = embedded
                    .vectors
                    .pop()
                    .map(|vector| (embedded.model, vector))
            }
            Err(error) => {
                tracing::warn!(
                    code = error.code(),
                    "a question could not be embedded, so only equal ones match"
                )
            }
        }
        let scored = entries
            .into_iter()
            .filter_map(|entry| Some((entry.likeness(&self.entry)?, entry.answer)));
        Ok(scored
            .filter(|(likeness, _)| *likeness >= least)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, answer)| answer))
    }

    pub async fn keep(mut self, store: &Store, response: &Response) -> Result<()> {
        let reply = &response.reply;
        if response.cut_off
            || reply.text.is_empty()
            || !reply.tool_calls.is_empty()
            || TIME_OF_DAY.is_match(&reply.text)
        {
            return Ok(());
        }
        self.entry.answer.clone_from(&reply.text);
        let sealed = store.vault().seal(&self.binding(), &self.entry)?;
        let now = store.clock().now();
        let mut tx = store.begin().await?;
        tx.sql("DELETE FROM ai_answers WHERE org_id = $1 AND expires_at <= $2")
            .bind(self.org)
            .bind(now)
            .run()
            .await?;
        let insert = tx.sql(
            "INSERT INTO ai_answers (org_id, context, entry, expires_at) VALUES ($1, $2, $3, $4)",
        );
        insert
            .bind(self.org)
            .bind(&self.context)
            .bind(sealed)
            .bind(store.clock().after(self.settings.ttl))
            .run()
            .await?;
        tx.commit().await
    }

    fn binding(&self) -> String {
        format!("answer:{}", self.context)
    }
}

impl Entry {
    fn likeness(&self, other: &Self) -> Option<f64> {
        let ((model, a), (other_model, b)) = self.meaning.as_ref().zip(other.meaning.as_ref())?;
        let dot =
            |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
        (model == other_model).then(|| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt())
    }
}
