//! The names of the members whom some chat accounts are linked to.

use std::collections::HashMap;

use assent_adapter::AccountId;
use assent_base::error::Result;
use assent_store::{Store, record};
use sqlx::AssertSqlSafe;

use super::{BotId, OrgId};

record! {
    struct NamedAccount {
        account: AccountId,
        name: String,
    }
}

/// Leaves out each account that is linked to nobody in this org. It reads nothing for no accounts.
pub async fn member_names(
    store: &Store,
    org: OrgId,
    bot: BotId,
    accounts: &[AccountId],
) -> Result<HashMap<AccountId, String>> {
    if accounts.is_empty() {
        return Ok(HashMap::new());
    }
    let placeholders: Vec<_> = (0..accounts.len()).map(|n| format!("${}", n + 3)).collect();
    let sql = format!(
        "SELECT l.account, m.name
         FROM links l
         JOIN members m ON m.id = l.member_id
         WHERE l.org_id = $1 AND l.bot_id = $2 AND l.account IN ({})",
        placeholders.join(", ")
    );
    let mut select = store.read(AssertSqlSafe(sql)).bind(org).bind(bot);
    for account in accounts {
        select = select.bind(account);
    }
    let found: Vec<NamedAccount> = select.all().await?;
    Ok(found.into_iter().map(|it| (it.account, it.name)).collect())
}
