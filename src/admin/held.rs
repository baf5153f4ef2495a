//! The details of a change that waits for a second person, where they may hold a secret. They are
//! sealed, apart from the ledger, which stores only their id.

use assent_base::error::{Error, Result};
use assent_core::{say, tenancy::OrgId};
use assent_gate::policy::SECONDING_WAIT;
use assent_store::{Reader, Sealed, Tx, id};
use serde::{Serialize, de::DeserializeOwned};

id!(HeldId);

/// They are kept for longer than a change can wait.
pub(super) async fn save(tx: &mut Tx, org: OrgId, details: &impl Serialize) -> Result<HeldId> {
    let id = HeldId::generate();
    let body = tx.store().vault().seal(&binding(id), details)?;
    let expires_at = tx.store().clock().after(2 * SECONDING_WAIT);
    let insert =
        tx.sql("INSERT INTO held_settings (id, org_id, body, expires_at) VALUES ($1, $2, $3, $4)");
    insert
        .bind(id)
        .bind(org)
        .bind(body)
        .bind(expires_at)
        .run()
        .await?;
    Ok(id)
}

pub(super) async fn load<T: DeserializeOwned>(
    db: &mut impl Reader,
    org: OrgId,
    id: HeldId,
) -> Result<T> {
    let select = db.sql("SELECT body FROM held_settings WHERE org_id = $1 AND id = $2");
    let body: Option<Sealed> = select.bind(org).bind(id).optional().await?;
    let body = body.ok_or_else(|| Error::not_found(say::admin_changes::details_gone()))?;
    db.store().vault().open(&binding(id), &body)
}

/// Loads them, and deletes them.
pub(super) async fn take<T: DeserializeOwned>(tx: &mut Tx, org: OrgId, id: HeldId) -> Result<T> {
    let details = load(tx, org, id).await?;
    let delete = tx.sql("DELETE FROM held_settings WHERE org_id = $1 AND id = $2");
    delete.bind(org).bind(id).run().await?;
    Ok(details)
}

/// Ties the sealed details to their row. Stored rows were sealed with these words.
fn binding(id: HeldId) -> String {
    format!("proposed server:{id}")
}
