//! Gives each chunk a vector from the org's current embedding model, in the vector store in use.
//!
//! A *space* is one vector store together with one model, and each chunk is marked with the space
//! that it was last put in. There is no list of work: any chunk outside the current space is
//! pending. So a new source, a new model, a new store and a crash half-way are all the same case.

use std::time::Duration;

use assent_ai::AiError;
use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    jobs,
    jobs::{Lease, Worker},
    tenancy::{Org, OrgId, orgs},
};
use assent_gate::{ErrorCode, ToolError, ToolResult};
use assent_store::{Reader, SettingsKey, Signal, record};
use async_trait::async_trait;
use serde_json::json;

use super::{
    Knowledge, ai_tool_error,
    chunks::with_title,
    embed_job::{EmbedChunks, enqueue, lane},
    sources::{SourceId, SourceKind},
    vectors::{Point, Vector},
};

const BATCH_SIZE: u32 = 32;
/// The wait after a provider's failure or a spent budget. Retrying sooner would open the circuit
/// breaker, which the org's chat shares.
const RETRY_EVERY: Duration = Duration::from_mins(15);
const WATCH_EVERY: Duration = Duration::from_millis(200);

record! {
    struct PendingChunk {
        id: i64,
        source_id: SourceId,
        position: i64,
        kind: SourceKind,
        title: String,
        text: String,
        model: String,
        vector: Option<Vector>,
    }
}

impl PendingChunk {
    fn into_point(self) -> Point {
        Point {
            chunk: self.id,
            source: self.source_id,
            position: self.position,
            kind: self.kind,
            vector: self.vector,
        }
    }
}

