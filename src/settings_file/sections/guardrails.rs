//! Guardrails, one for each stage.

use assent_ai::{
    AiSettings,
    guardrails::{Concern, GuardrailRule, GuardrailStage, Sensitivity},
};
use clap::ValueEnum;

use super::context::{Context, unless_default};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{AnyCase, GuardrailEntry, Guardrails, SecretText, Settings},
        secrets::Hidden,
    },
};

pub fn export(ai: &AiSettings) -> Option<Guardrails> {
    let entry = |stage: GuardrailStage| Some(entry_of(ai.guardrails.get(&stage)?).entry);
    (!ai.guardrails.is_empty()).then(|| Guardrails {
        input: entry(GuardrailStage::Input),
        tool_results: entry(GuardrailStage::ToolResults),
        output: entry(GuardrailStage::Output),
    })
}

fn default_categories(has_patterns: bool) -> Vec<Concern> {
    if has_patterns {
        return Vec::new();
    }
    Concern::value_variants().to_vec()
}

fn entry_of(rule: &GuardrailRule) -> Hidden<GuardrailEntry> {
    let mut categories = Concern::value_variants().to_vec();
    categories.retain(|category| rule.categories.contains(category));
    let categories = unless_default(categories, default_categories(!rule.patterns.is_empty()));
    let entry = GuardrailEntry {
        action: AnyCase(rule.action),
        sensitivity: unless_default(rule.sensitivity, Sensitivity::Medium).map(AnyCase),
        categories: categories.map(|all| all.into_iter().map(AnyCase).collect()),
        patterns: rule.patterns.iter().map(SecretText::plain).collect(),
    };
    Hidden::new(entry, &[])
}

fn rule_of(entry: &GuardrailEntry) -> GuardrailRule {
    GuardrailRule {
        action: entry.action.0,
        sensitivity: entry.sensitivity.map_or(Sensitivity::Medium, |it| it.0),
        categories: match &entry.categories {
            Some(categories) => categories.iter().map(|it| it.0).collect(),
            None => default_categories(!entry.patterns.is_empty()),
        },
        patterns: entry.patterns.iter().map(SecretText::reveal).collect(),
    }
}

pub async fn apply(context: &mut Context<'_>, settings: &Settings) -> Result<()> {
    let org = context.org();
    let ai = AiSettings::load(&mut context.tx, org).await?;
    let none = Guardrails::default();
    let file = settings.guardrails.as_ref().unwrap_or(&none);
    let stages = [
        (GuardrailStage::Input, "input", &file.input),
        (
            GuardrailStage::ToolResults,
            "tool_results",
            &file.tool_results,
        ),
        (GuardrailStage::Output, "output", &file.output),
    ];
    for (stage, name, entry) in stages {
        let key = Key::of("guardrails").join(name);
        let old = ai.guardrails.get(&stage).map(entry_of);
        let mut rule = None;
        if let Some(entry) = entry {
            let given = Hidden::resolve(entry.clone(), old.as_ref(), context.references, &key)?;
            let wanted = rule_of(&given.entry);
            entry_of(&wanted).require_hiding(&given, &key)?;
            rule = Some(wanted);
        }
        let new = rule.as_ref().map(entry_of);
        let note = new.as_ref().and_then(|new| new.note_since(old.as_ref()));
        let old = old.map(|old| old.entry);
        let new = new.map(|new| new.entry);
        if old == new || (new.is_none() && !context.prunes) {
            continue;
        }
        let set = admin::guardrails::set_in(&context.admin, &mut context.tx, stage, rule).await;
        set.at(&key.join("patterns"))?;
        let change = context
            .log
            .record("guardrails", name, old.as_ref(), new.as_ref());
        change.notes.extend(note);
    }
    Ok(())
}
