//! The address and the headers that all requests to one provider share.

use assent_adapter::Settings;
use assent_base::error::{Error, Result};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use url::Url;

use crate::vendors::{Auth, Vendor, Wire};

/// The Vertex locations whose host is not named `LOCATION-aiplatform`, with the name that it has.
const VERTEX_HOSTS: [(&str, &str); 3] = [
    ("global", "aiplatform"),
    ("us", "aiplatform.us.rep"),
    ("eu", "aiplatform.eu.rep"),
];

/// The `base_url` setting if it was given. Otherwise the vendor's `template`, in which `{key}`
/// stands for one of the settings that the vendor `needs`.
pub fn base_url(template: &str, needs: &[String], given: &Settings) -> Result<Url> {
    let mut url = match given.url("base_url").map_err(Error::invalid)? {
        Some(url) => url,
        None => fill_template(template, needs, given)?,
    };
    if let Some(version) = given.get("api_version") {
        url.query_pairs_mut().append_pair("api-version", version);
    }
    Ok(url)
}

fn fill_template(template: &str, needs: &[String], given: &Settings) -> Result<Url> {
    let mut address = template.to_owned();
    for key in needs {
        let placeholder = format!("{{{key}}}");
        if !template.contains(&placeholder) {
            continue;
        }
        let label = given.get(key).unwrap_or_default().to_lowercase();
        if !label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(Error::invalid(format!(
                "{key} must be one word of letters, digits and dashes"
            )));
        }
        address = address.replace(&placeholder, &label);
    }
    for (location, host) in VERTEX_HOSTS {
        address = address.replace(&format!("//{location}-aiplatform."), &format!("//{host}."));
    }
    Url::parse(&address).map_err(Error::invalid)
}

pub(super) fn fixed_headers(vendor: &Vendor, given: &Settings) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    );
    let mut add_secret = |setting: &str, name: &str, value: &str| -> Result<()> {
        let value = secret_header(value)
            .ok_or_else(|| Error::invalid(format!("{setting} must be one line of plain text")))?;
        headers.insert(HeaderName::try_from(name).map_err(Error::invalid)?, value);
        Ok(())
    };
    if let Some(key) = given.get("api_key") {
        match &vendor.auth {
            Auth::Header(name) => add_secret("api_key", name, key)?,
            _ => add_secret("api_key", "authorization", &format!("Bearer {key}"))?,
        }
    }
    if let Some(id) = given.get("organization") {
        add_secret("organization", "openai-organization", id)?;
    }
    if vendor.wire == Wire::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    Ok(headers)
}

/// A header's value that is hidden from logs. `None` unless `value` is one line of ASCII.
pub fn secret_header(value: &str) -> Option<HeaderValue> {
    if !value.is_ascii() {
        return None;
    }
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}
