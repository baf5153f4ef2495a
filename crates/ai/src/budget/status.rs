//! How much of each limit has been spent, and the refusals that follow from that.

use assent_base::{error::Result, language::Localized};
use assent_core::{
    say,
    tenancy::{Org, OrgId, orgs},
};
use assent_store::{Reader, Store, record};
use jiff::civil::Date;

use super::{caps::InstanceCap, total::SpendTotal};
use crate::{
    error::AiError,
    money::Usd,
    settings::{AiSettings, Cap, Period},
};

/// One limit, with what has been spent in its current period.
#[derive(Clone, Debug)]
pub struct BudgetStatus {
    pub(super) subject: Subject,
    pub period: Period,
    /// The first day of the current period.
    pub(super) since: Date,
    pub limit: Usd,
    /// The percentage of the limit at which admins are alerted.
    pub alert_at: u32,
    pub spent: Usd,
    /// The number of calls that `spent` leaves out, because their price was not known.
    pub unpriced_calls: i64,
    /// What calls that are under way have reserved.
    pub held: Usd,
}

/// Whose spending a limit applies to.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Subject {
    Org,
    Provider(String),
    Instance,
}

record! {
    /// What was spent with one provider in this month.
    struct ProviderTotals {
        provider: String,
        today: Usd,
        month: Usd,
        held: Usd,
        unpriced_today: i64,
        unpriced_month: i64,
    }
}

impl ProviderTotals {
    fn spent_in(&self, period: Period) -> SpendTotal {
        match period {
            Period::Daily => SpendTotal {
                cost: self.today,
                unpriced_calls: self.unpriced_today,
            },
            Period::Monthly => SpendTotal {
                cost: self.month,
                unpriced_calls: self.unpriced_month,
            },
        }
    }
}

/// The status of every limit that an org and its providers have.
pub async fn status(mut store: &Store, org: &Org) -> Result<Vec<BudgetStatus>> {
    let settings = AiSettings::load(&mut store, org.id).await?;
    let provider_caps: Vec<_> = settings
        .providers
        .iter()
        .map(|provider| (provider.name.as_str(), provider.cap))
        .collect();
    let today = org.today(store.clock().now());
    load(&mut store, org.id, today, settings.cap, &provider_caps).await
}

/// The status of the limits in these caps. It is read in one statement, so that a call which
/// settles meanwhile is counted exactly once.
pub(super) async fn load(
    db: &mut impl Reader,
    org: OrgId,
    today: Date,
    org_cap: Cap,
    provider_caps: &[(&str, Cap)],
) -> Result<Vec<BudgetStatus>> {
    let now = db.store().clock().now();
    let select = db.sql(
        "SELECT provider,
             CAST(SUM(CASE WHEN held_until <= $4 AND day >= $3 THEN cost ELSE 0 END) AS BIGINT)
                 AS today,
             CAST(SUM(CASE WHEN held_until <= $4 THEN cost ELSE 0 END) AS BIGINT) AS month,
             CAST(SUM(CASE WHEN held_until > $4 THEN cost ELSE 0 END) AS BIGINT) AS held,
             CAST(SUM(CASE WHEN day >= $3 THEN unpriced_calls ELSE 0 END) AS BIGINT)
                 AS unpriced_today,
             CAST(SUM(unpriced_calls) AS BIGINT) AS unpriced_month
         FROM ai_charges
         WHERE org_id = $1 AND day >= $2
         GROUP BY provider",
    );
    let totals: Vec<ProviderTotals> = select
        .bind(org)
        .bind(today.first_of_month().to_string())
        .bind(today.to_string())
        .bind(now)
        .all()
        .await?;
    let mut statuses = statuses_of(&Subject::Org, org_cap, today, &totals);
    for (name, cap) in provider_caps {
        let subject = Subject::Provider((*name).to_owned());
        statuses.extend(statuses_of(&subject, *cap, today, &totals));
    }
    Ok(statuses)
}

