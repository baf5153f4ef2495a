//! An HTTP request with places for values.

use assent_base::egress::GivenBy;
use assent_gate::{ToolResult, secrets_in};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    body::{Body, BodyFormat, Field, pairs_of},
    encoding::{fill_header, fill_pairs, fill_segment},
};
use crate::{
    named_value::NamedValue,
    say,
    template::{Template, Values, require_within},
};

const MAX_ADDRESS_KB: usize = 32;
const MIN_PATH_TOKEN_CHARS: usize = 24;

/// A request that a tool sends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    /// The origin, and for an import the path that all its operations share. It holds no value.
    pub base: Url,
    pub given_by: GivenBy,
    /// The segments that follow `base`.
    pub path: Vec<Template>,
    pub query: Template,
    /// These follow `query`.
    pub query_fields: Vec<Field>,
    /// One whose argument the call has no value for is left out.
    pub headers: Vec<NamedValue>,
    pub body: Option<Body>,
    /// The parts of it that were given as secrets, whatever they look like.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) marked: Vec<String>,
}

/// A request with every value in its place.
pub struct FilledRequest {
    pub method: String,
    pub url: Url,
    pub given_by: GivenBy,
    /// The part of the address's path that follows the base.
    pub own_path: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

/// Whether a header says where a request goes, where it ends, or which method it has. No value may
/// decide that.
pub fn is_managed_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_framing = matches!(
        name.as_str(),
        "host" | "connection" | "content-length" | "transfer-encoding" | "upgrade"
    );
    is_framing || name.ends_with("method-override") || name == "x-http-method"
}

impl Request {
    /// Puts the values in their places, or refuses one that would not stay a value there.
    pub fn fill(&self, values: &Values) -> ToolResult<FilledRequest> {
        let mut own_path = String::new();
        for segment in &self.path {
            own_path.push('/');
            own_path.push_str(&fill_segment(segment, values)?);
        }
        let written = fill_pairs(&self.query, values)?;
        let query = join_query(written, pairs_of(&self.query_fields, values)?);
        let mut url = self.base.clone();
        url.set_path(&[self.base.path().trim_end_matches('/'), &own_path].concat());
        url.set_query(query.as_deref());
        require_within(url.as_str(), MAX_ADDRESS_KB, say::part_address)?;

        let mut headers = Vec::new();
        for header in &self.headers {
            let is_given = |name: &str| values.get(name).is_some_and(|value| !value.is_null());
            if header.value.placeholders().all(is_given) {
                headers.push((header.name.clone(), fill_header(&header.value, values)?));
            }
        }
        let mut body = None;
        if let Some(template) = &self.body {
            body = template.fill(values)?;
            if body.is_some() && self.header("content-type").is_none() {
                let content_type = template.format().content_type();
                headers.push(("Content-Type".to_owned(), content_type.to_owned()));
            }
        }
        Ok(FilledRequest {
            method: self.method.clone(),
            url,
            given_by: self.given_by,
            own_path,
            headers,
            body,
        })
    }

    pub fn header(&self, name: &str) -> Option<&NamedValue> {
        let mut headers = self.headers.iter();
        headers.find(|header| header.name.eq_ignore_ascii_case(name))
    }

    /// The method and the address, a line for each header, and then the body.
    pub fn describe(&self, filled: Option<FilledRequest>) -> String {
        let (address, headers, body) = match filled {
            Some(filled) => (filled.url.into(), filled.headers, filled.body),
            None => {
                let pair = |header: &NamedValue| (header.name.clone(), header.value.to_string());
                let headers = self.headers.iter().map(pair).collect();
                let body = self.body.as_ref().map(Body::outline);
                (self.address_outline(), headers, body)
            }
        };
        let mut lines = vec![format!("{} {address}", self.method)];
        for (name, value) in headers {
            let shown = match self.header(&name) {
                Some(header) => header.shown(value),
                None => value,
            };
            lines.push(format!("{name}: {shown}"));
        }
        lines.extend(body.map(|body| format!("\n{body}")));
        lines.join("\n")
    }

    /// The part of the path that follows the base, with its placeholders.
    pub fn path_outline(&self) -> String {
        self.path.iter().map(|it| format!("/{it}")).collect()
    }

    fn address_outline(&self) -> String {
        let fields = self.query_fields.iter().map(Field::outline).collect();
        let query = join_query(self.query.to_string(), fields);
        let query = query.map(|query| format!("?{query}")).unwrap_or_default();
        let base = self.base.as_str().trim_end_matches('/');
        format!("{base}{}{query}", self.path_outline())
    }

    pub fn secrets(&self) -> Vec<SecretString> {
        let mut secrets: Vec<_> = self.headers.iter().flat_map(NamedValue::secrets).collect();
        secrets.extend(self.marked.iter().map(|it| SecretString::from(it.as_str())));
        secrets.extend(self.base.password().map(Into::into));
        let own_segments = self.path.iter().filter_map(Template::as_literal);
        let segments = self.base.path().split('/').chain(own_segments);
        secrets.extend(segments.filter(|it| is_token(it)).map(Into::into));
        secrets.extend(secrets_in_pairs(&self.query));
        match &self.body {
            Some(Body::Template(BodyFormat::Form, form)) => secrets.extend(secrets_in_pairs(form)),
            Some(Body::Template(BodyFormat::Json, json)) => secrets.extend(json.secrets("")),
            _ => {}
        }
        secrets
    }
}

fn join_query(written: String, mut pairs: Vec<String>) -> Option<String> {
    if !written.is_empty() {
        pairs.insert(0, written);
    }
    (!pairs.is_empty()).then(|| pairs.join("&"))
}

fn secrets_in_pairs(pairs: &Template) -> Vec<SecretString> {
    let text = pairs.to_string();
    let written_out = text.split('&').filter(|pair| !pair.contains('{'));
    written_out
        .flat_map(|pair| secrets_in("", &pair.into()))
        .collect()
}

/// An incoming webhook has its secret in its path. A UUID or a hash, in one letter case, is an id.
fn is_token(segment: &str) -> bool {
    segment.len() >= MIN_PATH_TOKEN_CHARS
        && segment.contains(|c: char| c.is_ascii_digit())
        && segment.contains(|c: char| c.is_ascii_lowercase())
        && segment.contains(|c: char| c.is_ascii_uppercase())
        && !segment.contains(['.', '%'])
}
