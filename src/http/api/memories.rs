//! `/memories`. Adding and forgetting are the writes of the same name, so policy applies.

use assent_core::tenancy::{
    Member,
    Role::{self, Viewer},
    rooms::{self, NamedRoom},
};
use assent_memory::{
    ADD_TOOL, FORGET_TOOL, Scope,
    memories::{self, Memory},
};
use axum::{Json, http::Method};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Api, ApiResult, Code,
    changes::{MayWait, through_gate},
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};
use crate::admin::{self, Outcome};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/memories"),
            Viewer,
            "listMemories",
            "What the agent remembers, as far as it is open to you, oldest first",
            list,
        ),
        Operation::new(
            (Method::POST, "/memories"),
            Role::Member,
            "addMemory",
            "Have the agent remember something. This is your YES",
            add,
        ),
        Operation::new(
            (Method::DELETE, "/memories/{id}"),
            Viewer,
            "forgetMemory",
            "Forget a memory of yours, or as an admin a room's or the org's",
            forget,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Memory")]
struct MemoryView {
    id: String,
    /// `person` for your own, `room` or `org`.
    scope: &'static str,
    /// The room's name, or its platform's id if it has none.
    room: Option<String>,
    author: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    created_at: Timestamp,
    text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewMemory {
    /// One fact that makes sense by itself.
    #[schemars(length(min = 1))]
    text: String,
    /// For the whole org, and not for you alone. Only admins may.
    #[serde(default)]
    all: bool,
}

impl MemoryView {
    fn of(memory: Memory, rooms: &[NamedRoom]) -> Self {
        let room = match &memory.scope {
            Scope::Room(bot, id) => {
                let named = rooms.iter().find(|it| it.bot_id == *bot && it.room == *id);
                Some(named.map_or_else(|| id.to_string(), |room| room.name.clone()))
            }
            Scope::Person(_) | Scope::Org => None,
        };
        Self {
            id: memory.id.to_string(),
            scope: memory.scope.kind(),
            room,
            author: memory.author.name,
            created_at: memory.created_at,
            text: memory.text,
        }
    }
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<MemoryView>>> {
    let rooms = rooms::all(&mut &api.store, member.org.id).await?;
    let visible = memories::visible_to(&mut &api.store, &member).await?;
    let shown = visible.into_iter().map(|it| MemoryView::of(it, &rooms));
    paging.of_all(shown.collect(), |memory| {
        format!("{}{}", memory.created_at.as_microsecond(), memory.id)
    })
}

async fn add(
    api: Api,
    member: Member,
    Body(new): Body<NewMemory>,
) -> ApiResult<MayWait<Json<MemoryView>>> {
    match through_gate(&api, &member, ADD_TOOL, json!(new)).await? {
        Outcome::Made(result) => {
            let id = result["id"].as_str().unwrap_or_default();
            let memory = memories::find(&mut &api.store, member.org.id, id).await?;
            Ok(MayWait::Made(Json(MemoryView::of(memory, &[]))))
        }
        Outcome::Waiting(action) => Ok(MayWait::waiting(&member, &action)),
    }
}

/// A memory that is not open to the member is not found.
async fn forget(api: Api, member: Member, Path(typed): Path) -> ApiResult<MayWait<()>> {
    let visible = memories::visible_to(&mut &api.store, &member).await?;
    let id = typed.trim().to_lowercase();
    if !visible.iter().any(|memory| memory.id.to_string() == id) {
        return Err(Code::NotFound.because(format!("there is no memory {typed}")));
    }
    if admin::memories::forget_own(&api.admin(&member), &id).await? {
        return Ok(MayWait::Made(()));
    }
    let outcome = through_gate(&api, &member, FORGET_TOOL, json!({ "id": id })).await?;
    Ok(MayWait::new(outcome, &member, drop))
}
