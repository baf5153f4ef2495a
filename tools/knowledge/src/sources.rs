//! The sources in an org's index: its documents and posts. A caller must hold the org's lock before
//! it changes them, as an approved write does.

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    audit,
    audit::Actor,
    jobs::Queue,
    tenancy::{OrgId, name_key, orgs},
};
use assent_store::{Reader, Tx, id, record, stored_as_text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    ChunkedText, Knowledge,
    chunks::with_title,
    embed_job::{enqueue, lane},
    terms::terms,
};

/// For all of an org's documents together: some 15,000 pages.
pub const MAX_ORG_CHUNKS: i64 = 100_000;

id!(SourceId);

/// What a source in the index is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SourceKind {
    Document,
    Post,
    /// The posts that did best, as examples to write by.
    BrandMemory,
}

stored_as_text!(SourceKind);

record! {
    /// A document or post whose chunks are in the index.
    #[derive(Clone, Debug)]
    pub struct IndexedSource {
        pub id: SourceId,
        pub kind: SourceKind,
        /// An address, a path, a name, or a post's id. A new text with the same origin replaces
        /// this one.
        pub origin: String,
        pub title: String,
        pub(super) hash: String,
        pub chunks: u32,
        pub added_at: Timestamp,
    }
}

/// What saving a text did to the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum SaveOutcome {
    Added,
    Replaced,
    Unchanged,
}

impl IndexedSource {
    /// Whether saving `text` in its place would change nothing.
    pub fn holds(&self, text: &ChunkedText) -> bool {
        self.hash == text.hash()
    }

    /// Describes it for the audit log and for admins. The origin may be a path on the operator's
    /// machine, so it is not for other members.
    pub fn to_json(&self) -> Value {
        let Self {
            id,
            title,
            origin,
            chunks,
            added_at,
            ..
        } = self;
        json!({ "id": id, "title": title, "origin": origin, "chunks": chunks, "added": added_at })
    }
}

/// The origin of a file that came with a name and no path.
pub fn file_origin(name: &str) -> String {
    format!("file: {}", name_key(name))
}

/// The origin of a text that someone typed.
pub fn text_origin(title: &str) -> String {
    format!("text: {}", name_key(title))
}

/// An org's sources of one kind, by title.
pub async fn list(
    db: &mut impl Reader,
    org: OrgId,
    kind: SourceKind,
) -> Result<Vec<IndexedSource>> {
    let select = db.sql(
        "SELECT * FROM knowledge_sources WHERE org_id = $1 AND kind = $2 ORDER BY title, origin",
    );
    select.bind(org).bind(kind).all().await
}

/// The source that a new text with this origin would replace.
pub async fn find_by_origin(
    db: &mut impl Reader,
    org: OrgId,
    kind: SourceKind,
    origin: &str,
) -> Result<Option<IndexedSource>> {
    let select =
        db.sql("SELECT * FROM knowledge_sources WHERE org_id = $1 AND kind = $2 AND origin = $3");
    select.bind(org).bind(kind).bind(origin).optional().await
}

/// Indexes `text` as the post's. An empty text takes the post out of the index.
pub async fn index_post(
    tx: &mut Tx,
    queue: &Queue,
    org: OrgId,
    kind: SourceKind,
    post: &str,
    text: &str,
) -> Result<()> {
    let text = ChunkedText::new("", text)?;
    if !text.chunks.is_empty() {
        return save(tx, queue, org, kind, post, &text).await.map(drop);
    }
    match find_by_origin(tx, org, kind, post).await? {
        Some(source) => {
            delete(tx, queue, org, source.id).await?;
            signal_if_none(tx, org, kind).await
        }
        None => Ok(()),
    }
}

