//! The list of the team's own commands, and adding and removing one.

use std::{collections::HashSet, path::PathBuf};

use assent_base::text::{clip, count, one_line};
use assent_commands::{Definition, Draft, TypedTarget, TypedValue, tool_sets, tool_sets::ToolSet};
use assent_gate::{ToolError, ToolResult, parse_timeout};

use super::{removed, warned};
use crate::{
    admin::{self, Outcome},
    http::console::{
        form::Field,
        input::Input,
        parts::*,
        request::{Page, PageRequest, PageResult},
        settings::next_page,
    },
};

pub const HERE: &str = "/commands";
const ABOUT_CHARS: usize = 120;
const METHODS: [&str; 5] = ["POST", "PUT", "PATCH", "DELETE", "GET"];

/// Leaves a set with the tools that the person may see. An admin sees all, and anyone else those
/// that they could call from here.
pub async fn keep_visible(request: &PageRequest, sets: &mut Vec<ToolSet>) -> ToolResult<()> {
    if request.is_admin() {
        return Ok(());
    }
    let offered = request.console.gate.offered(&request.caller()).await?;
    let names: HashSet<_> = offered.iter().map(|tool| tool.name()).collect();
    for set in &mut *sets {
        set.definitions
            .retain(|it| names.contains(it.name.as_str()));
    }
    sets.retain(|set| !set.definitions.is_empty());
    Ok(())
}

/// A command's name, which leads to its page, over what it is for.
pub fn title_of(definition: &Definition) -> Html {
    let about = definition.about.as_deref().unwrap_or_default();
    let name = &definition.name;
    let about = one_line(&clip(about, ABOUT_CHARS));
    titled(link(&format!("{HERE}/{name}"), name), about)
}

pub fn gate_of(definition: &Definition) -> Html {
    if definition.is_read_only {
        badge(Tone::Plain, "Only reads")
    } else {
        badge(Tone::Info, "Asks for a YES")
    }
}

pub async fn list(request: &PageRequest) -> PageResult {
    let mut sets = tool_sets::open_all(&mut request.store(), request.org().id).await?;
    keep_visible(request, &mut sets).await?;
    let columns: &[&str] = if request.is_admin() {
        &["Command", "Gate", "Calls"]
    } else {
        &["Command", "Gate"]
    };
    let rows = sets.iter().map(|set| row(request, set));
    let next = if request.is_admin() {
        "Add an HTTP call here. Whoever runs this gateway adds a script, with `assent tool add`."
    } else {
        "An admin adds them, and policy says who may use each."
    };
    let commands = table(columns, rows, empty("No commands yet", next));
    let about = "Your team's own scripts and endpoints. Each is a chat command, and a tool for the \
                 agent.";
    let add = request.is_admin().then(|| add_dialog(request, ""));
    request.show(Page::new("Commands", about).buttons(add), card(commands))
}

fn row(request: &PageRequest, set: &ToolSet) -> Vec<Html> {
    let mut row = match (&set.imported_from, &set.definitions[..]) {
        (None, [only]) => cells![title_of(only), gate_of(only)],
        _ => {
            let name = link(&format!("{HERE}/{}", set.name), &set.name);
            let reads = count(set.reads(), "read");
            let writes = count(set.writes(), "write");
            let title = titled(name, "An imported API");
            cells![title, format!("{reads}, {writes}")]
        }
    };
    row.extend(request.is_admin().then(|| code(set.target())));
    row
}

