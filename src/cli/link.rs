//! `assent code` and `assent link`

use std::sync::Arc;

use anyhow::{Result, ensure};
use assent_adapter::Platform;
use assent_base::clock::spell_duration;
use assent_core::{
    audit,
    audit::Actor,
    delivery::bots,
    tenancy::{codes, links, members},
};
use assent_store::Store;
use serde_json::{Map, Value, json};

use super::{OrgFlag, Report, member::Named};

#[derive(clap::Args)]
pub struct Code {
    #[command(flatten)]
    member: Named,
}

impl Code {
    pub async fn run(self, store: &Store, platforms: &[Arc<dyn Platform>]) -> Result<Report> {
        let member = self.member.resolve(store).await?;
        let mut tx = store.begin().await?;
        let (code, expires_at) =
            audit::members::invite(&mut tx, &member, Actor::Operator, codes::CodeKind::Operator)
                .await?;
        let code = code.to_string();
        let bots = bots::all(&mut tx).await?;
        tx.commit().await?;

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
            json!({ "code": code, "expires_at": expires_at, "links": deep_links }),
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
        member: Named,
        /// Only their accounts on this bot; their codes then stay
        #[arg(long)]
        bot: Option<String>,
    },
}

impl Command {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        match self {
            Self::List(org) => {
                let org = org.resolve(store).await?;
                let members = members::all(&mut store, org.id).await?;
                let rows = links::list(&mut store, org.id, None).await?.into_iter().map(|link| {
                    let member = members.iter().find(|member| member.id == link.member_id).map(|member| &member.name);
                    json!({
                        "member": member, "bot": link.bot_name, "account": link.account, "account_name": link.account_name,
                        "linked_at": link.linked_at.strftime("%FT%TZ").to_string(),
                    })
                });
                let columns = ["member", "bot", "account", "account_name", "linked_at"];
                Ok(Report::table(
                    rows.collect(),
                    &columns,
                    "No account is linked yet. `assent code NAME` makes a connect code.",
                ))
            }
            Self::Remove { member, bot } => {
                let member = member.resolve(store).await?;
                let mut tx = store.begin().await?;
                let unlinked = match bot {
                    None => audit::members::unlink(&mut tx, &member, Actor::Operator).await?,
                    Some(name) => {
                        let detail = json!({ "member": member.name, "bot": name });
                        audit::record(
                            &mut tx,
                            member.org.id,
                            Actor::Operator,
                            "link.removed",
                            detail,
                        )
                        .await?;
                        let bot = bots::named(&mut tx, &name).await?;
                        let mut theirs =
                            links::list(&mut tx, member.org.id, Some(member.id)).await?;
                        theirs.retain(|link| link.bot_id == bot.id);
                        ensure!(
                            !theirs.is_empty(),
                            "{} has no account on {}",
                            member.name,
                            bot.name
                        );
                        for link in &theirs {
                            links::unlink(&mut tx, &link.account(), member.org.id).await?;
                        }
                        theirs.len() as u64
                    }
                };
                tx.commit().await?;
                Ok(Report::new(
                    json!({ "unlinked": unlinked }),
                    format!("Unlinked {unlinked} of {}'s accounts.", member.name),
                ))
            }
        }
    }
}
