//! `assent group`

use anyhow::Result;
use assent_core::tenancy::{GroupName, Member, Org, groups, members};
use assent_gate::{policy, policy::Policy};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report};
use crate::{admin, removal, removal::Removals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make these members, and no others, a group
    Set {
        name: GroupName,
        /// Members' names, between commas
        #[arg(required = true)]
        members: Vec<String>,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Show the groups, and the policies that name each
    List(OrgFlag),
    /// Remove a group. In a policy, its name then stands for nobody
    Remove {
        name: GroupName,
        #[command(flatten)]
        org: OrgFlag,
    },
}

impl Command {
    pub async fn run(self, store: &Store, removals: &Removals) -> Result<Report> {
        match self {
            Self::Set { name, members, org } => set(store, &org, name, &members).await,
            Self::List(org) => list(store, &org.resolve(store).await?).await,
            Self::Remove { name, org } => {
                let admin = org.admin(store).await?;
                let removed = admin::groups::remove(&admin, removals, &name).await?;
                let titles: Vec<_> = removed.policies.iter().map(Policy::title).collect();
                let mut text = removal::report(format!("@{name}"), &removed.ended);
                text.push_str(&removal::listed(
                    "These policies still name it, and it now stands for nobody there:",
                    &titles,
                ));
                let json = json!({ "name": name, "policies": titles, "ended": removed.ended });
                Ok(Report::new(json, text))
            }
        }
    }
}

async fn set(
    mut store: &Store,
    org: &OrgFlag,
    group: GroupName,
    lists: &[String],
) -> Result<Report> {
    let admin = org.admin(store).await?;
    let names = lists
        .iter()
        .flat_map(|list| list.split([',', ';', '，', '、']));
    let mut wanted = Vec::new();
    for name in names.map(str::trim).filter(|name| !name.is_empty()) {
        wanted.push(members::named(&mut store, admin.org(), name).await?);
    }
    let change = admin::groups::set(&admin, group.clone(), &wanted)
        .await?
        .into_made()?;
    let mut now = sorted_names(change.kept.iter().chain(&change.added));
    let json = json!({ "name": group, "members": now });
    if now.is_empty() {
        now.push("nobody");
    }
    let mut text = format!("@{group} is now {}.", now.join(", "));
    if !change.removed.is_empty() {
        text.push_str(&format!(
            "\nNo longer in it: {}.",
            sorted_names(change.removed.iter()).join(", ")
        ));
    }
    Ok(Report::new(json, text))
}

async fn list(mut store: &Store, org: &Org) -> Result<Report> {
    let everyone = members::all(&mut store, org.id).await?;
    let policies = policy::list(&mut store, org.id).await?;
    let describe = |group: &GroupName| -> Value {
        let members = everyone
            .iter()
            .filter(|member| member.groups.contains(group));
        let naming = policies
            .iter()
            .filter(|it| it.rule.groups().contains(&group));
        let titles: Vec<_> = naming.map(Policy::title).collect();
        json!({ "name": group, "members": sorted_names(members), "policies": titles })
    };
    let rows = groups::all(&mut store, org.id)
        .await?
        .iter()
        .map(describe)
        .collect();
    let empty = "No groups yet. `assent group set sre ana,bo` makes one.";
    Ok(Report::table(rows, &["name", "members", "policies"], empty))
}

fn sorted_names<'a>(members: impl Iterator<Item = &'a Member>) -> Vec<&'a str> {
    let mut names: Vec<_> = members.map(|member| &*member.name).collect();
    names.sort_unstable();
    names
}
