//! An optional cache of models' answers.
//!
//! - An answer is served only to the same member of the same org, and only with the same model,
//!   system text, tools and conversation so far.
//! - Nothing that involves a tool call or a picture is stored or served.
//! - Questions and answers are sealed at rest.

use std::sync::LazyLock;

use assent_base::error::{Error, Result};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_store::{Reader, Sealed, Store};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use crate::settings::CacheSettings;
use crate::{
    chat::{Message, Request, Response},
    settings::change,
    target::ModelTarget,
};

/// How many of a context's newest answers are compared with a question.
const MAX_COMPARED: u32 = 100;

/// The time of day is left out of the context, since otherwise nothing would match after a minute.
/// In turn, an answer that states a time is not stored.
static TIME_OF_DAY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?").expect("a valid pattern"));

/// Turns the cache on, or with `None` off. Either way it is emptied.
pub async fn set(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    cache: Option<CacheSettings>,
) -> Result<()> {
    let similarity = cache.and_then(|cache| cache.similarity);
    if similarity.is_some_and(|similarity| !(0.5..=1.0).contains(&similarity)) {
        return Err(Error::invalid(
            "a similarity is from 0.5 to 1; 0.95 is a careful one",
        ));
    }
    change(store, org, actor, "ai_cache.changed", |settings| {
        settings.cache = cache;
        Ok(match cache {
            Some(cache) => json!({"ttl_seconds": cache.ttl.as_secs(), "similarity": similarity}),
            None => Value::Null,
        })
    })
    .await?;
    let mut tx = store.begin().await?;
    let delete = tx.sql("DELETE FROM ai_answers WHERE org_id = $1");
    delete.bind(org).run().await?;
    tx.commit().await
}

/// A request whose answer may be in the cache, or may be put there.
pub(crate) struct CacheableQuestion {
    org: OrgId,
    /// A keyed hash of everything but the question that bears on the answer.
    context: String,
    settings: CacheSettings,
    entry: Entry,
}

/// What is sealed in a row of `ai_answers`.
#[derive(Default, Serialize, Deserialize)]
struct Entry {
    question: String,
    #[serde(rename = "meaning")]
    embedding: Option<Embedding>,
    answer: String,
}

/// The name of an embedding model, and its vector for a question.
pub(crate) type Embedding = (String, Vec<f32>);

/// The cached answers that share a question's context, newest first.
pub(crate) struct Candidates(Vec<Entry>);

impl CacheableQuestion {
    /// Returns `None` for a request that must not be cached.
    pub fn new(
        store: &Store,
        settings: CacheSettings,
        request: &Request<'_>,
        target: &ModelTarget<'_>,
    ) -> Option<Self> {
        let (Message::User { text, pictures }, earlier) = request.messages.split_last()? else {
            return None;
        };
        let used_tools = earlier
            .iter()
            .any(|message| matches!(message, Message::Tool { .. }));
        if used_tools || !pictures.is_empty() {
            return None;
        }
        let tools: Vec<_> = request
            .tools
            .iter()
            .map(|tool| (&tool.name, &tool.description, tool.schema.get()))
            .collect();
        let org = request.org.id;
        let member = request.member.map(|member| member.id);
        let scope: &str = request.scope.into();
        let situation = TIME_OF_DAY.replace_all(request.situation, "");
        let context = json!([
            org,
            member,
            scope,
            request.reasoning,
            target.qualified_name(),
            request.instructions,
            situation,
            tools,
            earlier
        ]);
        Some(Self {
            org,
            context: store.vault().hash("answer context", context.to_string()),
            settings,
            entry: Entry {
                question: text.trim().to_owned(),
                ..Entry::default()
            },
        })
    }

    pub fn text(&self) -> &str {
        &self.entry.question
    }

    /// Whether the org also lets a similar question match, which needs this one's embedding.
    pub fn matches_similar(&self) -> bool {
        self.settings.similarity.is_some()
    }

    pub fn set_embedding(&mut self, embedding: Option<Embedding>) {
        self.entry.embedding = embedding;
    }

    pub async fn candidates(&self, store: &Store) -> Result<Candidates> {
        let select = store.read(
            "SELECT entry FROM ai_answers
             WHERE org_id = $1 AND context = $2 AND expires_at > $3
             ORDER BY id DESC LIMIT $4",
        );
        let rows: Vec<Sealed> = select
            .bind(self.org)
            .bind(&self.context)
            .bind(store.clock().now())
            .bind(MAX_COMPARED)
            .all()
            .await?;
        let binding = self.seal_binding();
        let entries = rows.iter().map(|row| store.vault().open(&binding, row));
        Ok(Candidates(entries.collect::<Result<_>>()?))
    }

    /// The answer to the very same question.
    pub fn exact_answer(&self, candidates: &Candidates) -> Option<String> {
        let same = candidates
            .0
            .iter()
            .find(|entry| entry.question == self.text())?;
        Some(same.answer.clone())
    }

    /// The answer to the most similar question, if that is similar enough.
    pub fn similar_answer(&self, candidates: Candidates) -> Option<String> {
        let threshold = self.settings.similarity?;
        let own = self.entry.embedding.as_ref()?;
        candidates
            .0
            .into_iter()
            .filter_map(|entry| Some((cosine(&entry.embedding?, own)?, entry.answer)))
            .filter(|(similarity, _)| *similarity >= threshold)
            .max_by(|(a, _), (b, _)| a.total_cmp(b))
            .map(|(_, answer)| answer)
    }

    /// Stores the response if it is a whole answer in text alone, and deletes what has expired.
    pub async fn store_answer(mut self, store: &Store, response: &Response) -> Result<()> {
        let reply = &response.reply;
        if response.cut_off
            || reply.text.is_empty()
            || !reply.tool_calls.is_empty()
            || TIME_OF_DAY.is_match(&reply.text)
        {
            return Ok(());
        }
        self.entry.answer.clone_from(&reply.text);
        let sealed = store.vault().seal(&self.seal_binding(), &self.entry)?;
        let now = store.clock().now();
        let mut tx = store.begin().await?;
        let delete = tx.sql("DELETE FROM ai_answers WHERE org_id = $1 AND expires_at <= $2");
        delete.bind(self.org).bind(now).run().await?;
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

    fn seal_binding(&self) -> String {
        format!("answer:{}", self.context)
    }
}

/// The cosine similarity of two embeddings. `None` if different models made them.
fn cosine((model_a, a): &Embedding, (model_b, b): &Embedding) -> Option<f64> {
    (model_a == model_b).then(|| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt())
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}
