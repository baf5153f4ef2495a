//! The walk-through, from nothing to a team's first command, confirmed in a room.

mod progress;

use assent_core::tenancy::{Role, parse_zone, sign_in};
use assent_gate::ToolResult;
use progress::{Progress, Step};

use super::chat_ops::commands;
use crate::{
    admin::{self, Admin},
    http::console::{
        form::Field,
        parts::*,
        request::{Page, PageRequest, PageResult},
        settings::{bots, members::connect_code, new_provider},
    },
};

const FIRST_SCRIPT: &str =
    "assent tool add hello --about 'Say hello' --arg name -- echo Hello, {name}";

/// For an admin's overview, while a setting is missing and no command has run in a room. An org
/// that is here for social media is not reminded of rooms and commands.
pub async fn reminder(request: &PageRequest) -> ToolResult<Option<Html>> {
    if !request.is_admin() {
        return Ok(None);
    }
    let progress = Progress::read_settings(request).await?;
    let next = progress.next();
    let is_optional = matches!(next, Step::Room | Step::Command) && request.session.in_use.social;
    if next == Step::Run || is_optional {
        return Ok(None);
    }
    let progress = progress.read_run(request).await?;
    let go_on = link_as("button primary", "/setup", "Continue");
    let reminder = section("Finish setting up", "", go_on, progress.draw(next));
    Ok((!progress.has_done(Step::Run)).then_some(reminder))
}

fn show_step<M>(
    request: &PageRequest<M>,
    progress: &Progress,
    current: Step,
    inside: Html,
) -> PageResult {
    let about = "From nothing to your team's first command, confirmed in a room.";
    let page = Page::new("Set up assent", about);
    request.show(page, html![progress.draw(current), inside])
}

pub async fn org(request: &PageRequest<()>) -> PageResult {
    let form = request.form("/setup/org").fields([
        Field::text("org", "The org's name")
            .required()
            .hint("A team that shares members, tools and keys."),
        Field::text("name", "Your name")
            .required()
            .hint("You become its first admin."),
        Field::text("timezone", "Time zone")
            .required()
            .hint("Its times are read and shown in this one."),
    ]);
    show_step(
        request,
        &Progress::default(),
        Step::Org,
        section("Name your org", "", NOTHING, form.inline("Create the org")),
    )
}

pub async fn create_org(request: &PageRequest<()>) -> PageResult {
    let input = &request.input;
    let org_name = input.need("org")?;
    let timezone = parse_zone(input.need("timezone")?)?;
    let mut tx = request.store().begin().await?;
    let org = admin::orgs::create_in(&mut tx, org_name, timezone).await?;
    let operator = Admin::operator(request.store(), &org);
    let added =
        admin::members::add_in(&operator, &mut tx, input.need("name")?, Role::Admin).await?;
    sign_in::act_as(&mut tx, &request.session.secret, &added.into_made()?).await?;
    tx.commit().await?;
    let notice = format!("Created {}, with you as its admin.", org.name);
    request.redirect("/setup", notice)
}

pub async fn show(request: &PageRequest) -> PageResult {
    let progress = Progress::read(request).await?;
    let step = request.input.parsed("step")?.unwrap_or(progress.next());
    let is_done = progress.has_done(step);
    let skip = |to: Step| button_to(&to.address(), if is_done { "Next" } else { "Skip for now" });
    let inside = match step {
        Step::Org | Step::Provider => {
            let about = "The agent answers with your org's own key. Commands and approvals work \
                         without one.";
            let add_form =
                new_provider::add_form(request, "/setup?step=provider", "/setup?step=bot").await?;
            section("Add an AI provider", about, skip(Step::Bot), add_form)
        }
        Step::Bot => {
            let add_form = bots::add_form(request, "/setup?step=bot", "/setup?step=connect")?;
            section(
                "Put a bot in your team's chat",
                "",
                skip(Step::Connect),
                add_form,
            )
        }
        Step::Connect => {
            let about = "To the bot, a chat account is nobody until it sends a connect code.";
            let ask = request
                .form("/setup/code")
                .primary()
                .button("Get my connect code");
            section("Link your chat account", about, skip(Step::Room), ask)
        }
        Step::Room => {
            let about = "A room is a group chat that belongs to your org.";
            section("Name a room", about, skip(Step::Command), room(&progress))
        }
        Step::Command => {
            let about = "Any script or HTTP endpoint can be a command. It waits for a YES.";
            let inside = command(request, &progress);
            section("Add your first command", about, skip(Step::Run), inside)
        }
        Step::Run => last_step(&progress),
    };
    show_step(request, &progress, step, inside)
}

