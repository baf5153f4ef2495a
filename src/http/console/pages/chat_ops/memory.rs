//! What the agent remembers: the person's own, the org's, and the rooms' that are open to them.

use assent_base::text::{clip, visible};
use assent_core::tenancy::{
    name_key,
    rooms::{self, NamedRoom},
};
use assent_gate::ToolError;
use assent_memory::{
    ADD_TOOL, FORGET_TOOL, Scope,
    memories::{self, Memory},
};
use serde_json::json;

use crate::{
    admin,
    http::console::{
        form::{Field, Form},
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
};

const HERE: &str = "/memory";
const LISTED: usize = 100;
const QUOTED_CHARS: usize = 120;

pub async fn list(request: &PageRequest) -> PageResult {
    let mut store = request.store();
    let rooms = rooms::all(&mut store, request.org().id).await?;
    let mut memories = memories::visible_to(&mut store, &request.member).await?;
    let has_any = !memories.is_empty();
    let words = request.input.text("words");
    let key = name_key(words);
    memories.retain(|memory| {
        let whose = whose(request, memory, &rooms);
        let text = name_key(&format!("{} {} {whose}", memory.text, memory.author.name));
        key.split_whitespace().all(|word| text.contains(word))
    });
    let more = memories.len().saturating_sub(LISTED);
    let more = (more > 0).then(|| note(&format!("There are {more} more. Search to find them.")));
    let rows = memories.iter().take(LISTED);
    let rows = rows.map(|memory| row(request, memory, &rooms));
    let nothing = if has_any {
        empty("Nothing found", "Try fewer words.")
    } else {
        let next = "Add a note here. For a room's own, send `/remember` with its text there.";
        empty("Nothing is remembered yet", next)
    };
    let search = Field::typed("search", "words", "Search").value(words);
    let body = html![
        has_any.then(|| Form::new(HERE, None).fields([search]).button("Search")),
        card(table(&["Memory", "For", "Added by", ""], rows, nothing)),
        more
    ];
    let about = "Notes that the agent is given wherever they apply. Only you see your own.";
    let page = Page::new("Memory", about).buttons(request.for_writers(add_dialog(request)));
    request.show(page, body)
}

fn whose(request: &PageRequest, memory: &Memory, rooms: &[NamedRoom]) -> String {
    match &memory.scope {
        Scope::Person(_) => "Only you".to_owned(),
        Scope::Org => format!("All of {}", request.org().name),
        Scope::Room(bot, id) => {
            let room = rooms.iter().find(|it| it.bot_id == *bot && it.room == *id);
            room.map_or("An unnamed group".to_owned(), |it| format!("#{}", it.name))
        }
    }
}

fn row(request: &PageRequest, memory: &Memory, rooms: &[NamedRoom]) -> Vec<Html> {
    let may_forget = memory.author.id == request.member.id || request.is_admin();
    let forget = may_forget.then(|| {
        let quoted = visible(&clip(&memory.text, QUOTED_CHARS));
        let form = request.form(format!("{HERE}/{}/forget", memory.id));
        form.confirm("Forget", format!("The agent is no longer told: {quoted}"))
    });
    let added = element("small", "short", request.time(memory.created_at));
    cells![
        prose(visible(&memory.text)),
        badge(Tone::Plain, whose(request, memory, rooms)),
        block("lines", html![&memory.author.name, added]),
        request.for_writers(forget.into())
    ]
}

fn add_dialog(request: &PageRequest) -> Html {
    let text = Field::area("text", "Text")
        .required()
        .hint("One fact that makes sense by itself.");
    let everyone = format!("All of {}", request.org().name);
    let choices = [("me", "Only me"), ("all", everyone.as_str())];
    let choices = choices
        .into_iter()
        .take(if request.is_admin() { 2 } else { 1 });
    let whose = Field::select("for", "For", choices);
    let form = request.form(HERE).primary().fields([text, whose]);
    form.dialog("Add a memory", "Remember")
}

pub async fn add(request: &PageRequest) -> PageResult {
    let input = &request.input;
    input.need("text")?;
    let args = json!({ "text": input.prose("text"), "all": input.text("for") == "all" });
    request.write(ADD_TOOL, args, HERE).await
}

pub async fn forget(request: &PageRequest) -> PageResult {
    let memories = memories::visible_to(&mut request.store(), &request.member).await?;
    if !memories.iter().any(|it| it.id.to_string() == request.id) {
        return Err(ToolError::not_found("there is no such memory"));
    }
    if admin::memories::forget_own(&request.admin(), &request.id).await? {
        return request.redirect(HERE, "Forgotten.");
    }
    let args = json!({ "id": request.id });
    request.write(FORGET_TOOL, args, HERE).await
}
