//! Declares the pack's read tools, and implements those that list providers, models and jobs.

use std::time::Duration;

use assent_ai::ProviderError;
use assent_base::{error::Result, text::clip};
use assent_core::tenancy::OrgId;
use assent_gate::{
    Caller, Tool, ToolError, ToolResult,
    typed::{self, NoArguments},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{
    Media, MediaVendor, Operation,
    client::ProviderClient,
    jobs::{self, MediaJob, MediaJobSummary},
    library, stock,
    template::{pick, pick_text},
    vendors::ModelListSpec,
};

const MODEL_LIST_LIFETIME: Duration = Duration::from_hours(24);
const MAX_MODELS: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ModelsArgs {
    provider: String,
    operation: Operation,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct JobStatusArgs {
    job_id: Option<String>,
    provider: Option<String>,
}

/// One item of the result of `listMediaProviders`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProviderSummary {
    /// The id by which other tools take this provider.
    pub identifier: String,
    pub name: String,
    pub capabilities: Vec<String>,
    pub note: Option<String>,
}

/// One item of the result of `listMediaModels`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MediaModel {
    pub id: String,
    /// The provider's name for it, or else its id.
    pub label: String,
}

pub fn tools(media: &Media) -> Result<[Tool; 5]> {
    let owner = crate::MEDIA;
    Ok([
        typed::read(
            media,
            "filesSearch",
            owner,
            "Find files in the library and in this conversation, newest first, with where each \
             came from.",
            library::search,
        )?
        .needing_no_set_up(),
        typed::read(
            media,
            "stockSearch",
            owner,
            "Search stock photos or videos. uploadFromUrlTool imports one by its url, and keeps \
             its credit.",
            stock::search,
        )?,
        typed::read(
            media,
            "listMediaProviders",
            owner,
            "List the org's media providers, and what each can do.",
            list_providers,
        )?,
        typed::read(
            media,
            "listMediaModels",
            owner,
            "List a media provider's models for one operation.",
            list_models,
        )?,
        typed::read(
            media,
            "mediaJobStatus",
            owner,
            "Show one media job, or a provider's newest 30.",
            job_status,
        )?,
    ])
}

async fn list_providers(
    media: Media,
    caller: Caller,
    _: NoArguments,
) -> ToolResult<Vec<ProviderSummary>> {
    let settings = media.settings(caller.org()).await?;
    let summaries = settings.enabled().map(|provider| ProviderSummary {
        identifier: provider.vendor.id.clone(),
        name: provider.vendor.name.clone(),
        capabilities: provider.vendor.capabilities(),
        note: provider.vendor.note.clone(),
    });
    Ok(summaries.collect())
}

async fn list_models(
    media: Media,
    caller: Caller,
    args: ModelsArgs,
) -> ToolResult<Vec<MediaModel>> {
    media
        .models(caller.org(), &args.provider, args.operation)
        .await
}

async fn job_status(
    media: Media,
    caller: Caller,
    args: JobStatusArgs,
) -> ToolResult<Vec<MediaJobSummary>> {
    let mut store = &media.store;
    let unless_blank = |typed: Option<String>| typed.filter(|typed| !typed.trim().is_empty());
    if let Some(typed) = unless_blank(args.job_id) {
        let missing =
            || ToolError::not_found(format!("there is no media job {}", clip(&typed, 40)));
        let id = typed.parse().map_err(|_| missing())?;
        let job = jobs::find(&mut store, caller.org(), id).await?;
        return Ok(vec![job.ok_or_else(missing)?.summary()]);
    }
    let Some(typed) = unless_blank(args.provider) else {
        return Err(ToolError::invalid("give jobId or provider"));
    };
    let vendor = MediaVendor::named(&typed)?;
    let recent = jobs::recent(&mut store, caller.org(), Some(&vendor.id)).await?;
    Ok(recent.iter().map(MediaJob::summary).collect())
}

impl Media {
    /// A provider's models for one operation: its own list if that can be fetched, or else those
    /// that assent knows of.
    pub async fn models(
        &self,
        org: OrgId,
        provider: &str,
        operation: Operation,
    ) -> ToolResult<Vec<MediaModel>> {
        let settings = self.settings(org).await?;
        let client = &settings.usable(provider)?.client;
        let vendor = client.vendor;
        let Some(endpoint) = vendor.endpoints_for(operation).next() else {
            return Err(vendor.unsupported(operation).into());
        };
        if let Some(spec) = &endpoint.listing {
            let query = operation.to_string();
            let fetch = fetch_models(client, spec);
            let listed = self
                .model_lists
                .get(&self.store, client, &query, MODEL_LIST_LIFETIME, fetch)
                .await;
            if let Ok(models) = listed
                && !models.is_empty()
            {
                return Ok(models);
            }
        }
        let known = vendor.models(operation).map(|id| MediaModel {
            id: id.clone(),
            label: id.clone(),
        });
        Ok(known.collect())
    }
}

async fn fetch_models(
    client: &ProviderClient,
    spec: &ModelListSpec,
) -> Result<Vec<MediaModel>, ProviderError> {
    let response = client.get(&spec.path).await?;
    let is_wanted = |id: &String| {
        spec.only
            .iter()
            .any(|pattern| WildMatch::new(pattern).matches(id))
    };
    let models = pick(&response, &spec.items).into_iter().filter_map(|item| {
        let id = pick_text(item, &spec.id).filter(is_wanted)?;
        let label = pick_text(item, &spec.label).unwrap_or_else(|| id.clone());
        Some(MediaModel { id, label })
    });
    Ok(models.take(MAX_MODELS).collect())
}
