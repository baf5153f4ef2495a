//! A parsed document, and the references within it.

use assent_base::{
    error::{Error, Result},
    json,
    text::{clip, one_line},
};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::template::as_text;

/// References that lead straight to other references may form a circle.
const MAX_REFERENCE_CHAIN: usize = 16;
/// Counted with what aliases repeat.
const MAX_YAML_NODES: usize = 3_000_000;
const MAX_SHOWN_CHARS: usize = 200;

/// An API's description.
pub struct Document {
    pub root: Value,
    /// It is Swagger 2, and not OpenAPI 3.
    pub is_swagger: bool,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let root = parse_text(text.trim_end()).map_err(|cause| {
            let cause = shown(&cause);
            Error::invalid(format!("the document is neither JSON nor YAML: {cause}"))
        })?;
        let has_version = |key: &str, major: char| as_text(&root[key]).starts_with(major);
        let is_swagger = has_version("swagger", '2');
        if !is_swagger && !has_version("openapi", '3') {
            return Err(Error::invalid(
                "the document is not OpenAPI 3 or Swagger 2: it says neither `openapi: 3…` nor \
                 `swagger: 2.0`",
            ));
        }
        Ok(Self { root, is_swagger })
    }

    /// What `value` refers to, or itself if it is no reference.
    pub fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            let Some(reference) = value["$ref"].as_str() else {
                return Ok(value);
            };
            let Some(pointer) = reference.strip_prefix('#') else {
                let reference = shown(reference);
                return Err(format!(
                    "it refers to {reference}, outside the document; bundle them into one"
                ));
            };
            let pointer = percent_decode_str(pointer).decode_utf8_lossy();
            let missing = || format!("it refers to {}, which is missing", shown(reference));
            value = self.root.pointer(&pointer).ok_or_else(missing)?;
        }
        Err("its references lead in a circle".to_owned())
    }
}

/// A document's words, made fit for a line of a report.
pub fn shown(text: &str) -> String {
    one_line(&clip(text, MAX_SHOWN_CHARS))
}

/// The items of `value`, if it is a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn parse_text(text: &str) -> Result<Value, String> {
    if text.trim_start().starts_with('<') {
        return Err("it is a web page; give the address of the description that it shows".into());
    }
    if text.trim_start().starts_with('{') {
        if json::is_text_too_deep(text.as_bytes()) {
            return Err(json::ParseError::TooDeep.to_string());
        }
        return serde_json::from_str(text).map_err(|cause| cause.to_string());
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MAX_YAML_NODES,
            max_events: 2 * MAX_YAML_NODES,
            enforce_alias_anchor_ratio: false,
        },
        // `on` and `no` are names and choices here, as in YAML 1.2.
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|cause| cause.to_string())
}
