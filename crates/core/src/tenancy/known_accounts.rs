//! The accounts that were ever linked in an org, or invited to it. No [join
//! rule](super::join_rules) admits one of these, so someone who was removed stays out, and a member
//! does not become two.

use assent_adapter::AccountId;
use assent_base::error::Result;
use assent_store::{Reader, Tx};

use super::OrgId;

pub async fn add(tx: &mut Tx, org: OrgId, account: &AccountId) -> Result<()> {
    let insert = tx
        .sql("INSERT INTO known_accounts (org_id, account) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    insert.bind(org).bind(account).run().await?;
    Ok(())
}

pub async fn contains(db: &mut impl Reader, org: OrgId, account: &AccountId) -> Result<bool> {
    let select =
        db.sql("SELECT EXISTS (SELECT 1 FROM known_accounts WHERE org_id = $1 AND account = $2)");
    select.bind(org).bind(account).one().await
}
