//! Unlinks an account that its platform has closed.

use assent_base::error::Result;
use assent_core::{
    audit::{self, Actor},
    delivery::bots::Bot,
    say,
    tenancy::{Account, identity, links, orgs},
};
use serde_json::json;

use super::services::Services;

/// Unlinks the account in every org, and tells their admins. A member who has no other account also
/// loses their codes, sessions and tokens.
pub async fn unlink(services: &Services, bot: &Bot, account: &Account) -> Result<()> {
    let mut store = &services.store;
    for member in identity::identify(&mut store, account, None).await?.members {
        let org = member.org.id;
        let mut tx = store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let theirs = links::list(&mut tx, org, Some(member.id)).await?;
        // Another node may have had the same event.
        if !theirs.iter().any(|link| link.account() == *account) {
            continue;
        }
        let detail = json!({ "member": member.name, "bot": bot.name, "account": account.id });
        audit::record(&mut tx, org, Actor::Gateway, "link.deactivated", detail).await?;
        let news = if theirs.len() == 1 {
            audit::members::unlink(&mut tx, &member, Actor::Gateway).await?;
            say::people::last_account_deactivated(&member.name, &bot.platform)
        } else {
            links::unlink(&mut tx, account, org).await?;
            say::people::one_account_deactivated(&member.name, &bot.platform)
        };
        services
            .removals
            .cancel_short_of_approvers(&mut tx, Actor::Gateway, org)
            .await?;
        services.outbox.tell_admins(&mut tx, org, &news).await?;
        tx.commit_durably().await?;
    }
    Ok(())
}
