//! What the agent remembers. It is added only by a write with its YES.

use assent_memory::{
    Scope,
    memories::{self, Memory},
};

use super::{context::Admin, error::AdminResult};

/// Removes any memory of the org, a person's own too.
pub async fn remove(admin: &Admin<'_>, id: &str) -> AdminResult<Memory> {
    let by = admin.authorize()?;
    let mut tx = admin.store.begin().await?;
    let memory = memories::find(&mut tx, admin.org.id, id).await?;
    memories::remove(&mut tx, by, &memory).await?;
    tx.commit().await?;
    Ok(memory)
}

/// Removes a memory if it is the member's own, which no rule can make them keep. Returns whether it
/// was. Any other is forgotten through the gate.
pub async fn forget_own(admin: &Admin<'_>, id: &str) -> AdminResult<bool> {
    let mut tx = admin.store.begin().await?;
    let memory = memories::find(&mut tx, admin.org.id, id).await?;
    let own = admin.acting_member().map(|it| Scope::Person(it.id));
    if own.as_ref() != Some(&memory.scope) {
        return Ok(false);
    }
    memories::remove(&mut tx, admin.actor(), &memory).await?;
    tx.commit().await?;
    Ok(true)
}
