//! Search by words: FTS5 on SQLite, and Postgres's own text search. Both stem English, and match
//! other words whole.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::Store;

use super::{sources::SourceKind, terms::terms};

const MAX_QUERY_TERMS: usize = 64;
/// A chunk matches if it has any one term of the query, so these words would match everything.
const STOP_WORDS: &str = "a an and are as at be by can did do does for from how i if in is it me \
                          my of on or our s that the there this to was we what when where which \
                          who why will with you your";

const ON_POSTGRES: &str = "
    SELECT id FROM knowledge_chunks, websearch_to_tsquery('english', $1) wanted
    WHERE org_id = $2 AND kind = COALESCE($3, kind) AND words @@ wanted
    ORDER BY ts_rank(words, wanted, 1) DESC, id LIMIT $4";
const ON_SQLITE: &str = "
    SELECT id FROM knowledge_words CROSS JOIN knowledge_chunks ON id = knowledge_words.rowid
    WHERE knowledge_words MATCH $1 AND org_id = $2 AND kind = COALESCE($3, kind)
    ORDER BY bm25(knowledge_words), id LIMIT $4";

/// The ids of the best chunks, best first.
pub async fn rank(
    store: &Store,
    org: OrgId,
    kind: Option<SourceKind>,
    query: &str,
    limit: u32,
) -> Result<Vec<i64>> {
    // SQLite's one index serves all orgs, so each term in it starts with a prefix made of its org's
    // id. This must spell that prefix as the column `marked_terms` does.
    let prefix = if store.is_shared() {
        String::new()
    } else {
        hex::encode(org.to_string())
            .replace('a', "x")
            .replace('e', "z")
    };
    // A term holds only letters and digits, so none is syntax to either database.
    let mut wanted = Vec::new();
    for term in terms(query) {
        if STOP_WORDS.split(' ').any(|word| word == term) {
            continue;
        }
        let quoted = format!("\"{prefix}{term}\"");
        if wanted.len() < MAX_QUERY_TERMS && !wanted.contains(&quoted) {
            wanted.push(quoted);
        }
    }
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let select = store.read(if store.is_shared() {
        ON_POSTGRES
    } else {
        ON_SQLITE
    });
    select
        .bind(wanted.join(" OR "))
        .bind(org)
        .bind(kind)
        .bind(limit)
        .all()
        .await
}
