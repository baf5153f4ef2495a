//! Where vectors are searched: in SQLite's rows, in pgvector, or in Qdrant.

mod exact;
mod pgvector;
mod qdrant;
mod vector;

use assent_core::tenancy::OrgId;
use assent_gate::{ToolError, ToolResult};
use assent_store::{Reader, Store};
pub use qdrant::Qdrant;
pub use vector::Vector;

use super::{
    Knowledge,
    embed_job::lane,
    sources::{SourceId, SourceKind},
};

const NO_PGVECTOR: &str = "This Postgres lacks pgvector 0.8 or later. To search by meaning, \
                           install it and run `CREATE EXTENSION vector` in assent's database, or \
                           set ASSENT_KNOWLEDGE__QDRANT_URL.";
const REMOVALS_AT_ONCE: u32 = 100;

/// The place where this installation searches vectors.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum VectorStore<'a> {
    Sqlite,
    Pgvector,
    Qdrant(&'a Qdrant),
}

/// A chunk that is to be put in a vector store.
pub struct Point {
    pub chunk: i64,
    pub source: SourceId,
    pub position: i64,
    pub kind: SourceKind,
    /// `None` if the model could not be asked, or gave nothing usable.
    pub vector: Option<Vector>,
}

/// A search for the chunks of one org whose vectors are closest to `to`.
#[derive(Clone, Copy)]
pub struct NearestQuery<'a> {
    pub org: OrgId,
    pub kind: Option<SourceKind>,
    pub model: &'a str,
    pub to: &'a Vector,
    pub limit: u32,
}

impl Knowledge {
    pub(super) async fn vector_store(&self) -> ToolResult<VectorStore<'_>> {
        match &self.qdrant {
            Some(qdrant) => Ok(VectorStore::Qdrant(qdrant)),
            None if !self.store.is_shared() => Ok(VectorStore::Sqlite),
            None if pgvector::is_installed(&self.store).await? => Ok(VectorStore::Pgvector),
            None => Err(ToolError::not_configured(NO_PGVECTOR)),
        }
    }

    /// The name of the vector store, if it answers.
    pub async fn check_vector_store(&self) -> ToolResult<&'static str> {
        let vectors = self.vector_store().await?;
        if let VectorStore::Qdrant(qdrant) = vectors {
            qdrant.collections().await?;
        }
        Ok(vectors.into())
    }

    /// Takes removed sources out of Qdrant. The other stores lose theirs with the chunks.
    pub(super) async fn purge_removed_sources(&self) -> ToolResult<()> {
        let Some(qdrant) = &self.qdrant else {
            return Ok(());
        };
        loop {
            let select = self
                .store
                .read("SELECT source_id FROM knowledge_removals LIMIT $1");
            let sources: Vec<SourceId> = select.bind(REMOVALS_AT_ONCE).all().await?;
            if sources.is_empty() {
                return Ok(());
            }
            qdrant.remove(&sources).await?;
            let mut tx = self.store.begin().await?;
            for source in sources {
                tx.sql("DELETE FROM knowledge_removals WHERE source_id = $1")
                    .bind(source)
                    .run()
                    .await?;
            }
            tx.commit().await?;
        }
    }
}

impl VectorStore<'_> {
    /// The mark that a chunk gets once it can be found in this store with this model.
    pub fn space(self, model: &str) -> String {
        match self {
            Self::Qdrant(qdrant) => format!("qdrant {} {model}", qdrant.origin()),
            _ => format!("{} {model}", <&str>::from(self)),
        }
    }

    /// Stores the points' vectors, and marks their chunks as being in this space.
    pub async fn put(
        self,
        store: &Store,
        org: OrgId,
        model: &str,
        points: &[Point],
    ) -> ToolResult<()> {
        let vectors: Vec<_> = points
            .iter()
            .filter_map(|point| Some((point, point.vector.as_ref()?)))
            .collect();
        for same_length in
            vectors.chunk_by(|(_, one), (_, next)| one.dimensions() == next.dimensions())
        {
            match self {
                Self::Sqlite => {}
                Self::Pgvector => pgvector::put(store, org, model, same_length).await?,
                Self::Qdrant(qdrant) => qdrant.put(org, model, same_length).await?,
            }
        }
        let mut tx = store.begin().await?;
        tx.lock(&lane(org)).await?;
        for point in points {
            let mark = tx.sql(
                "UPDATE knowledge_chunks SET space = CASE WHEN model = $3 THEN $4 ELSE space END
                 WHERE org_id = $1 AND id = $2",
            );
            let marked = mark
                .bind(org)
                .bind(point.chunk)
                .bind(model)
                .bind(self.space(model))
                .run()
                .await?;
            // The chunk was deleted meanwhile, so the point just written must be removed again.
            if marked == 0 && matches!(self, Self::Qdrant(_)) {
                let note = tx.sql(
                    "INSERT INTO knowledge_removals (source_id) VALUES ($1) ON CONFLICT DO NOTHING",
                );
                note.bind(point.source).run().await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// The ids of the nearest chunks, nearest first.
    pub async fn nearest(self, store: &Store, wanted: NearestQuery<'_>) -> ToolResult<Vec<i64>> {
        match self {
            Self::Sqlite => Ok(exact::nearest(store, &self.space(wanted.model), wanted).await?),
            Self::Pgvector => Ok(pgvector::nearest(store, wanted).await?),
            Self::Qdrant(qdrant) => qdrant.nearest(wanted).await,
        }
    }
}
