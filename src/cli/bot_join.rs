//! `assent bot set`

use std::sync::Arc;

use anyhow::{Result, ensure};
use assent_adapter::Platform;
use assent_core::{
    delivery::{bot_setup, bots, bots::Bot},
    tenancy::{Role, join_rules, orgs},
};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::admin::{self, Admin};

#[derive(clap::Args)]
pub struct Set {
    /// The bot's name
    name: String,
    /// The role that they join with (viewer, member or admin), or off
    #[arg(long, value_name = "ROLE", value_parser = parse_join)]
    join: Join,
    /// The Discord server, or one workspace of a Slack Grid
    #[arg(long, value_name = "ID")]
    server: Option<String>,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(Clone, Copy)]
enum Join {
    Off,
    As(Role),
}

fn parse_join(typed: &str) -> Result<Join, &'static str> {
    match typed.trim() {
        off if off.eq_ignore_ascii_case("off") => Ok(Join::Off),
        role => role
            .parse()
            .map(Join::As)
            .map_err(|_| "give viewer, member, admin or off"),
    }
}

impl Set {
    pub async fn run(self, mut store: &Store, platforms: &[Arc<dyn Platform>]) -> Result<Report> {
        let bot = bots::named(&mut store, &self.name).await?;
        let Join::As(role) = self.join else {
            ensure!(self.server.is_none(), "--join off takes no --server");
            admin::join_rules::remove_as_operator(store, &bot).await?;
            let text = format!("{} adds nobody by itself. Those who joined stay.", bot.name);
            return Ok(Report::new(json!({ "name": bot.name, "join": null }), text));
        };
        let org = match bot.org_id.filter(|_| self.org.org.is_none()) {
            Some(own) => orgs::get(&mut store, own).await?,
            None => self.org.resolve(store).await?,
        };
        let admin = Admin::operator(store, &org);
        let platform = bot_setup::platform(platforms, &bot.platform)?;
        let server = self.server.as_deref();
        let rule = admin::join_rules::set(&admin, platform, &bot, role, server).await?;
        let text = format!(
            "A full member of {} who writes to {} now joins {} as {role}.\n\
             They cannot second until an admin gives them a role or a group.",
            rule.workspace, bot.name, org.name
        );
        let json =
            json!({ "name": bot.name, "join": role, "org": org.name, "server": rule.workspace });
        let warning = "everyone there can now change the org's settings, and remove its members";
        Ok(Report::new(json, text).warning((role == Role::Admin).then(|| warning.to_owned())))
    }
}

/// A bot's rule in a few words, if it has one.
pub async fn describe(mut store: &Store, bot: &Bot) -> Result<Option<String>> {
    let Some(rule) = join_rules::of_bot(&mut store, bot.id).await? else {
        return Ok(None);
    };
    let org = orgs::get(&mut store, rule.org_id).await?;
    let mut words = format!("{} joins {} as {}", rule.workspace, org.name, rule.role);
    if !bot.serves(org.id) {
        words += " (no effect, since the bot now serves another org)";
    }
    Ok(Some(words))
}
