//! `assent login`

use anyhow::Result;
use assent_base::{clock::spell_duration, config::Config};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{orgs, sign_in, sign_in::Principal},
};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report, member::MemberArg};

#[derive(clap::Args)]
pub struct Command {
    /// The member to sign in as [default: none, only the operator]
    name: Option<String>,
    /// Also as the operator, who sets up orgs and may name private addresses
    #[arg(long)]
    operator: bool,
    #[command(flatten)]
    org: OrgFlag,
}

impl Command {
    pub async fn run(self, store: &Store, config: &Config) -> Result<Report> {
        let member = match self.name {
            Some(name) => Some(
                MemberArg {
                    name,
                    org: self.org,
                }
                .resolve(store)
                .await?,
            ),
            None => None,
        };
        let who = Principal {
            operator: self.operator || member.is_none(),
            member,
        };
        let mut tx = store.begin().await?;
        if let Some(member) = &who.member {
            let detail = json!({ "member": member.name });
            audit::record(
                &mut tx,
                member.org.id,
                Actor::Operator,
                "console.invited",
                detail,
            )
            .await?;
        }
        let (url, expires_at) = sign_in::link(&mut tx, &config.base_url()?, &who, None).await?;
        tx.commit().await?;
        let lifetime = spell_duration(sign_in::LINK_LIFETIME);
        let text = format!("{url}\n\nIt works once, within {lifetime}, while `assent serve` runs.");
        Ok(Report::new(
            json!({ "url": url, "expires_at": expires_at }),
            text,
        ))
    }
}

/// What `assent serve` prints while there is no org. It is no log line, since the link is a secret.
pub async fn welcome(mut store: &Store, config: &Config) -> Result<Option<String>> {
    if !orgs::all(&mut store).await?.is_empty() {
        return Ok(None);
    }
    let link = Command {
        name: None,
        operator: true,
        org: OrgFlag { org: None },
    }
    .run(store, config)
    .await?;
    Ok(Some(format!(
        "\nOpen this link to set assent up:\n\n{}\n`assent login` makes another.\n",
        link.text
    )))
}
