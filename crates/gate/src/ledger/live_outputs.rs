//! The `live_outputs` table: how far each slow action's latest step has got. A row goes with its
//! action, so the last lines of a step whose node died can still be read.

use assent_base::error::Result;
use assent_store::{Reader, Sealed, Store, record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::action::{Action, ActionId};

/// What a step had printed at one moment. It holds no secret.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LiveOutput {
    pub started_at: Timestamp,
    /// How much it has printed in all.
    pub bytes: u64,
    pub last_lines: String,
    /// The call's own word on how far it has got.
    pub progress: Option<String>,
}

record! {
    struct Stored {
        step: u32,
        body: Sealed,
    }
}

fn binding(id: ActionId) -> String {
    format!("live output:{id}")
}

/// Stores the output of the step at this position, in place of any earlier one of the action.
pub async fn save(store: &Store, action: &Action, step: usize, output: &LiveOutput) -> Result<()> {
    let body = store.vault().seal(&binding(action.id), output)?;
    let mut tx = store.begin().await?;
    let upsert = tx.sql(
        "INSERT INTO live_outputs (action_id, step, body) VALUES ($1, $2, $3)
         ON CONFLICT (action_id) DO UPDATE SET step = $2, body = $3",
    );
    let upsert = upsert.bind(action.id).bind(step as u32).bind(body);
    upsert.defer().await?;
    tx.commit().await
}

/// The latest output, with its step's position.
pub async fn load(store: &Store, action: &Action) -> Result<Option<(usize, LiveOutput)>> {
    let select = store.read("SELECT step, body FROM live_outputs WHERE action_id = $1");
    let Some(Stored { step, body }) = select.bind(action.id).optional().await? else {
        return Ok(None);
    };
    let output = store.vault().open(&binding(action.id), &body)?;
    Ok(Some((step as usize, output)))
}
