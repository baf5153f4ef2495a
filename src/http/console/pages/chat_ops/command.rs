//! One of the team's commands, or one imported API, and the form that runs a command.
//!
//! That form never runs a write, since Enter in any field sends it. It leads to the run's page,
//! which shows the exact call and its dry run, and takes the YES.

use std::time::Duration;

use assent_base::{clock::spell_duration, text::visible};
use assent_commands::{
    Argument, Definition, tool_sets,
    tool_sets::{ToolSet, ToolSetId},
};
use assent_core::tenancy::{members, rooms};
use assent_gate::{
    Called, Printed, ToolError, ToolResult, ToolSource, history::ActionQuery, pack::Removable,
    policy, usage,
};
use serde_json::Value;

use super::{
    commands::{HERE, gate_of, keep_visible, title_of},
    run, runs,
};
use crate::http::{
    advice,
    console::{
        form::{Field, capital},
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
};

const RUNS_LISTED: u32 = 10;
const RUNS_SINCE: Duration = Duration::from_hours(7 * 24);

/// The set that the address names, or that has the tool which it names.
async fn find(request: &PageRequest) -> ToolResult<(ToolSetId, ToolSet)> {
    let mut store = request.store();
    let org = request.org().id;
    let name = request.id.as_str();
    let name = name.split_once("__").map_or(name, |(import, _)| import);
    let stored = tool_sets::find(&mut store, org, name).await?;
    let stored = stored.ok_or_else(missing)?;
    let mut sets = vec![stored.open(&mut store, org).await?];
    keep_visible(request, &mut sets).await?;
    Ok((stored.id, sets.pop().ok_or_else(missing)?))
}

fn named<'a>(set: &'a ToolSet, name: &str) -> ToolResult<&'a Definition> {
    let mut definitions = set.definitions.iter();
    let found = definitions.find(|it| it.name.eq_ignore_ascii_case(name));
    found.ok_or_else(missing)
}

fn missing() -> ToolError {
    ToolError::not_found("there is no such command")
}

pub async fn show(request: &PageRequest) -> PageResult {
    let (id, set) = find(request).await?;
    if set.imported_from.is_none() || request.id.contains("__") {
        return show_command(request, id, &set, NOTHING).await;
    }
    let definitions = set.definitions.iter();
    let rows = definitions.map(|it| cells![title_of(it), gate_of(it)]);
    let page = Page::new(&set.name, "An imported API. Each operation is a command.");
    let page = page.buttons(removal(request, id, &set).await?);
    request.show(page, card(table(&["Command", "Gate"], rows, NOTHING)))
}

/// `result` is what a read has just given.
async fn show_command(
    request: &PageRequest,
    id: ToolSetId,
    set: &ToolSet,
    result: Html,
) -> PageResult {
    let definition = named(set, &request.id)?;
    let name = &definition.name;
    let tools = request.console.inventory.tools(request.org().id).await?;
    let tool = tools.iter().find(|tool| tool.name() == name);
    let gate = &request.console.gate;
    let form = match tool {
        Some(tool) => match gate.require_offered(&request.caller(), tool).await {
            Ok(()) => request.for_writers(run_form(request, id, definition)),
            Err(refusal) => notice(Tone::Plain, capital(&advice::for_page(&refusal.message))),
        },
        None => note("It is not offered just now. If it is new, reload the page."),
    };
    let usage = tool.map(|tool| code(format!("!{}", usage::usage_line(tool))));
    let mut about = vec![("Gate", gate_of(definition)), ("In chat", usage.into())];
    if request.is_admin() {
        about.extend(admins_facts(request, definition).await?);
    }
    let run = (!form.is_empty()).then(|| section("Run it", "", NOTHING, form));
    let details = section("Details", "", NOTHING, facts(about));
    let body = html![
        result,
        block("grid", html![run, details]),
        latest_runs(request, definition).await?
    ];
    let remove = match set.imported_from {
        None => removal(request, id, set).await?,
        Some(_) => button_to(&format!("{HERE}/{}", set.name), "The whole API"),
    };
    // A note would set what stands between backticks as code.
    let about = definition.about.as_deref().unwrap_or_default();
    let page = Page::new(name, about.replace('`', "'"));
    request.show(page.buttons(remove), body)
}

/// A read leaves no action in the ledger, so it has none.
async fn latest_runs(request: &PageRequest, definition: &Definition) -> ToolResult<Html> {
    if definition.is_read_only {
        return Ok(NOTHING);
    }
    let store = request.store();
    let org = request.org();
    let query = ActionQuery {
        since: Some(org.today(store.clock().ago(RUNS_SINCE)).to_string()),
        tool: Some(definition.name.clone()),
        ..ActionQuery::default()
    };
    let filter = query.read(org, store.clock().now())?;
    let found = request
        .console
        .gate
        .search(org.id, &filter, None, RUNS_LISTED)
        .await?;
    let runs = runs::table_of(request, &found.actions, note("There are none.")).await?;
    let all = address("/approvals/history", &[("tool", definition.name.as_str())]);
    Ok(section("Runs this week", "", link(&all, "History"), runs))
}

