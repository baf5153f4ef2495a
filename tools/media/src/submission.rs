//! Builds the HTTP request that starts a job at a provider. Nothing here is billed.

use std::{collections::BTreeMap, time::Duration};

use assent_ai::{ProviderError, ProviderErrorKind};
use assent_core::files::extension;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::{Method, header};
use reqwest::{
    RequestBuilder,
    multipart::{Form, Part},
};
use serde_json::{Value, json};
use url::Url;

use super::{
    client::ProviderClient,
    template::{self, Values},
    vendors::{BodyFormat, FileEncoding, MediaEndpoint},
};

/// Some providers answer only when the picture is done.
const TIMEOUT: Duration = Duration::from_mins(8);

/// A file for a provider to work on.
pub enum InputData {
    Bytes { media_type: String, bytes: Bytes },
    Link(Url),
}

/// Everything that goes into one request to an endpoint, with its files at hand.
pub struct Submission<'a> {
    pub endpoint: &'a MediaEndpoint,
    pub model: &'a str,
    pub input: &'a Values,
    pub files: BTreeMap<String, InputData>,
    pub webhook: Option<Url>,
}

impl Submission<'_> {
    pub async fn build(self, client: &ProviderClient) -> Result<RequestBuilder, ProviderError> {
        let endpoint = self.endpoint;
        let placeholders = endpoint.placeholders();
        let mut values = endpoint.defaults.clone();
        values.extend(self.input.clone());
        for (name, file) in &self.files {
            values.insert(name.clone(), self.file_value(client, name, file).await?);
        }
        // Inputs that no placeholder takes are added to the body under their own names.
        let other_inputs: Vec<_> = values
            .clone()
            .into_iter()
            .filter(|(name, _)| !placeholders.contains(name))
            .collect();
        values.insert("model".to_owned(), json!(self.model));
        for (name, file) in &self.files {
            if let InputData::Bytes { media_type, .. } = file {
                values.insert(format!("{name}_type"), json!(media_type));
            }
        }

        let path = template::fill_path(&endpoint.path, &values)
            .map_err(|why| ProviderError::new(ProviderErrorKind::Refused, why))?;
        let mut request = client.request(Method::POST, &path)?.timeout(TIMEOUT);
        for (name, value) in &endpoint.headers {
            request = request.header(name, value);
        }
        let mut body = template::fill_json(&endpoint.body, &values);
        for (name, value) in other_inputs {
            template::put(&mut body, &format!("{}.{name}", endpoint.rest), value);
        }
        if let Some((field, url)) = endpoint.webhook.as_ref().zip(self.webhook.as_ref()) {
            match field.strip_prefix('?') {
                Some(parameter) => request = request.query(&[(parameter, url.as_str())]),
                None => template::put(&mut body, field, json!(url)),
            }
        }
        match endpoint.format {
            BodyFormat::Json => Ok(request.json(&body)),
            BodyFormat::Form | BodyFormat::File => self.with_raw_files(request, &body),
        }
    }

    /// The value that stands for a file in the body. In a body that is not JSON it is `[name]`,
    /// which marks where the bytes go; no input can look like that.
    async fn file_value(
        &self,
        client: &ProviderClient,
        name: &str,
        file: &InputData,
    ) -> Result<Value, ProviderError> {
        Ok(match (file, self.endpoint.files) {
            (InputData::Link(url), _) => json!(url),
            _ if self.endpoint.format != BodyFormat::Json => json!([name]),
            (InputData::Bytes { bytes, .. }, FileEncoding::Base64) => {
                json!(BASE64_STANDARD.encode(bytes))
            }
            (InputData::Bytes { media_type, bytes }, FileEncoding::Hedra) => {
                upload_to_hedra(client, media_type, bytes).await?
            }
            (InputData::Bytes { media_type, bytes }, _) => {
                json!(format!(
                    "data:{media_type};base64,{}",
                    BASE64_STANDARD.encode(bytes)
                ))
            }
        })
    }

    /// Sends `body` as a multipart form, or as one file with the other fields in the query.
    fn with_raw_files(
        &self,
        mut request: RequestBuilder,
        body: &Value,
    ) -> Result<RequestBuilder, ProviderError> {
        let mut form = Form::new();
        let is_form = self.endpoint.format == BodyFormat::Form;
        for (field, value) in body.as_object().into_iter().flatten() {
            let text = template::text(value).unwrap_or_else(|| value.to_string());
            match value[0].as_str().and_then(|name| self.files.get(name)) {
                Some(InputData::Bytes { media_type, bytes }) if is_form => {
                    form = form.part(field.clone(), part(media_type, bytes)?);
                }
                Some(InputData::Bytes { media_type, bytes }) => {
                    request = request
                        .header(header::CONTENT_TYPE, media_type)
                        .body(bytes.clone());
                }
                _ if is_form => form = form.text(field.clone(), text),
                _ => request = request.query(&[(field, text)]),
            }
        }
        Ok(if is_form {
            request.multipart(form)
        } else {
            request
        })
    }
}

/// A form part for a file. It has an extension because providers tell a format by that.
fn part(media_type: &str, bytes: &Bytes) -> Result<Part, ProviderError> {
    let part = Part::stream_with_length(bytes.clone(), bytes.len() as u64);
    Ok(part
        .file_name(format!("file.{}", extension(media_type)))
        .mime_str(media_type)?)
}

/// Hedra takes only the id of an asset, so this creates one and uploads the file to it.
async fn upload_to_hedra(
    client: &ProviderClient,
    media_type: &str,
    bytes: &Bytes,
) -> Result<Value, ProviderError> {
    let name = format!("file.{}", extension(media_type));
    let about = json!({ "name": name, "type": media_type.split('/').next() });
    let asset = client
        .json(client.request(Method::POST, "/assets")?.json(&about))
        .await?;
    let path = template::fill_path(
        "/assets/{id}/upload",
        asset.as_object().unwrap_or(&Values::new()),
    );
    let upload = client.request(Method::POST, &path.map_err(ProviderError::broken)?)?;
    let form = Form::new().part("file", part(media_type, bytes)?);
    client.send(upload.multipart(form)).await?;
    Ok(asset["id"].clone())
}
