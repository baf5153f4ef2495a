//! `/copilot/threads`: a member's own threads, as the console's page draws them.

use std::time::Duration;

use assent_agent::{
    console_threads,
    console_threads::{ConsoleThread, ThreadEntry},
};
use assent_base::error::Result;
use assent_core::files::{self, FileId};
use assent_gate::{Caller, Mode};
use axum::{
    Json,
    extract::State,
    http::{StatusCode, request::Parts},
};
use serde_json::{Value, json};

use super::{Copilot, markdown};
use crate::http::{
    api,
    api::{ActionView, ApiResult},
};

const LINK_LIFETIME: Duration = Duration::from_hours(1);

pub async fn list(State(copilot): State<Copilot>, mut parts: Parts) -> ApiResult<Json<Value>> {
    let member = copilot.admit(&mut parts).await?;
    Ok(Json(
        json!({ "threads": console_threads::latest(&copilot.store, &member).await? }),
    ))
}

/// A thread that has not begun is empty.
pub async fn show(State(copilot): State<Copilot>, mut parts: Parts) -> ApiResult<Json<Value>> {
    let thread = ConsoleThread::new(
        copilot.admit(&mut parts).await?,
        &api::parameter(&mut parts).await?,
    )?;
    let caller = Caller {
        member: thread.member.clone(),
        mode: Mode::User(Some(thread.key())),
    };
    let mut entries = Vec::new();
    for (id, entry) in thread.entries(&copilot.store).await? {
        let Some(mut shown) = render(&copilot, &caller, entry).await? else {
            continue;
        };
        shown["id"] = id.into();
        entries.push(shown);
    }
    Ok(Json(json!({ "entries": entries })))
}

pub async fn remove(State(copilot): State<Copilot>, mut parts: Parts) -> ApiResult<StatusCode> {
    let thread = ConsoleThread::new(
        copilot.admit(&mut parts).await?,
        &api::parameter(&mut parts).await?,
    )?;
    let waiting = copilot.gate.waiting(thread.key()).await?;
    let mut tx = copilot.store.begin().await?;
    copilot.gate.withdraw(&mut tx, &waiting).await?;
    thread.remove(&mut tx).await?;
    tx.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// `None`: what it shows is no longer kept.
async fn render(copilot: &Copilot, caller: &Caller, entry: ThreadEntry) -> Result<Option<Value>> {
    Ok(match entry {
        ThreadEntry::Reply { markdown } => {
            Some(json!({ "kind": "reply", "nodes": markdown::nodes(&markdown) }))
        }
        ThreadEntry::Card { action } => {
            let action = copilot.gate.find(caller.org(), action).await?;
            let shown = action
                .as_ref()
                .map(|action| ActionView::to(&caller.member, action));
            shown.map(|shown| json!({ "kind": "card", "action": shown }))
        }
        ThreadEntry::File { file } => render_file(copilot, caller, file).await?,
        ThreadEntry::Said { .. } | ThreadEntry::Call { .. } | ThreadEntry::Notice { .. } => {
            Some(json!(entry))
        }
    })
}

async fn render_file(copilot: &Copilot, caller: &Caller, id: FileId) -> Result<Option<Value>> {
    let mut store = &copilot.store;
    let file = match files::find(&mut store, &caller.file_access(), &id.to_string()).await {
        Ok(file) => file,
        Err(error) if error.is_refusal() => return Ok(None),
        Err(error) => return Err(error),
    };
    Ok(Some(json!({
        "kind": "file",
        "name": file.name,
        "path": copilot.files.local_link(&file, LINK_LIFETIME),
        "picture": file.media_type.starts_with("image/"),
    })))
}
