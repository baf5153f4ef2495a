//! What is looked for in what goes to a model, and in what comes back.

use assent_ai::{
    AiSettings,
    guardrails::{Concern, GuardrailAction, GuardrailRule, GuardrailStage},
};
use serde_json::{Value, json};

use super::page;
use crate::{
    admin,
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
};

const HERE: &str = "/settings/guardrails";
const STAGES: [(GuardrailStage, &str, &str); 3] = [
    (
        GuardrailStage::Input,
        "Input",
        "What people say to the model",
    ),
    (
        GuardrailStage::ToolResults,
        "Tool results",
        "What tools return to the model",
    ),
    (
        GuardrailStage::Output,
        "Output",
        "What the model says, and the text of any write",
    ),
];
const CONCERNS: [(Concern, &str, &str); 3] = [
    (Concern::Secrets, "secrets", "Secrets"),
    (Concern::PersonalData, "personal_data", "Personal data"),
    (Concern::Injection, "injection", "Prompt injection"),
];

/// A stage's rule, whether it is on or off.
fn stored_rule(settings: &AiSettings, stage: GuardrailStage) -> Option<&GuardrailRule> {
    let on = settings.guardrails.get(&stage);
    on.or(settings.guardrails_off.get(&stage))
}

/// All that a stage's form shows, which is not the patterns themselves.
fn shown_state(settings: &AiSettings, stage: GuardrailStage) -> Value {
    let action = settings.guardrails.get(&stage).map(|rule| rule.action);
    let rule = stored_rule(settings, stage);
    let rest = rule.map(|it| json!([it.sensitivity, it.categories, it.patterns.len()]));
    json!([action, rest])
}

pub async fn show(request: &PageRequest) -> PageResult {
    let settings = request.console.ai.settings(request.org().id).await?;
    let rows = STAGES.map(|(stage, name, about)| {
        let rule = settings.guardrails.get(&stage);
        let action = match rule {
            Some(rule) => badge(Tone::Good, capital(&rule.action.to_string())),
            None => badge(Tone::Plain, "Off"),
        };
        let form = request
            .form(HERE)
            .hidden("stage", stage)
            .showing(&shown_state(&settings, stage))
            .about(note(about))
            .fields(rule_fields(
                rule.map(|rule| rule.action),
                stored_rule(&settings, stage),
            ));
        cells![
            titled(name, about),
            action,
            rule.map(looks_for),
            form.dialog("Change", "Save")
        ]
    });
    let about = "Patterns catch mistakes. They do not stop someone who sets out to pass them.";
    let stages = table(&["Stage", "On a find", "Looks for", ""], rows, NOTHING);
    request.show(page("Guardrails", "Guardrails", about), card(stages))
}

fn looks_for(rule: &GuardrailRule) -> String {
    let mut sought: Vec<_> = CONCERNS
        .iter()
        .filter(|(concern, ..)| rule.categories.contains(concern))
        .map(|(.., label)| label.to_lowercase())
        .collect();
    if !rule.patterns.is_empty() {
        sought.push(format!("{} of your own", rule.patterns.len()));
    }
    capital(&sought.join(", "))
}

fn rule_fields(action: Option<GuardrailAction>, rule: Option<&GuardrailRule>) -> Vec<Field> {
    let actions = [("warn", "Warn"), ("redact", "Redact"), ("block", "Block")];
    let action = Field::select("action", "On a find", actions)
        .or_none("Nothing: it is off")
        .maybe(action);
    let mut fields = vec![action];
    for (concern, key, label) in CONCERNS {
        let checked = rule.is_none_or(|rule| rule.categories.contains(&concern));
        fields.push(Field::checkbox(key, label, checked));
    }
    let sensitivity = match rule {
        Some(rule) => plain(&serde_json::json!(rule.sensitivity)),
        None => "medium".to_owned(),
    };
    let levels = ["low", "medium", "high"];
    fields.push(Field::one_of("sensitivity", "Sensitivity", levels).value(sensitivity));
    // A pattern may spell out the very secret that it looks for, so none is shown.
    let hint = "Regular expressions, one on each line. Case is ignored.";
    fields.push(Field::area("patterns", "Patterns to add").hint(hint));
    let own_patterns = rule.map_or(0, |rule| rule.patterns.len());
    if own_patterns > 0 {
        let label = format!("Keep the {own_patterns} that it has");
        fields.push(Field::checkbox("keep", &label, true));
    }
    fields
}

pub async fn set(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let stage = input.choice("stage")?;
    let settings = request.console.ai.settings(request.org().id).await?;
    request.require_unchanged(&shown_state(&settings, stage))?;
    let before = stored_rule(&settings, stage);
    let mut patterns = match before {
        Some(before) if input.has("keep") => before.patterns.clone(),
        _ => Vec::new(),
    };
    patterns.extend(input.list("patterns", '\n'));
    let is_on = input.has("action");
    let action = if is_on {
        input.choice("action")?
    } else {
        before.map_or(GuardrailAction::Warn, |before| before.action)
    };
    let categories = CONCERNS
        .into_iter()
        .filter(|(_, key, _)| input.has(key))
        .map(|(concern, ..)| concern)
        .collect();
    let rule = GuardrailRule {
        action,
        sensitivity: input.choice("sensitivity")?,
        categories,
        patterns,
    };
    if is_on {
        admin::guardrails::set(&request.admin(), stage, Some(rule)).await?;
    } else {
        admin::guardrails::switch_off(&request.admin(), stage, rule).await?;
    }
    request.redirect(HERE, "Saved the guardrail.")
}
