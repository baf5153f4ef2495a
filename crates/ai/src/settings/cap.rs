//! Limits on spending.

use assent_base::error::{Error, Result};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::money::Usd;

/// A daily and a monthly limit on spending. Either may be absent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cap {
    pub daily: Option<Usd>,
    pub monthly: Option<Usd>,
    /// The percentage of a limit at which admins are alerted.
    pub alert_at: u32,
}

/// What to set on a cap. Whatever is `None` stays as it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct CapChange {
    pub daily: Option<Usd>,
    pub monthly: Option<Usd>,
    pub alert_at: Option<u32>,
}

/// By the org's own calendar.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    strum::Display,
    clap::ValueEnum,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Period {
    Daily,
    Monthly,
}

impl Default for Cap {
    fn default() -> Self {
        Self {
            daily: None,
            monthly: None,
            alert_at: 80,
        }
    }
}

impl Cap {
    /// The limits that are set.
    pub fn limits(self) -> impl Iterator<Item = (Period, Usd)> {
        let limits = [(Period::Daily, self.daily), (Period::Monthly, self.monthly)];
        limits
            .into_iter()
            .filter_map(|(period, limit)| Some((period, limit?)))
    }

    pub fn is_set(self) -> bool {
        self.limits().next().is_some()
    }

    /// Applies a change, which must leave at least one limit set.
    pub(crate) fn with(self, change: CapChange) -> Result<Self> {
        let cap = Self {
            daily: change.daily.or(self.daily),
            monthly: change.monthly.or(self.monthly),
            alert_at: change.alert_at.unwrap_or(self.alert_at),
        };
        if !cap.is_set() {
            return Err(Error::invalid(
                "a budget needs an amount, in US dollars a day or US dollars a month (on the \
                 command line: --daily or --monthly)",
            ));
        }
        if !(1..=100).contains(&cap.alert_at) {
            return Err(Error::invalid("the alert is at a percentage from 1 to 100"));
        }
        Ok(cap)
    }

    /// Removes the limit of one period, or with `None` both limits.
    pub(crate) fn without(self, period: Option<Period>) -> Self {
        match period {
            Some(Period::Daily) => Self {
                daily: None,
                ..self
            },
            Some(Period::Monthly) => Self {
                monthly: None,
                ..self
            },
            None => Self {
                daily: None,
                monthly: None,
                ..self
            },
        }
    }
}

impl Period {
    /// The first day of the period that `today` is in.
    pub fn start(self, today: Date) -> Date {
        match self {
            Self::Daily => today,
            Self::Monthly => today.first_of_month(),
        }
    }
}
