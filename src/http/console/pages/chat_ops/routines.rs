//! The list of routines, and adding one.

use assent_base::text::{clip, one_line};
use assent_core::tenancy::rooms::{self, NamedRoom};
use assent_gate::{ToolError, ToolResult};
use assent_routines::{
    DEFAULT_MAX_RUNS, DEFAULT_WAIT, Definition, Trigger, Work, storage,
    summary::{self, Summary},
};
use secrecy::ExposeSecret;

use super::{
    routine::{self, HERE, outcome_badge, path, status_badge},
    warned,
};
use crate::{
    admin::{self, routines::RoomRoutine},
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
};

const DOES_CHARS: usize = 90;
const STARTS: [(&str, &str); 7] = [
    ("every", "On a schedule"),
    ("at", "Once"),
    ("watch", "On a message in the room"),
    ("alertmanager", "On a webhook from Alertmanager"),
    ("grafana", "On a webhook from Grafana"),
    ("github", "On a webhook from GitHub or Gitea"),
    ("json", "On a webhook with any JSON"),
];
const DOES: [(&str, &str); 4] = [
    ("prompt", "Give the agent a task"),
    ("run", "Call one tool"),
    ("say", "Say a fixed text"),
    ("post", "Only post the webhook's event"),
];

pub async fn list(request: &PageRequest) -> PageResult {
    let routines = summary::visible_to(request.store(), &request.member).await?;
    let nothing = empty(
        "No routines yet",
        "In chat, try `/every weekday 9am` with a task, or `/remind in 10 minutes` with a text.",
    );
    let mut about = "Work that starts by itself. A routine never writes: it proposes.".to_owned();
    let mut add = NOTHING;
    if request.is_admin() {
        let rooms = rooms::all(&mut request.store(), request.org().id).await?;
        add = add_dialog(request, &rooms);
    } else {
        about.push_str(" These are your own.");
    }
    let page = Page::new("Routines", about).buttons(add);
    request.show(page, card(table_of(request, &routines, nothing)))
}

pub fn table_of(request: &PageRequest, routines: &[Summary], otherwise: Html) -> Html {
    let rows = routines.iter().map(|summary| {
        let about = &summary.description;
        let name = link(&path(&summary.routine), &about.name);
        let does = capital(&one_line(&clip(&about.does, DOES_CHARS)));
        let next = summary.next_times.first();
        let next = next.map(|at| format!("Next {}", request.time(*at)));
        let last = summary.last_run.as_ref();
        let last = last.map(|run| titled(outcome_badge(run), short(request.time(run.at))));
        cells![
            titled(name, does),
            short(routine::place(summary)),
            block(
                "lines",
                html![capital(&about.starts), element("small", "", next)]
            ),
            last,
            status_badge(about.status)
        ]
    });
    let columns = ["Routine", "Where", "Starts", "Last run", "Status"];
    table(&columns, rows, otherwise)
}

fn add_dialog(request: &PageRequest, rooms: &[NamedRoom]) -> Html {
    if rooms.is_empty() {
        return button_to("/rooms", "Name a room first");
    }
    let rooms = rooms.iter().map(|it| (&it.name, format!("#{}", it.name)));
    let about = note("It reads with your rights, and keeps your time zone.");
    let form = request.form(HERE).primary().about(about).fields([
        Field::text("name", "Name").required(),
        Field::select("room", "Room", rooms),
        Field::select("starts", "Starts", STARTS),
        Field::text("when", "When").hint(
            "A schedule such as weekday 9:00, a time such as tomorrow 9am, or the words to watch \
             for. A webhook needs none.",
        ),
        Field::select("does", "Does", DOES),
        Field::area("text", "Text")
            .hint("The task, the text, or a call such as pods namespace=prod."),
    ]);
    let form = form.more([
        Field::text("senders", "Senders")
            .hint("Watch only these members, bots or account ids, with commas between."),
        Field::typed("number", "runs_an_hour", "Runs an hour")
            .value(DEFAULT_MAX_RUNS)
            .hint("The most that may use a model, or that messages may start."),
        Field::text("wait", "Wait").hint("How long a proposal waits for its YES. By default 1h."),
    ]);
    form.dialog("Add a routine", "Add")
}