#[async_trait]
impl Worker<EmbedChunks> for Knowledge {
    async fn work(&self, EmbedChunks { org }: EmbedChunks, _: &mut Lease) -> Result<()> {
        let org = match orgs::get(&mut &self.store, org).await {
            Err(Error::NotFound(_)) => return Ok(()),
            found => found?,
        };
        match self.embed_pending(&org, |_| {}).await {
            Err(error) if error.code == ErrorCode::Unavailable => {
                return Err(Error::unreadable(error));
            }
            Err(error) if error.code != ErrorCode::NotConfigured => {
                tracing::warn!(
                    org = %org.id,
                    code = ?error.code,
                    "embedding stopped, and will be tried again later"
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Nobody waits for it, and [`Knowledge::keep_current`] asks again.
    async fn give_up(&self, _: EmbedChunks, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}

impl Knowledge {
    /// Runs for ever. It queues embedding after each change of settings, which may be a change of
    /// model, and at intervals to retry what failed.
    pub async fn keep_current(&self) {
        let mut settings = self.store.watch(Signal::Settings);
        let clock = self.store.clock();
        loop {
            let retry_at = clock.after(RETRY_EVERY);
            let mut changed_since = None;
            loop {
                let count = *settings.borrow_and_update();
                if let Err(error) = self.enqueue_pending(changed_since).await {
                    tracing::warn!(%error, "could not look for chunks to embed");
                }
                changed_since = Some(count);
                tokio::select! {
                    () = clock.sleep_until(retry_at) => break,
                    _ = settings.changed() => {}
                }
            }
        }
    }

    /// With `changed_since`, it looks only at the orgs whose settings have changed since then.
    async fn enqueue_pending(&self, changed_since: Option<u64>) -> ToolResult<()> {
        let indexed = "SELECT * FROM orgs
                       WHERE EXISTS (SELECT 1 FROM knowledge_sources WHERE org_id = orgs.id)";
        for org in self.store.read(indexed).all::<Org>().await? {
            let has_changed = |count| self.store.settings_changed_since(&org.id.owner(), count);
            if changed_since.is_none_or(has_changed)
                && self.backlog(&org).await.is_ok_and(|waiting| waiting > 0)
            {
                let mut tx = self.store.begin().await?;
                enqueue(&mut tx, &self.queue, org.id).await?;
                tx.commit().await?;
            }
        }
        self.purge_removed_sources().await
    }

    /// How many chunks wait for a vector, or why none can get one.
    pub async fn backlog(&self, org: &Org) -> ToolResult<u32> {
        let model = self.ai.embedding_model(org).await.map_err(ai_tool_error)?;
        let space = self.vector_store().await?.space(&model);
        Ok(self.count_pending(org.id, &space).await?)
    }

    /// Counts the chunks outside `space`. The query has two ranges because no index serves `<>`.
    pub(super) async fn count_pending(&self, org: OrgId, space: &str) -> Result<u32> {
        let sql = "SELECT COUNT(*) FROM knowledge_chunks
                   WHERE (org_id = $1 AND space < $2) OR (org_id = $1 AND space > $2)";
        self.store.read(sql).bind(org).bind(space).one().await
    }

    /// Marks all of an org's chunks to be embedded again, for when a model has changed but kept its
    /// name. It returns how many there are.
    pub async fn reindex(&self, org: &Org, actor: Actor<'_>) -> ToolResult<u64> {
        // This fails if the org has no model, so that the old vectors are kept.
        self.backlog(org).await?;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org.id).await?;
        tx.lock(&lane(org.id)).await?;
        // The store's name stays at the start, where a removal looks for it.
        let forget = tx.sql(
            "UPDATE knowledge_chunks SET model = '', space = space || ' (old)' WHERE org_id = $1",
        );
        let chunks = forget.bind(org.id).run().await?;
        let detail = json!({ "chunks": chunks });
        audit::record(&mut tx, org.id, actor, "knowledge.reindexed", detail).await?;
        enqueue(&mut tx, &self.queue, org.id).await?;
        tx.commit().await?;
        Ok(chunks)
    }

    /// Waits for the running nodes to embed an org's chunks, and then embeds here whatever they
    /// left. `waiting` is told how many remain.
    pub async fn finish(&self, org: &Org, waiting: impl Fn(u32) + Send + Sync) -> ToolResult<()> {
        while jobs::live_nodes(&self.store).await? > 0
            && !self.queue.is_empty(&lane(org.id)).await?
        {
            waiting(self.backlog(org).await?);
            // Real time, since what it waits for is a node's work and not the clock.
            tokio::time::sleep(WATCH_EVERY).await;
        }
        let mut left = self.backlog(org).await?;
        waiting(left);
        let step = |done| {
            left = left.saturating_sub(done);
            waiting(left);
        };
        self.embed_pending(org, step).await
    }

    async fn embed_pending(&self, org: &Org, mut done: impl FnMut(u32) + Send) -> ToolResult<()> {
        self.purge_removed_sources().await?;
        loop {
            // Asked anew for each batch, since either may change meanwhile.
            let model = self.ai.embedding_model(org).await.map_err(ai_tool_error)?;
            let vectors = self.vector_store().await?;
            let select = self.store.read(
                "SELECT chunk.id, source_id, position, chunk.kind, title, text, model, vector
                 FROM knowledge_chunks chunk
                 JOIN knowledge_sources source ON source.id = source_id
                 WHERE (chunk.org_id = $1 AND space < $2) OR (chunk.org_id = $1 AND space > $2)
                 LIMIT $3",
            );
            let mut batch: Vec<PendingChunk> = select
                .bind(org.id)
                .bind(vectors.space(&model))
                .bind(BATCH_SIZE)
                .all()
                .await?;
            if batch.is_empty() {
                return Ok(());
            }
            // A chunk that already has this model's vector only needs to be put in the store.
            let unembedded = batch
                .iter_mut()
                .filter(|chunk| chunk.model != model)
                .collect();
            self.embed(org, unembedded).await?;
            batch.retain(|chunk| chunk.model == model);
            let points: Vec<_> = batch.into_iter().map(PendingChunk::into_point).collect();
            vectors.put(&self.store, org.id, &model, &points).await?;
            done(BATCH_SIZE);
        }
    }

    /// Embeds chunks and stores the vectors at once, so that what was paid for is never lost. A
    /// chunk that the input guardrail blocks, or that the provider rejects, is found by halving the
    /// batch. It gets no vector, and holds up no other.
    async fn embed(&self, org: &Org, mut chunks: Vec<&mut PendingChunk>) -> ToolResult<()> {
        if chunks.is_empty() {
            return Ok(());
        }
        let texts: Vec<_> = chunks
            .iter()
            .map(|chunk| with_title(&chunk.title, &chunk.text))
            .collect();
        match self.ai.embed(org, None, &texts).await {
            Ok(embedded) => {
                for (chunk, numbers) in chunks.iter_mut().zip(embedded.vectors) {
                    chunk.model = embedded.model.clone();
                    chunk.vector = Vector::new(numbers);
                }
            }
            Err(AiError::Blocked(_) | AiError::Rejected(_) | AiError::TooLong { .. })
                if chunks.len() > 1 =>
            {
                let second_half = chunks.split_off(chunks.len() / 2);
                self.embed_boxed(org, chunks).await?;
                return self.embed_boxed(org, second_half).await;
            }
            Err(AiError::Rejected(_) | AiError::TooLong { .. }) => {
                // A provider that rejects even this is at fault itself, as with a model that it
                // does not have.
                let plain = self
                    .ai
                    .embed(org, None, &["Hello".to_owned()])
                    .await
                    .map_err(ai_tool_error)?;
                chunks[0].model = plain.model;
                chunks[0].vector = None;
            }
            Err(AiError::Blocked(_)) => {
                chunks[0].model = self.ai.embedding_model(org).await.map_err(ai_tool_error)?;
                chunks[0].vector = None;
            }
            Err(error) => return Err(ai_tool_error(error)),
        }
        let mut tx = self.store.begin().await?;
        tx.lock(&lane(org.id)).await?;
        for chunk in chunks {
            let update = tx.sql(
                "UPDATE knowledge_chunks SET model = $3, vector = $4 WHERE org_id = $1 AND id = $2",
            );
            update
                .bind(org.id)
                .bind(chunk.id)
                .bind(&chunk.model)
                .bind(&chunk.vector)
                .run()
                .await?;
        }
        tx.commit().await.map_err(ToolError::from)
    }

    /// Lets [`embed`](Self::embed) call itself.
    fn embed_boxed<'a>(
        &'a self,
        org: &'a Org,
        chunks: Vec<&'a mut PendingChunk>,
    ) -> futures::future::BoxFuture<'a, ToolResult<()>> {
        Box::pin(self.embed(org, chunks))
    }
}
