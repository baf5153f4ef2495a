//! Tells an org's admins that a limit is running out. Each alert is sent once in a period, unless
//! the limit is changed.

use assent_base::{error::Result, language::Localized};
use assent_core::{delivery::Outbox, say, tenancy::OrgId};
use assent_store::{Reader, Tx};

use super::status::{BudgetStatus, Subject};
use crate::money::Usd;

/// How far a limit has been spent.
#[derive(Clone, Copy)]
pub enum AlertLevel {
    /// Its alert percentage has been reached.
    NearCap,
    AtCap,
}

impl AlertLevel {
    /// The level that a limit has reached, if any.
    pub fn of(status: &BudgetStatus) -> Option<Self> {
        if status.spent == Usd::ZERO || status.spent < status.limit.percent(status.alert_at) {
            None
        } else if status.unspent() == Usd::ZERO {
            Some(Self::AtCap)
        } else {
            Some(Self::NearCap)
        }
    }
}

/// Sends alerts to the admins of one org.
pub struct Alerts<'a> {
    pub outbox: &'a Outbox,
    pub org: OrgId,
    /// The provider of the cost that set the alert off.
    pub provider: &'a str,
}

impl Alerts<'_> {
    /// Sends an alert for each of these limits that has reached a level.
    pub async fn send_due(&self, tx: &mut Tx, statuses: &[BudgetStatus]) -> Result<()> {
        for status in statuses {
            if let Some(level) = AlertLevel::of(status) {
                self.send(tx, status, level).await?;
            }
        }
        Ok(())
    }

    /// Queues an alert in `tx`, unless it was sent before.
    pub async fn send(&self, tx: &mut Tx, status: &BudgetStatus, level: AlertLevel) -> Result<()> {
        let key = alert_key(status, level);
        let insert =
            tx.sql("INSERT INTO ai_alerts (org_id, alert) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        if insert.bind(self.org).bind(key).run().await? == 0 {
            return Ok(());
        }
        let budget = status.name();
        tracing::warn!(
            org = %self.org,
            budget,
            level = level_label(status, level),
            "a budget is running out"
        );
        let text = Localized::from_fn(|| self.words(status, level));
        self.outbox.tell_admins(tx, self.org, &text).await
    }

    fn words(&self, status: &BudgetStatus, level: AlertLevel) -> String {
        let budget = status.name();
        let progress = status.progress();
        let text = match level {
            AlertLevel::NearCap => say::ai::alert_near_cap(&budget, status.alert_at, &progress),
            AlertLevel::AtCap => say::ai::alert_at_cap(&budget, &progress),
        };
        // A provider's own limit names it already, and the instance's would name another org's.
        if status.subject == Subject::Org {
            return format!("{text} {}", say::ai::alert_latest_call(self.provider));
        }
        text.into()
    }
}

/// Identifies an alert in `ai_alerts`. It is not taken from the catalogue, so that rewording a
/// message does not send every alert again.
fn alert_key(status: &BudgetStatus, level: AlertLevel) -> String {
    let BudgetStatus { period, since, .. } = status;
    let subject = match &status.subject {
        Subject::Org => String::new(),
        Subject::Provider(name) => format!(" for {name}"),
        Subject::Instance => " for all orgs together".to_owned(),
    };
    let limit = status.limit.exact();
    let level = level_label(status, level);
    format!("{period} AI budget{subject} {since} {limit} {level}")
}

fn level_label(status: &BudgetStatus, level: AlertLevel) -> String {
    match level {
        AlertLevel::NearCap => format!("{}%", status.alert_at),
        AlertLevel::AtCap => "its cap".to_owned(),
    }
}