fn read_trigger(request: &PageRequest) -> ToolResult<Trigger> {
    let input = &request.input;
    let starts = input.need("starts")?;
    let from = input.list("senders", ',');
    if starts != "watch" && !from.is_empty() {
        let refusal = "“Senders” is for a routine that starts on a message; empty it";
        return Err(ToolError::invalid(refusal));
    }
    let now = request.store().clock().now();
    let zone = request.member.zone();
    match (starts, input.get("when")) {
        ("every" | "at" | "watch", None) => Err(ToolError::invalid("fill in “When”")),
        ("every", every) => Ok(Trigger::timed(every, None, now, zone)?),
        ("at", at) => Ok(Trigger::timed(None, at, now, zone)?),
        ("watch", Some(pattern)) => Ok(Trigger::Watch {
            pattern: pattern.to_owned(),
            from,
        }),
        (_, Some(_)) => Err(ToolError::invalid("a webhook has no “When”; empty it")),
        (format, None) => {
            let unknown = |_| ToolError::invalid("choose what starts it");
            format.parse().map(Trigger::Webhook).map_err(unknown)
        }
    }
}

async fn read_work(request: &PageRequest, room: &NamedRoom, trigger: &Trigger) -> ToolResult<Work> {
    let text = request.input.prose("text");
    let has_webhook = matches!(trigger, Trigger::Webhook(_));
    let refusal = match request.input.need("does")? {
        "post" if !has_webhook => "only a webhook has an event to post; change “Does”",
        "post" if text.is_empty() => return Ok(Work::PostOnly),
        "post" => "a routine that only posts its event has no “Text”; empty it",
        _ if text.is_empty() => "fill in “Text”",
        "prompt" => return Ok(Work::Prompt(text)),
        "say" => return Ok(Work::Say(text)),
        "run" => {
            let tools = &*request.console.inventory;
            let call = admin::routines::read_call(tools, room, &text).await?;
            return Ok(Work::Run(call));
        }
        _ => "choose what it does",
    };
    Err(ToolError::invalid(refusal))
}

pub async fn add(request: &PageRequest) -> PageResult {
    let mut store = request.store();
    let input = &request.input;
    let org = request.org().id;
    let name = input.need("name")?;
    let room = rooms::named(&mut store, org, input.need("room")?).await?;
    let trigger = read_trigger(request)?;
    let work = read_work(request, &room, &trigger).await?;
    let definition = Definition {
        max_runs: input.parsed("runs_an_hour")?.unwrap_or(DEFAULT_MAX_RUNS),
        wait: input.duration("wait")?.unwrap_or(DEFAULT_WAIT),
        ..Definition::new(trigger, work)
    };
    let old = storage::find(&mut store, org, name).await?;
    if let Some(old) = old.filter(|old| !old.is_private) {
        let words = format!(
            "The routine {} exists. Its settings would be replaced, it would be active, and you \
             would be its owner.",
            old.name
        );
        if let Some(question) = request.ask_first("Replace", &words) {
            return question;
        }
    }
    let new = RoomRoutine {
        name,
        owner: &request.member,
        room: &room,
        definition,
        wants_new_secret: false,
    };
    let platforms = &request.console.platforms;
    let (added, warning) = admin::routines::add(&request.admin(), platforms, new).await?;
    let routine = &added.routine;
    let verb = if added.is_replacement {
        "Replaced"
    } else {
        "Added"
    };
    let news = format!("{verb} the routine {}", routine.name);
    let Some(webhook_secret) = &added.secret else {
        return request.redirect(&path(routine), format!("{news}.{}", warned(warning)));
    };
    let url = routine::webhook_url(request, routine)?.unwrap_or_default();
    let about = "The secret is shown only now. The sender gives it as a bearer token, or signs the \
                 body with it in `X-Hub-Signature-256`.";
    let shown = facts([
        ("Address", secret(&url)),
        ("Secret", secret(webhook_secret.expose_secret())),
    ]);
    let page = Page::new(news, about).buttons(button_to(&path(routine), "Done"));
    request.show(page, card(shown))
}
