//! `integrationList`, `integrationSchema` and `triggerTool`: the org's channels, and what their
//! networks can do.

use assent_gate::{Caller, ToolError, ToolResult, typed::NoArguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Social, channels,
    channels::ChannelSummary,
    networks::{self, FoundAccount, NetworkInfo, manual},
    posts::content::KeyValue,
};

/// The result of `integrationList`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChannelList {
    pub channels: Vec<ChannelSummary>,
}

pub(super) async fn list(
    social: Social,
    caller: Caller,
    _: NoArguments,
) -> ToolResult<ChannelList> {
    let channels = channels::all(&mut &social.store, caller.org()).await?;
    let summaries = channels.iter().map(|channel| social.describe(channel));
    Ok(ChannelList {
        channels: summaries.collect(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SchemaArgs {
    platform: String,
    is_premium: Option<bool>,
}

/// The result of `integrationSchema`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlatformRules {
    pub rules: String,
    pub max_length: u32,
    pub pictures: PictureRules,
    pub comments_and_metrics: bool,
    /// The JSON Schema of a post's settings.
    pub settings: Value,
    pub tools: Vec<LookupSummary>,
}

/// What a platform accepts of pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PictureRules {
    pub max_bytes: u64,
    pub alt_text: bool,
}

/// A look-up that `triggerTool` can run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LookupSummary {
    pub method_name: String,
    pub description: String,
    pub data_schema: Vec<LookupArgument>,
}

/// An argument that a look-up needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LookupArgument {
    pub key: String,
}

pub(super) async fn schema(_: Social, _: Caller, args: SchemaArgs) -> ToolResult<PlatformRules> {
    let manual_limit = manual::limit(&args.platform, args.is_premium == Some(true));
    let kind = if manual_limit.is_some() {
        manual::KIND
    } else {
        &args.platform
    };
    let info = networks::named(kind)?.info();
    let lookups = info.lookups.iter().map(|lookup| LookupSummary {
        method_name: lookup.method.to_owned(),
        description: lookup.about.to_owned(),
        data_schema: vec![LookupArgument {
            key: lookup.argument.to_owned(),
        }],
    });
    Ok(PlatformRules {
        rules: info.rules.to_owned(),
        max_length: manual_limit.map_or(info.max_length, |(_, limit)| limit),
        pictures: PictureRules {
            max_bytes: info.max_picture_bytes,
            alt_text: info.alt_text,
        },
        comments_and_metrics: info.reactions,
        settings: settings_schema(info),
        tools: lookups.collect(),
    })
}

fn settings_schema(info: &NetworkInfo) -> Value {
    let mut properties = Map::new();
    for setting in info.settings {
        let mut schema = json!({ "type": "string", "description": setting.about });
        if !setting.choices.is_empty() {
            schema["enum"] = json!(setting.choices);
        }
        properties.insert(setting.key.to_owned(), schema);
    }
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TriggerArgs {
    integration_id: String,
    method_name: String,
    data_schema: Vec<KeyValue>,
}

pub(super) async fn trigger(
    social: Social,
    caller: Caller,
    args: TriggerArgs,
) -> ToolResult<FoundAccount> {
    let channel = channels::find(&mut &social.store, caller.org(), &args.integration_id).await?;
    channel.check_usable()?;
    let network = channel.network()?;
    let lookup = network
        .info()
        .lookups
        .iter()
        .find(|lookup| lookup.method == args.method_name);
    let lookup = lookup.ok_or_else(|| {
        ToolError::invalid(format!(
            "{} has no such look-up; see integrationSchema",
            channel.name
        ))
    })?;
    let argument = args
        .data_schema
        .iter()
        .find(|pair| pair.key == lookup.argument);
    let argument = argument.ok_or_else(|| {
        ToolError::invalid(format!("dataSchema needs the key {}", lookup.argument))
    })?;
    network
        .look_up(
            &social.session(&channel)?,
            lookup.method,
            argument.value.trim(),
        )
        .await
        .map_err(ToolError::failed)
}