async fn admins_facts(
    request: &PageRequest,
    definition: &Definition,
) -> ToolResult<Vec<(&'static str, Html)>> {
    let mut store = request.store();
    let org = request.org().id;
    let members = members::all(&mut store, org).await?;
    let rooms = rooms::all(&mut store, org).await?;
    let mut policies = policy::list(&mut store, org).await?;
    policies.retain(|policy| policy.covers(&definition.name));
    let rules = policies.iter().map(|policy| {
        let rule = capital(&policy.rule.describe(&members, &rooms));
        block("", html![code(policy.title()), " ", rule])
    });
    let outline = |text: String| element("pre", "", visible(&text));
    let preview = definition.preview.as_ref().map(|it| outline(it.outline()));
    let is_program = definition.programs().next().is_some();
    let whose = is_program.then_some("Whoever runs this gateway, on the command line");
    Ok(vec![
        ("Call", outline(definition.target.outline())),
        ("Preview", preview.into()),
        ("Time-out", definition.timeout.map(spell_duration).into()),
        ("Policy", Html::from_iter(rules)),
        ("Changed by", whose.into()),
    ])
}

async fn removal(request: &PageRequest, id: ToolSetId, set: &ToolSet) -> ToolResult<Html> {
    if !request.is_admin() || set.runs_a_program() {
        return Ok(NOTHING);
    }
    let work = request.waiting_work().await?;
    let waiting = work.waiting_on(Removable::Tools(set.tool_names()));
    let form = request.form(format!("{HERE}/{}/remove", set.name));
    let consequence = format!("Chat and the agent lose {}.", set.name);
    Ok(form.showing(&id).confirm_removal(consequence, &waiting))
}

fn field_name(argument: &Argument) -> String {
    format!("arg.{}", argument.name)
}

fn field_of(request: &PageRequest, argument: &Argument) -> Field {
    let name = field_name(argument);
    let label = &argument.name;
    let schema = &argument.schema;
    let choices = match schema["enum"].as_array() {
        Some(choices) => choices.iter().map(plain).collect(),
        None if schema["type"] == "boolean" => vec!["true".to_owned(), "false".to_owned()],
        None => Vec::new(),
    };
    let default = plain(&schema["default"]);
    let field = match (choices.is_empty(), default.is_empty()) {
        (true, _) if argument.is_required => Field::text(&name, label).required(),
        (true, _) => Field::text(&name, label),
        (false, true) => Field::one_of(&name, label, choices).or_none("Choose…"),
        (false, false) => Field::one_of(&name, label, choices),
    };
    let typed = request.input.owned(&name);
    let hint = plain(&schema["description"]);
    field.value(typed.unwrap_or(default)).hint(hint)
}

fn run_form(request: &PageRequest, id: ToolSetId, definition: &Definition) -> Html {
    let arguments = definition.arguments.iter();
    let fields = arguments.map(|argument| field_of(request, argument));
    let form = request.form(format!("{HERE}/{}/run", definition.name));
    let form = form.showing(&id).fields(fields);
    if definition.is_read_only {
        return form.inline("Run");
    }
    let about = note("You see the exact call first. Nothing runs until you confirm it.");
    form.about(about).inline("Review")
}

pub async fn run(request: &PageRequest) -> PageResult {
    let (id, set) = find(request).await?;
    request.require_unchanged(&id)?;
    let definition = named(&set, &request.id)?;
    let mut typed = serde_json::Map::new();
    for argument in &definition.arguments {
        let name = &argument.name;
        match request.input.get(&field_name(argument)) {
            Some(value) => _ = typed.insert(name.clone(), value.into()),
            None if argument.is_required => {
                return Err(ToolError::invalid(format!("fill in {name}")));
            }
            None => {}
        }
    }
    let args = Value::Object(definition.read_values(typed)?);
    let gate = &request.console.gate;
    let caller = request.caller();
    let result = match gate.call(&caller, &definition.name, args).await {
        Ok(Called::Write(step)) => {
            let action = gate.submit(&caller, vec![step.shown_first()]).await?;
            return run::go_to(action.id);
        }
        Ok(Called::Read(result)) => match Printed::of(&result) {
            Some(printed) if printed.bytes > 0 => log(&printed.text),
            _ => log(&format!("{result:#}")),
        },
        Err(ToolError {
            message,
            output: Some(printed),
            ..
        }) => html![notice(Tone::Bad, capital(&message)), log(&printed.text)],
        Err(refusal) => return Err(refusal),
    };
    show_command(request, id, &set, section("Result", "", NOTHING, result)).await
}

fn log(text: &str) -> Html {
    element("pre", "log", visible(text.trim_end()))
}
