//! The org's rooms: their names, their tools and their instructions.

use assent_adapter::RoomId;
use assent_base::text::{clip, one_line};
use assent_core::{
    delivery::bots::{self, Bot},
    tenancy::{
        ToolLimit, links,
        rooms::{self, NamedRoom},
    },
};
use assent_gate::{
    ToolError, ToolResult, ToolSource,
    pack::Removable,
    policy::{self, Policy},
    rule_check,
};
use assent_store::Tx;
use serde_json::json;

use super::{removed, warned};
use crate::{
    admin::{self, Outcome, rooms::RoomChange},
    http::console::{
        form::{Field, Form},
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
    removal::UnfinishedWork,
};

const HERE: &str = "/rooms";
const INSTRUCTIONS_CHARS: usize = 100;

pub async fn list(request: &PageRequest) -> PageResult {
    let mut store = request.store();
    let org = request.org().id;
    let bots = bots::all(&mut store).await?;
    let policies = policy::list(&mut store, org).await?;
    let work = request.waiting_work().await?;
    let named = rooms::all(&mut store, org).await?;
    let mut rows = Vec::new();
    for room in &named {
        let bot = bots.iter().find(|bot| bot.id == room.bot_id);
        let is_shared = rooms::is_shared(&mut store, room.bot_id, &room.room).await?;
        let tools = admin::rooms::describe_tools(&room.tools, is_shared);
        let shared = is_shared.then(|| badge(Tone::Warn, "Shared with another organisation"));
        let instructions = room.instructions.as_deref();
        rows.push(cells![
            titled(
                format!("#{}", room.name),
                bot.map(|it| format!("on {}", it.name))
            ),
            block("lines", html![tools, shared]),
            instructions.map(|text| one_line(&clip(text, INSTRUCTIONS_CHARS))),
            buttons(request, room, &policies, &work)
        ]);
    }
    for (bot, id) in links::pinned_rooms(&mut store, org).await? {
        let has_name = named.iter().any(|it| it.bot_id == bot && it.room == id);
        let bot = bots.iter().find(|known| known.id == bot);
        rows.extend(
            bot.filter(|_| !has_name)
                .map(|bot| unnamed_row(request, bot, &id)),
        );
    }
    let how =
        "Add the bot to a group, and send `/room NAME` there (on Slack and Matrix, `!room NAME`).";
    let more = (!rows.is_empty()).then(|| note(&format!("Need another room? {how}")));
    let columns = ["Room", "Tools", "Instructions", ""];
    let rooms = table(&columns, rows, empty("No rooms yet", how));
    let about = "The group chats that belong to your org. Each can have its own tools and \
                 instructions.";
    request.show(Page::new("Rooms", about), html![card(rooms), more])
}

fn unnamed_row(request: &PageRequest, bot: &Bot, id: &RoomId) -> Vec<Html> {
    let form = |path: &str| request.form(path).hidden("bot", bot.id).hidden("room", id);
    let consequence = "Members of any org that the bot serves are then answered there.";
    let buttons = html![
        name_dialog(form(HERE), "", "Name it"),
        form("/rooms/unpin").confirm("Unpin", consequence)
    ];
    let title = titled("A group with no name", format!("{id} on {}", bot.name));
    cells![title, NOTHING, NOTHING, buttons]
}

fn name_dialog(form: Form, name: &str, opener: &str) -> Html {
    let hint = "One word. Policies and routines follow the room, whatever its name.";
    let field = Field::text("name", "Name").required().value(name);
    form.fields([field.hint(hint)]).dialog(opener, "Save")
}

fn typed_tools(room: &NamedRoom) -> String {
    room.tools.patterns().unwrap_or_default().join(", ")
}

fn settings_of(room: &NamedRoom) -> serde_json::Value {
    json!([room.tools, room.instructions])
}

fn buttons(
    request: &PageRequest,
    room: &NamedRoom,
    policies: &[Policy],
    work: &UnfinishedWork,
) -> Html {
    let form = |verb| request.form(format!("{HERE}/{}/{verb}", room.id));
    let edit = form("edit").showing(&settings_of(room)).fields([
        Field::text("tools", "Tools").value(typed_tools(room)).hint(
            "Only these may be used there: names or patterns such as infra__*, with commas \
             between. Left empty, all may, but none in a room that is shared. A room can be \
             removed only while this is empty.",
        ),
        Field::area("instructions", "Instructions")
            .maybe(room.instructions.as_ref())
            .hint("Standing guidance for the agent there. Put no secret in it."),
    ]);
    let mut consequence = format!("#{} is unpinned, and loses its settings.", room.name);
    let naming = policies
        .iter()
        .filter(|it| it.rule.names_room(room.id) || it.rule.ask_in == Some(room.id));
    let titles: Vec<_> = naming.map(Policy::title).collect();
    if !titles.is_empty() {
        consequence.push_str(&format!(
            " The policy for {} names it. A tool that is allowed only there is then allowed \
             nowhere.",
            titles.join(", ")
        ));
    }
    let waiting = work.waiting_on(Removable::Room(room.clone()));
    // Unpinned, a group has every tool, and lifting a limit may need a second person.
    let remove = room.tools.is_unlimited();
    let remove = remove.then(|| form("remove").confirm_removal(consequence, &waiting));
    html![
        edit.dialog("Edit", "Save"),
        name_dialog(form("rename").showing(&room.name), &room.name, "Rename"),
        remove
    ]
}

fn missing() -> ToolError {
    ToolError::not_found("there is no such room")
}

async fn find(request: &PageRequest) -> ToolResult<NamedRoom> {
    let id = request.id.parse().map_err(|_| missing())?;
    let found = rooms::get(&mut request.store(), request.org().id, id).await?;
    found.ok_or_else(missing)
}

/// A group that the org has pinned. Only a message in a group shows that it is the org's to pin, so
/// no page can name any other.
async fn pinned(request: &PageRequest, tx: &mut Tx, bot: &str, id: &RoomId) -> ToolResult<Bot> {
    let mut bots = bots::all(tx).await?.into_iter();
    let bot = bots.find(|it| it.id.to_string() == bot);
    let bot = bot.ok_or_else(missing)?;
    if links::pinned_org(tx, bot.id, id).await? != Some(request.org().id) {
        return Err(missing());
    }
    Ok(bot)
}

async fn give_name(request: &PageRequest, bot: &str, id: &RoomId) -> PageResult {
    let name = request.input.need("name")?;
    let mut tx = request.store().begin().await?;
    let bot = pinned(request, &mut tx, bot, id).await?;
    let room = admin::rooms::name_in(&request.admin(), &mut tx, &bot, id, name).await?;
    tx.commit().await?;
    request.redirect(HERE, format!("Its name is now #{}.", room.name))
}

pub async fn name(request: &PageRequest) -> PageResult {
    let bot = request.input.need("bot")?;
    let id = RoomId::new(request.input.need("room")?);
    let named = rooms::all(&mut request.store(), request.org().id).await?;
    let is_it = |room: &&NamedRoom| room.bot_id.to_string() == bot && room.room == id;
    if let Some(room) = named.iter().find(is_it) {
        let refusal = format!(
            "it has been named #{} meanwhile; reload the page",
            room.name
        );
        return Err(ToolError::invalid(refusal));
    }
    give_name(request, bot, &id).await
}

pub async fn rename(request: &PageRequest) -> PageResult {
    let room = find(request).await?;
    request.require_unchanged(&room.name)?;
    give_name(request, &room.bot_id.to_string(), &room.room).await
}

pub async fn unpin(request: &PageRequest) -> PageResult {
    let id = RoomId::new(request.input.need("room")?);
    let mut tx = request.store().begin().await?;
    let bot = pinned(request, &mut tx, request.input.need("bot")?, &id).await?;
    admin::rooms::unpin_in(&request.admin(), &mut tx, &bot, &id).await?;
    tx.commit().await?;
    request.redirect(HERE, "Unpinned the group.")
}

pub async fn edit(request: &PageRequest) -> PageResult {
    let room = find(request).await?;
    request.require_unchanged(&settings_of(&room))?;
    let mut change = RoomChange {
        tools: None,
        instructions: Some(request.input.prose("instructions")),
    };
    let mut warning = None;
    match request.input.get("tools") {
        None => change.tools = Some(ToolLimit::default()),
        Some(typed) if typed == typed_tools(&room) => {}
        Some(typed) => {
            let tools = request.console.inventory.tools(room.org_id).await?;
            let (limit, unused) = rule_check::read_limit(&[typed.to_owned()], &tools)?;
            change.tools = Some(limit);
            warning = unused;
        }
    }
    let warning = warned(warning);
    match admin::rooms::set(&request.admin(), &room, change).await? {
        Outcome::Made(room) => request.redirect(HERE, format!("Saved #{}.{warning}", room.name)),
        Outcome::Waiting(action) => request.waits_for_second(&action, &warning),
    }
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let room = find(request).await?;
    if !room.tools.is_unlimited() {
        let refusal = format!(
            "the group would then have every tool, so first empty the “Tools” of #{} under Edit",
            room.name
        );
        return Err(ToolError::invalid(refusal));
    }
    let ended = admin::rooms::remove(&request.admin(), &request.console.removals, &room).await?;
    request.redirect(HERE, removed(&format!("#{}", room.name), &ended))
}
