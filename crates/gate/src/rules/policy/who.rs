//! The sets of members that a policy names.

use assent_base::error::{Error, Result};
use assent_core::{
    say, spell,
    tenancy::{GroupName, Member, MemberId, Org, Role, groups, members},
};
use assent_store::Reader;
use serde::{Deserialize, Serialize};

/// A set of members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Who {
    /// This role, or a higher one.
    Role(Role),
    Members(Vec<MemberId>),
    /// Whoever is in the group at the time. It is nobody once the group has been removed.
    Group(GroupName),
    /// Whoever one of these names.
    AnyOf(Vec<Who>),
}

impl Who {
    /// Reads a role, or `@groups` and members' names between commas, or between semicolons as mail
    /// programs list addresses. A member's name may start with `@` too.
    pub async fn parse(db: &mut impl Reader, org: &Org, typed: &str) -> Result<Self> {
        if let Some(role) = Self::role_named(typed) {
            return Ok(Self::Role(role));
        }
        let all_groups = groups::all(db, org.id).await?;
        let mut choices = Vec::new();
        let mut ids = Vec::new();
        for name in typed.split([',', ';', '，', '、']).map(str::trim) {
            let group = name.parse().ok().filter(|it| all_groups.contains(it));
            let has_at_sign = name.starts_with(['@', '＠']);
            match (members::named(db, org, name).await, group) {
                (Ok(_), Some(group)) if has_at_sign => {
                    return Err(Error::invalid(say::people::group_and_member(&group)));
                }
                (Ok(member), _) => ids.push(member.id),
                (Err(Error::NotFound(_)), Some(group)) => choices.push(Self::Group(group)),
                (Err(Error::NotFound(_)), None) if has_at_sign => {
                    let refusal = say::people::no_such_group_or_member(&org.name, name);
                    return Err(Error::not_found(refusal));
                }
                (Err(error), _) => return Err(error),
            }
        }
        if !ids.is_empty() {
            choices.push(Self::Members(ids));
        }
        Ok(match <[Self; 1]>::try_from(choices) {
            Ok([only]) => only,
            Err(several) => Self::AnyOf(several),
        })
    }

    /// The role that [`Self::parse`] takes these words for, such as `admins`.
    pub fn role_named(typed: &str) -> Option<Role> {
        typed.trim().trim_end_matches('s').parse().ok()
    }

    pub fn includes(&self, member: &Member) -> bool {
        match self {
            Self::Group(group) => member.groups.contains(group),
            Self::AnyOf(choices) => choices.iter().any(|who| who.includes(member)),
            Self::Role(_) | Self::Members(_) => self.includes_apart_from_groups(member),
        }
    }

    /// Whether it includes the member, and they can second at all. A viewer cannot, even where they
    /// are named, and nor can someone whom no admin has [confirmed](Member::is_confirmed).
    pub fn may_second(&self, member: &Member) -> bool {
        member.role >= Role::Member && member.is_confirmed && self.includes(member)
    }

    /// Whether it would include a new member who has this role.
    pub fn includes_role(&self, role: Role) -> bool {
        match self {
            Self::Role(least) => role >= *least,
            Self::Members(_) | Self::Group(_) => false,
            Self::AnyOf(choices) => choices.iter().any(|who| who.includes_role(role)),
        }
    }

    /// The groups that it names.
    pub fn groups(&self) -> Vec<&GroupName> {
        match self {
            Self::Role(_) | Self::Members(_) => Vec::new(),
            Self::Group(group) => vec![group],
            Self::AnyOf(choices) => choices.iter().flat_map(Self::groups).collect(),
        }
    }

    /// The set in words. `members` are all the org's members.
    pub fn describe(&self, members: &[Member]) -> String {
        match self {
            Self::Role(Role::Viewer) => say::gate_rules::anyone().into(),
            Self::Role(Role::Member) => say::gate_rules::members_and_admins().into(),
            Self::Role(Role::Admin) => say::gate_rules::admins().into(),
            Self::Members(_) | Self::Group(_) | Self::AnyOf(_) => {
                let mut names: Vec<_> = self.groups().iter().map(|it| format!("@{it}")).collect();
                names.sort();
                names.dedup();
                let others = members
                    .iter()
                    .filter(|it| self.includes_apart_from_groups(it));
                names.extend(others.map(|member| member.name.clone()));
                if names.is_empty() {
                    say::gate_rules::nobody().into()
                } else {
                    spell::list(&names).into()
                }
            }
        }
    }

    fn includes_apart_from_groups(&self, member: &Member) -> bool {
        match self {
            Self::Role(least) => member.role >= *least,
            Self::Members(ids) => ids.contains(&member.id),
            Self::Group(_) => false,
            Self::AnyOf(choices) => choices
                .iter()
                .any(|it| it.includes_apart_from_groups(member)),
        }
    }

    /// Whether it surely names nobody whom `other` does not, whatever roles and groups people come
    /// to have.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Role(Role::Viewer)) => true,
            (Self::AnyOf(choices), _) => choices.iter().all(|who| who.is_within(other)),
            (_, Self::AnyOf(others)) => others.iter().any(|other| self.is_within(other)),
            (Self::Role(least), Self::Role(other)) => least >= other,
            (Self::Members(ids), Self::Members(others)) => ids.iter().all(|id| others.contains(id)),
            (Self::Group(group), Self::Group(other)) => group == other,
            _ => false,
        }
    }
}
