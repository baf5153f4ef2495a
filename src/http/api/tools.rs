//! `/tools`: every tool, through the gate.

use assent_core::tenancy::{Member, Role::Viewer, ToolLimit};
use assent_gate::{Called, Caller, Mode, require_among_tools};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    ActionView, Api, ApiResult,
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/tools"),
            Viewer,
            "listTools",
            "The tools that you may call",
            list,
        ),
        Operation::new(
            (Method::POST, "/tools/{id}"),
            Viewer,
            "callTool",
            "Call a tool. This is your YES",
            call,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Tool {
    id: String,
    description: String,
    write: bool,
    /// The JSON Schema of its arguments.
    schema: Value,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    /// What a read gave.
    Result(Value),
    /// What became of a write: see its `state`.
    Action(Box<ActionView>),
}

async fn list(
    api: Api,
    member: Member,
    (limit, paging): (ToolLimit, Paging),
) -> ApiResult<Json<Page<Tool>>> {
    let mut offered = api
        .gate
        .offered(&Caller {
            member,
            mode: Mode::User(None),
        })
        .await?;
    offered.retain(|tool| limit.permits(tool.name()));
    let tools = offered.iter().map(|tool| Tool {
        id: tool.name().to_owned(),
        description: tool.spec.description.clone(),
        write: tool.is_write(),
        schema: tool.spec.schema.clone(),
    });
    paging.of_all(tools.collect(), |tool| tool.id.clone())
}

async fn call(
    api: Api,
    member: Member,
    input: (ToolLimit, (Path, Body<Map<String, Value>>)),
) -> ApiResult<Json<Outcome>> {
    let (limit, (Path(id), Body(args))) = input;
    require_among_tools(&limit, &id)?;
    let caller = Caller {
        member,
        mode: Mode::User(None),
    };
    Ok(Json(
        match api.gate.call(&caller, &id, args.into()).await? {
            Called::Read(result) => Outcome::Result(result),
            Called::Write(step) => {
                let action = api.gate.submit(&caller, vec![step]).await?;
                let shown = super::actions::outcome(&api, &caller.member, action).await;
                Outcome::Action(Box::new(shown))
            }
        },
    ))
}
