//! On SQLite: the query is compared with every one of the org's vectors, a page of them at a time.

use assent_base::error::Result;
use assent_store::Store;

use super::{Nearest, Vector};

const PAGE: u32 = 500;

pub async fn nearest(store: &Store, space: &str, wanted: Nearest<'_>) -> Result<Vec<i64>> {
    let mut best = Vec::new();
    let mut after = 0;
    loop {
        let select = store.read(
            "SELECT id, vector FROM knowledge_chunks WHERE org_id = $1 AND space = $2 AND id > $3 \
             AND kind = COALESCE($4, kind) AND model = $5 AND vector IS NOT NULL ORDER BY id \
             LIMIT $6",
        );
        let select = select
            .bind(wanted.org)
            .bind(space)
            .bind(after)
            .bind(wanted.kind)
            .bind(wanted.model);
        let page: Vec<(i64, Vector)> = select.bind(PAGE).all().await?;
        let Some((last, _)) = page.last() else {
            return Ok(best.into_iter().map(|(id, _)| id).collect());
        };
        after = *last;
        best.extend(
            page.iter()
                .filter_map(|(id, vector)| Some((*id, vector.cosine(wanted.to)?))),
        );
        best.sort_by(|(_, one): &(i64, f32), (_, other)| other.total_cmp(one));
        best.truncate(wanted.limit as usize);
    }
}
