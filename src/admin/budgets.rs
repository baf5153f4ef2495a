//! Caps on what an org spends on models, in all or at one provider.

use assent_ai::{
    budget,
    budget::{CapChange, Period},
};
use assent_store::Tx;

use super::{context::Admin, error::AdminResult};

/// Changes a provider's cap, or the org's if none is named. What `change` leaves out stays as it
/// is.
pub async fn set_cap(
    admin: &Admin<'_>,
    provider: Option<&str>,
    change: CapChange,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    budget::set_cap(admin.store, admin.org.id, by, provider, change).await?;
    Ok(())
}

/// Puts a whole new cap in place of a provider's or the org's, or with `None` removes that.
pub async fn replace_cap_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    provider: Option<&str>,
    cap: Option<CapChange>,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    budget::replace_cap_in(tx, admin.org.id, by, provider, cap).await?;
    Ok(())
}

/// Removes the cap for one period, or for both.
pub async fn remove_cap(
    admin: &Admin<'_>,
    provider: Option<&str>,
    period: Option<Period>,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    budget::remove_cap(admin.store, admin.org.id, by, provider, period).await?;
    Ok(())
}
