//! `/runs`: the actions that are running, what each has printed, and stopping one.

use std::num::NonZeroU32;

use assent_core::tenancy::{
    Member,
    Role::{self, Viewer},
    ToolLimit,
};
use assent_gate::{ActionId, StepView, Stop};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ActionView, Api, ApiResult,
    actions::{parse_id, require_within},
    operation::{Body, Operation, Path, Query},
    page::{Page, Paging},
};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/runs"),
            Viewer,
            "listRuns",
            "The actions that are running now, on any node",
            list,
        ),
        Operation::new(
            (Method::GET, "/runs/{id}"),
            Viewer,
            "getRun",
            "An action's progress and output, while it runs and afterwards",
            get,
        ),
        Operation::new(
            (Method::GET, "/runs/{id}/log"),
            Viewer,
            "getRunLog",
            "All that a step printed, once it has ended",
            log,
        ),
        Operation::new(
            (Method::POST, "/runs/{id}/stop"),
            Role::Member,
            "stopRun",
            "Stop your own running action, or as an admin anyone's",
            stop,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Run {
    action: ActionView,
    /// It has been told to stop, and has yet to end.
    stopping: bool,
    /// The steps that its YES covers. It is empty if the action's values are withheld.
    steps: Vec<RunStep>,
}

#[derive(Serialize, JsonSchema)]
struct RunStep {
    /// As its prompt numbered it, from 1.
    number: usize,
    running: bool,
    /// How long it took, or has taken so far, if that is known.
    seconds: Option<u64>,
    /// A running call's own word on how far it has got.
    progress: Option<String>,
    /// Its last lines while it runs. Afterwards all that it printed, or both ends of that.
    output: String,
    /// How much it has printed.
    bytes: u64,
    /// `/runs/{id}/log` has its output.
    has_log: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// The step's number. 1, if it is left out.
    step: Option<NonZeroU32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StopRequest {
    /// Also interrupts the step that is running, whose outcome is then unknown.
    #[serde(default)]
    now: bool,
}

impl From<StepView> for RunStep {
    fn from(step: StepView) -> Self {
        Self {
            number: step.number,
            running: step.is_running,
            seconds: step.took.map(|took| took.as_secs()),
            progress: step.progress,
            output: step.output,
            bytes: step.bytes,
            has_log: step.has_log,
        }
    }
}

async fn show(api: &Api, member: &Member, limit: &ToolLimit, id: ActionId) -> ApiResult<Json<Run>> {
    let mut view = api.gate.run_view(member, id).await?;
    let is_shown = view.is_shown && view.action.is_within(limit);
    if !is_shown {
        view.steps.clear();
    }
    let action = ActionView::to(member, &view.action).withheld_unless(is_shown);
    Ok(Json(Run {
        action: action.with_work(&api.gate.work_of(&view.action).await?),
        stopping: view.stop.is_some(),
        steps: view.steps.into_iter().map(RunStep::from).collect(),
    }))
}

async fn list(
    api: Api,
    member: Member,
    (limit, paging): (ToolLimit, Paging),
) -> ApiResult<Json<Page<ActionView>>> {
    let running = api.gate.running(member.org.id).await?;
    let visibility = api.gate.visibility(&member).await?;
    let shown = running
        .iter()
        .map(|action| ActionView::as_seen_by(&member, &visibility, &limit, action));
    paging.of_all(shown.collect(), ActionView::oldest_first)
}

async fn get(
    api: Api,
    member: Member,
    (limit, Path(id)): (ToolLimit, Path),
) -> ApiResult<Json<Run>> {
    show(&api, &member, &limit, parse_id(&id)?).await
}

async fn log(
    api: Api,
    member: Member,
    (limit, (Path(id), Query(which))): (ToolLimit, (Path, Query<Which>)),
) -> ApiResult<String> {
    require_within(&api, &member, &limit, &id).await?;
    let number = which.step.map_or(1, |step| step.get() as usize);
    let log = api.gate.run_log(&member, parse_id(&id)?, number).await?;
    Ok(log.text)
}

async fn stop(
    api: Api,
    member: Member,
    (limit, (Path(id), Body(request))): (ToolLimit, (Path, Body<StopRequest>)),
) -> ApiResult<Json<Run>> {
    require_within(&api, &member, &limit, &id).await?;
    let id = parse_id(&id)?;
    let stop = if request.now {
        Stop::Now
    } else {
        Stop::LaterSteps
    };
    api.gate.stop_run(&member, id, stop).await?;
    show(&api, &member, &limit, id).await
}
