//! Short-lived counts for accounts that may be nobody: hints given, and wrong codes tried.

use std::time::Duration;

use assent_base::error::Result;
use assent_store::{Reader, Tx};

use super::Account;

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Counter {
    Hint,
    WrongCode,
}

/// Counts one more, and keeps the count for `lasting` from now. Returns the count.
pub async fn add(tx: &mut Tx, account: &Account, knock: Counter, lasting: Duration) -> Result<u32> {
    let now = tx.now();
    let upsert = tx.sql(
        "INSERT INTO knocks (bot_id, account, kind, count, expires_at) VALUES ($1, $2, $3, 1, $5) \
         ON CONFLICT (bot_id, account, kind) DO UPDATE SET count = CASE WHEN knocks.expires_at > \
         $4 THEN knocks.count + 1 ELSE 1 END, expires_at = $5 RETURNING count",
    );
    upsert
        .bind(account.bot)
        .bind(&account.id)
        .bind(<&str>::from(knock))
        .bind(now)
        .bind(now + lasting)
        .one()
        .await
}

pub async fn count(db: &mut impl Reader, account: &Account, knock: Counter) -> Result<u32> {
    let now = db.store().clock().now();
    let select = db.sql(
        "SELECT count FROM knocks WHERE bot_id = $1 AND account = $2 AND kind = $3 AND expires_at \
         > $4",
    );
    let count = select
        .bind(account.bot)
        .bind(&account.id)
        .bind(<&str>::from(knock))
        .bind(now)
        .optional()
        .await?;
    Ok(count.unwrap_or(0))
}
