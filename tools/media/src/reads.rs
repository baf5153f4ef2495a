//! The tools that list providers, models and jobs.

use std::time::Duration;

use assent_ai::ProviderError;
use assent_base::{error::Result, text::clip};
use assent_core::tenancy::OrgId;
use assent_gate::{Caller, Effect, Read, Spec, Tool, ToolError, ToolResult, parse_args};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::{
    Media, MediaVendor, Operation,
    connection::Connection,
    jobs, library, stock,
    template::{pick, pick_text},
    vendors::Listing,
};

const LIST_LIFETIME: Duration = Duration::from_hours(24);
const MAX_MODELS: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Models {
    provider: String,
    operation: Operation,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Jobs {
    job_id: Option<String>,
    provider: Option<String>,
}

pub fn tools(media: &Media) -> Result<[Tool; 5]> {
    let search = "Find files in the library and in this conversation, newest first, with where \
                  each came from.";
    let stock = "Search stock photos or videos. uploadFromUrlTool imports one by its url, and \
                 keeps its credit.";
    Ok([
        tool(media, "filesSearch", search, library::search)?,
        tool(media, "stockSearch", stock, stock::search)?,
        tool(
            media,
            "listMediaProviders",
            "List the org's media providers, and what each can do.",
            providers,
        )?,
        tool(
            media,
            "listMediaModels",
            "List a media provider's models for one operation.",
            models,
        )?,
        tool(
            media,
            "mediaJobStatus",
            "Show one media job, or a provider's newest 30.",
            job_status,
        )?,
    ])
}

fn tool<Args, Answer>(
    media: &Media,
    name: &str,
    about: &str,
    read: fn(Media, Caller, Args) -> Answer,
) -> Result<Tool>
where
    Args: DeserializeOwned + JsonSchema + Send + 'static,
    Answer: Future<Output = ToolResult<Value>> + Send + 'static,
{
    Tool::new(
        Spec::of::<Args>(name, crate::MEDIA, about),
        Effect::Read(Box::new(Reading(media.clone(), read))),
    )
}

struct Reading<Args, Answer>(Media, fn(Media, Caller, Args) -> Answer);

#[async_trait]
impl<Args: DeserializeOwned + Send, Answer: Future<Output = ToolResult<Value>> + Send> Read
    for Reading<Args, Answer>
{
    async fn read(&self, caller: &Caller, args: Value) -> ToolResult<Value> {
        self.1(self.0.clone(), caller.clone(), parse_args(&args)?).await
    }
}

async fn providers(media: Media, caller: Caller, _: Nothing) -> ToolResult<Value> {
    let setup = media.settings(caller.org()).await?;
    let listed = setup.enabled().map(|provider| {
        let vendor = provider.vendor;
        json!({ "identifier": vendor.id, "name": vendor.name, "capabilities": vendor.capabilities(), "note": vendor.note })
    });
    Ok(listed.collect())
}

async fn models(
    media: Media,
    caller: Caller,
    Models {
        provider,
        operation,
    }: Models,
) -> ToolResult<Value> {
    media
        .models(caller.org(), &provider, operation)
        .await
        .map(Value::Array)
}

async fn job_status(media: Media, caller: Caller, args: Jobs) -> ToolResult<Value> {
    let mut store = &media.store;
    let given = |typed: Option<String>| typed.filter(|typed| !typed.trim().is_empty());
    let found = match (given(args.job_id), given(args.provider)) {
        (Some(typed), _) => {
            let missing =
                || ToolError::not_found(format!("there is no media job {}", clip(&typed, 40)));
            vec![
                jobs::find(
                    &mut store,
                    caller.org(),
                    typed.parse().map_err(|_| missing())?,
                )
                .await?
                .ok_or_else(missing)?,
            ]
        }
        (None, Some(typed)) => {
            jobs::recent(
                &mut store,
                caller.org(),
                Some(&MediaVendor::named(&typed)?.id),
            )
            .await?
        }
        (None, None) => return Err(ToolError::invalid("give jobId or provider")),
    };
    Ok(found.iter().map(jobs::MediaJob::to_json).collect())
}

impl Media {
    /// Each model's `id` and `label`: the provider's own list if it can be had, or else the
    /// table's.
    pub async fn models(
        &self,
        org: OrgId,
        provider: &str,
        operation: Operation,
    ) -> ToolResult<Vec<Value>> {
        let setup = self.settings(org).await?;
        let to = &setup.usable(provider)?.connection;
        let row = to
            .vendor
            .endpoints_for(operation)
            .next()
            .ok_or_else(|| to.vendor.unable(operation))?;
        if let Some(listing) = &row.listing
            && let Ok(live) = self
                .remembered(
                    (to, &operation.to_string()),
                    LIST_LIFETIME,
                    list(to, listing),
                )
                .await
            && !live.is_empty()
        {
            return Ok(live);
        }
        Ok(to
            .vendor
            .models(operation)
            .map(|id| json!({ "id": id, "label": id }))
            .collect())
    }
}

async fn list(to: &Connection, listing: &Listing) -> Result<Vec<Value>, ProviderError> {
    let answer = to.get(&listing.path).await?;
    let models = pick(&answer, &listing.items).into_iter().filter_map(|item| {
        let is_wanted = |id: &String| listing.only.iter().any(|pattern| WildMatch::new(pattern).matches(id));
        let id = pick_text(item, &listing.id).filter(is_wanted)?;
        Some(json!({ "id": id, "label": pick_text(item, &listing.label).as_ref().unwrap_or(&id) }))
    });
    Ok(models.take(MAX_MODELS).collect())
}
