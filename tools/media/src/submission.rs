//! Makes a row and an order into the request that starts the work. Nothing here is billed.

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
    connection::Connection,
    template::{self, Values},
    vendors::{Endpoint, FileForm, Format},
};

/// Some providers answer only when the picture is done.
const PATIENCE: Duration = Duration::from_mins(8);

/// A file for a provider to work on.
pub enum Given {
    Bytes { media_type: String, bytes: Bytes },
    Link(Url),
}

pub struct Submission<'a> {
    pub row: &'a Endpoint,
    pub model: &'a str,
    pub input: &'a Values,
    pub files: BTreeMap<String, Given>,
    pub webhook: Option<Url>,
}

impl Endpoint {
    /// The names that its path and body are filled from.
    pub(super) fn names(&self) -> Vec<String> {
        template::names(&format!("{} {}", self.path, self.body))
            .map(str::to_owned)
            .collect()
    }
}

impl Submission<'_> {
    pub async fn request(self, to: &Connection) -> Result<RequestBuilder, ProviderError> {
        let row = self.row;
        let named = self.row.names();
        let mut values = row.defaults.clone();
        values.extend(self.input.clone());
        for (name, file) in &self.files {
            values.insert(name.clone(), self.stand_in(to, name, file).await?);
        }
        let rest: Vec<_> = values
            .clone()
            .into_iter()
            .filter(|(name, _)| !named.contains(name))
            .collect();
        values.insert("model".to_owned(), json!(self.model));
        for (name, file) in &self.files {
            if let Given::Bytes { media_type, .. } = file {
                values.insert(format!("{name}_type"), json!(media_type));
            }
        }

        let path = template::fill_path(&row.path, &values)
            .map_err(|why| ProviderError::new(ProviderErrorKind::Refused, why))?;
        let mut request = to.request(Method::POST, &path)?.timeout(PATIENCE);
        for (name, value) in &row.headers {
            request = request.header(name, value);
        }
        let mut body = template::fill_json(&row.body, &values);
        for (name, value) in rest {
            template::put(&mut body, &format!("{}.{name}", row.rest), value);
        }
        if let Some((field, url)) = row.webhook.as_ref().zip(self.webhook.as_ref()) {
            match field.strip_prefix('?') {
                Some(parameter) => request = request.query(&[(parameter, url.as_str())]),
                None => template::put(&mut body, field, json!(url)),
            }
        }
        match row.format {
            Format::Json => Ok(request.json(&body)),
            Format::Form | Format::File => self.with_bytes(request, &body),
        }
    }

    /// What a file is in the body. Outside JSON it is a marker, which no input can be, for where
    /// its bytes go.
    async fn stand_in(
        &self,
        to: &Connection,
        name: &str,
        file: &Given,
    ) -> Result<Value, ProviderError> {
        Ok(match (file, self.row.files) {
            (Given::Link(url), _) => json!(url),
            _ if self.row.format != Format::Json => json!([name]),
            (Given::Bytes { bytes, .. }, FileForm::Base64) => json!(BASE64_STANDARD.encode(bytes)),
            (Given::Bytes { media_type, bytes }, FileForm::Hedra) => {
                upload_to_hedra(to, media_type, bytes).await?
            }
            (Given::Bytes { media_type, bytes }, _) => {
                json!(format!(
                    "data:{media_type};base64,{}",
                    BASE64_STANDARD.encode(bytes)
                ))
            }
        })
    }

    fn with_bytes(
        &self,
        mut request: RequestBuilder,
        body: &Value,
    ) -> Result<RequestBuilder, ProviderError> {
        let mut form = Form::new();
        let is_form = self.row.format == Format::Form;
        for (field, value) in body.as_object().into_iter().flatten() {
            let text = template::text(value).unwrap_or_else(|| value.to_string());
            match value[0].as_str().and_then(|name| self.files.get(name)) {
                Some(Given::Bytes { media_type, bytes }) if is_form => {
                    form = form.part(field.clone(), part(media_type, bytes)?);
                }
                Some(Given::Bytes { media_type, bytes }) => {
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

/// Providers tell a file's format by its name.
fn part(media_type: &str, bytes: &Bytes) -> Result<Part, ProviderError> {
    let part = Part::stream_with_length(bytes.clone(), bytes.len() as u64);
    Ok(part
        .file_name(format!("file.{}", extension(media_type)))
        .mime_str(media_type)?)
}

/// Hedra takes only the id of an asset, which is made and then filled.
async fn upload_to_hedra(
    to: &Connection,
    media_type: &str,
    bytes: &Bytes,
) -> Result<Value, ProviderError> {
    let about = json!({ "name": format!("file.{}", extension(media_type)), "type": media_type.split('/').next() });
    let asset = to
        .json(to.request(Method::POST, "/assets")?.json(&about))
        .await?;
    let path = template::fill_path(
        "/assets/{id}/upload",
        asset.as_object().unwrap_or(&Values::new()),
    );
    let upload = to.request(Method::POST, &path.map_err(ProviderError::broken)?)?;
    to.send(upload.multipart(Form::new().part("file", part(media_type, bytes)?)))
        .await?;
    Ok(asset["id"].clone())
}
