//! Caps on what an org spends, in all and at each provider.

use std::collections::BTreeMap;

use assent_ai::{
    AiSettings,
    budget::{Cap, CapChange},
};

use super::context::{Context, by_name, unless_default};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{BudgetEntry, Count, Money, Settings},
    },
};

/// `None` if it sets no limit.
pub fn entry_of(cap: Cap) -> Option<BudgetEntry> {
    cap.is_set().then(|| BudgetEntry {
        daily: cap.daily.map(Money),
        monthly: cap.monthly.map(Money),
        alert_at: unless_default(cap.alert_at, Cap::default().alert_at).map(Count),
    })
}

pub fn export_providers(ai: &AiSettings) -> BTreeMap<String, BudgetEntry> {
    let providers = ai.providers.iter();
    let capped = providers.filter_map(|it| Some((it.name.clone(), entry_of(it.cap)?)));
    capped.collect()
}

pub async fn apply(context: &mut Context<'_>, settings: &Settings) -> Result<()> {
    let org = context.org();
    let ai = AiSettings::load(&mut context.tx, org).await?;
    let key = Key::of("budget");
    apply_one(context, None, ai.cap, settings.budget.as_ref(), &key).await?;

    let provider_name = |typed: &str| ai.provider(typed).map(|it| it.name.clone());
    let wanted = by_name(
        "provider_budgets",
        &settings.provider_budgets,
        provider_name,
    )?;
    for provider in &ai.providers {
        let named = wanted.get(&provider.name);
        let key = named.map(|it| it.key.clone()).unwrap_or_default();
        let entry = named.map(|it| it.entry);
        apply_one(context, Some(&provider.name), provider.cap, entry, &key).await?;
    }
    Ok(())
}

async fn apply_one(
    context: &mut Context<'_>,
    provider: Option<&str>,
    stored: Cap,
    entry: Option<&BudgetEntry>,
    key: &Key,
) -> Result<()> {
    let cap = entry.map(|entry| Cap {
        daily: entry.daily.map(|money| money.0),
        monthly: entry.monthly.map(|money| money.0),
        alert_at: entry.alert_at.map_or(Cap::default().alert_at, |it| it.0),
    });
    if cap.is_some_and(|cap| !cap.is_set()) {
        return Err(key.fault("a budget needs daily or monthly, in US dollars"));
    }
    let old = entry_of(stored);
    let new = cap.and_then(entry_of);
    if old == new || (new.is_none() && !context.prunes) {
        return Ok(());
    }
    let change = cap.map(|cap| CapChange {
        daily: cap.daily,
        monthly: cap.monthly,
        alert_at: Some(cap.alert_at),
    });
    let set = admin::budgets::replace_cap_in(&context.admin, &mut context.tx, provider, change);
    set.await.at(key)?;
    let section = provider.map_or("budget", |_| "provider_budgets");
    let name = provider.unwrap_or_default();
    context
        .log
        .record(section, name, old.as_ref(), new.as_ref());
    Ok(())
}
