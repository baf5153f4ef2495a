//! `assent member`

use anyhow::Result;
use assent_core::{
    audit,
    audit::Actor::Operator,
    tenancy::{Member, Role, members},
};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report};
use crate::{removal, removal::Removals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a member
    Add {
        name: String,
        /// viewer reads, member also writes, admin also manages the org
        #[arg(long, default_value = "member")]
        role: Role,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Show the members
    List(OrgFlag),
    /// Change a member's role
    Role {
        name: String,
        /// viewer, member or admin
        role: Role,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Remove a member, and unlink their accounts
    Remove(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// The member's name
    pub name: String,
    #[command(flatten)]
    pub org: OrgFlag,
}

impl Named {
    pub async fn resolve(&self, mut store: &Store) -> Result<Member> {
        let org = self.org.resolve(store).await?;
        Ok(members::named(&mut store, &org, &self.name).await?)
    }
}

impl Command {
    pub async fn run(self, mut store: &Store, removals: &Removals) -> Result<Report> {
        let (member, text) = match self {
            Self::List(org) => {
                let org = org.resolve(store).await?;
                let rows = members::all(&mut store, org.id)
                    .await?
                    .iter()
                    .map(describe)
                    .collect();
                return Ok(Report::table(
                    rows,
                    &["name", "role", "timezone"],
                    "No members yet. `assent member add NAME` adds one.",
                ));
            }
            Self::Add { name, role, org } => {
                let org = org.resolve(store).await?;
                let member = audit::members::add(store, &org, Operator, &name, role).await?;
                let text = format!(
                    "Added {0} to {1} as {role}.\nNext: assent code {0:?} --org {1:?}",
                    member.name, org.name
                );
                (member, text)
            }
            Self::Role { name, role, org } => {
                let member = Named { name, org }.resolve(store).await?;
                let text = format!("{} is now {role} in {}.", member.name, member.org.name);
                (
                    audit::members::set_role(store, &member, Operator, role).await?,
                    text,
                )
            }
            Self::Remove(named) => {
                let member = named.resolve(store).await?;
                let ended = removals.member(Operator, &member).await?;
                let mut json = describe(&member);
                json["ended"] = json!(ended);
                let removed = format!("{} from {}", member.name, member.org.name);
                return Ok(Report::new(json, removal::report(removed, &ended)));
            }
        };
        Ok(Report::new(describe(&member), text))
    }
}

fn describe(member: &Member) -> Value {
    json!({ "id": member.id, "name": member.name, "org": member.org.name, "role": member.role, "timezone": member.zone().iana_name() })
}
