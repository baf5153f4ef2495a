//! The firewall. Each of its patterns is an entry.

use std::collections::BTreeMap;

use assent_gate::{
    firewall::{self, Rule},
    rule_check,
};

use super::{context::Context, tool_list::ToolList};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{Firewall, Settings},
    },
};

pub fn export(mut rules: Vec<Rule>) -> Option<Firewall> {
    rules.sort_by(|one, other| one.pattern.cmp(&other.pattern));
    let patterns = |allow: bool| {
        let of_kind = rules.iter().filter(|rule| rule.allow == allow);
        of_kind.map(|rule| rule.pattern.clone()).collect()
    };
    (!rules.is_empty()).then(|| Firewall {
        allow: patterns(true),
        deny: patterns(false),
    })
}

fn list_name(allow: bool) -> &'static str {
    if allow { "allow" } else { "deny" }
}

pub async fn apply(
    context: &mut Context<'_>,
    settings: &Settings,
    tools: &ToolList<'_>,
) -> Result<()> {
    let org = context.org();
    let stored = firewall::list(&mut context.tx, org).await?.into_iter();
    let mut unseen: BTreeMap<_, _> = stored.map(|it| (it.pattern, it.allow)).collect();
    for (pattern, (allow, key)) in read(settings)? {
        let old = unseen.remove(&pattern).map(list_name);
        let new = list_name(allow);
        let has_changed = old != Some(new);
        if has_changed {
            context
                .log
                .record("firewall", &pattern, old.as_ref(), Some(&new));
        }
        if tools.cannot_check(&pattern) {
            continue;
        }
        let problem = rule_check::of_firewall_rule(&pattern, &tools.tools);
        context.log.warn(&key, problem);
        if has_changed {
            let Context { admin, tx, .. } = context;
            let set = admin::firewall::set_rule_in(admin, tx, tools, &pattern, allow).await;
            set.at(&key)?.into_made()?;
        }
    }
    if !context.prunes {
        return Ok(());
    }
    for (pattern, allow) in unseen {
        let Context { admin, tx, log, .. } = context;
        let removed = admin::firewall::remove_rule_in(admin, tx, &pattern).await?;
        removed.into_made()?;
        log.record("firewall", &pattern, Some(&list_name(allow)), None);
    }
    Ok(())
}

/// Each pattern, with whether it is allowed.
fn read(settings: &Settings) -> Result<BTreeMap<String, (bool, Key)>> {
    let mut rules = BTreeMap::new();
    let Some(lists) = &settings.firewall else {
        return Ok(rules);
    };
    for (allow, patterns) in [(true, &lists.allow), (false, &lists.deny)] {
        for (position, typed) in patterns.iter().enumerate() {
            let key = Key::of("firewall").join(list_name(allow)).item(position);
            let pattern = firewall::clean_pattern(typed).at(&key)?;
            let earlier = rules.insert(pattern, (allow, key.clone()));
            if earlier.is_some_and(|(was_allowed, _)| was_allowed != allow) {
                return Err(key.fault(format!("{typed} is both allowed and denied")));
            }
        }
    }
    Ok(rules)
}