fn room(progress: &Progress) -> Html {
    if let Some(room) = &progress.room {
        return notice(Tone::Good, format!("Your org has the room #{room}."));
    }
    if !progress.has_done(Step::Connect) {
        return note("It takes a bot, and your own linked account. Do those steps first.");
    }
    html![
        prose("Add the bot to a group in your chat app, and send this there:"),
        secret(&format!("{}room ops", progress.prefix)),
        awaiting(Step::Command, "Waiting for the room…")
    ]
}

fn command(request: &PageRequest, progress: &Progress) -> Html {
    let add = commands::add_dialog(request, &Step::Run.address());
    let state = match &progress.usage {
        Some(usage) => {
            let usage = code(format!("{}{usage}", progress.prefix));
            notice(Tone::Good, html!["Your team has ", usage])
        }
        None => awaiting(Step::Run, "Waiting for a command…"),
    };
    html![
        block("row", add),
        prose("Or have whoever runs this gateway add a program, on its machine:"),
        secret(FIRST_SCRIPT),
        state
    ]
}

/// Asks for the first run, and says what is still missing.
fn last_step(progress: &Progress) -> Html {
    let missing = progress.missing();
    let is_whole = missing.is_empty();
    let missing = (!is_whole).then(|| section("Still missing", "", NOTHING, missing));
    if progress.has_done(Step::Run) {
        return html![finished(is_whole), missing];
    }
    let can_run = progress.has_done(Step::Connect);
    let place_and_usage = progress.room.as_ref().zip(progress.usage.as_ref());
    let run = place_and_usage.filter(|_| can_run).map(|(room, usage)| {
        let inside = html![
            prose(format!(
                "In #{room}, send this with your own values. Then answer YES."
            )),
            secret(&format!("{}{usage}", progress.prefix)),
            awaiting(Step::Run, "Waiting for it to be confirmed…")
        ];
        section("Run it in the room", "", NOTHING, inside)
    });
    html![run, missing]
}

fn finished(is_whole: bool) -> Html {
    let title = if is_whole {
        "You are set up"
    } else {
        "Your first command has run"
    };
    let places = [
        ("/settings", "Invite the team"),
        ("/settings/policy", "Ask for a second approver"),
        ("/routines", "Add a routine"),
        ("/settings/mcp", "Add an MCP server"),
    ];
    let places = Html::from_iter(places.map(|(path, label)| button_to(path, label)));
    let about = "A command was confirmed in a room, and succeeded. Here is what teams do next.";
    let overview = link_as("button primary", "/", "Go to the overview");
    section(title, about, overview, block("row", places))
}

/// The page's script follows the link as soon as one more step is done.
fn awaiting(next: Step, words: &str) -> Html {
    link_as("awaiting", &next.address(), words)
}

pub async fn connect(request: &PageRequest) -> PageResult {
    let inside = html![
        connect_code(request, &request.member).await?,
        awaiting(Step::Room, "Waiting for the code to arrive…")
    ];
    show_step(
        request,
        &Progress::read(request).await?,
        Step::Connect,
        section("Link your chat account", "", NOTHING, inside),
    )
}
