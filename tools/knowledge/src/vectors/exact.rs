//! On SQLite: the query is compared with every one of the org's vectors, a page of them at a time.

use assent_base::error::Result;
use assent_store::{Store, record};

use super::{NearestQuery, Vector};

const PAGE_SIZE: u32 = 500;

record! {
    struct StoredVector {
        id: i64,
        vector: Vector,
    }
}

pub async fn nearest(store: &Store, space: &str, wanted: NearestQuery<'_>) -> Result<Vec<i64>> {
    let mut best = Vec::new();
    let mut after = 0;
    loop {
        let select = store.read(
            "SELECT id, vector FROM knowledge_chunks
             WHERE org_id = $1 AND space = $2 AND id > $3
               AND kind = COALESCE($4, kind) AND model = $5 AND vector IS NOT NULL
             ORDER BY id LIMIT $6",
        );
        let select = select
            .bind(wanted.org)
            .bind(space)
            .bind(after)
            .bind(wanted.kind)
            .bind(wanted.model);
        let page: Vec<StoredVector> = select.bind(PAGE_SIZE).all().await?;
        let Some(last) = page.last() else {
            return Ok(best.into_iter().map(|(id, _)| id).collect());
        };
        after = last.id;
        for row in &page {
            if let Some(similarity) = row.vector.cosine(wanted.to) {
                best.push((row.id, similarity));
            }
        }
        best.sort_by(|(_, one): &(i64, f32), (_, other)| other.total_cmp(one));
        best.truncate(wanted.limit as usize);
    }
}
