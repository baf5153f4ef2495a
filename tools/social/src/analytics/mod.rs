//! Figures, computed from synced data alone. Where there is none, the answer says so.

pub(crate) mod chart;
pub(crate) mod snapshots;

use assent_base::error::{Error, Result};
use assent_core::files;
use assent_gate::Caller;
use serde_json::Value;

use super::Social;

impl Social {
    /// Sends a chart with the result, if the caller is in a chat.
    pub(crate) async fn illustrate(
        &self,
        caller: &Caller,
        result: Value,
        name: &str,
        chart: chart::Chart,
    ) -> Result<Value> {
        if caller.conversation().is_none() {
            return Ok(result);
        }
        let png = tokio::task::spawn_blocking(move || chart.png())
            .await
            .map_err(Error::unreadable)??;
        Ok(files::attach(
            result,
            &self.files.keep(&caller.file_access(), name, &png).await?,
        ))
    }
}
