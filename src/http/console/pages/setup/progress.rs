//! The walk-through's steps, and which of them an org has done. Each is done when its thing exists,
//! however that came about.

use std::{collections::HashSet, sync::Arc};

use assent_base::language::Language;
use assent_core::{
    delivery::bots::locale,
    tenancy::{links, rooms},
};
use assent_gate::{Tool, ToolResult, ToolSource, usage};

use crate::http::console::{parts::*, request::PageRequest, settings::bots};

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    Org,
    Provider,
    Bot,
    Connect,
    Room,
    Command,
    #[strum(to_string = "run", serialize = "message")]
    Run,
}

/// Each step in order, with its label, and what is said while it is missing.
const STEPS: [(Step, &str, &str); 7] = [
    (Step::Org, "Org", "There is no org."),
    (
        Step::Provider,
        "AI provider",
        "None is on, so the agent cannot answer. Commands work without one.",
    ),
    (Step::Bot, "Bot", "No bot is in your team's chat."),
    (
        Step::Connect,
        "Your account",
        "You have linked no chat account, so the bot does not know you.",
    ),
    (Step::Room, "Room", "No group chat has been named."),
    (
        Step::Command,
        "Command",
        "The team has no command of its own that asks for a YES.",
    ),
    (
        Step::Run,
        "First run",
        "No command has lately been confirmed in a room, and succeeded.",
    ),
];

/// How far an org has got.
#[derive(Default)]
pub struct Progress {
    done: Vec<Step>,
    /// What commands start with on the platform of the org's first bot.
    pub prefix: char,
    /// The name of its first room.
    pub room: Option<String>,
    /// The usage line of its first command.
    pub usage: Option<String>,
}

impl Step {
    pub fn address(self) -> String {
        format!("/setup?step={self}")
    }
}

impl Progress {
    /// The last step takes a search of the ledger, which [`read_run`](Self::read_run) makes.
    pub async fn read_settings(request: &PageRequest) -> ToolResult<Self> {
        let mut store = request.store();
        let org = request.org().id;
        let ai = request.console.ai.settings(org).await?;
        let bots = bots::serving(request).await?;
        let links = links::list(&mut store, org, Some(request.member.id)).await?;
        let is_linked = links
            .iter()
            .any(|link| bots.iter().any(|bot| bot.id == link.bot_id));
        let room = rooms::all(&mut store, org).await?.into_iter().next();
        let usage = own_writes(request).await?.into_iter().next();
        let bot = room.as_ref().map(|room| room.bot_id);
        let prefix = match bot.or(bots.first().map(|bot| bot.id)) {
            Some(bot) => {
                locale(&mut store, bot, Language::ENGLISH)
                    .await?
                    .command_prefix
            }
            None => '/',
        };
        let steps = [
            (Step::Org, true),
            (Step::Provider, ai.providers.iter().any(|it| it.enabled)),
            (Step::Bot, !bots.is_empty()),
            (Step::Connect, is_linked),
            (Step::Room, room.is_some()),
            (Step::Command, usage.is_some()),
        ];
        let done = steps.into_iter().filter(|(_, is_done)| *is_done);
        Ok(Self {
            done: done.map(|(step, _)| step).collect(),
            prefix,
            room: room.map(|room| room.name),
            usage: usage.map(|tool| usage::usage_line(&tool)),
        })
    }

    pub async fn read_run(mut self, request: &PageRequest) -> ToolResult<Self> {
        let tools = own_writes(request).await?;
        let names: Vec<_> = tools.iter().map(|tool| tool.name().to_owned()).collect();
        let gate = &request.console.gate;
        if !names.is_empty() && gate.has_run_in_a_group(request.org().id, &names).await? {
            self.done.push(Step::Run);
        }
        Ok(self)
    }

    pub async fn read(request: &PageRequest) -> ToolResult<Self> {
        Self::read_settings(request).await?.read_run(request).await
    }

    pub fn has_done(&self, step: Step) -> bool {
        self.done.contains(&step)
    }

    /// The first step that is not done, or else the last.
    pub fn next(&self) -> Step {
        let mut steps = STEPS.iter().map(|(step, ..)| *step);
        let missing = steps.find(|step| !self.has_done(*step));
        missing.unwrap_or(Step::Run)
    }

    /// The row of steps.
    pub fn draw(&self, current: Step) -> Html {
        let steps = STEPS.map(|(step, label, _)| {
            let is_done = self.has_done(step);
            let class = match (is_done, step == current) {
                (true, true) => "done current",
                (true, false) => "done",
                (false, true) => "current",
                (false, false) => "",
            };
            let mut label = html![label, is_done.then(|| element("span", "unseen", " (done)"))];
            if step != Step::Org && self.has_done(Step::Org) {
                label = link_as("quiet", &step.address(), label);
            }
            element("li", class, label)
        });
        element("ol", "steps", Html::from_iter(steps))
    }

    /// A line for each step that is not done, which leads to it.
    pub fn missing(&self) -> Html {
        let missing = STEPS.iter().filter(|(step, ..)| !self.has_done(*step));
        let lines = missing.map(|(step, label, words)| {
            element("li", "", html![link(&step.address(), *label), ": ", *words])
        });
        let lines = Html::from_iter(lines);
        if lines.is_empty() {
            return NOTHING;
        }
        element("ul", "missing", lines)
    }
}

/// The org's own tools that ask for a YES: its commands, and those of its MCP servers.
async fn own_writes(request: &PageRequest) -> ToolResult<Vec<Arc<Tool>>> {
    let inventory = &request.console.inventory;
    let mut tools = inventory.tools(request.org().id).await?.to_vec();
    let built_in: HashSet<_> = inventory.built_in().iter().map(|it| it.name()).collect();
    tools.retain(|tool| tool.is_write() && !built_in.contains(tool.name()));
    tools.sort_by_key(|tool| !tool.is_command);
    Ok(tools)
}
