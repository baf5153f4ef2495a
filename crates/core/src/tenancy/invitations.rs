//! Invitations. A connect code lasts for minutes, since anyone who holds it can use it. An
//! invitation lasts for days, since it is only the right of one account to be sent a code.
//!
//! It ends when its member gets an account, is unlinked or is removed.

use std::{collections::HashMap, time::Duration};

use assent_adapter::AccountId;
use assent_base::error::Result;
use assent_store::{Reader, Tx};
use sqlx::AssertSqlSafe;

use super::{Account, Member, MemberId, OrgId, known_accounts, members};

/// How long an invitation lasts.
pub const LIFETIME: Duration = Duration::from_hours(14 * 24);

/// Invites an account to be this member, in place of any earlier invitation of either in the org.
pub async fn add(tx: &mut Tx, member: &Member, account: &Account) -> Result<()> {
    end(tx, member, Some(account)).await?;
    let expires_at = tx.now() + LIFETIME;
    let insert = tx.sql(
        "INSERT INTO invitations (member_id, org_id, bot_id, account, expires_at)
         VALUES ($1, $2, $3, $4, $5)",
    );
    insert
        .bind(member.id)
        .bind(member.org.id)
        .bind(account.bot)
        .bind(&account.id)
        .bind(expires_at)
        .run()
        .await?;
    known_accounts::add(tx, member.org.id, &account.id).await
}

/// The members whom an account is invited to be, newest first.
pub async fn open_for(db: &mut impl Reader, account: &Account) -> Result<Vec<Member>> {
    let now = db.store().clock().now();
    let select = db.sql(AssertSqlSafe(format!(
        "SELECT {}
         FROM invitations i
         JOIN members m ON m.id = i.member_id
         JOIN orgs o ON o.id = i.org_id
         WHERE i.bot_id = $1 AND i.account = $2 AND i.expires_at > $3
         ORDER BY i.expires_at DESC",
        members::COLUMNS
    )));
    select
        .bind(account.bot)
        .bind(&account.id)
        .bind(now)
        .all()
        .await
}

/// The account that is invited to be each member who has an open invitation.
pub async fn list(db: &mut impl Reader, org: OrgId) -> Result<HashMap<MemberId, AccountId>> {
    let now = db.store().clock().now();
    let select =
        db.sql("SELECT member_id, account FROM invitations WHERE org_id = $1 AND expires_at > $2");
    let rows: Vec<(MemberId, AccountId)> = select.bind(org).bind(now).all().await?;
    Ok(rows.into_iter().collect())
}

/// Ends the member's invitation, and that of `account` to the same org.
pub(super) async fn end(tx: &mut Tx, member: &Member, account: Option<&Account>) -> Result<()> {
    let delete = tx.sql(
        "DELETE
         FROM invitations
         WHERE member_id = $1 OR (bot_id = $2 AND account = $3 AND org_id = $4)",
    );
    delete
        .bind(member.id)
        .bind(account.map(|account| account.bot))
        .bind(account.map(|account| &account.id))
        .bind(member.org.id)
        .run()
        .await?;
    Ok(())
}
