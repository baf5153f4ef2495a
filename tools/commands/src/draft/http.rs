//! Reads `METHOD URL`, with its headers and its body.

use assent_base::{
    egress::{self, GivenBy},
    error::{Error, Result},
    json,
};
use reqwest::header::{HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use super::placeholders::Placeholders;
use crate::{
    http::{Body, BodyFormat, Request, fill_json, is_managed_header},
    named_value::{NamedValue, TypedValue},
    template::{Piece, Template},
};

const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const USAGE: &str = "write an HTTP call as 'METHOD URL', such as 'PUT https://example.org/{name}'";
/// Stands for each value while a body is checked. It is valid JSON only as a whole value or inside
/// a string, and nobody has it in a key.
const SAMPLE_VALUE: &str = "\u{e000}";

/// Whether a preview is an HTTP call, and not a command line.
pub fn is_call(line: &str) -> bool {
    let (method, address) = split_method(line);
    METHODS.contains(&method.as_str()) && address.contains("://")
}

pub fn read(
    line: &str,
    headers: &[TypedValue],
    body: Option<&str>,
    given_by: GivenBy,
    placeholders: &mut Placeholders<'_>,
) -> Result<Request> {
    let (method, address) = split_method(line);
    if !METHODS.contains(&method.as_str()) {
        let methods = METHODS.join(", ");
        return Err(Error::invalid(format!(
            "{USAGE}. A method is one of {methods}"
        )));
    }
    let address = address.split('#').next().unwrap_or_default();
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let (scheme, rest) = address
        .split_once("://")
        .ok_or_else(|| Error::invalid(USAGE))?;
    let mut segments = rest.split('/');
    let authority = segments.next().unwrap_or_default();
    let base = read_origin(&format!("{scheme}://{authority}"), given_by)?;
    let path = segments.map(|segment| placeholders.parse_strictly(segment));
    let mut request = Request {
        method,
        base,
        given_by,
        path: path.collect::<Result<_>>()?,
        query: read_pairs(query, placeholders)?,
        query_fields: Vec::new(),
        headers: check_headers(headers.iter().map(|it| placeholders.parse_value(it)))?,
        body: None,
        marked: Vec::new(),
    };
    if let Some(body) = body {
        let content_type = request
            .header("content-type")
            .map(|it| it.value.to_string());
        request.body = Some(read_body(body, content_type, placeholders)?);
    }
    Ok(request)
}

/// Headers that hold no placeholder.
pub fn read_headers(typed: &[TypedValue]) -> Result<Vec<NamedValue>> {
    check_headers(typed.iter().map(|header| NamedValue::new(header, &[])))
}

/// An address with no method is a GET.
fn split_method(line: &str) -> (String, &str) {
    let line = line.trim();
    match line.split_once(char::is_whitespace) {
        Some((method, address)) => (method.to_uppercase(), address.trim()),
        None => ("GET".to_owned(), line),
    }
}

fn read_origin(typed: &str, given_by: GivenBy) -> Result<Url> {
    if typed.contains(['{', '}']) {
        return Err(Error::invalid(
            "a value cannot be part of the host, since the tool's headers would follow it there; \
             add a tool for each host",
        ));
    }
    let origin = Url::parse(typed).map_err(|cause| Error::invalid(format!("{cause}; {USAGE}")))?;
    egress::client_for(&origin, given_by).map_err(Error::invalid)?;
    Ok(origin)
}

/// A query, or a form.
fn read_pairs(typed: &str, placeholders: &mut Placeholders<'_>) -> Result<Template> {
    let pairs = placeholders.parse_strictly(typed)?;
    let mut is_in_value = false;
    for piece in pairs.pieces() {
        match piece {
            Piece::Text(text) => {
                let last_pair = text.rsplit('&').next().unwrap_or_default();
                is_in_value = last_pair.contains('=') || (is_in_value && !text.contains('&'));
            }
            Piece::Placeholder(name) if !is_in_value => {
                return Err(Error::invalid(format!(
                    "{{{name}}} stands where a parameter's name goes; write NAME={{{name}}}"
                )));
            }
            Piece::Placeholder(_) => {}
        }
    }
    Ok(pairs)
}

/// A faulty header is not echoed: it may be a secret that lost its name.
fn check_headers(headers: impl Iterator<Item = NamedValue>) -> Result<Vec<NamedValue>> {
    let mut checked: Vec<NamedValue> = Vec::new();
    for header in headers {
        let name = &header.name;
        let is_fixed_host =
            name.eq_ignore_ascii_case("host") && header.value.as_literal().is_some();
        let refusal = if HeaderName::from_bytes(name.as_bytes()).is_err() {
            "a header's name cannot hold a space or such signs; write 'NAME: VALUE'".to_owned()
        } else if HeaderValue::from_bytes(header.value.to_string().as_bytes()).is_err() {
            format!("the header {name} must be one line of text")
        } else if is_managed_header(name) && !is_fixed_host {
            format!("the header {name} decides where or how the call goes, so it cannot be set")
        } else if checked.iter().any(|it| it.name.eq_ignore_ascii_case(name)) {
            format!("the header {name} is given twice")
        } else {
            checked.push(header);
            continue;
        };
        return Err(Error::invalid(refusal));
    }
    Ok(checked)
}

fn read_body(
    typed: &str,
    content_type: Option<String>,
    placeholders: &mut Placeholders<'_>,
) -> Result<Body> {
    let content_type = content_type.map(|it| it.to_lowercase());
    let content_type = content_type.as_deref().unwrap_or("json");
    if content_type.starts_with(BodyFormat::Form.content_type()) {
        let form = read_pairs(typed.trim(), placeholders)?;
        return Ok(Body::Template(BodyFormat::Form, form));
    }
    let template = placeholders.parse(typed);
    // With no value in it, a body of any other type is sent as it is.
    if content_type.contains("json") || template.as_literal().is_none() {
        require_json(&template, placeholders, typed)?;
    }
    Ok(Body::Template(BodyFormat::Json, template))
}

fn require_json(
    template: &Template,
    placeholders: &mut Placeholders<'_>,
    typed: &str,
) -> Result<()> {
    let sample = |name: &str| (name.to_owned(), SAMPLE_VALUE.into());
    let values = template.placeholders().map(sample).collect();
    let filled = fill_json(template, &values).map_err(Error::invalid)?;
    match json::parse::<Value>(filled.as_bytes()) {
        Ok(body) if has_value_in_key(&body) => Err(Error::invalid(
            "a placeholder stands for a value of the body, and cannot be part of a key",
        )),
        Ok(_) => Ok(()),
        Err(cause) => {
            placeholders.parse_strictly(typed)?;
            Err(Error::invalid(format!(
                "the body is not JSON: {cause}. Write it like {{\"enabled\": {{on}}}}, or for a \
                 form, add the header 'Content-Type: {}'",
                BodyFormat::Form.content_type()
            )))
        }
    }
}

fn has_value_in_key(body: &Value) -> bool {
    match body {
        Value::Object(entries) => entries
            .iter()
            .any(|(key, entry)| key.contains(SAMPLE_VALUE) || has_value_in_key(entry)),
        Value::Array(items) => items.iter().any(has_value_in_key),
        _ => false,
    }
}
