//! The members, groups and rooms that other entries name.

use std::collections::{BTreeMap, BTreeSet};

use assent_core::tenancy::{
    GroupName, Member, OrgId, groups, members, name_key,
    rooms::{self, NamedRoom},
};
use assent_gate::rule_check::closest;
use assent_store::Tx;

use crate::settings_file::{fault::Result, format::Settings};

#[derive(Clone)]
pub struct Roster {
    /// By [`name_key`].
    pub members: BTreeMap<String, Member>,
    pub groups: BTreeSet<GroupName>,
    pub rooms: BTreeMap<String, NamedRoom>,
    /// It lacks what `--prune` is about to remove.
    is_pruned: bool,
}

impl Roster {
    pub async fn read(tx: &mut Tx, org: OrgId) -> Result<Self> {
        let members = members::all(tx, org).await?.into_iter();
        let rooms = rooms::all(tx, org).await?.into_iter();
        Ok(Self {
            members: members.map(|it| (name_key(&it.name), it)).collect(),
            groups: groups::all(tx, org).await?.into_iter().collect(),
            rooms: rooms.map(|it| (it.name.clone(), it)).collect(),
            is_pruned: false,
        })
    }

    /// Those that will be left once the file is applied.
    pub fn remaining(&self, settings: &Settings, prunes: bool) -> Self {
        let mut left = self.clone();
        if !prunes {
            return left;
        }
        let members: BTreeSet<_> = settings.members.keys().map(|it| name_key(it)).collect();
        let groups = settings.groups.keys().filter_map(|it| it.parse().ok());
        let groups: BTreeSet<GroupName> = groups.collect();
        let rooms: BTreeSet<_> = settings.rooms.keys().map(|it| rooms::key(it)).collect();
        left.members.retain(|name, _| members.contains(name));
        left.groups.retain(|name| groups.contains(name));
        left.rooms.retain(|name, _| rooms.contains(name));
        left.is_pruned = true;
        left
    }

    pub fn member(&self, typed: &str) -> std::result::Result<&Member, String> {
        let name = name_key(typed);
        let lack = || self.lack("member", &name, self.members.keys());
        self.members.get(&name).ok_or_else(lack)
    }

    pub fn room(&self, typed: &str) -> std::result::Result<&NamedRoom, String> {
        let name = rooms::key(typed);
        let lack = || self.lack("room", &name, self.rooms.keys());
        self.rooms.get(&name).ok_or_else(lack)
    }

    pub fn group(&self, typed: &str) -> std::result::Result<GroupName, String> {
        let group = typed.parse().ok().filter(|it| self.groups.contains(it));
        group.ok_or_else(|| {
            let names: Vec<_> = self.groups.iter().map(GroupName::to_string).collect();
            self.lack("group", &name_key(typed), names.iter())
        })
    }

    fn lack<'a>(&self, thing: &str, name: &str, known: impl Iterator<Item = &'a String>) -> String {
        let place = if self.is_pruned { " in the file" } else { "" };
        let lack = format!("there is no {thing} named {name}{place}");
        match closest(name, known.map(String::as_str)) {
            Some(meant) => format!("{lack}; did you mean {meant}?"),
            None => lack,
        }
    }
}
