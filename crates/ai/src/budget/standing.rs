//! How each cap stands, and what is said of it.

use assent_base::error::Result;
use assent_core::{
    delivery::Outbox,
    tenancy::{Org, OrgId, orgs},
};
use assent_store::{Reader, Store, Tx, record};
use jiff::civil::Date;

use super::{Cap, InstanceCap, Period, SpendTotal};
use crate::{AiError, AiSettings, Usd};

/// One limit, in its current period.
#[derive(Clone, Debug)]
pub struct BudgetStatus {
    subject: Subject,
    pub period: Period,
    since: Date,
    pub limit: Usd,
    pub alert_at: u32,
    pub spent: Usd,
    /// Calls that `spent` leaves out, since their price was not known.
    pub unpriced_calls: i64,
    /// By calls that are under way.
    pub held: Usd,
}

#[derive(Clone, Debug)]
enum Subject {
    Org,
    Provider(String),
    Instance,
}

record! {
    struct Totals {
        provider: String,
        today: Usd,
        month: Usd,
        held: Usd,
        unpriced_today: i64,
        unpriced_month: i64,
    }
}

/// Every limit that an org and its providers have.
pub async fn status(mut store: &Store, org: &Org) -> Result<Vec<BudgetStatus>> {
    let settings = AiSettings::load(&mut store, org.id).await?;
    let providers: Vec<_> = settings
        .providers
        .iter()
        .map(|provider| (provider.name.as_str(), provider.cap))
        .collect();
    let today = org.today(store.clock().now());
    lines(&mut store, org.id, today, settings.cap, &providers).await
}

/// One statement, so that a call that settles meanwhile is counted exactly once.
pub(super) async fn lines(
    db: &mut impl Reader,
    org: OrgId,
    today: Date,
    cap: Cap,
    providers: &[(&str, Cap)],
) -> Result<Vec<BudgetStatus>> {
    let now = db.store().clock().now();
    let select = db.sql(
        "SELECT provider, CAST(SUM(CASE WHEN held_until <= $4 AND day >= $3 THEN cost ELSE 0 END) \
         AS BIGINT) AS today, CAST(SUM(CASE WHEN held_until <= $4 THEN cost ELSE 0 END) AS \
         BIGINT) AS month, CAST(SUM(CASE WHEN held_until > $4 THEN cost ELSE 0 END) AS BIGINT) AS \
         held, CAST(SUM(CASE WHEN day >= $3 THEN unpriced_calls ELSE 0 END) AS BIGINT) AS \
         unpriced_today, CAST(SUM(unpriced_calls) AS BIGINT) AS unpriced_month FROM ai_charges \
         WHERE org_id = $1 AND day >= $2 GROUP BY provider",
    );
    let select = select
        .bind(org)
        .bind(today.first_of_month().to_string())
        .bind(today.to_string())
        .bind(now);
    let totals: Vec<Totals> = select.all().await?;
    let mut lines = lines_of(&Subject::Org, cap, today, totals.iter());
    for (name, cap) in providers {
        let own = totals.iter().filter(|totals| totals.provider == *name);
        lines.extend(lines_of(
            &Subject::Provider((*name).to_owned()),
            *cap,
            today,
            own,
        ));
    }
    Ok(lines)
}

fn lines_of<'a>(
    subject: &Subject,
    cap: Cap,
    today: Date,
    totals: impl Iterator<Item = &'a Totals> + Clone,
) -> Vec<BudgetStatus> {
    let line = |(period, limit): (Period, Usd)| {
        let in_period = |totals: &Totals| match period {
            Period::Daily => SpendTotal {
                cost: totals.today,
                unpriced_calls: totals.unpriced_today,
            },
            Period::Monthly => SpendTotal {
                cost: totals.month,
                unpriced_calls: totals.unpriced_month,
            },
        };
        let SpendTotal {
            cost: spent,
            unpriced_calls,
        } = totals.clone().map(in_period).sum();
        let held = totals.clone().map(|totals| totals.held).sum();
        BudgetStatus {
            subject: subject.clone(),
            period,
            since: period.start(today),
            limit,
            alert_at: cap.alert_at,
            spent,
            unpriced_calls,
            held,
        }
    };
    cap.limits().map(line).collect()
}

