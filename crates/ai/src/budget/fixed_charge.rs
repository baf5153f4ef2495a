//! Paid work other than a model call, whose price is known beforehand.
//!
//! Such work may take hours. So its cost counts as spent from the moment it is reserved, and no
//! model call waits for it to be given back.

use assent_base::{
    config::BudgetConfig,
    error::{Error, Result},
};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, OrgId},
};
use assent_store::{Reader, Tx, record};
use serde::{Deserialize, Serialize};

use super::{
    alerts::Alerts,
    ledger::{self, LedgerKey},
    status::{self, BudgetStatus},
};
use crate::{chat::Usage, error::AiResult, money::Usd, settings::AiSettings};

/// A cost that is about to be incurred, and what it is recorded under.
pub struct FixedCharge<'a> {
    pub member: &'a Member,
    /// If the org has an AI provider of this name, that provider's cap applies too.
    pub provider: &'a str,
    pub model: &'a str,
    pub cost: Usd,
    /// The kind of work, as reports of spending show it.
    pub scope: &'static str,
}

/// The id of a reserved [`FixedCharge`]. If it is never settled, it stays as the charge.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reservation(i64);

record! {
    struct ReservedRow {
        day: String,
        member: String,
        provider: String,
        model: String,
        scope: String,
        cost: Usd,
    }
}

impl FixedCharge<'_> {
    /// Fails if the cost would exceed a cap. It reserves nothing.
    pub async fn check(&self, db: &mut impl Reader, config: BudgetConfig) -> AiResult<()> {
        if !config.enforce || self.cost == Usd::ZERO {
            return Ok(());
        }
        for status in self.statuses(db).await? {
            if status.unspent() < self.cost {
                return Err(status.spent_error());
            }
            if status.available() < self.cost {
                return Err(status.reserved_error());
            }
        }
        Ok(())
    }

    /// Checks the caps and records the cost. It holds the org's budget lock until `tx` ends.
    pub async fn reserve(
        &self,
        tx: &mut Tx,
        outbox: &Outbox,
        config: BudgetConfig,
    ) -> AiResult<Reservation> {
        let org = &self.member.org;
        ledger::lock(tx, org.id).await?;
        self.check(tx, config).await?;
        let key = LedgerKey {
            org: org.id,
            day: org.today(tx.store().clock().now()),
            member: self.member.name.clone(),
            provider: self.provider.to_owned(),
            model: self.model.to_owned(),
            scope: self.scope.to_owned(),
        };
        let now = tx.now();
        let reserved = key.reserve(tx, 0, Some(self.cost), now).await?;
        tx.send_deferred().await?;
        let id = reserved.one()?;
        let statuses = self.statuses(tx).await?;
        let alerts = Alerts {
            outbox,
            org: org.id,
            provider: self.provider,
        };
        alerts.send_due(tx, &statuses).await?;
        Ok(Reservation(id))
    }

    async fn statuses(&self, db: &mut impl Reader) -> Result<Vec<BudgetStatus>> {
        let org = &self.member.org;
        let settings = AiSettings::load(db, org.id).await?;
        let today = org.today(db.store().clock().now());
        let provider_cap = settings
            .provider(self.provider)
            .map(|provider| provider.cap)
            .unwrap_or_default();
        let provider_caps = [(self.provider, provider_cap)];
        status::load(db, org.id, today, settings.cap, &provider_caps).await
    }
}

impl Reservation {
    /// If the work was `billed`, charges the reserved cost to the day on which it was reserved.
    /// Otherwise gives it back. Settling a second time does nothing.
    pub async fn settle(self, tx: &mut Tx, org: OrgId, billed: bool) -> Result<()> {
        let delete = tx.sql(
            "DELETE FROM ai_holds WHERE org_id = $1 AND id = $2
             RETURNING day, member, provider, model, scope, cost",
        );
        let reserved: Option<ReservedRow> = delete.bind(org).bind(self.0).optional().await?;
        let Some(reserved) = reserved.filter(|_| billed) else {
            return Ok(());
        };
        let key = LedgerKey {
            org,
            day: reserved.day.parse().map_err(Error::unreadable)?,
            member: reserved.member,
            provider: reserved.provider,
            model: reserved.model,
            scope: reserved.scope,
        };
        key.charge(tx, Usage::default(), Some(reserved.cost)).await
    }
}
