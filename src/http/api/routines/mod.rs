//! `/routines`: a member's own, and for an admin every room's too.

mod add;
mod view;

use assent_core::tenancy::{
    Member,
    Role::{self, Admin, Viewer},
};
use assent_routines::{REMOVE_TOOL, log, summary};
use axum::{Json, http::Method};
use serde_json::json;
use view::{RoutineView, RunView};

use super::{
    Api, ApiResult,
    changes::{MayWait, through_gate},
    operation::{Operation, Path},
    page::{Page, Paging},
};
use crate::admin::{self, routines::Change};

pub fn operations() -> Vec<Operation> {
    const ONE: &str = "/routines/{name}";
    vec![
        Operation::new(
            (Method::GET, "/routines"),
            Viewer,
            "listRoutines",
            "Your routines, and for an admin every room's, with their next times",
            list,
        ),
        Operation::new(
            (Method::POST, "/routines"),
            Admin,
            "addRoutine",
            "Add a routine of yours to a room, or replace the one with that name",
            add::add,
        ),
        Operation::new((Method::GET, ONE), Viewer, "getRoutine", "One routine", get),
        Operation::new(
            (Method::DELETE, ONE),
            Viewer,
            "removeRoutine",
            "Remove a routine, with its history",
            remove,
        ),
        Operation::new(
            (Method::GET, "/routines/{name}/runs"),
            Viewer,
            "listRoutineRuns",
            "A routine's history, newest first",
            history,
        ),
        Operation::new(
            (Method::POST, "/routines/{name}/run"),
            Role::Member,
            "runRoutine",
            "Queue a run now. Its history says how that went",
            run,
        ),
        Operation::new(
            (Method::POST, "/routines/{name}/pause"),
            Viewer,
            "pauseRoutine",
            "Stop a routine from starting",
            pause,
        ),
        Operation::new(
            (Method::POST, "/routines/{name}/resume"),
            Viewer,
            "resumeRoutine",
            "Let a paused routine start again",
            resume,
        ),
    ]
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<RoutineView>>> {
    let visible = summary::visible_to(&api.store, &member).await?;
    let shown = visible.into_iter().map(|it| RoutineView::of(it, &api));
    paging.of_all(shown.collect(), |routine| routine.name.clone())
}

async fn get(api: Api, member: Member, Path(name): Path) -> ApiResult<Json<RoutineView>> {
    let found = summary::named(&api.store, &member, &name).await?;
    Ok(Json(RoutineView::of(found, &api)))
}

async fn history(
    api: Api,
    member: Member,
    (Path(name), paging): (Path, Paging),
) -> ApiResult<Json<Page<RunView>>> {
    let routine = summary::named(&api.store, &member, &name).await?.routine;
    let before = paging.cursor()?;
    let entries = log::page(&api.store, &routine, before, paging.to_fetch()?).await?;
    let shown = entries.into_iter().map(RunView::from);
    paging.of_fetched(shown.collect(), |run| run.id.clone())
}

async fn run(api: Api, member: Member, path: Path) -> ApiResult<Json<RoutineView>> {
    change(api, member, path, Change::Run).await
}

async fn pause(api: Api, member: Member, path: Path) -> ApiResult<Json<RoutineView>> {
    change(api, member, path, Change::Pause).await
}

async fn resume(api: Api, member: Member, path: Path) -> ApiResult<Json<RoutineView>> {
    change(api, member, path, Change::Resume).await
}

async fn change(
    api: Api,
    member: Member,
    Path(name): Path,
    change: Change,
) -> ApiResult<Json<RoutineView>> {
    admin::routines::change(&api.admin(&member), &name, change).await?;
    get(api, member, Path(name)).await
}

/// An owner who is no admin removes a room's routine through the gate, as in chat.
async fn remove(api: Api, member: Member, Path(name): Path) -> ApiResult<MayWait<()>> {
    let routine = summary::named(&api.store, &member, &name).await?.routine;
    if routine.is_private || member.role == Admin {
        admin::routines::change(&api.admin(&member), &name, Change::Remove).await?;
        return Ok(MayWait::Made(()));
    }
    let outcome = through_gate(&api, &member, REMOVE_TOOL, json!({ "name": name })).await?;
    Ok(MayWait::new(outcome, &member, drop))
}
