//! `/rooms`. A room is named from inside it, with `!room NAME`, which shows that the org is there.

use assent_core::{
    delivery::{bots, bots::Bot},
    tenancy::{
        Member, OrgId,
        Role::Admin,
        ToolLimit,
        rooms::{self, MAX_INSTRUCTIONS_CHARS, NamedRoom, NamedRoomId},
    },
};
use assent_gate::rule_check;
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, Code,
    changes::MayWait,
    members::Removed,
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};
use crate::admin::{self, given, rooms::RoomChange};

pub fn operations() -> Vec<Operation> {
    const ONE: &str = "/rooms/{name}";
    vec![
        Operation::new(
            (Method::GET, "/rooms"),
            Admin,
            "listRooms",
            "The org's named rooms",
            list,
        ),
        Operation::new((Method::GET, ONE), Admin, "getRoom", "One room", get),
        Operation::new(
            (Method::PATCH, ONE),
            Admin,
            "setRoom",
            "Change a room's tools or instructions",
            set,
        ),
        Operation::new(
            (Method::DELETE, ONE),
            Admin,
            "removeRoom",
            "Unpin a room, and remove its name and settings",
            remove,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Room")]
struct RoomView {
    name: String,
    bot: Option<String>,
    /// The platform's own id for it.
    id: String,
    /// Its platform marks it as shared with another organisation.
    shared: bool,
    /// The only tools that may be used there. Null is all of them, or in a shared room none.
    tools: Option<Vec<String>>,
    /// Standing guidance for the agent there.
    instructions: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ChangedRoom")]
struct ChangedView {
    #[serde(flatten)]
    room: RoomView,
    /// The patterns that fit no tool today.
    warning: Option<String>,
}

/// What is left out stays as it is, and `null` clears a setting.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RoomEdit {
    /// Tools' names, or patterns such as `infra__*`.
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    tools: Option<Option<Vec<String>>>,
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(length(max = MAX_INSTRUCTIONS_CHARS))]
    instructions: Option<Option<String>>,
}

/// What a room's own row lacks. It is read once for a whole list.
struct Surroundings {
    bots: Vec<Bot>,
    shared: Vec<NamedRoomId>,
}

impl Surroundings {
    async fn read(api: &Api, org: OrgId) -> ApiResult<Self> {
        Ok(Self {
            bots: bots::all(&mut &api.store).await?,
            shared: rooms::shared_ids(&mut &api.store, org).await?,
        })
    }

    fn show(&self, room: NamedRoom) -> RoomView {
        let bot = self.bots.iter().find(|bot| bot.id == room.bot_id);
        RoomView {
            bot: bot.map(|bot| bot.name.clone()),
            id: room.room.to_string(),
            shared: self.shared.contains(&room.id),
            tools: room.tools.patterns().map(<[String]>::to_vec),
            name: room.name,
            instructions: room.instructions,
        }
    }
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<RoomView>>> {
    let surroundings = Surroundings::read(&api, member.org.id).await?;
    let all = rooms::all(&mut &api.store, member.org.id).await?;
    let shown = all.into_iter().map(|room| surroundings.show(room));
    paging.of_all(shown.collect(), |room| room.name.clone())
}

async fn get(api: Api, member: Member, Path(name): Path) -> ApiResult<Json<RoomView>> {
    let room = rooms::named(&mut &api.store, member.org.id, &name).await?;
    let surroundings = Surroundings::read(&api, member.org.id).await?;
    Ok(Json(surroundings.show(room)))
}

async fn set(
    api: Api,
    member: Member,
    (Path(name), Body(to)): (Path, Body<RoomEdit>),
) -> ApiResult<MayWait<Json<ChangedView>>> {
    let org = member.org.id;
    let room = rooms::named(&mut &api.store, org, &name).await?;
    if to.tools.is_none() && to.instructions.is_none() {
        return Err(Code::InvalidArguments.because("give tools or instructions"));
    }
    let (tools, warning) = match to.tools {
        None => (None, None),
        Some(None) => (Some(ToolLimit::default()), None),
        Some(Some(typed)) => {
            let known = api.inventory.tools(org).await?;
            let (limit, warning) = rule_check::read_limit(&typed, &known)?;
            (Some(limit), warning)
        }
    };
    let change = RoomChange {
        tools,
        instructions: to.instructions.map(Option::unwrap_or_default),
    };
    let surroundings = Surroundings::read(&api, org).await?;
    let outcome = admin::rooms::set(&api.admin(&member), &room, change).await?;
    Ok(MayWait::new(outcome, &member, |changed| {
        let room = surroundings.show(changed);
        Json(ChangedView { room, warning })
    }))
}

async fn remove(api: Api, member: Member, Path(name): Path) -> ApiResult<Option<Json<Removed>>> {
    let room = rooms::named(&mut &api.store, member.org.id, &name).await?;
    let ended = admin::rooms::remove(&api.admin(&member), &api.removals, &room).await?;
    Ok((!ended.is_empty()).then_some(Json(Removed { ended })))
}
