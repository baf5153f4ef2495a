//! `assent bot`

use std::sync::Arc;

use anyhow::Result;
use assent_adapter::Platform;
use assent_base::config::Config;
use assent_core::{
    delivery::{bot_setup, bots},
    tenancy::orgs,
};
use assent_store::Store;
use serde_json::json;

use super::{
    Report, SetFlags,
    bot_join::{self, Set},
    flags::ask_for_missing,
    report::added_or_replaced,
};
use crate::{
    admin::{self, bots::BotRequest},
    removal,
    removal::Removals,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a bot, or give one new settings
    Add(Add),
    /// Let the full members of a Slack workspace or Discord server join at their first message
    Set(Set),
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
            Self::Set(set) => set.run(store, platforms).await,
            Self::List => list(store).await,
            Self::Remove { name } => {
                let bot = bots::named(&mut store, &name).await?;
                let ended = admin::bots::remove_as_operator(removals, &bot).await?;
                let json = json!({ "name": bot.name, "ended": ended });
                Ok(Report::new(json, removal::report(&bot.name, &ended)))
            }
        }
    }
}

async fn list(mut store: &Store) -> Result<Report> {
    let orgs = orgs::all(&mut store).await?;
    let mut rows = Vec::new();
    for bot in bots::all(&mut store).await? {
        let org = orgs.iter().find(|org| Some(org.id) == bot.org_id);
        rows.push(json!({
            "name": bot.name,
            "platform": bot.platform,
            "handle": bot.profile.0.handle,
            "org": org.map(|org| &org.name),
            "health": bot.health().to_string(),
            "join": bot_join::describe(store, &bot).await?,
        }));
    }
    let columns = ["name", "platform", "handle", "org", "health", "join"];
    let empty = "No bots yet. `assent bot add telegram` adds one.";
    Ok(Report::table(rows, &columns, empty))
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
        let added = loop {
            let request = BotRequest {
                platform,
                name: self.name.as_deref(),
                settings: settings.clone(),
                public_url: config.public_url.as_ref(),
            };
            match admin::bots::add_as_operator(store, org, request).await {
                Ok(added) => break added,
                Err(error) => ask_for_missing(error, platform.settings(), &mut settings)?,
            }
        };
        let mut steps = added.next_steps;
        steps.push("Run `assent serve`, and link your account with `assent code NAME`.".to_owned());
        let bot = bots::named(&mut store, &added.name).await?;
        if let Some(rule) = bot_join::describe(store, &bot).await? {
            steps.push(format!("It keeps its --join: {rule}."));
        }
        let json = json!({
            "name": added.name,
            "platform": platform.name(),
            "handle": added.handle,
            "next_steps": steps,
            "replaced": added.replaced,
        });
        let served = admin::bots::served_by(store, &bot).await?;
        let text = format!(
            "{} {}: {} on {}. It serves {served}.\n{}",
            added_or_replaced(added.replaced),
            added.name,
            added.handle,
            platform.name(),
            steps.join("\n")
        );
        Ok(Report::new(json, text))
    }
}
