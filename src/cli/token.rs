//! `assent token`

use std::time::Duration;

use anyhow::Result;
use assent_base::{
    clock::{parse_duration, spell_duration},
    config::Config,
};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{
        members, tokens,
        tokens::{NewToken, Scope, Scopes, TokenId},
    },
};
use assent_store::Store;
use secrecy::ExposeSecret;
use serde_json::json;

use super::{OrgFlag, Report, member::Named};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token with which a program acts for a member
    Create {
        #[command(flatten)]
        member: Named,
        /// mcp:read (always included); mcp:ask: writes wait for a YES in chat; mcp:posts:write:
        /// built-in writes run at once; api: the REST API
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
    pub async fn run(self, mut store: &Store, config: &Config) -> Result<Report> {
        match self {
            Self::Create {
                member,
                scope,
                client,
                expires,
            } => {
                let member = member.resolve(store).await?;
                let lifetime = expires.unwrap_or(tokens::DEFAULT_LIFETIME);
                let new = NewToken {
                    name: &client,
                    scopes: scope.iter().flat_map(Scopes::iter).collect(),
                    lifetime,
                };
                let (token, secret) =
                    audit::tokens::create(store, &member, Actor::Operator, new).await?;

                let url = config.base_url()?.join(if token.scopes.has(Scope::Api) {
                    "api/v1/"
                } else {
                    "mcp"
                })?;
                let secret = secret.expose_secret();
                let mut json = json!(token);
                json["token"] = secret.into();
                let text = format!(
                    "{secret}\n\nIt is shown only now. It acts for {} in {} ({}) for {}.\nSend it \
                     to {url} as `Authorization: Bearer …`. To end it: assent token revoke {}",
                    member.name,
                    member.org.name,
                    token.scopes,
                    spell_duration(lifetime),
                    token.id
                );
                Ok(Report::new(json, text))
            }
            Self::List { member, org } => {
                let org = org.resolve(store).await?;
                let member = match member {
                    Some(name) => Some(members::named(&mut store, &org, &name).await?.id),
                    None => None,
                };
                let rows = tokens::list(&mut store, org.id, member)
                    .await?
                    .iter()
                    .map(|token| json!(token))
                    .collect();
                let columns = ["id", "member", "name", "scopes", "expires_at"];
                Ok(Report::table(
                    rows,
                    &columns,
                    "No tokens. `assent token create MEMBER` makes one.",
                ))
            }
            Self::Revoke { id, org } => {
                let org = org.resolve(store).await?;
                let token = audit::tokens::revoke(store, org.id, Actor::Operator, None, id).await?;
                Ok(Report::new(
                    json!(token),
                    format!("Revoked {}'s token for {}.", token.member, token.name),
                ))
            }
        }
    }
}
