//! `assent member`

use anyhow::Result;
use assent_core::tenancy::{Member, Role, invitations, members};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report, member_import::Import};
use crate::{
    admin::{self, Admin},
    removal,
    removal::Removals,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a member
    Add {
        /// A name, or an email address
        name: String,
        /// viewer reads, member also writes, admin also manages the org
        #[arg(long, default_value = "member")]
        role: Role,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Add the people of a CSV file, all or nothing, and give each a way in
    Import(Import),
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
    Remove(MemberArg),
}

#[derive(clap::Args)]
pub struct MemberArg {
    /// The member's name
    pub name: String,
    #[command(flatten)]
    pub org: OrgFlag,
}

impl MemberArg {
    pub async fn resolve(&self, mut store: &Store) -> Result<Member> {
        let org = self.org.resolve(store).await?;
        Ok(members::named(&mut store, &org, &self.name).await?)
    }
}

impl Command {
    pub async fn run(self, mut store: &Store, removals: &Removals) -> Result<Report> {
        match self {
            Self::Import(import) => import.run(store).await,
            Self::List(org) => {
                let org = org.resolve(store).await?;
                let members = members::all(&mut store, org.id).await?;
                let invited = invitations::list(&mut store, org.id).await?;
                let row = |member: &Member| {
                    let mut row = describe(member);
                    row["invited"] = json!(invited.get(&member.id));
                    row
                };
                let rows = members.iter().map(row).collect();
                let empty = "No members yet. `assent member add NAME` adds one.";
                let columns = ["name", "role", "groups", "timezone", "confirmed", "invited"];
                Ok(Report::table(rows, &columns, empty))
            }
            Self::Add { name, role, org } => {
                let admin = org.admin(store).await?;
                let member = admin::members::add(&admin, &name, role)
                    .await?
                    .into_made()?;
                let text = format!(
                    "Added {0} to {1} as {role}.\nNext: assent code {0:?} --org {1:?}",
                    member.name, member.org.name
                );
                Ok(Report::new(describe(&member), text))
            }
            Self::Role { name, role, org } => {
                let member = MemberArg { name, org }.resolve(store).await?;
                let admin = Admin::operator(store, &member.org);
                let outcome = admin::members::set_role(&admin, member.id, role).await?;
                let text = format!("{} is now {role} in {}.", member.name, member.org.name);
                Ok(Report::new(describe(&outcome.into_made()?), text))
            }
            Self::Remove(named) => {
                let member = named.resolve(store).await?;
                let admin = Admin::operator(store, &member.org);
                let ended = admin::members::remove(&admin, removals, &member).await?;
                let mut json = describe(&member);
                json["ended"] = json!(ended);
                let removed = format!("{} from {}", member.name, member.org.name);
                Ok(Report::new(json, removal::report(removed, &ended)))
            }
        }
    }
}

fn describe(member: &Member) -> Value {
    json!({
        "id": member.id,
        "name": member.name,
        "org": member.org.name,
        "role": member.role,
        "groups": member.groups,
        "confirmed": member.is_confirmed,
        "timezone": member.zone().iana_name(),
        "language": member.language(),
    })
}
