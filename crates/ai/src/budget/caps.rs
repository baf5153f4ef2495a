//! The caps that an org, one of its providers or the whole instance can have.

use assent_base::error::{Error, Result};
use assent_core::{audit, audit::Actor, tenancy::OrgId};
use assent_store::{Json, Reader, Signal, Store, record};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{AiSettings, Usd, settings::change};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cap {
    pub daily: Option<Usd>,
    pub monthly: Option<Usd>,
    /// The percentage at which admins are told.
    pub alert_at: u32,
}

/// What to set. The rest stays as it is.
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

record! {
    /// A cap on all orgs together. It only alerts, and tells the admins of the org that the operator names.
    #[derive(Clone, Debug)]
    pub struct InstanceCap {
        pub org_id: OrgId,
        pub cap: Json<Cap>,
    }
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
    pub fn limits(self) -> impl Iterator<Item = (Period, Usd)> {
        let limits = [(Period::Daily, self.daily), (Period::Monthly, self.monthly)];
        limits
            .into_iter()
            .filter_map(|(period, limit)| Some((period, limit?)))
    }

    pub fn is_set(self) -> bool {
        self.limits().next().is_some()
    }

    fn with(self, change: CapChange) -> Result<Self> {
        let daily = change.daily.or(self.daily);
        let monthly = change.monthly.or(self.monthly);
        let cap = Self {
            daily,
            monthly,
            alert_at: change.alert_at.unwrap_or(self.alert_at),
        };
        match cap.alert_at {
            _ if !cap.is_set() => Err(Error::invalid(
                "a budget needs --daily or --monthly, in US dollars",
            )),
            1..=100 => Ok(cap),
            _ => Err(Error::invalid("the alert is at a percentage from 1 to 100")),
        }
    }

    /// With no `period`, both go.
    fn without(self, period: Option<Period>) -> Self {
        let daily = self.daily.filter(|_| period == Some(Period::Monthly));
        Self {
            daily,
            monthly: self.monthly.filter(|_| period == Some(Period::Daily)),
            ..self
        }
    }
}

impl Period {
    pub fn start(self, today: Date) -> Date {
        match self {
            Self::Daily => today,
            Self::Monthly => today.first_of_month(),
        }
    }
}

/// Sets the org's cap, or that of one of its providers.
pub async fn set_cap(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    provider: Option<&str>,
    to: CapChange,
) -> Result<AiSettings> {
    edit_cap(store, org, actor, provider, |cap| cap.with(to)).await
}

pub async fn remove_cap(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    provider: Option<&str>,
    period: Option<Period>,
) -> Result<AiSettings> {
    edit_cap(store, org, actor, provider, |cap| Ok(cap.without(period))).await
}

async fn edit_cap(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    provider: Option<&str>,
    edit: impl FnOnce(Cap) -> Result<Cap>,
) -> Result<AiSettings> {
    change(store, org, actor, "budget.changed", |settings| {
        let cap = match provider {
            Some(name) => &mut settings.provider_mut(name)?.cap,
            None => &mut settings.cap,
        };
        *cap = edit(*cap)?;
        Ok(json!({"provider": provider, "cap": cap}))
    })
    .await
}

impl InstanceCap {
    pub async fn load(store: &Store) -> Result<Option<Self>> {
        store.read("SELECT * FROM ai_instance_cap").optional().await
    }

    /// For the operator alone.
    pub async fn set(store: &Store, told: OrgId, to: CapChange) -> Result<()> {
        let cap = Self::load(store)
            .await?
            .map(|instance| instance.cap.0)
            .unwrap_or_default();
        Self::save(store, told, cap.with(to)?).await
    }

    /// For the operator alone.
    pub async fn remove(store: &Store, period: Option<Period>) -> Result<()> {
        let Self { org_id, cap } = Self::load(store)
            .await?
            .ok_or_else(|| Error::not_found("the instance has no budget"))?;
        Self::save(store, org_id, cap.0.without(period)).await
    }

    async fn save(store: &Store, told: OrgId, cap: Cap) -> Result<()> {
        let mut tx = store.begin().await?;
        audit::record(
            &mut tx,
            told,
            Actor::Operator,
            "budget.changed",
            json!({"instance": true, "cap": cap}),
        )
        .await?;
        tx.sql("DELETE FROM ai_instance_cap").run().await?;
        if cap.is_set() {
            tx.sql("INSERT INTO ai_instance_cap (id, org_id, cap) VALUES (1, $1, $2)")
                .bind(told)
                .bind(Json(cap))
                .run()
                .await?;
        }
        tx.signal(Signal::Settings).await?;
        tx.commit().await
    }
}
