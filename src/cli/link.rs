//! `assent code` and `assent link`

use std::sync::Arc;

use anyhow::Result;
use assent_adapter::Platform;
use assent_base::clock::spell_duration;
use assent_core::{
    delivery::bots,
    tenancy::{codes, links, members},
};
use assent_store::Store;
use serde_json::{Map, Value, json};

use super::{OrgFlag, Report, member::MemberArg};
use crate::admin::{self, Admin};

#[derive(clap::Args)]
pub struct CodeCommand {
    #[command(flatten)]
    member: MemberArg,
}

impl CodeCommand {
    pub async fn run(self, mut store: &Store, platforms: &[Arc<dyn Platform>]) -> Result<Report> {
        let member = self.member.resolve(store).await?;
        let admin = Admin::operator(store, &member.org);
        let issued = admin::codes::issue(&admin, &member).await?.into_made()?;
        let code = issued.code.to_string();
        let bots = bots::all(&mut store).await?;

        let lifetime = spell_duration(codes::LIFETIME);
        let mut text = format!(
            "{code}\n\nIt links one account to {} in {}, within {lifetime}.",
            member.name, member.org.name
        );
        text += " They send it to a bot in a direct chat:";
        let mut deep_links = Map::new();
        let mut has_bot = false;
        for bot in bots.iter().filter(|bot| bot.serves(member.org.id)) {
            let Some(platform) = platforms
                .iter()
                .find(|platform| platform.name() == bot.platform)
            else {
                continue;
            };
            let link = platform.connect_link(&bot.profile.0, &code);
            text += format!(
                "\n  {} on {}  {}",
                bot.profile.0.handle,
                bot.platform,
                link.as_deref().unwrap_or_default()
            )
            .trim_end();
            deep_links.extend(link.map(|link| (bot.name.clone(), Value::from(link))));
            has_bot = true;
        }
        if !has_bot {
            text += "\n  There is no bot yet. `assent bot add telegram` adds one.";
        }
        Ok(Report::new(
            json!({ "code": code, "expires_at": issued.expires_at, "links": deep_links }),
            text,
        ))
    }
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show which accounts are linked to which members
    List(OrgFlag),
    /// Unlink a member's accounts and, without --bot, revoke their codes, sessions and tokens
    Remove {
        #[command(flatten)]
        member: MemberArg,
        /// Only their accounts on this bot; their codes then stay
        #[arg(long)]
        bot: Option<String>,
    },
}

impl Command {
    pub async fn run(self, store: &Store) -> Result<Report> {
        match self {
            Self::List(org) => list(store, &org).await,
            Self::Remove { member, bot } => {
                let member = member.resolve(store).await?;
                let admin = Admin::operator(store, &member.org);
                let unlinked = match bot {
                    Some(bot) => admin::links::remove_on_bot(&admin, &member, &bot).await?,
                    None => admin::links::remove_all(&admin, &member).await?,
                };
                let text = format!("Unlinked {unlinked} of {}'s accounts.", member.name);
                Ok(Report::new(json!({ "unlinked": unlinked }), text))
            }
        }
    }
}

async fn list(mut store: &Store, org: &OrgFlag) -> Result<Report> {
    let org = org.resolve(store).await?;
    let members = members::all(&mut store, org.id).await?;
    let mut rows = Vec::new();
    for link in links::list(&mut store, org.id, None).await? {
        let member = members.iter().find(|member| member.id == link.member_id);
        rows.push(json!({
            "member": member.map(|member| &member.name),
            "bot": link.bot_name,
            "account": link.account,
            "account_name": link.account_name,
            "linked_at": link.linked_at.strftime("%FT%TZ").to_string(),
        }));
    }
    let columns = ["member", "bot", "account", "account_name", "linked_at"];
    let empty = "No account is linked yet. `assent code NAME` makes a connect code.";
    Ok(Report::table(rows, &columns, empty))
}
