//! The built-in tools take many things by name or by id. This finds the one from the other, for a
//! policy's condition.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::alias_key;
use assent_store::Store;

const MATCHING: &str = "SELECT id, name FROM ( SELECT id, name_key AS name FROM channels WHERE org_id = $1 UNION ALL \
     SELECT id, REPLACE(name_key, ' ', '-') FROM campaigns WHERE org_id = $1 UNION ALL SELECT id, \
     slug FROM brands WHERE org_id = $1 UNION ALL SELECT id, REPLACE(name_key, ' ', '-') FROM \
     members WHERE org_id = $1 UNION ALL SELECT id, REPLACE(name_key, ' ', '-') FROM files WHERE \
     org_id = $1 ) AS things WHERE id = $2 OR name LIKE $3 ESCAPE '!'";

/// The id and the name of each thing whose id is `value`, or whose name it matches with `*` as a
/// wildcard.
pub async fn of(store: &Store, org: OrgId, value: &str) -> Result<Vec<String>> {
    let key = alias_key(value);
    let like = key
        .replace('!', "!!")
        .replace('%', "!%")
        .replace('_', "!_")
        .replace('*', "%");
    let things: Vec<(String, String)> = store
        .read(MATCHING)
        .bind(org)
        .bind(&key)
        .bind(&like)
        .all()
        .await?;
    Ok(things
        .into_iter()
        .flat_map(|(id, name)| [id, name])
        .collect())
}