/// `next` is the walk-through's next step, or empty.
pub fn add_dialog(request: &PageRequest, next: &str) -> Html {
    let form = request.form(HERE).primary().hidden("next", next).fields([
        Field::text("name", "Name")
            .required()
            .hint("One word. In chat it is /NAME or !NAME."),
        Field::text("about", "What it does").hint("One line, which heads its prompt."),
        Field::one_of("method", "Method", METHODS),
        Field::text("address", "Address")
            .required()
            .hint("Such as https://flags.example.org/flags/{name}, where {name} is an argument."),
        Field::area("arguments", "Arguments")
            .hint("One a line, such as name, on:bool, env:staging|prod or version=latest."),
    ]);
    let form = form.more([
        Field::area("headers", "Headers")
            .hint("One a line, such as Authorization: Bearer … A credential is never shown again."),
        Field::area("body", "Body").hint(r#"JSON, such as {"enabled": {on}}."#),
        Field::text("preview", "Preview address")
            .hint("It is fetched with GET from the same host, and the prompt shows its answer."),
        Field::text("timeout", "Time-out").hint("Such as 45m. By default an hour for a write."),
        Field::checkbox(
            "read_only",
            "It changes nothing, so it runs with no YES",
            false,
        ),
    ]);
    form.dialog("Add an HTTP command", "Add")
}

fn read_header(line: String) -> ToolResult<TypedValue> {
    let Some((name, value)) = line.split_once(':') else {
        return Err(ToolError::invalid("write each header as NAME: VALUE"));
    };
    Ok(TypedValue {
        name: name.trim().to_owned(),
        value: value.trim().to_owned(),
        is_from_file: false,
    })
}

/// Anything but an address would be taken for a program.
fn read_preview(typed: &str) -> ToolResult<String> {
    let address = typed.strip_prefix("GET ").unwrap_or(typed).trim();
    if !address.starts_with("https://") && !address.starts_with("http://") {
        let refusal = "the preview address starts with https:// or http://";
        return Err(ToolError::invalid(refusal));
    }
    Ok(format!("GET {address}"))
}

fn read_draft(input: &Input) -> ToolResult<Draft> {
    let headers = input.list("headers", '\n').into_iter().map(read_header);
    let headers = headers.collect::<ToolResult<Vec<_>>>()?;
    let body = input.has("body").then(|| input.prose("body"));
    let mut texts = headers.iter().map(|header| &header.value).chain(&body);
    if texts.any(|text| text.starts_with('@')) {
        let refusal = "a header or a body cannot be read from a file here; give the value itself";
        return Err(ToolError::invalid(refusal));
    }
    let timeout = input.get("timeout").map(parse_timeout).transpose();
    let call = format!("{} {}", input.need("method")?, input.need("address")?);
    let preview = input.get("preview").map(read_preview).transpose()?;
    Ok(Draft {
        name: input.need("name")?.to_owned(),
        about: input.owned("about"),
        is_read_only: input.has("read_only"),
        timeout: timeout.map_err(|why| ToolError::invalid(format!("check the time-out: {why}")))?,
        arguments: input.list("arguments", '\n'),
        target: TypedTarget::Http(call),
        preview,
        headers,
        body,
        env: Vec::new(),
        folder: PathBuf::new(),
    })
}

pub async fn add(request: &PageRequest) -> PageResult {
    let draft = read_draft(&request.input)?;
    let mut store = request.store();
    let org = request.org().id;
    if let Some(stored) = tool_sets::find(&mut store, org, &draft.name).await? {
        let old = stored.open(&mut store, org).await?;
        let words = format!(
            "The command {} exists, and calls {}. All of it would be replaced, its headers too, \
             and a request that waits for it would no longer run.",
            old.name,
            old.target()
        );
        // The operator's program is refused below, so there is nothing to ask.
        if !old.runs_a_program()
            && let Some(question) = request.ask_first("Replace", &words)
        {
            return question;
        }
    }
    let reserved = &request.console.reserved_names;
    let added = admin::custom_tools::add(&request.admin(), reserved, &draft).await?;
    let warnings = warned(added.warnings);
    match added.result {
        Outcome::Made(added) => {
            let name = &added.set.name;
            let verb = if added.has_replaced {
                "Replaced"
            } else {
                "Added"
            };
            let own_page = format!("{HERE}/{name}");
            let notice = format!("{verb} {name}.{warnings}");
            request.redirect(next_page(request, &own_page), notice)
        }
        Outcome::Waiting(action) => request.waits_for_second(&action, &warnings),
    }
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let stored = tool_sets::named(&mut request.store(), request.org().id, &request.id).await?;
    request.require_unchanged(&stored.id)?;
    let removals = &request.console.removals;
    let ended = admin::custom_tools::remove(&request.admin(), removals, &request.id).await?;
    request.redirect(HERE, removed(&stored.name_key, &ended))
}
