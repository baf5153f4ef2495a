//! Turns a request as it was made into the exact request that will be shown and sent.

use std::collections::BTreeMap;

use assent_core::files::{self, FileKind, clean_folder, spell_size};
use assent_gate::{Caller, ToolError, ToolResult};
use serde_json::json;
use url::Url;

use super::{
    Media, Operation, ended,
    parameters::{check_input, check_name, result_count},
    request::{InputFile, MAX_INPUT_BYTES, MediaRequest, ResolvedRequest},
    settings::MediaProvider,
    template::{self, Values},
    vendors::{FileEncoding, MediaEndpoint},
};

const MAX_FILES: usize = 8;
const MAX_FOLDER_CHARS: usize = 500;

impl Media {
    /// Fills in the org's defaults, finds the files and works out the price. It refuses what the
    /// provider would be sure to refuse.
    pub(super) async fn resolve(
        &self,
        caller: &Caller,
        asked: MediaRequest,
    ) -> ToolResult<ResolvedRequest> {
        let operation = match asked.operation {
            Operation::Video if asked.files.contains_key("image") => Operation::ImageToVideo,
            operation => operation,
        };
        let settings = self.settings(caller.org()).await?;
        let provider = match &asked.provider {
            Some(typed) => settings.usable(typed)?,
            None => settings.default_for(operation)?,
        };
        let model = choose_model(provider, operation, asked.model)?;
        if let Some(why) = ended::model(&provider.vendor.id, &model) {
            return Err(ToolError::not_configured(why));
        }
        let endpoint = provider.vendor.endpoint(operation, &model)?;
        let input = with_preferred_input(provider, operation, asked.input);
        check_input(&input)?;
        if asked.files.len() > MAX_FILES || asked.folder.chars().count() > MAX_FOLDER_CHARS {
            return Err(ToolError::invalid(format!(
                "at most {MAX_FILES} files, and {MAX_FOLDER_CHARS} characters for the folder"
            )));
        }
        let mut files = BTreeMap::new();
        for (field, typed) in asked.files {
            check_name(&field)?;
            let file = self.resolve_file(caller, endpoint, &field, &typed).await?;
            files.insert(field, file);
        }
        let count = result_count(&input)?;
        let rate = provider.rate(operation, &model, &input);
        let mut request = ResolvedRequest {
            provider: provider.vendor.id.clone(),
            model_provider: provider.model_provider.clone(),
            operation,
            model,
            input,
            files,
            folder: clean_folder(&asked.folder),
            count,
            cost: rate.price,
        };
        check_complete(&request, endpoint)?;
        if endpoint.needs_webhook && self.public_url.is_none() {
            let provider = &request.provider;
            return Err(ToolError::not_configured(format!(
                "{provider} calls back, so it needs ASSENT_PUBLIC_URL"
            )));
        }
        let access = caller.file_access();
        let length = self.result_length(&request, endpoint, &access).await?;
        request.cost = rate.cost_of(length).times(count);
        Ok(request)
    }

    async fn resolve_file(
        &self,
        caller: &Caller,
        endpoint: &MediaEndpoint,
        field: &str,
        typed: &str,
    ) -> ToolResult<InputFile> {
        if let Some(url) = Url::parse(typed.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            assent_base::egress::check_public(&url).map_err(ToolError::invalid)?;
            return Ok(InputFile::Url(url));
        }
        let file = files::find(&mut &self.store, &caller.file_access(), typed).await?;
        if matches!(field, "image" | "mask") && file.kind() != FileKind::Image {
            return Err(ToolError::invalid(format!("{file} is not a picture")));
        }
        if endpoint.files == FileEncoding::Link && self.public_url.is_none() {
            return Err(ToolError::not_configured(
                "this provider fetches files by link, so it needs ASSENT_PUBLIC_URL",
            ));
        }
        if endpoint.files != FileEncoding::Link && file.size > MAX_INPUT_BYTES {
            let limit = spell_size(MAX_INPUT_BYTES.into());
            return Err(ToolError::invalid(format!(
                "{file} is over the {limit} that a provider is sent"
            )));
        }
        Ok(InputFile::Stored {
            id: file.id,
            shown: file.to_string(),
        })
    }
}

fn choose_model(
    provider: &MediaProvider,
    operation: Operation,
    typed: Option<String>,
) -> ToolResult<String> {
    let vendor = provider.vendor;
    if !vendor.can(operation) {
        return Err(vendor.unsupported(operation).into());
    }
    let typed = typed
        .map(|model| model.trim().to_owned())
        .filter(|model| !model.is_empty());
    typed
        .or_else(|| provider.model(operation).cloned())
        .ok_or_else(|| {
            let id = &vendor.id;
            ToolError::not_configured(format!(
                "{id} has no usual model: name one, or run `assent media set {id} {operation} \
                 --model M`"
            ))
        })
}

/// The org's standing inputs with the caller's put over them. A null or blank input is dropped.
fn with_preferred_input(provider: &MediaProvider, operation: Operation, given: Values) -> Values {
    let mut input = match provider.preferences.get(&operation) {
        Some(preference) => preference.input.clone(),
        None => Values::new(),
    };
    input.extend(given);
    input.retain(|_, value| {
        let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
        !value.is_null() && !is_blank
    });
    input
}

/// Fails if the request lacks an input that its operation or its endpoint needs.
fn check_complete(request: &ResolvedRequest, endpoint: &MediaEndpoint) -> ToolResult<()> {
    let mut values = endpoint.defaults.clone();
    values.extend(request.input.clone());
    values.insert("model".to_owned(), json!(request.model));
    let is_given = |name: &str| {
        values.contains_key(name) || request.files.contains_key(name.trim_end_matches("_type"))
    };
    let placeholders = endpoint.placeholders();
    let mut needed = request.operation.needs().to_vec();
    needed.extend(placeholders.iter().map(String::as_str));
    if let Some(missing) = needed.into_iter().find(|name| !is_given(name)) {
        let ResolvedRequest {
            provider,
            operation,
            ..
        } = request;
        let how = match missing {
            "image" | "mask" | "audio" => "in mediaInputs".to_owned(),
            "prompt" => "in input".to_owned(),
            _ => format!(
                "in input; `assent media set {provider} {operation} --input {missing}=…` \
                 sets it for every call"
            ),
        };
        return Err(ToolError::invalid(format!(
            "{provider} needs {missing}, {how}"
        )));
    }
    template::fill_path(&endpoint.path, &values).map_err(ToolError::invalid)?;
    Ok(())
}
