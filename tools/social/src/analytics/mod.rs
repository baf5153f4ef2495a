//! The daily figures that the sync stores, and the charts that are drawn from them.

pub(crate) mod chart;
pub mod hours;
pub(crate) mod snapshots;

use assent_base::error::{Error, Result};
use assent_core::files::FileId;
use assent_gate::Caller;

use super::Social;

impl Social {
    /// Draws and stores a chart if the caller is in a chat. The ids go in the result's
    /// `filesSentToChat`, where [`attached`](assent_core::files::attached) finds them.
    pub(crate) async fn chart_for_chat(
        &self,
        caller: &Caller,
        name: &str,
        chart: chart::Chart,
    ) -> Result<Vec<FileId>> {
        if caller.conversation().is_none() {
            return Ok(Vec::new());
        }
        let drawing = tokio::task::spawn_blocking(move || chart.png());
        let png = drawing.await.map_err(Error::unreadable)??;
        let file = self.files.keep(&caller.file_access(), name, &png).await?;
        Ok(vec![file.id])
    }
}
