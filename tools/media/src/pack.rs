//! What this pack brings to the program.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::{files::File, jobs::Runner, tenancy::OrgId};
use assent_gate::{
    Caller, Tool, ToolResult, WorkStatus,
    pack::{ModelTier, Pack, Specialist},
};
use assent_store::Tx;
use async_trait::async_trait;
use serde_json::Value;

use crate::{
    MEDIA, Media, MediaVendor, Operation, designer, generate, import, jobs, listings, work_status,
    worker,
};

const KEEP_STOCK_FINDS: Duration = Duration::from_hours(7 * 24);
const KEEP_ENDED_JOBS: Duration = Duration::from_hours(13 * 7 * 24);

#[async_trait]
impl Pack for Media {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        let mut tools = Vec::new();
        tools.extend(generate::tools(self)?);
        tools.push(import::tool(self)?.needing_no_set_up());
        tools.push(designer::tool(self)?.needing_no_set_up());
        tools.extend(listings::tools(self)?);
        Ok(tools)
    }

    async fn unconfigured_tools(&self, org: OrgId) -> Result<Vec<&'static str>> {
        let settings = self.settings(org).await?;
        let has = |wanted: fn(&MediaVendor) -> bool| settings.enabled().any(|it| wanted(it.vendor));
        let mut names = Vec::new();
        if !has(|_| true) {
            names.push("listMediaProviders");
        }
        if !has(|vendor| vendor.can(Operation::Image)) {
            names.push("generateImageTool");
        }
        if !has(|vendor| vendor.can(Operation::Video) || vendor.can(Operation::ImageToVideo)) {
            names.push("generateVideoTool");
        }
        if !has(|vendor| !vendor.stock.is_empty()) {
            names.push("stockSearch");
        }
        if !has(|vendor| !vendor.endpoints.is_empty()) {
            names.extend(["mediaStudioGenerate", "listMediaModels", "mediaJobStatus"]);
        }
        Ok(names)
    }

    fn specialists(&self) -> &'static [Specialist] {
        &[Specialist {
            owner: MEDIA,
            subject: "pictures, video, designs and files",
            model: ModelTier::Utility,
            advice: None,
        }]
    }

    async fn transcribe(&self, caller: &Caller, recording: &File) -> Option<ToolResult<String>> {
        Some(Media::transcribe(self, caller, recording).await)
    }

    fn register_jobs(&self, runner: &mut Runner) {
        runner.register::<worker::RunMediaJob>(self.clone());
    }

    async fn work_status(&self, org: OrgId, _: &str, result: &Value) -> Result<Vec<WorkStatus>> {
        let status = work_status::of(&self.store, org, result).await?;
        Ok(Vec::from_iter(status))
    }

    async fn prune(&self) -> Result<()> {
        let store = &self.store;
        let clock = store.clock();
        let has_ended = "created_at < $1 AND status IN ('completed', 'failed')";
        let jobs = store
            .prune("media_jobs", has_ended, clock.ago(KEEP_ENDED_JOBS))
            .await;
        let finds = store
            .prune("stock_finds", "found_at < $1", clock.ago(KEEP_STOCK_FINDS))
            .await;
        jobs.and(finds)
    }

    async fn hold_after_restore(&self, tx: &mut Tx, orgs: &[OrgId]) -> Result<Vec<String>> {
        for &org in orgs {
            jobs::mark_pending_as_sent(tx, org).await?;
        }
        Ok(Vec::new())
    }
}
