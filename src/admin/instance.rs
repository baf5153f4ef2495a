//! Settings that span all orgs. The caller must know that it is the operator who asks.

use assent_agent::templates;
use assent_ai::{
    budget::{CapChange, InstanceCap, Period},
    prompts,
    prompts::PromptKind,
};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_gate::pack::Inventory;
use assent_store::Store;

use super::error::AdminResult;

/// Changes the cap on all orgs together, which only alerts the admins of `alerted`. What `change`
/// leaves out stays as it is.
pub async fn set_cap(store: &Store, alerted: OrgId, change: CapChange) -> AdminResult<()> {
    Ok(InstanceCap::set(store, alerted, change).await?)
}

/// Like [`set_cap`], but a period that `change` leaves out loses its cap.
pub async fn replace_cap(store: &Store, alerted: OrgId, change: CapChange) -> AdminResult<()> {
    if change.daily.is_some() || change.monthly.is_some() {
        set_cap(store, alerted, change).await?;
    }
    for (period, limit) in [
        (Period::Daily, change.daily),
        (Period::Monthly, change.monthly),
    ] {
        if limit.is_none() && has_cap(store, period).await? {
            remove_cap(store, Some(period)).await?;
        }
    }
    Ok(())
}

/// Removes the cap for one period, or for both.
pub async fn remove_cap(store: &Store, period: Option<Period>) -> AdminResult<()> {
    Ok(InstanceCap::remove(store, period).await?)
}

async fn has_cap(store: &Store, period: Period) -> AdminResult<bool> {
    let instance = InstanceCap::load(store).await?;
    Ok(instance.is_some_and(|instance| instance.cap.0.limits().any(|(set, _)| set == period)))
}

/// Saves the prompt or template that applies to every org without one of its own.
pub async fn save_prompt(
    store: &Store,
    inventory: &Inventory,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> AdminResult<()> {
    Ok(templates::save(store, inventory, None, Actor::Operator, kind, name, text).await?)
}

pub async fn remove_prompt(store: &Store, kind: PromptKind, name: &str) -> AdminResult<()> {
    Ok(prompts::remove(store, None, Actor::Operator, kind, name).await?)
}
