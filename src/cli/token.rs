//! `assent token`

use std::time::Duration;

use anyhow::Result;
use assent_base::{
    clock::{parse_duration, spell_duration},
    config::Config,
};
use assent_core::tenancy::{
    members, tokens,
    tokens::{NewToken, Scope, Scopes, TokenId},
};
use assent_store::Store;
use secrecy::ExposeSecret;
use serde_json::json;

use super::{OrgFlag, Report, member::MemberArg};
use crate::admin::{self, Admin};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token with which a program acts for a member
    Create {
        #[command(flatten)]
        member: MemberArg,
        /// mcp:read (always included); mcp:ask: writes wait for a YES in chat; mcp:posts:write:
        /// built-in writes run at once; api: the REST API; ask: only `assent ask` and `notify`
        #[arg(long)]
        scope: Vec<Scopes>,
        /// The program that will hold it, as prompts should name it
        #[arg(
            long = "name",
            id = "client",
            value_name = "NAME",
            default_value = "an agent"
        )]
        client: String,
        /// How long it lasts [default: 90d]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        expires: Option<Duration>,
    },
    /// Show the tokens, with those that OAuth issued
    List {
        /// Only this member's
        member: Option<String>,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Revoke a token, at once
    #[command(visible_alias = "remove")]
    Revoke {
        /// As `list` shows it
        id: TokenId,
        #[command(flatten)]
        org: OrgFlag,
    },
}

impl Command {
    pub async fn run(self, store: &Store, config: &Config) -> Result<Report> {
        match self {
            Self::Create {
                member,
                scope,
                client,
                expires,
            } => {
                let new = NewToken {
                    name: &client,
                    scopes: scope.iter().flat_map(Scopes::iter).collect(),
                    lifetime: expires.unwrap_or(tokens::DEFAULT_LIFETIME),
                };
                create(store, config, &member, new).await
            }
            Self::List { member, org } => list(store, &org, member.as_deref()).await,
            Self::Revoke { id, org } => {
                let token = admin::tokens::revoke(&org.admin(store).await?, id).await?;
                let text = format!("Revoked {}'s token for {}.", token.member, token.name);
                Ok(Report::new(json!(token), text))
            }
        }
    }
}

async fn create(
    store: &Store,
    config: &Config,
    member: &MemberArg,
    new: NewToken<'_>,
) -> Result<Report> {
    let member = member.resolve(store).await?;
    let admin = Admin::operator(store, &member.org);
    let lifetime = spell_duration(new.lifetime);
    let (token, secret) = admin::tokens::create(&admin, &member, new).await?;
    let path = if token.scopes.has(Scope::Api) || token.scopes.has(Scope::AskRoom) {
        "api/v1/"
    } else {
        "mcp"
    };
    let url = config.base_url()?.join(path)?;
    let secret = secret.expose_secret();
    let mut json = json!(token);
    json["token"] = secret.into();
    let text = format!(
        "{secret}\n\nIt is shown only now. It acts for {} in {} ({}) for {lifetime}.\n\
         Send it to {url} as `Authorization: Bearer …`. To end it: assent token revoke {}",
        member.name, member.org.name, token.scopes, token.id
    );
    Ok(Report::new(json, text))
}

async fn list(mut store: &Store, org: &OrgFlag, member: Option<&str>) -> Result<Report> {
    let org = org.resolve(store).await?;
    let member = match member {
        Some(name) => Some(members::named(&mut store, &org, name).await?.id),
        None => None,
    };
    let tokens = tokens::list(&mut store, org.id, member).await?;
    let rows = tokens.iter().map(|token| json!(token)).collect();
    let columns = ["id", "member", "name", "scopes", "expires_at"];
    let empty = "No tokens. `assent token create MEMBER` makes one.";
    Ok(Report::table(rows, &columns, empty))
}
