//! What is looked for in what goes to a model, and in what comes back.

use assent_ai::guardrails::{Concern, Rule, Stage};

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
const STAGES: [(Stage, &str, &str); 3] = [
    (Stage::Input, "Input", "What people say to the model"),
    (
        Stage::ToolResults,
        "Tool results",
        "What tools return to the model",
    ),
    (
        Stage::Output,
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
    let stage = input.choice("stage")?;
    let mut settings = request.console.ai.settings(request.org().id).await?;
    let mut patterns = match settings.guardrails.remove(&stage) {
        Some(before) if input.has("keep") => before.patterns,
        _ => Vec::new(),
    };
    patterns.extend(input.list("patterns", '\n'));
    let rule = if input.has("action") {
        let categories = CONCERNS
            .into_iter()
            .filter(|(_, key, _)| input.has(key))
            .map(|(concern, ..)| concern)
            .collect();
        Some(Rule {
            action: input.choice("action")?,
            sensitivity: input.choice("sensitivity")?,
            categories,
            patterns,
        })
    } else {
        None
    };
    admin::guardrails::set(&request.admin(), stage, rule).await?;
    request.redirect(HERE, "Saved the guardrail.")
}
