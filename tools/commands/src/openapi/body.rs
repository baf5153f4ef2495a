//! Makes arguments of an operation's body: one for each property, where it has properties.

use reqwest::header::HeaderValue;
use serde_json::Value;

use super::{
    document::{items, shown},
    operation::Operation,
    parameters::{Inputs, MAX_ARGUMENTS, PendingArgument, style_of},
    schema::Combined,
};
use crate::{
    http::{Body, BodyFormat, Field, Request},
    named_value::NamedValue,
    template::Template,
};

/// A body, as either format declares it.
struct Declared<'a> {
    format: BodyFormat,
    content_type: &'a str,
    schema: &'a Value,
    /// How a form writes each of its fields.
    encoding: &'a Value,
    is_required: bool,
}

/// Fails if the operation takes a body that is neither JSON nor a form.
pub fn add_to<'a>(
    request: &mut Request,
    operation: &Operation<'a>,
    inputs: &mut Inputs<'a>,
) -> Result<(), String> {
    let document = inputs.document;
    let consumes = operation.own.get("consumes");
    let consumes = items(consumes.unwrap_or(&document.root["consumes"]));
    let consumes: Vec<_> = consumes.iter().filter_map(Value::as_str).collect();
    let form_fields = inputs.sent_in("formData");
    if !form_fields.is_empty() {
        request.body = Some(swagger_form(&form_fields, &consumes, inputs)?);
        return Ok(());
    }
    let declared = match (
        inputs.sent_in("body").first(),
        operation.own.get("requestBody"),
    ) {
        (Some(parameter), _) => swagger_body(parameter, &consumes),
        (None, Some(body)) => request_body(document.resolve(body)?),
        (None, None) => return Ok(()),
    };
    let Some(declared) = declared? else {
        return Ok(());
    };
    // A read with no YES must be one, and a body on a GET has no agreed meaning.
    if operation.is_read() {
        let refusal = format!("it is a {} that needs a body", operation.method);
        return if declared.is_required {
            Err(refusal)
        } else {
            Ok(())
        };
    }
    request.body = Some(declared.read(inputs)?);
    let is_special =
        declared.content_type.contains("+json") && !declared.content_type.contains('*');
    let is_sendable = HeaderValue::from_str(declared.content_type).is_ok();
    if is_special && is_sendable && request.header("content-type").is_none() {
        request.headers.push(NamedValue {
            name: "Content-Type".to_owned(),
            value: Template::literal(declared.content_type),
            is_secret: false,
        });
    }
    Ok(())
}

impl<'a> Declared<'a> {
    fn read(&self, inputs: &mut Inputs<'a>) -> Result<Body, String> {
        let document = inputs.document;
        let schema = Combined::of(document, self.schema)?;
        let properties = schema.properties(MAX_ARGUMENTS + 1)?;
        if properties.is_empty() || schema.has_alternative_properties()? {
            if self.format == BodyFormat::Form {
                return Err("its form has no fixed fields".to_owned());
            }
            return Ok(Body::Argument(inputs.add(PendingArgument {
                name: "body".to_owned(),
                place: "body",
                schema: self.schema,
                description: None,
                is_required: self.is_required,
            })?));
        }
        let mut fields = Vec::new();
        for (name, property) in properties {
            let argument = inputs.add(PendingArgument {
                name: name.to_owned(),
                place: "body",
                schema: property,
                description: property["description"].as_str(),
                is_required: schema.requires(name),
            })?;
            fields.push(Field {
                name: name.to_owned(),
                argument,
                style: style_of(document, &self.encoding[name]),
            });
        }
        Ok(Body::Fields(self.format, fields))
    }
}

fn request_body(body: &Value) -> Result<Option<Declared<'_>>, String> {
    let content = body["content"].as_object().into_iter().flatten();
    let offered: Vec<_> = content.map(|(name, _)| name.as_str()).collect();
    if offered.is_empty() {
        return Ok(None);
    }
    let (format, content_type) = choose(&offered)?;
    let content = &body["content"][content_type];
    Ok(Some(Declared {
        format,
        content_type,
        schema: &content["schema"],
        encoding: &content["encoding"],
        is_required: body["required"] == true,
    }))
}

fn swagger_body<'a>(
    parameter: &'a Value,
    consumes: &[&'a str],
) -> Result<Option<Declared<'a>>, String> {
    let (format, content_type) = match consumes {
        [] => (BodyFormat::Json, BodyFormat::Json.content_type()),
        offered => choose(offered)?,
    };
    Ok(Some(Declared {
        format,
        content_type,
        schema: &parameter["schema"],
        encoding: &Value::Null,
        is_required: parameter["required"] == true,
    }))
}

fn swagger_form<'a>(
    parameters: &[&'a Value],
    consumes: &[&str],
    inputs: &mut Inputs<'a>,
) -> Result<Body, String> {
    if parameters.iter().any(|it| it["type"] == "file") {
        return Err("it uploads a file".to_owned());
    }
    let has = |start: &str| consumes.iter().any(|it| it.starts_with(start));
    if has("multipart/") && !has(BodyFormat::Form.content_type()) {
        return Err(unsupported("multipart/form-data"));
    }
    let fields = parameters.iter().map(|it| inputs.add_field(it, "body"));
    Ok(Body::Fields(
        BodyFormat::Form,
        fields.collect::<Result<_, _>>()?,
    ))
}

/// Plain JSON if it is offered, then a kind of JSON, and then a form.
fn choose<'a>(offered: &[&'a str]) -> Result<(BodyFormat, &'a str), String> {
    let preferred = [
        (BodyFormat::Json, BodyFormat::Json.content_type()),
        (BodyFormat::Json, "+json"),
        (BodyFormat::Form, BodyFormat::Form.content_type()),
        (BodyFormat::Json, "*/*"),
    ];
    for (format, ending) in preferred {
        let fits = |offer: &&&str| {
            let media_type = offer.split(';').next().unwrap_or_default();
            media_type.trim().to_lowercase().ends_with(ending)
        };
        if let Some(content_type) = offered.iter().find(fits) {
            return Ok((format, *content_type));
        }
    }
    Err(unsupported(&offered.join(" or ")))
}

fn unsupported(content_type: &str) -> String {
    let content_type = shown(content_type);
    format!("its body is {content_type}, and only JSON and forms are sent")
}
