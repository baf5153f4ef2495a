//! Policies. One is known by its tool and its condition.

use std::collections::{BTreeMap, BTreeSet};

use assent_core::tenancy::{
    GroupName, Member, Role,
    rooms::{NamedRoom, NamedRoomId},
};
use assent_gate::{
    policy::{self, Policy, Rule, Who},
    rule_check,
};

use super::{
    context::{Context, unless_default},
    roster::Roster,
    tool_list::ToolList,
};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{Count, Length, People, PolicyEntry, Settings},
    },
};

pub fn export(mut policies: Vec<Policy>, roster: &Roster) -> Vec<PolicyEntry> {
    // The two databases sort text in different ways.
    policies.sort_by_key(identity);
    policies.iter().map(|it| entry_of(it, roster)).collect()
}

fn identity(policy: &Policy) -> (String, String) {
    (policy.pattern.clone(), policy.condition.clone())
}

/// A member, a group or a room that has been removed stands for nothing, and is left out.
fn entry_of(policy: &Policy, roster: &Roster) -> PolicyEntry {
    let rule = &policy.rule;
    let default = Rule::default();
    let rooms: Vec<NamedRoom> = roster.rooms.values().cloned().collect();
    let people = |who, default| unless_default(who, default).map(|who| people_of(who, roster));
    PolicyEntry {
        tool: policy.pattern.clone(),
        when: unless_default(policy.condition.clone(), String::new()),
        approvals: unless_default(rule.approvals, default.approvals).map(Count),
        seconders: people(&rule.seconders, &default.seconders),
        callers: people(&rule.callers, &default.callers),
        wait: rule.wait.map(Length),
        rooms: rule.room_names(&rooms),
        ask_in: rule.ask_in_name(&rooms),
        standing: rule.standing.map(Length),
    }
}

fn people_of(who: &Who, roster: &Roster) -> People {
    if let Who::Role(role) = who {
        return People::Words(role.to_string());
    }
    let named = who.groups();
    let groups = roster.groups.iter().filter(|it| named.contains(it));
    let is_named = |member: &&Member| names_member(who, member);
    let members = roster.members.values().filter(is_named);
    let names = groups.map(|group| format!("@{group}"));
    People::List(names.chain(members.map(|it| it.name.clone())).collect())
}

fn names_member(who: &Who, member: &Member) -> bool {
    match who {
        Who::Group(_) => false,
        Who::AnyOf(choices) => choices.iter().any(|who| names_member(who, member)),
        Who::Role(_) | Who::Members(_) => who.includes(member),
    }
}

/// In a list, `@sre` is always a group, and a member goes before a group or a role of that name.
fn read_people(people: &People, roster: &Roster) -> std::result::Result<Who, String> {
    let names: Vec<&str> = match people {
        People::Words(words) => match Who::role_named(words) {
            Some(role) => return Ok(Who::Role(role)),
            None => words.split([',', ';', '，', '、']).collect(),
        },
        People::List(names) => names.iter().map(String::as_str).collect(),
    };
    let mut groups: Vec<GroupName> = Vec::new();
    let mut ids = Vec::new();
    for name in names.iter().map(|name| name.trim()) {
        let has_at_sign = name.starts_with(['@', '＠']);
        let role: Option<Role> = Who::role_named(name).filter(|_| names.len() == 1);
        match (roster.member(name), roster.group(name), role) {
            (_, Ok(group), _) if has_at_sign => groups.push(group),
            (Ok(member), _, _) => ids.push(member.id),
            (_, Ok(group), _) => groups.push(group),
            (_, _, Some(role)) => return Ok(Who::Role(role)),
            (_, Err(lack), _) if has_at_sign => return Err(lack),
            (Err(lack), _, _) => return Err(lack),
        }
    }
    let mut choices: Vec<_> = groups.into_iter().map(Who::Group).collect();
    if !ids.is_empty() || choices.is_empty() {
        choices.push(Who::Members(ids));
    }
    Ok(match <[Who; 1]>::try_from(choices) {
        Ok([only]) => only,
        Err(several) => Who::AnyOf(several),
    })
}

fn read(entry: &PolicyEntry, key: &Key, roster: &Roster) -> Result<Policy> {
    Policy::new(&entry.tool, None).at(&key.join("tool"))?;
    let mut policy = Policy::new(&entry.tool, entry.when.as_deref()).at(&key.join("when"))?;
    let rule = &mut policy.rule;
    rule.approvals = entry.approvals.map_or(rule.approvals, |count| count.0);
    rule.validate().at(&key.join("approvals"))?;
    rule.wait = entry.wait.map(|length| length.0);
    rule.validate().at(&key.join("wait"))?;
    rule.standing = entry.standing.map(|length| length.0);
    rule.validate().at(&key.join("standing"))?;
    if let Some(people) = &entry.seconders {
        rule.seconders = read_people(people, roster).at(&key.join("seconders"))?;
    }
    if let Some(people) = &entry.callers {
        rule.callers = read_people(people, roster).at(&key.join("callers"))?;
    }
    let room = |name: &String, list: &str| -> Result<NamedRoomId> {
        Ok(roster.room(name).at(&key.join(list))?.id)
    };
    if let Some(names) = &entry.rooms {
        let ids = names.iter().map(|name| room(name, "rooms"));
        rule.rooms = Some(ids.collect::<Result<_>>()?);
    }
    if let Some(name) = &entry.ask_in {
        rule.ask_in = Some(room(name, "ask_in")?);
    }
    Ok(policy)
}

/// Adds and changes policies, and with `--prune` removes the others. `left` is what remains of
/// `all` after that.
pub async fn apply(
    context: &mut Context<'_>,
    settings: &Settings,
    all: &Roster,
    left: &Roster,
    tools: &ToolList<'_>,
) -> Result<()> {
    let org = context.org();
    let stored = policy::list(&mut context.tx, org).await?.into_iter();
    let mut unseen: BTreeMap<_, _> = stored.map(|it| (identity(&it), it)).collect();
    let mut seen = BTreeSet::new();
    for (position, entry) in settings.policies.iter().enumerate() {
        let key = Key::of("policies").item(position);
        let policy = read(entry, &key, left)?;
        let title = policy.title();
        if !seen.insert(identity(&policy)) {
            return Err(key.fault(format!("there is already a policy for {title}")));
        }
        let old = unseen.remove(&identity(&policy));
        let old = old.map(|old| entry_of(&old, all));
        let new = entry_of(&policy, all);
        let has_changed = old.as_ref() != Some(&new);
        if has_changed {
            context
                .log
                .record("policies", &title, old.as_ref(), Some(&new));
        }
        if tools.cannot_check(&policy.pattern) {
            continue;
        }
        let key = key.join("tool");
        let problem = rule_check::of_policy(tools, org, &policy).await?;
        context.log.warn(&key, problem);
        if has_changed {
            let set = admin::policies::replace_in(&context.admin, &mut context.tx, tools, policy);
            set.await.at(&key)?.into_made()?;
        }
    }
    if !context.prunes {
        return Ok(());
    }
    for policy in unseen.into_values() {
        let old = entry_of(&policy, all);
        context
            .log
            .record("policies", &policy.title(), Some(&old), None);
        let removed = admin::policies::remove_in(&context.admin, &mut context.tx, policy).await?;
        removed.into_made()?;
    }
    Ok(())
}
