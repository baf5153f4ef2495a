//! `assent routine add`

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use assent_adapter::Platform;
use assent_base::{clock::parse_duration, config::Config};
use assent_core::tenancy::{Member, members, rooms, rooms::NamedRoom};
use assent_gate::ToolSource;
use assent_routines::{
    DEFAULT_MAX_RUNS, DEFAULT_WAIT, Definition, Format, Routine, Trigger, Webhooks, Work, describe,
    manage::Added,
};
use assent_store::Store;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use crate::{
    admin::{self, routines::RoomRoutine},
    cli::{OrgFlag, Report, flags::value_or_file},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("starts").required(true).multiple(true))]
#[command(group = clap::ArgGroup::new("does"))]
pub struct Add {
    /// Its name
    name: String,
    /// Its owner, with whose rights it reads, and in whose time zone it runs
    #[arg(long = "as", value_name = "MEMBER")]
    owner: String,
    /// The named room that it speaks in
    #[arg(long = "in", value_name = "ROOM")]
    room: String,

    /// Start on a schedule: 'weekday 9:00', 'mon,thu 5pm', 1h, or a cron line
    #[arg(long, group = "starts", value_name = "SCHEDULE")]
    every: Option<String>,
    /// Start once, such as 'tomorrow 9am'. With --every 2h and the like, the first time
    #[arg(long, group = "starts", value_name = "TIME")]
    at: Option<String>,
    /// Start from a webhook: alertmanager, grafana, github (also for Gitea) or json
    #[arg(long, group = "starts", value_name = "FORMAT", value_parser = parse_format)]
    #[arg(conflicts_with_all = ["every", "at", "watch"])]
    webhook: Option<Format>,
    /// Start from a message in the room that has these words, or fits this /REGEX/
    #[arg(long, group = "starts", value_name = "PATTERN", conflicts_with_all = ["every", "at"])]
    watch: Option<String>,
    /// With --watch: only from this member, bot or account id (repeatable)
    #[arg(long, requires = "watch", value_name = "SENDER", value_delimiter = ',')]
    from: Vec<String>,

    /// Give the agent this task; @FILE reads it from a file
    #[arg(long, group = "does", value_name = "TEXT")]
    prompt: Option<String>,
    /// Call one tool with no model, such as 'pods namespace=prod'. A write is only proposed
    #[arg(long, group = "does", value_name = "CALL")]
    run: Option<String>,
    /// Say this text
    #[arg(long, group = "does", value_name = "TEXT")]
    say: Option<String>,

    /// The most runs an hour that use a model, or that a watched message starts
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_RUNS)]
    max_runs: u32,
    /// How long a proposal waits for its YES [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    wait: Option<Duration>,
    /// Give its webhook a new secret. The old one stops working
    #[arg(long, requires = "webhook")]
    new_secret: bool,
    #[command(flatten)]
    org: OrgFlag,
}

fn parse_format(typed: &str) -> Result<Format, &'static str> {
    let parsed = typed.trim().parse();
    parsed.map_err(|_| "it is one of alertmanager, grafana, github and json")
}

impl Add {
    pub async fn run(
        self,
        mut store: &Store,
        config: &Config,
        tools: &dyn ToolSource,
        platforms: &[Arc<dyn Platform>],
    ) -> Result<Report> {
        let admin = self.org.admin(store).await?;
        let owner = members::named(&mut store, admin.org(), &self.owner).await?;
        let room = rooms::named(&mut store, admin.org().id, &self.room).await?;
        let work = self.work(tools, &room).await?;
        let definition = Definition {
            max_runs: self.max_runs,
            wait: self.wait.unwrap_or(DEFAULT_WAIT),
            ..Definition::new(self.trigger(store, &owner)?, work)
        };
        let new = RoomRoutine {
            name: &self.name,
            owner: &owner,
            room: &room,
            definition,
            wants_new_secret: self.new_secret,
        };
        let (added, warning) = admin::routines::add(&admin, platforms, new).await?;
        Ok(report(store, config, &added).await?.warning(warning))
    }

    fn trigger(&self, store: &Store, owner: &Member) -> Result<Trigger> {
        if let Some(format) = self.webhook {
            return Ok(Trigger::Webhook(format));
        }
        if let Some(pattern) = self.watch.clone() {
            let from = self
                .from
                .iter()
                .map(|name| name.trim().to_owned())
                .collect();
            return Ok(Trigger::Watch { pattern, from });
        }
        let now = store.clock().now();
        Ok(Trigger::timed(
            self.every.as_deref(),
            self.at.as_deref(),
            now,
            owner.zone(),
        )?)
    }

    async fn work(&self, tools: &dyn ToolSource, room: &NamedRoom) -> Result<Work> {
        if let Some(prompt) = &self.prompt {
            return Ok(Work::Prompt(value_or_file("the prompt", prompt)?));
        }
        if let Some(typed) = &self.run {
            return Ok(Work::Run(
                admin::routines::read_call(tools, room, typed).await?,
            ));
        }
        Ok(self.say.clone().map_or(Work::PostOnly, Work::Say))
    }
}

async fn report(store: &Store, config: &Config, added: &Added) -> Result<Report> {
    let mut json = describe_as_json(store, config, &added.routine).await?;
    let field = |name: &str| json[name].as_str().unwrap_or_default();
    let verb = if added.is_replacement {
        "Replaced"
    } else {
        "Added"
    };
    let mut text = format!(
        "{verb} the routine {} in #{}.",
        field("name"),
        field("room")
    );
    if !field("next").is_empty() {
        text.push_str(&format!(" It next runs on {}.", field("next")));
    }
    if !field("url").is_empty() {
        text.push_str(&format!("\n\nURL:     {}\n", field("url")));
        text.push_str(&match &added.secret {
            Some(secret) => format!(
                "Secret:  {}\n\nThe secret is shown only now. Send it as a bearer token, or sign \
                 the body with it in X-Hub-Signature-256.",
                secret.expose_secret()
            ),
            None => "It keeps its secret; --new-secret makes another.".to_owned(),
        });
        if config.public_url.is_none() {
            text +=
                "\nFor a sender on another machine, set ASSENT_PUBLIC_URL and use that in the URL.";
        }
    }
    if let Some(secret) = &added.secret {
        json["secret"] = secret.expose_secret().into();
    }
    json["replaced"] = added.is_replacement.into();
    Ok(Report::new(json, text))
}

/// Not even the operator is shown what a private routine does.
pub async fn describe_as_json(store: &Store, config: &Config, routine: &Routine) -> Result<Value> {
    let mut json = json!(describe(store, routine).await?);
    if routine.is_private {
        json["does"] = "(private)".into();
    }
    if let Trigger::Webhook(_) = routine.definition.trigger {
        json["url"] = json!(config.base_url()?.join(&Webhooks::path(routine.id))?);
    }
    Ok(json)
}
