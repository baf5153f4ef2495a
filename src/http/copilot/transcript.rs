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
    extract::{Query, State},
    http::{StatusCode, request::Parts},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Copilot, markdown};
use crate::http::{
    api,
    api::{ActionView, ApiResult, Code},
};

const LINK_LIFETIME: Duration = Duration::from_hours(1);

/// Which part of a list is wanted.
#[derive(Deserialize)]
struct Earlier {
    /// How many threads to pass over.
    #[serde(default)]
    skip: u32,
    /// The entry that the wanted ones come before.
    before: Option<i64>,
}

impl Earlier {
    fn read(parts: &Parts) -> ApiResult<Self> {
        let query = Query::<Self>::try_from_uri(&parts.uri);
        let query = query.map_err(|cause| Code::InvalidArguments.because(cause))?;
        Ok(query.0)
    }
}

pub async fn list(State(copilot): State<Copilot>, mut parts: Parts) -> ApiResult<Json<Value>> {
    let member = copilot.admit(&mut parts).await?;
    let skip = Earlier::read(&parts)?.skip;
    let page = console_threads::latest(&copilot.store, &member, skip).await?;
    Ok(Json(
        json!({ "threads": page.items, "hasEarlier": page.has_earlier }),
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
    let before = Earlier::read(&parts)?.before;
    let page = thread.entries(&copilot.store, before).await?;
    // The first entry may be one that shows nothing, so the client is told where to go on from.
    let first = page.items.first().map(|(id, _)| *id);
    let earlier = first.filter(|_| page.has_earlier);
    let mut entries = Vec::new();
    for (id, entry) in page.items {
        let Some(mut shown) = render(&copilot, &caller, entry).await? else {
            continue;
        };
        shown["id"] = id.into();
        entries.push(shown);
    }
    Ok(Json(json!({ "entries": entries, "earlier": earlier })))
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

/// `None`: it shows nothing, or what it shows is no longer kept.
async fn render(copilot: &Copilot, caller: &Caller, entry: ThreadEntry) -> Result<Option<Value>> {
    Ok(match entry {
        ThreadEntry::Reply { markdown } => {
            Some(json!({ "kind": "reply", "nodes": markdown::nodes(&markdown) }))
        }
        ThreadEntry::Card { action } => {
            let Some(action) = copilot.gate.find(caller.org(), action).await? else {
                return Ok(None);
            };
            let work = copilot.gate.work_of(&action).await?;
            let shown = ActionView::to(&caller.member, &action).with_work(&work);
            Some(json!({ "kind": "card", "action": shown }))
        }
        ThreadEntry::AwaitedWork { .. } => None,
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
