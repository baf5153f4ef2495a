//! An operation is declared once, by its handler's types. They both read the request and describe
//! it in OpenAPI.

use assent_core::tenancy::{Member, Role, ToolLimit, sign_in::Principal, tokens::Scope};
use axum::{
    Json,
    http::{Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Api, ApiResult, Code};
use crate::http::page::Audience;

/// One method on one path: who may call it, how it runs, and how OpenAPI describes it.
pub struct Operation {
    pub method: Method,
    /// Below `/api/v1`, with one `{parameter}` at most.
    pub path: &'static str,
    pub id: &'static str,
    pub summary: &'static str,
    pub audience: Audience,
    /// The narrowest scope with which a token may call it.
    pub scope: Scope,
    pub describe_input: fn(&mut Value, &mut SchemaGenerator),
    /// `None`: it answers with no content.
    pub describe_output: fn(&mut SchemaGenerator) -> Option<Value>,
    /// That of a successful answer.
    pub media_type: &'static str,
    /// It answers 202 where the change needs a second person.
    pub may_wait: bool,
    /// It answers 204 where it has nothing to tell.
    pub may_be_empty: bool,
    /// Its handler is given a token's [`ToolLimit`]. No other operation takes a token that has one.
    pub keeps_tool_limit: bool,
    run: Box<Start>,
}

type Start = dyn Fn(Api, Principal, &RawRequest) -> ApiResult<BoxFuture<'static, ApiResult<Response>>>
    + Send
    + Sync;

/// A request, less its headers.
pub struct RawRequest {
    pub uri: Uri,
    pub parameter: String,
    pub body: Bytes,
    /// That of the token that it came with.
    pub tool_limit: ToolLimit,
}

impl Operation {
    /// For members with this `role` or a higher one.
    pub fn new<In: Input, Out: Output, Answer: Future<Output = ApiResult<Out>> + Send + 'static>(
        route: (Method, &'static str),
        role: Role,
        id: &'static str,
        summary: &'static str,
        handler: fn(Api, Member, In) -> Answer,
    ) -> Self {
        let start = move |api, who: Principal, input| Some(handler(api, who.member?, input));
        Self::declare(route, Audience::Role(role), id, summary, start)
    }

    /// For the operator's console session alone.
    pub fn for_operator<
        In: Input,
        Out: Output,
        Answer: Future<Output = ApiResult<Out>> + Send + 'static,
    >(
        route: (Method, &'static str),
        id: &'static str,
        summary: &'static str,
        handler: fn(Api, In) -> Answer,
    ) -> Self {
        Self::declare(
            route,
            Audience::Operator,
            id,
            summary,
            move |api, _, input| Some(handler(api, input)),
        )
    }

    fn declare<In: Input, Out: Output, Answer: Future<Output = ApiResult<Out>> + Send + 'static>(
        (method, path): (Method, &'static str),
        audience: Audience,
        id: &'static str,
        summary: &'static str,
        start: impl Fn(Api, Principal, In) -> Option<Answer> + Send + Sync + 'static,
    ) -> Self {
        let run = move |api, who, raw: &RawRequest| {
            let answer = start(api, who, In::read(raw)?);
            let answer =
                answer.ok_or_else(|| Code::Forbidden.because("this needs a member of an org"))?;
            Ok(answer.map(|answer| answer.map(Out::respond)).boxed())
        };
        let describe_input = In::describe;
        let describe_output = Out::describe;
        Self {
            method,
            path,
            id,
            summary,
            audience,
            scope: Scope::Api,
            describe_input,
            describe_output,
            media_type: Out::MEDIA_TYPE,
            may_wait: Out::MAY_WAIT,
            may_be_empty: Out::MAY_BE_EMPTY,
            keeps_tool_limit: In::HAS_TOOL_LIMIT,
            run: Box::new(run),
        }
    }

    /// Opens it to tokens that have only this scope.
    pub fn for_scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub async fn run(&self, api: Api, who: Principal, raw: &RawRequest) -> Response {
        async { (self.run)(api, who, raw)?.await }
            .await
            .into_response()
    }

    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }
}

/// A handler's argument, which is read from the request.
pub trait Input: Sized + 'static {
    const HAS_TOOL_LIMIT: bool = false;

    fn read(raw: &RawRequest) -> ApiResult<Self>;

    /// Adds itself to an OpenAPI operation.
    fn describe(_operation: &mut Value, _schemas: &mut SchemaGenerator) {}
}

