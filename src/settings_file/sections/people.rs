//! Members and groups.

use std::collections::BTreeMap;

use assent_base::{error::Error, language::Language};
use assent_core::{
    audit::{self, Actor},
    files::FileId,
    tenancy::{GroupName, Member, Role, clean_member_name, groups, members, name_key, parse_zone},
};
use serde_json::json;

use super::{
    context::{Context, Named, by_name, unless_default},
    org::{language_tag, zone_name},
    roster::Roster,
};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{AnyCase, MemberEntry, Settings},
    },
};

pub fn export_members(roster: &Roster) -> BTreeMap<String, MemberEntry> {
    let members = roster.members.values();
    members.map(|it| (it.name.clone(), entry_of(it))).collect()
}

pub fn export_groups(roster: &Roster) -> BTreeMap<String, Vec<String>> {
    let entry = |group: &GroupName| (group.to_string(), names_in(group, roster));
    roster.groups.iter().map(entry).collect()
}

fn entry_of(member: &Member) -> MemberEntry {
    MemberEntry {
        role: unless_default(member.role, Role::Member).map(AnyCase),
        timezone: member.timezone.as_ref().map(zone_name),
        language: member.chosen_language.map(language_tag),
        confirmed: unless_default(member.is_confirmed, true),
    }
}

fn names_in(group: &GroupName, roster: &Roster) -> Vec<String> {
    let members = roster.members.values();
    let in_group = members.filter(|member| member.groups.contains(group));
    in_group.map(|member| member.name.clone()).collect()
}

pub async fn apply(context: &mut Context<'_>, settings: &Settings) -> Result<()> {
    let org = context.org();
    let before = Roster::read(&mut context.tx, org).await?;
    let clean = |name: &str| Ok::<_, Error>(name_key(&clean_member_name(name)?));
    let members = by_name("members", &settings.members, clean)?;
    let groups = by_name("groups", &settings.groups, str::parse::<GroupName>)?;
    // A new member may take a group's name, but a new group no member's. So groups come first.
    for group in groups.keys() {
        if !before.members.contains_key(&group.to_string()) {
            groups::create(&mut context.tx, org, group).await?;
        }
    }
    for (name, named) in &members {
        apply_member(context, named, before.members.get(name)).await?;
    }

    let roster = Roster::read(&mut context.tx, org).await?;
    let remaining = roster.remaining(settings, context.prunes);
    for (group, named) in groups {
        let mut wanted = BTreeMap::new();
        for (position, typed) in named.entry.iter().enumerate() {
            let key = named.key.item(position);
            let member = remaining.member(typed).at(&key)?;
            let name = name_key(&member.name);
            if members.get(&name).and_then(|it| it.entry.confirmed) == Some(false) {
                return Err(key.fault(format!(
                    "a group confirms its members, and {typed} has confirmed = false"
                )));
            }
            wanted.insert(name, member);
        }
        let exists = before.groups.contains(&group);
        let old = exists.then(|| names_in(&group, &before));
        let new: Vec<_> = wanted.values().map(|it| it.name.clone()).collect();
        if old.as_ref() == Some(&new) {
            continue;
        }
        let name = group.to_string();
        let ids = wanted.values().map(|member| member.id).collect();
        let set = admin::groups::set_in(&context.admin, &mut context.tx, group, ids).await;
        set.at(&named.key)?.into_made()?;
        context
            .log
            .record("groups", &name, old.as_ref(), Some(&new));
    }
    require_an_admin(context, &before, &remaining)
}

async fn apply_member(
    context: &mut Context<'_>,
    named: &Named<'_, MemberEntry>,
    stored: Option<&Member>,
) -> Result<()> {
    let Named { name, key, entry } = named;
    let Context { admin, tx, .. } = context;
    let role = entry.role.map_or(Role::Member, |role| role.0);
    let mut member = match stored {
        Some(member) if member.role == role => member.clone(),
        Some(member) => {
            let changed = admin::members::set_role_in(admin, tx, member.id, role).await;
            changed.at(key)?.into_made()?
        }
        None => {
            let added = admin::members::add_in(admin, tx, name, role).await;
            added.at(key)?.into_made()?
        }
    };
    let with_role = entry_of(&member);
    member.is_confirmed = entry.confirmed.unwrap_or(true);
    // People set these themselves, so a file that says nothing of them resets them only to prune.
    if entry.timezone.is_some() || context.prunes {
        let zone = entry.timezone.as_deref().map(parse_zone).transpose();
        member.timezone = zone.at(&key.join("timezone"))?;
    }
    if entry.language.is_some() || context.prunes {
        let language = entry.language.as_deref().map(str::parse::<Language>);
        member.chosen_language = language.transpose().at(&key.join("language"))?;
    }
    let new = entry_of(&member);
    if new != with_role {
        save_details(context, &member, &new).await?;
    }
    let old = stored.map(entry_of);
    if old.as_ref() != Some(&new) {
        let name = &member.name;
        context
            .log
            .record("members", name, old.as_ref(), Some(&new));
    }
    Ok(())
}

async fn save_details(context: &mut Context<'_>, member: &Member, new: &MemberEntry) -> Result<()> {
    let tx = &mut context.tx;
    members::set_timezone(tx, member, member.timezone.as_ref()).await?;
    members::set_language(tx, member, member.chosen_language).await?;
    members::set_confirmed(tx, member, member.is_confirmed).await?;
    let detail = json!({
        "id": member.id,
        "name": member.name,
        "role": member.role,
        "timezone": new.timezone,
        "language": new.language,
        "confirmed": member.is_confirmed,
    });
    let org = member.org.id;
    audit::record(tx, org, Actor::Operator, "member.changed", detail).await?;
    Ok(assent_gate::ask_new_seconders(tx, org).await?)
}

fn require_an_admin(context: &mut Context<'_>, before: &Roster, after: &Roster) -> Result<()> {
    let has_admin = |roster: &Roster| roster.members.values().any(|it| it.role == Role::Admin);
    let key = Key::of("members");
    match (has_admin(before), has_admin(after)) {
        (_, true) => {}
        (true, false) => {
            let words = "this would leave the org with no admin; give someone role = \"admin\"";
            return Err(key.fault(words));
        }
        (false, false) => context.log.warn(&key, ["the org has no admin"]),
    }
    Ok(())
}

/// Returns the removed members' own files, which are to be erased after the commit.
pub async fn prune(context: &mut Context<'_>, all: &Roster, left: &Roster) -> Result<Vec<FileId>> {
    let by = Actor::Operator;
    let org = context.admin.org().clone();
    for group in all.groups.difference(&left.groups) {
        let removals = context.removals;
        let removed = removals.group_in(&mut context.tx, by, &org, group).await?;
        let old = names_in(group, all);
        let name = group.to_string();
        context.log.record("groups", &name, Some(&old), None).ended = removed.ended;
    }
    let mut files = Vec::new();
    for (name, member) in &all.members {
        if left.members.contains_key(name) {
            continue;
        }
        let removals = context.removals;
        let removed = removals.member_in(&mut context.tx, by, member).await?;
        files.extend(removed.private_files);
        let old = entry_of(member);
        let change = context
            .log
            .record("members", &member.name, Some(&old), None);
        change.ended = removed.ended;
    }
    Ok(files)
}
