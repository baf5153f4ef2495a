//! The OpenAPI 3.1 document, made from the operations themselves.

use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::{
    Code, ROOT,
    changes::Waiting,
    error::Failure,
    idempotency,
    operation::{Operation, add_parameter},
};
use crate::http::page::Audience;

pub fn document<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    // An answer has every field, where a request may leave some out. A type that is in both is
    // described as it is read.
    let mut inputs = settings.clone().for_deserialize().into_generator();
    let mut outputs = settings.for_serialize().into_generator();
    let mut paths = json!({});
    for operation in operations {
        paths[operation.path][operation.method.as_str().to_lowercase()] =
            describe(operation, &mut inputs, &mut outputs);
    }
    let failure = answer(
        "It was refused, or failed.",
        &outputs.subschema_for::<Failure>().to_value(),
    );
    let mut schemas = outputs.take_definitions(true);
    schemas.extend(inputs.take_definitions(true));
    let token = json!({
        "type": "http",
        "scheme": "bearer",
        "description": "From `assent token create NAME --scope api`.",
    });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "assent",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "One org's settings, approvals, runs, audit log and tools. \
                            A token acts as its member.",
        },
        "servers": [{ "url": ROOT }],
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": { "Failure": failure },
            "securitySchemes": { "token": token },
        },
    })
}

fn describe(
    operation: &Operation,
    inputs: &mut SchemaGenerator,
    outputs: &mut SchemaGenerator,
) -> Value {
    let Operation {
        path,
        id,
        summary,
        audience,
        ..
    } = operation;
    let (role, needs) = match audience {
        Audience::Role(role) => (
            role.to_string(),
            format!("Needs the role `{role}` or a higher one."),
        ),
        _ => (
            "operator".to_owned(),
            "Needs the operator's console session. No token will do.".to_owned(),
        ),
    };
    let mut described = json!({
        "operationId": id,
        "summary": summary,
        "description": needs,
        "tags": [path.split('/').nth(1)],
        "x-role": role,
    });
    if let Some(name) = path.split(['{', '}']).nth(1) {
        let schema = json!({ "type": "string", "minLength": 1 });
        add_parameter(
            &mut described,
            json!({ "name": name, "in": "path", "required": true, "schema": schema }),
        );
    }
    if operation.is_write() {
        add_parameter(&mut described, idempotency::parameter());
    }
    (operation.describe_input)(&mut described, inputs);
    described["responses"] = match (operation.describe_output)(outputs) {
        Some(schema) => {
            let content = json!({ operation.media_type: { "schema": schema } });
            json!({ "200": { "description": "OK", "content": content } })
        }
        None => json!({ "204": { "description": "Done" } }),
    };
    if operation.may_be_empty {
        described["responses"]["204"] = json!({ "description": "Done, with nothing to tell" });
    }
    if operation.may_wait {
        let waiting = outputs.subschema_for::<Waiting>().to_value();
        described["responses"]["202"] = answer("It waits for a second person.", &waiting);
    }
    for code in Code::iter() {
        described["responses"][code.status().as_str()] =
            json!({ "$ref": "#/components/responses/Failure" });
    }
    described
}

fn answer(description: &str, schema: &Value) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}
