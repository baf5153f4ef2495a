//! `integrationList`, `integrationSchema` and `triggerTool`

use assent_gate::{Caller, ToolError, ToolResult, typed::NoArguments};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Social, channels,
    networks::{self, manual},
    posts::content::KeyValue,
};

pub async fn list(social: Social, caller: Caller, _: NoArguments) -> ToolResult<Value> {
    let channels = channels::all(&mut &social.store, caller.org()).await?;
    Ok(
        json!({ "channels": Vec::from_iter(channels.iter().map(|channel| social.describe(channel))) }),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SchemaArgs {
    platform: String,
    is_premium: Option<bool>,
}

pub async fn schema(_: Social, _: Caller, args: SchemaArgs) -> ToolResult<Value> {
    let by_hand = manual::limit(&args.platform, args.is_premium == Some(true));
    let about = networks::named(if by_hand.is_some() {
        manual::KIND
    } else {
        &args.platform
    })?
    .info();
    let settings = about.settings.iter().map(|setting| {
        let mut schema = json!({ "type": "string", "description": setting.about });
        if !setting.choices.is_empty() {
            schema["enum"] = json!(setting.choices);
        }
        (setting.key.to_owned(), schema)
    });
    let lookups = about.lookups.iter().map(|lookup| {
        json!({ "methodName": lookup.method, "description": lookup.about, "dataSchema": [{ "key": lookup.argument }] })
    });
    Ok(json!({
        "rules": about.rules,
        "maxLength": by_hand.map_or(about.max_length, |(_, limit)| limit),
        "pictures": { "maxBytes": about.max_picture_bytes, "altText": about.alt_text },
        "commentsAndMetrics": about.reactions,
        "settings": { "type": "object", "properties": Map::from_iter(settings), "additionalProperties": false },
        "tools": Vec::from_iter(lookups),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TriggerArgs {
    integration_id: String,
    method_name: String,
    data_schema: Vec<KeyValue>,
}

pub async fn trigger(social: Social, caller: Caller, args: TriggerArgs) -> ToolResult<Value> {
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
