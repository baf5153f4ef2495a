//! The walk-through from nothing to a first message. Each step is done when its thing exists,
//! however that came about.

use assent_agent::history;
use assent_core::tenancy::{Role, links, parse_zone, sign_in};
use assent_gate::ToolResult;

use crate::{
    admin::{self, Admin},
    http::console::{
        form::Field,
        parts::*,
        request::{Page, PageRequest, PageResult},
        settings::{bots, members::connect_code, new_provider},
    },
};

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Step {
    Org,
    Provider,
    Bot,
    Connect,
    Message,
}

const STEPS: [(Step, &str); 5] = [
    (Step::Org, "Org"),
    (Step::Provider, "AI provider"),
    (Step::Bot, "Bot"),
    (Step::Connect, "Your account"),
    (Step::Message, "First message"),
];

async fn completed_steps(request: &PageRequest) -> ToolResult<Vec<Step>> {
    let mut store = request.store();
    let org = request.org().id;
    let member = request.member.id;
    let bots = bots::serving(request).await?;
    let links = links::list(&mut store, org, Some(member)).await?;
    let steps = [
        (Step::Org, true),
        (
            Step::Provider,
            !request.console.ai.settings(org).await?.providers.is_empty(),
        ),
        (Step::Bot, !bots.is_empty()),
        (
            Step::Connect,
            links
                .iter()
                .any(|link| bots.iter().any(|bot| bot.id == link.bot_id)),
        ),
        (Step::Message, history::has_any(store, org, member).await?),
    ];
    Ok(steps
        .into_iter()
        .filter_map(|(step, is_done)| is_done.then_some(step))
        .collect())
}

/// For an admin's overview, until they can talk to the bot.
pub async fn reminder(request: &PageRequest) -> ToolResult<Option<Html>> {
    let done = if request.is_admin() {
        completed_steps(request).await?
    } else {
        return Ok(None);
    };
    let next = STEPS
        .iter()
        .find(|(step, _)| *step != Step::Message && !done.contains(step));
    let go_on = link_as("button primary", "/setup", "Continue");
    Ok(next.map(|(step, _)| section("Finish setting up", "", go_on, progress(&done, *step))))
}

fn progress(done: &[Step], current: Step) -> Html {
    let steps = STEPS.map(|(step, label)| {
        let class = match (done.contains(&step), step == current) {
            (true, true) => "done current",
            (true, false) => "done",
            (false, true) => "current",
            (false, false) => "",
        };
        let label = html![
            label,
            done.contains(&step)
                .then(|| element("span", "unseen", " (done)"))
        ];
        let can_go = step != Step::Org && !done.is_empty();
        element(
            "li",
            class,
            if can_go {
                link_as("quiet", &format!("/setup?step={step}"), label)
            } else {
                label
            },
        )
    });
    element("ol", "steps", Html::from_iter(steps))
}

fn show_step<M>(
    request: &PageRequest<M>,
    done: &[Step],
    current: Step,
    inside: Html,
) -> PageResult {
    let page = Page::new(
        "Set up assent",
        "Five steps, from nothing to a bot that answers you.",
    );
    request.show(page, html![progress(done, current), inside])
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
        &[],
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
    let done = completed_steps(request).await?;
    let next = STEPS
        .iter()
        .map(|(step, _)| *step)
        .find(|step| !done.contains(step))
        .unwrap_or(Step::Message);
    let step = request.input.parsed("step")?.unwrap_or(next);
    let skip = |to| {
        button_to(
            &format!("/setup?step={to}"),
            if done.contains(&step) {
                "Next"
            } else {
                "Skip for now"
            },
        )
    };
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
            section("Link your chat account", about, skip(Step::Message), ask)
        }
        Step::Message if done.contains(&step) => finished(),
        Step::Message => {
            let about =
                "Write to the bot in your chat app, in your own words. Try `What can you do?`";
            section(
                "Say hello",
                about,
                button_to("/agents", "Or ask here"),
                awaiting("Waiting for your message…"),
            )
        }
    };
    show_step(request, &done, step, inside)
}

fn finished() -> Html {
    let about = "Next, invite your team, and give the agent something to act on.";
    let places = [
        ("/settings", "Invite the team"),
        #[cfg(feature = "social")]
        ("/settings/channels", "Add a channel"),
        ("/settings/mcp", "Add an MCP server"),
    ];
    let places = block(
        "row",
        Html::from_iter(places.map(|(path, label)| button_to(path, label))),
    );
    section(
        "You are set up",
        about,
        link_as("button primary", "/", "Go to the overview"),
        places,
    )
}

/// The page's script follows the link as soon as one more step is done.
fn awaiting(words: &str) -> Html {
    link_as("awaiting", "/setup?step=message", words)
}

pub async fn connect(request: &PageRequest) -> PageResult {
    let inside = html![
        connect_code(request, &request.member).await?,
        awaiting("Waiting for the code to arrive…")
    ];
    show_step(
        request,
        &completed_steps(request).await?,
        Step::Connect,
        section("Link your chat account", "", NOTHING, inside),
    )
}