/// The path's parameter.
pub struct Path(pub String);
/// The query string's parameters.
pub struct Query<T>(pub T);
/// A JSON body.
pub struct Body<T>(pub T);

impl Input for () {
    fn read(_: &RawRequest) -> ApiResult<Self> {
        Ok(())
    }
}

impl Input for ToolLimit {
    const HAS_TOOL_LIMIT: bool = true;

    fn read(raw: &RawRequest) -> ApiResult<Self> {
        Ok(raw.tool_limit.clone())
    }
}

impl Input for Path {
    fn read(raw: &RawRequest) -> ApiResult<Self> {
        Ok(Self(raw.parameter.clone()))
    }
}

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Query<T> {
    fn read(raw: &RawRequest) -> ApiResult<Self> {
        let query = axum::extract::Query::try_from_uri(&raw.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|cause| Code::InvalidArguments.because(cause.body_text()))
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let whole = T::json_schema(schemas).to_value();
        for (name, schema) in whole["properties"].as_object().into_iter().flatten() {
            let required = whole["required"]
                .as_array()
                .is_some_and(|names| names.contains(&json!(name)));
            add_parameter(
                operation,
                json!({
                "name": name,
                "in": "query",
                "required": required,
                "schema": never_null(schema),
                }),
            );
        }
    }
}

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Body<T> {
    fn read(raw: &RawRequest) -> ApiResult<Self> {
        read_json(&raw.body).map(Self)
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let content = json!({ "application/json": { "schema": schemas.subschema_for::<T>() } });
        operation["requestBody"] = json!({ "required": true, "content": content });
    }
}

impl<A: Input, B: Input> Input for (A, B) {
    const HAS_TOOL_LIMIT: bool = A::HAS_TOOL_LIMIT || B::HAS_TOOL_LIMIT;

    fn read(raw: &RawRequest) -> ApiResult<Self> {
        Ok((A::read(raw)?, B::read(raw)?))
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        A::describe(operation, schemas);
        B::describe(operation, schemas);
    }
}

/// A handler's result, which becomes the response.
pub trait Output: 'static {
    const MEDIA_TYPE: &'static str = "application/json";
    const MAY_WAIT: bool = false;
    const MAY_BE_EMPTY: bool = false;

    fn respond(self) -> Response;
    fn describe(schemas: &mut SchemaGenerator) -> Option<Value>;
}

impl Output for () {
    fn respond(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        None
    }
}

impl<T: Serialize + JsonSchema + 'static> Output for Json<T> {
    fn respond(self) -> Response {
        self.into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Option<Value> {
        Some(schemas.subschema_for::<T>().to_value())
    }
}

impl<T: Output> Output for Option<T> {
    const MAY_BE_EMPTY: bool = true;

    fn respond(self) -> Response {
        self.map_or_else(|| ().respond(), T::respond)
    }

    fn describe(schemas: &mut SchemaGenerator) -> Option<Value> {
        T::describe(schemas)
    }
}

/// A JSON object, whatever the request calls its type. No body at all is an empty object.
pub fn read_json<T: DeserializeOwned>(body: &[u8]) -> ApiResult<T> {
    let unfit = |cause: &dyn std::fmt::Display| {
        Code::InvalidArguments.because(format!("the body is unfit: {cause}"))
    };
    match body
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(body)
        .trim_ascii_start()
    {
        [] => serde_json::from_str("{}").map_err(|cause| unfit(&cause)),
        object @ [b'{', ..] => assent_base::json::parse(object).map_err(|cause| unfit(&cause)),
        _ => Err(unfit(&"it must be a JSON object")),
    }
}

pub fn add_parameter(operation: &mut Value, parameter: Value) {
    match &mut operation["parameters"] {
        Value::Array(parameters) => parameters.push(parameter),
        none => *none = json!([parameter]),
    }
}

/// A query leaves a parameter out, where JSON would make it null.
fn never_null(schema: &Value) -> Value {
    let mut schema = schema.clone();
    for key in ["type", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| choice != "null" && choice["type"] != "null");
        }
    }
    schema
}
