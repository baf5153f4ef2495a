//! On Postgres: a table for each length of vector, since an HNSW index needs one length. Each is
//! made when first needed.
//!
//! All orgs share its index, which finds the nearest vectors first and asks whose they are
//! afterwards. That would leave a small org with nothing, so a small org's vectors are compared one
//! by one, as are any for which the index falls short.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Json, Reader, Store};
use sqlx::AssertSqlSafe;

use super::{NearestQuery, Point, Vector};
use crate::embed_job::lane;

const MAX_COMPARED_EXACTLY: u32 = 2_000;
/// The longest vector that HNSW takes, at half precision.
const MAX_INDEXED_DIMENSIONS: usize = 4_000;

/// Version 0.8 brought the index scan that goes on until it has enough rows.
pub async fn is_installed(store: &Store) -> Result<bool> {
    let sql = r"SELECT EXISTS (
                    SELECT 1 FROM pg_extension
                    WHERE extname = 'vector' AND extversion !~ '^0\.[0-7]\.'
                )";
    store.read(sql).one().await
}

fn table(dimensions: usize) -> String {
    format!("knowledge_vectors_{dimensions}")
}

async fn exists(db: &mut impl Reader, table: &str) -> Result<bool> {
    db.sql("SELECT to_regclass($1) IS NOT NULL")
        .bind(table)
        .one()
        .await
}

async fn create(mut store: &Store, dimensions: usize) -> Result<()> {
    let table = table(dimensions);
    if exists(&mut store, &table).await? {
        return Ok(());
    }
    let mut statements = vec![
        format!(
            "CREATE TABLE IF NOT EXISTS {table} (
                 chunk_id BIGINT PRIMARY KEY REFERENCES knowledge_chunks ON DELETE CASCADE,
                 org_id TEXT NOT NULL,
                 model TEXT NOT NULL,
                 kind TEXT NOT NULL,
                 embedding halfvec({dimensions}) NOT NULL
             )"
        ),
        format!("CREATE INDEX IF NOT EXISTS {table}_by_org ON {table} (org_id, model, kind)"),
    ];
    if dimensions <= MAX_INDEXED_DIMENSIONS {
        statements.push(format!(
            "CREATE INDEX IF NOT EXISTS {table}_near
             ON {table} USING hnsw (embedding halfvec_cosine_ops)"
        ));
    }
    let mut tx = store.begin().await?;
    tx.lock(&table).await?;
    for statement in statements {
        tx.sql(AssertSqlSafe(statement)).run().await?;
    }
    tx.commit().await
}

/// Stores vectors, which must all have the same length.
pub async fn put(
    store: &Store,
    org: OrgId,
    model: &str,
    points: &[(&Point, &Vector)],
) -> Result<()> {
    let Some(dimensions) = points.first().map(|(_, vector)| vector.dimensions()) else {
        return Ok(());
    };
    create(store, dimensions).await?;
    let upsert = format!(
        "INSERT INTO {} (chunk_id, org_id, model, kind, embedding)
         SELECT id, org_id, $3, kind, $4::text::halfvec
         FROM knowledge_chunks WHERE org_id = $1 AND id = $2
         ON CONFLICT (chunk_id) DO UPDATE SET model = $3, embedding = EXCLUDED.embedding",
        table(dimensions)
    );
    let mut tx = store.begin().await?;
    tx.lock(&lane(org)).await?;
    for (point, vector) in points {
        tx.sql(AssertSqlSafe(&*upsert))
            .bind(org)
            .bind(point.chunk)
            .bind(model)
            .bind(Json(vector))
            .run()
            .await?;
    }
    tx.commit().await
}

pub async fn nearest(mut store: &Store, wanted: NearestQuery<'_>) -> Result<Vec<i64>> {
    let NearestQuery {
        org,
        kind,
        model,
        to,
        limit,
    } = wanted;
    let table = table(wanted.to.dimensions());
    if !exists(&mut store, &table).await? {
        return Ok(Vec::new());
    }
    let own =
        format!("FROM {table} WHERE org_id = $1 AND model = $2 AND kind = COALESCE($3, kind)");
    let select =
        |order: &str| AssertSqlSafe(format!("SELECT chunk_id {own} ORDER BY {order} LIMIT $4"));

    let has_more_than = format!("SELECT EXISTS (SELECT 1 {own} OFFSET $4)");
    let is_large: bool = store
        .read(AssertSqlSafe(has_more_than))
        .bind(org)
        .bind(model)
        .bind(kind)
        .bind(MAX_COMPARED_EXACTLY)
        .one()
        .await?;
    if is_large {
        let mut tx = store.begin().await?;
        tx.sql("SET LOCAL hnsw.iterative_scan = strict_order")
            .run()
            .await?;
        tx.sql("SET LOCAL hnsw.ef_search = 200").run().await?;
        let indexed = tx.sql(select("embedding <=> $5::text::halfvec"));
        let found: Vec<i64> = indexed
            .bind(org)
            .bind(model)
            .bind(kind)
            .bind(limit)
            .bind(Json(to))
            .all()
            .await?;
        if found.len() == limit as usize {
            return Ok(found);
        }
    }
    // The `+ 0` keeps the index out of the plan, so every vector of the org is compared.
    let exact = store.read(select(
        "(embedding <=> (SELECT $5::text::halfvec)) + 0, chunk_id",
    ));
    exact
        .bind(org)
        .bind(model)
        .bind(kind)
        .bind(limit)
        .bind(Json(to))
        .all()
        .await
}
