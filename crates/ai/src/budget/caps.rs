//! Setting and removing the cap of an org, of one of its providers, or of the whole instance.

use assent_base::error::{Error, Result};
use assent_core::{audit, audit::Actor, tenancy::OrgId};
use assent_store::{Json, Reader, Signal, Store, Tx, record};
use serde_json::json;

use crate::settings::{AiSettings, Cap, CapChange, Period, change_in};

record! {
    /// A cap on all orgs together. It never refuses a call, and only sends alerts.
    #[derive(Clone, Debug)]
    pub struct InstanceCap {
        /// The org whose admins get the alerts.
        pub org_id: OrgId,
        pub cap: Json<Cap>,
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

/// Removes the limit of one `period`, or with `None` both limits, from the cap of the org or of one
/// of its providers.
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
    let mut tx = store.begin().await?;
    let settings = edit_cap_in(&mut tx, org, actor, provider, edit).await?;
    tx.commit().await?;
    Ok(settings)
}

/// Puts a whole new cap in place of the org's or a provider's, or with `None` removes that.
pub async fn replace_cap_in(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    provider: Option<&str>,
    to: Option<CapChange>,
) -> Result<AiSettings> {
    let none = Cap::default();
    let cap = to.map_or(Ok(none), |change| none.with(change))?;
    edit_cap_in(tx, org, actor, provider, |_| Ok(cap)).await
}

async fn edit_cap_in(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    provider: Option<&str>,
    edit: impl FnOnce(Cap) -> Result<Cap>,
) -> Result<AiSettings> {
    change_in(tx, org, actor, "budget.changed", |settings| {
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

    /// Sets the instance's cap. Only the operator may do this.
    pub async fn set(store: &Store, alerted_org: OrgId, to: CapChange) -> Result<()> {
        let cap = Self::load(store)
            .await?
            .map(|instance| instance.cap.0)
            .unwrap_or_default();
        Self::save(store, alerted_org, cap.with(to)?).await
    }

    /// Removes the limit of one `period`, or with `None` both. Only the operator may do this.
    pub async fn remove(store: &Store, period: Option<Period>) -> Result<()> {
        let Self { org_id, cap } = Self::load(store)
            .await?
            .ok_or_else(|| Error::not_found("the instance has no budget"))?;
        Self::save(store, org_id, cap.0.without(period)).await
    }

    async fn save(store: &Store, alerted_org: OrgId, cap: Cap) -> Result<()> {
        let mut tx = store.begin().await?;
        let detail = json!({"instance": true, "cap": cap});
        audit::record(
            &mut tx,
            alerted_org,
            Actor::Operator,
            "budget.changed",
            detail,
        )
        .await?;
        tx.sql("DELETE FROM ai_instance_cap").run().await?;
        if cap.is_set() {
            tx.sql("INSERT INTO ai_instance_cap (id, org_id, cap) VALUES (1, $1, $2)")
                .bind(alerted_org)
                .bind(Json(cap))
                .run()
                .await?;
        }
        tx.signal(Signal::Settings).await?;
        tx.commit().await
    }
}
