//! What is looked for in what goes to a model, and in what comes back.

use assent_ai::{
    guardrails,
    guardrails::{Concern, GuardrailRule, GuardrailStage},
};

use super::page;
use crate::http::console::{
    form::{Field, capital},
    parts::*,
    request::{PageRequest, PageResult},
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

pub async fn show(request: &PageRequest) -> PageResult {
    let rules = request
        .console
        .ai
        .settings(request.org().id)
        .await?
        .guardrails;
    let rows = STAGES.map(|(stage, name, about)| {
        let rule = rules.get(&stage);
        let has = |concern: &Concern| rule.is_none_or(|rule| rule.categories.contains(concern));
        let actions = [("warn", "Warn"), ("redact", "Redact"), ("block", "Block")];
        let sensitivity = rule.map_or("medium".to_owned(), |rule| {
            plain(&serde_json::json!(rule.sensitivity))
        });
        let own = rule.map_or(0, |rule| rule.patterns.len());
        // A pattern may spell out the very secret that it looks for, so none is shown.
        let patterns = Field::area("patterns", "Patterns to add")
            .hint("Regular expressions, one on each line. Case is ignored.");
        let keep = (own > 0)
            .then(|| Field::checkbox("keep", &format!("Keep the {own} that it has"), true));
        let form = request.form(HERE).hidden("stage", stage).about(note(about));
        let form = form.fields([Field::select("action", "On a find", actions)
            .or_none("Nothing: it is off")
            .maybe(rule.map(|it| it.action))]);
        let form = form.fields(
            CONCERNS.map(|(concern, key, label)| Field::checkbox(key, label, has(&concern))),
        );
        let form = form.fields([
            Field::one_of("sensitivity", "Sensitivity", ["low", "medium", "high"])
                .value(sensitivity),
            patterns,
        ]);
        let sought = CONCERNS
            .iter()
            .filter(|(concern, ..)| rule.is_some() && has(concern))
            .map(|(.., label)| label.to_lowercase());
        let sought = Vec::from_iter(sought.chain((own > 0).then(|| format!("{own} of your own"))))
            .join(", ");
        let action = rule.map_or(badge(Tone::Plain, "Off"), |rule| {
            badge(Tone::Good, capital(&rule.action.to_string()))
        });
        cells![
            titled(name, about),
            action,
            capital(&sought),
            form.fields(keep).dialog("Change", "Save")
        ]
    });
    let page = page(
        "Guardrails",
        "Guardrails",
        "Patterns catch mistakes. They do not stop someone who sets out to pass them.",
    );
    request.show(
        page,
        card(table(
            &["Stage", "On a find", "Looks for", ""],
            rows,
            NOTHING,
        )),
    )
}

pub async fn set(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let org = request.org().id;
    let stage = request.input.choice("stage")?;
    let before = request
        .console
        .ai
        .settings(org)
        .await?
        .guardrails
        .remove(&stage);
    let kept = before
        .filter(|_| input.has("keep"))
        .map(|rule| rule.patterns)
        .unwrap_or_default();
    let rule = match input.has("action") {
        false => None,
        true => Some(GuardrailRule {
            action: input.choice("action")?,
            sensitivity: input.choice("sensitivity")?,
            categories: CONCERNS
                .into_iter()
                .filter_map(|(concern, key, _)| input.has(key).then_some(concern))
                .collect(),
            patterns: [kept, input.list("patterns", '\n')].concat(),
        }),
    };
    guardrails::set(request.store(), org, request.actor(), stage, rule).await?;
    request.redirect(HERE, "Saved the guardrail.")
}
