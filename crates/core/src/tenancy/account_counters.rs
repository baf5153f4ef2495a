//! Counters that expire, for chat accounts that may not be linked to anyone.

use std::time::Duration;

use assent_base::error::Result;
use assent_store::{Reader, Tx};

use super::Account;

/// What is counted.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Counter {
    /// The hints on how to connect that the account was given.
    Hint,
    /// The wrong connect codes that it has tried.
    WrongCode,
    /// The requests to join that it has made.
    JoinRequest,
    /// The connect codes that it was sent for an invitation.
    InvitationCode,
}

/// Counts one more, and keeps the count for `lasting` from now. Returns the count.
pub async fn add(
    tx: &mut Tx,
    account: &Account,
    counter: Counter,
    lasting: Duration,
) -> Result<u32> {
    let now = tx.now();
    let upsert = tx.sql(
        "INSERT INTO knocks (bot_id, account, kind, count, expires_at)
         VALUES ($1, $2, $3, 1, $5)
         ON CONFLICT (bot_id, account, kind)
         DO UPDATE SET count = CASE WHEN knocks.expires_at > $4 THEN knocks.count + 1 ELSE 1 END,
           expires_at = $5
         RETURNING count",
    );
    upsert
        .bind(account.bot)
        .bind(&account.id)
        .bind(<&str>::from(counter))
        .bind(now)
        .bind(now + lasting)
        .one()
        .await
}

/// The count so far, which is 0 once it has expired.
pub async fn count(db: &mut impl Reader, account: &Account, counter: Counter) -> Result<u32> {
    let now = db.store().clock().now();
    let select = db.sql(
        "SELECT count
         FROM knocks
         WHERE bot_id = $1 AND account = $2 AND kind = $3 AND expires_at > $4",
    );
    let count = select
        .bind(account.bot)
        .bind(&account.id)
        .bind(<&str>::from(counter))
        .bind(now)
        .optional()
        .await?;
    Ok(count.unwrap_or(0))
}