/// One status for each limit of `cap`.
fn statuses_of(
    subject: &Subject,
    cap: Cap,
    today: Date,
    totals: &[ProviderTotals],
) -> Vec<BudgetStatus> {
    let counted = totals.iter().filter(|totals| match subject {
        Subject::Provider(name) => totals.provider == *name,
        Subject::Org | Subject::Instance => true,
    });
    let held = counted.clone().map(|totals| totals.held).sum();
    let mut statuses = Vec::new();
    for (period, limit) in cap.limits() {
        let spent: SpendTotal = counted.clone().map(|totals| totals.spent_in(period)).sum();
        statuses.push(BudgetStatus {
            subject: subject.clone(),
            period,
            since: period.start(today),
            limit,
            alert_at: cap.alert_at,
            spent: spent.cost,
            unpriced_calls: spent.unpriced_calls,
            held,
        });
    }
    statuses
}

impl InstanceCap {
    /// The status of each of its limits. Each org's spending counts on that org's own dates.
    pub async fn lines(&self, mut store: &Store) -> Result<Vec<BudgetStatus>> {
        let now = store.clock().now();
        let today = orgs::get(&mut &*store, self.org_id).await?.today(now);
        let select = store.sql(
            "SELECT '' AS provider, CAST(0 AS BIGINT) AS held,
                 CAST(COALESCE(SUM(CASE WHEN day >= $2 THEN cost ELSE 0 END), 0) AS BIGINT)
                     AS today,
                 CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS month,
                 CAST(COALESCE(SUM(CASE WHEN day >= $2 THEN unpriced_calls ELSE 0 END), 0)
                     AS BIGINT) AS unpriced_today,
                 CAST(COALESCE(SUM(unpriced_calls), 0) AS BIGINT) AS unpriced_month
             FROM ai_charges
             WHERE day >= $1 AND held_until <= $3",
        );
        let totals: ProviderTotals = select
            .bind(today.first_of_month().to_string())
            .bind(today.to_string())
            .bind(now)
            .one()
            .await?;
        Ok(statuses_of(
            &Subject::Instance,
            self.cap.0,
            today,
            &[totals],
        ))
    }
}

impl BudgetStatus {
    /// The provider that the limit is on, if it is on one.
    pub fn provider(&self) -> Option<&str> {
        match &self.subject {
            Subject::Provider(name) => Some(name),
            Subject::Org | Subject::Instance => None,
        }
    }

    /// The limit's name, such as `daily AI budget for openai`.
    pub fn name(&self) -> String {
        let name = match &self.subject {
            Subject::Org => say::ai::org_budget(&self.period),
            Subject::Provider(provider) => say::ai::provider_budget(&self.period, provider),
            Subject::Instance => say::ai::instance_budget(&self.period),
        };
        name.into()
    }

    /// What is spent, such as `$0.50 of $5.00`. It mentions any calls at an unknown price.
    pub fn progress(&self) -> String {
        let total = SpendTotal {
            cost: self.spent,
            unpriced_calls: self.unpriced_calls,
        };
        if self.unpriced_calls == 0 {
            say::ai::progress(&total, &self.limit).into()
        } else {
            say::ai::progress_with_unpriced(&total, &self.limit).into()
        }
    }

    /// What has not been spent. Some of it may be reserved.
    pub(super) fn unspent(&self) -> Usd {
        self.limit - self.spent
    }

    /// What is neither spent nor reserved.
    pub(super) fn available(&self) -> Usd {
        self.unspent() - self.held
    }

    /// The refusal of a cost that is more than [`Self::unspent`].
    pub(super) fn spent_error(&self) -> AiError {
        self.error(Localized::from_fn(|| {
            let name = self.name();
            let progress = self.progress();
            match self.period {
                Period::Daily => say::ai::daily_budget_spent(&name, &progress),
                Period::Monthly => say::ai::monthly_budget_spent(&name, &progress),
            }
        }))
    }

    /// The refusal of a cost that would fit, were it not for calls that are under way.
    pub(super) fn reserved_error(&self) -> AiError {
        self.error(Localized::from_fn(|| {
            say::ai::budget_all_reserved(&self.name())
        }))
    }

    fn error(&self, message: Localized) -> AiError {
        if self.provider().is_some() {
            AiError::ProviderBudgetExceeded(message)
        } else {
            AiError::OrgBudgetExceeded(message)
        }
    }
}
