//! Something with a price that is known beforehand, such as a picture. It counts as spent from the
//! moment it is reserved, so that no model call waits for it.

use assent_base::{
    config::BudgetConfig,
    error::{Error, Result},
};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, OrgId},
};
use assent_store::{Reader, Tx};
use serde::{Deserialize, Serialize};

use super::{BudgetStatus, ledger::Account, standing::lines};
use crate::{AiResult, AiSettings, Usage, Usd};

const SCOPE: &str = "media";

pub struct FixedCharge<'a> {
    pub member: &'a Member,
    pub provider: &'a str,
    pub model: &'a str,
    pub cost: Usd,
    pub scope: &'static str,
}

/// A reservation. One that is never settled stays, as the charge.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reservation(i64);

impl FixedCharge<'_> {
    /// Fails if it would pass a cap.
    pub async fn check(&self, db: &mut impl Reader, config: BudgetConfig) -> AiResult<()> {
        if !config.enforce || self.cost == Usd::ZERO {
            return Ok(());
        }
        match self
            .lines(db)
            .await?
            .iter()
            .find(|line| line.left() - line.held < self.cost)
        {
            Some(line) if line.left() < self.cost => Err(line.spent_out()),
            Some(line) => Err(line.all_held()),
            None => Ok(()),
        }
    }

    /// Holds the org's budget lock until `tx` ends.
    pub async fn reserve(
        &self,
        tx: &mut Tx,
        outbox: &Outbox,
        config: BudgetConfig,
    ) -> AiResult<Reservation> {
        let org = &self.member.org;
        tx.lock(&format!("budget:{}", org.id)).await?;
        self.check(tx, config).await?;
        let account = Account {
            org: org.id,
            day: org.today(tx.store().clock().now()),
            member: self.member.name.clone(),
            provider: self.provider.to_owned(),
            model: self.model.to_owned(),
            scope: self.scope,
        };
        let now = tx.now();
        let hold = account.hold(tx, 0, Some(self.cost), now).await?;
        for line in self
            .lines(tx)
            .await?
            .iter()
            .filter(|line| line.is_alarming())
        {
            line.alert(tx, outbox, org.id, self.provider, line.left() == Usd::ZERO)
                .await?;
        }
        Ok(Reservation(hold))
    }

    async fn lines(&self, db: &mut impl Reader) -> Result<Vec<BudgetStatus>> {
        let org = &self.member.org;
        let settings = AiSettings::load(db, org.id).await?;
        let today = org.today(db.store().clock().now());
        let own = settings
            .provider(self.provider)
            .map(|provider| provider.cap)
            .unwrap_or_default();
        lines(db, org.id, today, settings.cap, &[(self.provider, own)]).await
    }
}

impl Reservation {
    /// Charges what was reserved, on the day that it was, or else gives it back.
    pub async fn settle(self, tx: &mut Tx, org: OrgId, billed: bool) -> Result<()> {
        let select = tx
            .sql("SELECT day, member, provider, model FROM ai_holds WHERE org_id = $1 AND id = $2");
        let held: Option<(String, String, String, String)> =
            select.bind(org).bind(self.0).optional().await?;
        let Some((day, member, provider, model)) = held else {
            return Ok(());
        };
        let delete = tx.sql("DELETE FROM ai_holds WHERE org_id = $1 AND id = $2 RETURNING cost");
        let cost = delete.bind(org).bind(self.0).one().await?;
        if billed {
            let day = day.parse().map_err(Error::unreadable)?;
            Account {
                org,
                day,
                member,
                provider,
                model,
                scope: SCOPE,
            }
            .charge(tx, Usage::default(), Some(cost))
            .await?;
        }
        Ok(())
    }
}