async fn save(
    tx: &mut Tx,
    queue: &Queue,
    org: OrgId,
    kind: SourceKind,
    origin: &str,
    text: &ChunkedText,
) -> Result<(IndexedSource, SaveOutcome)> {
    tx.lock(&lane(org)).await?;
    let hash = text.hash();
    let now = tx.now();
    let saved = match find_by_origin(tx, org, kind, origin).await? {
        Some(same) if same.hash == hash => return Ok((same, SaveOutcome::Unchanged)),
        Some(older) => {
            delete(tx, queue, org, older.id).await?;
            SaveOutcome::Replaced
        }
        None => {
            signal_if_none(tx, org, kind).await?;
            SaveOutcome::Added
        }
    };
    let insert = tx.sql(
        "INSERT INTO knowledge_sources
             (id, org_id, kind, origin, post_id, title, hash, chunks, added_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         RETURNING *",
    );
    let post = Some(origin).filter(|_| kind != SourceKind::Document);
    let source: IndexedSource = insert
        .bind(SourceId::generate())
        .bind(org)
        .bind(kind)
        .bind(origin)
        .bind(post)
        .bind(&text.title)
        .bind(hash)
        .bind(text.chunks.len() as i64)
        .bind(now)
        .one()
        .await?;
    for (position, chunk) in (0_i64..).zip(&text.chunks) {
        let insert = tx.sql(
            "INSERT INTO knowledge_chunks (org_id, source_id, kind, position, text, terms)
             VALUES ($1, $2, $3, $4, $5, $6)",
        );
        let terms = terms(&with_title(&text.title, chunk)).join(" ");
        insert
            .bind(org)
            .bind(source.id)
            .bind(kind)
            .bind(position)
            .bind(chunk)
            .bind(terms)
            .run()
            .await?;
    }
    enqueue(tx, queue, org).await?;
    Ok((source, saved))
}

/// The first source of a kind, and the last, change which tools the org's model is offered.
async fn signal_if_none(tx: &mut Tx, org: OrgId, kind: SourceKind) -> Result<()> {
    let select =
        tx.sql("SELECT EXISTS (SELECT 1 FROM knowledge_sources WHERE org_id = $1 AND kind = $2)");
    let has_any: bool = select.bind(org).bind(kind).one().await?;
    if has_any {
        return Ok(());
    }
    tx.signal_settings_of(org).await
}

async fn delete(tx: &mut Tx, queue: &Queue, org: OrgId, id: SourceId) -> Result<()> {
    tx.lock(&lane(org)).await?;
    tx.sql("DELETE FROM knowledge_sources WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(id)
        .run()
        .await?;
    enqueue(tx, queue, org).await
}

impl Knowledge {
    /// Adds a document, replacing any that has the same origin. One that has not changed is not
    /// embedded again.
    pub async fn add(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        origin: &str,
        text: &ChunkedText,
    ) -> Result<(IndexedSource, SaveOutcome)> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let others = tx.sql(
            "SELECT CAST(COALESCE(SUM(chunks), 0) AS BIGINT) FROM knowledge_sources
             WHERE org_id = $1 AND kind = $2 AND origin <> $3",
        );
        let held: i64 = others
            .bind(org)
            .bind(SourceKind::Document)
            .bind(origin)
            .one()
            .await?;
        if held + text.chunks.len() as i64 > MAX_ORG_CHUNKS {
            return Err(Error::invalid(format!(
                "an org's documents have {MAX_ORG_CHUNKS} chunks at most; remove some"
            )));
        }
        let (source, saved) = save(
            &mut tx,
            &self.queue,
            org,
            SourceKind::Document,
            origin,
            text,
        )
        .await?;
        if saved != SaveOutcome::Unchanged {
            audit::record(&mut tx, org, actor, "knowledge.added", source.to_json()).await?;
        }
        tx.commit().await?;
        Ok((source, saved))
    }

    /// Removes a document, by its id, origin or title.
    pub async fn remove(&self, org: OrgId, actor: Actor<'_>, typed: &str) -> Result<IndexedSource> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let mut named = list(&mut tx, org, SourceKind::Document).await?;
        let key = name_key(typed);
        named.retain(|it| {
            it.id.to_string() == key || it.origin == typed.trim() || name_key(&it.title) == key
        });
        if named.len() > 1 {
            return Err(Error::invalid(
                "several documents have that title; give the id of one",
            ));
        }
        let Some(source) = named.pop() else {
            let typed = clip(typed, 200);
            return Err(Error::not_found(format!(
                "there is no document {typed}; `assent knowledge list` shows them"
            )));
        };
        delete(&mut tx, &self.queue, org, source.id).await?;
        signal_if_none(&mut tx, org, SourceKind::Document).await?;
        audit::record(&mut tx, org, actor, "knowledge.removed", source.to_json()).await?;
        tx.commit().await?;
        Ok(source)
    }
}
