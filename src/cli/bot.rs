//! `assent bot`

use std::sync::Arc;

use anyhow::{Result, bail};
use assent_adapter::{ErrorKind, Platform};
use assent_base::config::Config;
use assent_core::{
    audit::Actor,
    delivery::{bot_setup, bots, bots::NewBot},
    tenancy::orgs,
};
use assent_store::Store;
use serde_json::json;

use super::{Report, SetFlags, ask};
use crate::{removal, removal::Removals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a bot, or give one new settings
    Add(Add),
    /// Show the bots and their health
    List,
    /// Remove a bot, and unlink every account on it
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct Add {
    /// telegram, slack, discord, matrix or line
    platform: String,
    /// Names it in commands and in its webhook's path [default: the platform's name]
    #[arg(long)]
    name: Option<String>,
    /// Serve this org alone [default: every org, or the one it was first added for]
    #[arg(long, value_name = "NAME")]
    org: Option<String>,
    #[command(flatten)]
    set: SetFlags,
}

impl Command {
    pub async fn run(
        self,
        mut store: &Store,
        removals: &Removals,
        platforms: &[Arc<dyn Platform>],
        config: &Config,
    ) -> Result<Report> {
        match self {
            Self::Add(add) => add.run(store, platforms, config).await,
            Self::List => {
                let orgs = orgs::all(&mut store).await?;
                let rows = bots::all(&mut store).await?.into_iter().map(|bot| {
                    let org = orgs.iter().find(|org| Some(org.id) == bot.org_id).map(|org| &org.name);
                    let handle = &bot.profile.0.handle;
                    let health = bot.health().to_string();
                    json!({ "name": bot.name, "platform": bot.platform, "handle": handle, "org": org, "health": health })
                });
                let columns = ["name", "platform", "handle", "org", "health"];
                Ok(Report::table(
                    rows.collect(),
                    &columns,
                    "No bots yet. `assent bot add telegram` adds one.",
                ))
            }
            Self::Remove { name } => {
                let bot = bots::named(&mut store, &name).await?;
                let ended = removals.bot(Actor::Operator, &bot).await?;
                Ok(Report::new(
                    json!({ "name": bot.name, "ended": ended }),
                    removal::report(&bot.name, &ended),
                ))
            }
        }
    }
}

impl Add {
    async fn run(
        self,
        mut store: &Store,
        platforms: &[Arc<dyn Platform>],
        config: &Config,
    ) -> Result<Report> {
        let platform = bot_setup::platform(platforms, &self.platform)?;
        let org = match &self.org {
            Some(name) => Some(orgs::named(&mut store, name).await?.id),
            None => None,
        };
        let mut settings = self.set.read()?;
        let profile = loop {
            let error = match bot_setup::check(store, platform, &mut settings).await {
                Ok(profile) => break profile,
                Err(error) => error,
            };
            match platform
                .settings()
                .iter()
                .find(|setting| error.kind == ErrorKind::MissingSetting(setting.key))
            {
                Some(missing) => ask(missing, &mut settings)?,
                None => bail!(error),
            }
        };

        let name = self
            .name
            .as_deref()
            .unwrap_or(platform.name())
            .trim()
            .to_lowercase();
        let new = NewBot {
            name: &name,
            platform: platform.name(),
            org,
            profile: &profile,
            settings: &settings,
        };
        let mut steps = bot_setup::next_steps(platform, &new, config.public_url.as_ref());
        bot_setup::add(store, Actor::Operator, new).await?;

        steps.push("Run `assent serve`, and link your account with `assent code NAME`.".to_owned());
        let json = json!({ "name": name, "platform": platform.name(), "handle": profile.handle, "next_steps": steps });
        Ok(Report::new(
            json,
            format!(
                "Added {name}: {} on {}.\n{}",
                profile.handle,
                platform.name(),
                steps.join("\n")
            ),
        ))
    }
}
