//! `assent token`

use std::time::Duration;

use anyhow::Result;
use assent_base::{
    clock::{parse_duration, spell_duration},
    config::Config,
};
use assent_core::tenancy::{
    Member, ToolLimit, members, tokens,
    tokens::{NewToken, Scope, Scopes, TokenId},
};
use assent_gate::{ToolSource, rule_check};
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
        /// Only these tools: a name, or a pattern such as 'infra__*'. It may be repeated. Such a
        /// token can change no settings
        #[arg(long, value_name = "GLOB")]
        tools: Vec<String>,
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
    pub async fn run(
        self,
        store: &Store,
        inventory: &dyn ToolSource,
        config: &Config,
    ) -> Result<Report> {
        match self {
            Self::Create {
                member,
                scope,
                tools,
                client,
                expires,
            } => {
                let member = member.resolve(store).await?;
                let (tools, warning) = if tools.is_empty() {
                    (ToolLimit::default(), None)
                } else {
                    rule_check::read_limit(&tools, &inventory.tools(member.org.id).await?)?
                };
                let new = NewToken {
                    name: &client,
                    scopes: scope.iter().flat_map(Scopes::iter).collect(),
                    tools,
                    lifetime: expires.unwrap_or(tokens::DEFAULT_LIFETIME),
                };
                Ok(create(store, config, &member, new).await?.warning(warning))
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
    member: &Member,
    new: NewToken<'_>,
) -> Result<Report> {
    let admin = Admin::operator(store, &member.org);
    let lifetime = spell_duration(new.lifetime);
    let (token, secret) = admin::tokens::create(&admin, member, new).await?;
    let path = if token.scopes.has(Scope::Api) || token.scopes.has(Scope::AskRoom) {
        "api/v1/"
    } else {
        "mcp"
    };
    let url = config.base_url()?.join(path)?;
    let secret = secret.expose_secret();
    let mut json = json!(token);
    json["token"] = secret.into();
    let only = token.tools.patterns().map(|patterns| patterns.join(", "));
    let only = only.map(|tools| format!(", with only the tools {tools}"));
    let only = only.unwrap_or_default();
    let text = format!(
        "{secret}\n\nIt is shown only now. It acts for {} in {} ({}) for {lifetime}{only}.\n\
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
    let columns = ["id", "member", "name", "scopes", "tools", "expires_at"];
    let empty = "No tokens. `assent token create MEMBER` makes one.";
    Ok(Report::table(rows, &columns, empty))
}
