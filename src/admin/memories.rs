//! What the agent remembers. It is added only by a write with its YES.

use assent_memory::memories::{self, Memory};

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