impl InstanceCap {
    /// Each org's spend counts on that org's own dates.
    pub async fn lines(&self, mut store: &Store) -> Result<Vec<BudgetStatus>> {
        let now = store.clock().now();
        let today = orgs::get(&mut &*store, self.org_id).await?.today(now);
        let select = store.sql(
            "SELECT '' AS provider, CAST(0 AS BIGINT) AS held, CAST(COALESCE(SUM(CASE WHEN day >= \
             $2 THEN cost ELSE 0 END), 0) AS BIGINT) AS today, CAST(COALESCE(SUM(cost), 0) AS \
             BIGINT) AS month, CAST(COALESCE(SUM(CASE WHEN day >= $2 THEN unpriced_calls ELSE 0 \
             END), 0) AS BIGINT) AS unpriced_today, CAST(COALESCE(SUM(unpriced_calls), 0) AS \
             BIGINT) AS unpriced_month FROM ai_charges WHERE day >= $1 AND held_until <= $3",
        );
        let select = select
            .bind(today.first_of_month().to_string())
            .bind(today.to_string());
        let totals: Totals = select.bind(now).one().await?;
        Ok(lines_of(
            &Subject::Instance,
            self.cap.0,
            today,
            std::iter::once(&totals),
        ))
    }
}

impl BudgetStatus {
    pub fn provider(&self) -> Option<&str> {
        match &self.subject {
            Subject::Provider(name) => Some(name),
            Subject::Org | Subject::Instance => None,
        }
    }

    /// Such as `daily AI budget for openai`.
    pub fn name(&self) -> String {
        let period = self.period;
        match &self.subject {
            Subject::Org => format!("{period} AI budget"),
            Subject::Provider(name) => format!("{period} AI budget for {name}"),
            Subject::Instance => format!("{period} AI budget for all orgs together"),
        }
    }

    /// Such as `$0.50 of $5.00`, with any calls at an unknown price.
    pub fn progress(&self) -> String {
        let total = SpendTotal {
            cost: self.spent,
            unpriced_calls: self.unpriced_calls,
        };
        match self.unpriced_calls {
            0 => format!("{total} of {}", self.limit),
            _ => format!("{total}, out of {}", self.limit),
        }
    }

    pub(super) fn left(&self) -> Usd {
        self.limit - self.spent
    }

    pub(super) fn spent_out(&self) -> AiError {
        let name = self.name();
        let progress = self.progress();
        let again = if self.period == Period::Daily {
            "tomorrow"
        } else {
            "next month"
        };
        self.refusal(format!(
            "The {name} has too little left for this: {progress} is spent. It starts again \
             {again}; commands and approvals still work."
        ))
    }

    pub(super) fn all_held(&self) -> AiError {
        self.refusal(format!(
            "Requests under way have reserved what is left of the {}. Try again shortly.",
            self.name()
        ))
    }

    fn refusal(&self, words: String) -> AiError {
        if self.provider().is_some() {
            AiError::ProviderBudgetExceeded(words)
        } else {
            AiError::OrgBudgetExceeded(words)
        }
    }

    pub(super) fn is_alarming(&self) -> bool {
        self.spent > Usd::ZERO && self.spent >= self.limit.percent(self.alert_at)
    }

    /// Tells the admins that it is nearly spent, or `at_cap`: each once in a period, unless the
    /// limit is changed.
    pub(super) async fn alert(
        &self,
        tx: &mut Tx,
        outbox: &Outbox,
        org: OrgId,
        provider: &str,
        at_cap: bool,
    ) -> Result<()> {
        let name = self.name();
        let progress = self.progress();
        let limit = self.limit;
        let level = if at_cap {
            "its cap".to_owned()
        } else {
            format!("{}%", self.alert_at)
        };
        let alert = format!("{name} {} {} {level}", self.since, limit.exact());
        let insert =
            tx.sql("INSERT INTO ai_alerts (org_id, alert) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        if insert.bind(org).bind(alert).run().await? == 0 {
            return Ok(());
        }
        tracing::warn!(%org, budget = name, level, "a budget is running out");
        let words = format!("The {name} has reached {level}: {progress} is spent.");
        // Another org's provider is not this one's business.
        let latest = if matches!(self.subject, Subject::Org) {
            format!(" The latest call was to {provider}.")
        } else {
            String::new()
        };
        outbox
            .tell_admins(tx, org, &format!("{words}{latest}"))
            .await
    }
}
