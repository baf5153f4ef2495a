//! Search by words: FTS5 on SQLite, and Postgres's own text search. Both stem English, and match
//! other words whole.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::Store;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use unicode_segmentation::UnicodeSegmentation;

use super::sources::SourceKind;

const MAX_QUERY_TERMS: usize = 64;
/// Any one term of a query makes a match, so a question's small words would match everything.
const FILLERS: &str = "a an and are as at be by can did do does for from how i if in is it me my \
                       of on or our s that the there this to was we what when where which who why \
                       will with you your";

const ON_POSTGRES: &str = "SELECT id FROM knowledge_chunks, websearch_to_tsquery('english', $1) \
                           wanted WHERE org_id = $2 AND kind = COALESCE($3, kind) AND words @@ \
                           wanted ORDER BY ts_rank(words, wanted, 1) DESC, id LIMIT $4";
const ON_SQLITE: &str = "SELECT id FROM knowledge_words CROSS JOIN knowledge_chunks ON id = \
                         knowledge_words.rowid WHERE knowledge_words MATCH $1 AND org_id = $2 AND \
                         kind = COALESCE($3, kind) ORDER BY bm25(knowledge_words), id LIMIT $4";

/// A text's words, less case and accents. Scripts that have no spaces are cut into characters,
/// which neither database would do.
pub fn terms(text: &str) -> Vec<String> {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let mut plain = String::new();
    for c in text.nfkd().filter(|c| !is_accent(c)).nfc() {
        // Korean has spaces, but joins its particles to the word.
        if ('가'..='힣').contains(&c) {
            plain.extend([' ', c, ' '])
        } else {
            plain.push(c)
        }
    }
    let plain = plain.to_lowercase();
    let parts = plain
        .unicode_words()
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c)));
    parts
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The ids of the best chunks, best first.
pub async fn rank(
    store: &Store,
    org: OrgId,
    kind: Option<SourceKind>,
    query: &str,
    limit: u32,
) -> Result<Vec<i64>> {
    // As the column `marked_terms` has it.
    let mark = if store.is_shared() {
        String::new()
    } else {
        hex::encode(org.to_string())
            .replace('a', "x")
            .replace('e', "z")
    };
    // A term holds only letters and digits, so none is syntax to either database.
    let mut wanted = Vec::new();
    for term in terms(query)
        .into_iter()
        .filter(|term| !FILLERS.split(' ').any(|filler| filler == term))
    {
        let quoted = format!("\"{mark}{term}\"");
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

#[test]
fn a_korean_word_shares_its_terms_with_its_inflected_forms() {
    assert_eq!(terms("환불은 Café"), ["환", "불", "은", "cafe"]);
}
