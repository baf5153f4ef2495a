//! Finds rules that fit no call. A misspelt rule protects nothing and looks as if it did, so every
//! way of making a rule checks it here.

use std::{fmt, sync::Arc};

use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_core::tenancy::{OrgId, ToolLimit};
use assent_store::{RandomId, Store};

use super::{
    arguments::{self, Argument},
    condition::Condition,
    firewall,
    policy::{self, Policy},
};
use crate::tool::{Tool, ToolSource};

const MAX_CHOICES_CHARS: usize = 300;
const MAX_LIMIT_PATTERNS: usize = 200;

/// Why a rule fits no call, in words for the admin who makes it.
#[derive(Debug, PartialEq)]
pub enum RuleProblem {
    /// It is surely not what was meant, so a new rule like this is refused.
    Mistake(String),
    /// What it names may come later, so it is taken with a warning.
    Unused(String),
}

impl RuleProblem {
    /// Returns the warning for an unused rule, and fails for a mistake.
    pub fn into_warning(self) -> Result<String> {
        match self {
            Self::Mistake(why) => Err(Error::invalid(why)),
            Self::Unused(why) => Ok(why),
        }
    }
}

impl fmt::Display for RuleProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Mistake(why) | Self::Unused(why)) = self;
        f.write_str(why)
    }
}

/// The problem with a pattern that should match at least one of these tools' names.
pub fn of_pattern(pattern: &str, names: &[&str]) -> Option<RuleProblem> {
    if names.iter().any(|name| firewall::matches(pattern, name)) {
        return None;
    }
    let shown = one_line(pattern);
    Some(match near_miss(&pattern.to_lowercase(), names) {
        Some(meant) => RuleProblem::Mistake(format!(
            "no tool matches {shown}; did you mean {}?",
            one_line(&meant)
        )),
        None => RuleProblem::Unused(format!("no tool matches {shown} today")),
    })
}

/// The problem with a firewall rule's pattern, if it matches none of the org's tools.
pub fn of_firewall_rule(pattern: &str, tools: &[Arc<Tool>]) -> Option<RuleProblem> {
    let names: Vec<_> = tools.iter().map(|tool| tool.name()).collect();
    of_pattern(pattern, &names)
}

/// Reads the patterns that a room or a token is to be limited to, and returns a warning for those
/// that match none of `tools`. Each of `typed` may hold several, between commas or spaces.
pub fn read_limit(typed: &[String], tools: &[Arc<Tool>]) -> Result<(ToolLimit, Option<String>)> {
    let words = typed
        .iter()
        .flat_map(|list| list.split(|c: char| c == ',' || c.is_whitespace()));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if !(1..=MAX_LIMIT_PATTERNS).contains(&words.len()) {
        return Err(Error::invalid(format!(
            "give 1 to {MAX_LIMIT_PATTERNS} tools' names, or patterns such as infra__*"
        )));
    }
    let mut patterns = Vec::new();
    let mut warnings = Vec::new();
    for word in words {
        let pattern = firewall::clean_pattern(word)?;
        if patterns.contains(&pattern) {
            continue;
        }
        if let Some(problem) = of_firewall_rule(&pattern, tools) {
            warnings.push(problem.into_warning()?);
        }
        patterns.push(pattern);
    }
    let warning = (!warnings.is_empty()).then(|| warnings.join("; "));
    Ok((ToolLimit::only(patterns), warning))
}

/// The problem with a policy's pattern, condition or rule, given the org's tools today.
pub async fn of_policy(
    inventory: &dyn ToolSource,
    org: OrgId,
    policy: &Policy,
) -> Result<Option<RuleProblem>> {
    let tools = inventory.tools(org).await?;
    let covered: Vec<_> = tools
        .iter()
        .filter(|tool| policy.covers(tool.name()))
        .collect();
    if covered.is_empty() {
        return Ok(of_firewall_rule(&policy.pattern, &tools));
    }
    if let Some(condition) = Condition::parse(&policy.condition) {
        if let Some(problem) = of_condition(&condition, policy, &covered) {
            return Ok(Some(problem));
        }
        let Condition {
            argument, value, ..
        } = &condition;
        let takes_a_name = argument.trim_end_matches('s').ends_with("Id")
            && covered.iter().all(|it| it.is_built_in);
        if takes_a_name
            && value.parse::<RandomId>().is_err()
            && inventory.aliases(org, value).await?.is_empty()
        {
            return Ok(Some(RuleProblem::Unused(format!(
                "nothing in the org is named {} today",
                one_line(value)
            ))));
        }
    }
    let only_reads = covered.iter().all(|tool| !tool.is_write());
    let unasked = "it covers only reads, which run at once and wait for no approval";
    Ok((only_reads && policy.rule.approvals > 1).then(|| RuleProblem::Unused(unasked.to_owned())))
}

/// Fails if a new policy is a mistake. A policy that is stored already can always be changed.
pub async fn refuse_mistake(
    mut store: &Store,
    inventory: &dyn ToolSource,
    org: OrgId,
    policy: &Policy,
) -> Result<()> {
    let is_new = policy::stored(&mut store, org, policy).await?.is_none();
    if is_new && let Some(problem) = of_policy(inventory, org, policy).await? {
        problem.into_warning()?;
    }
    Ok(())
}

fn of_condition(
    condition: &Condition,
    policy: &Policy,
    covered: &[&Arc<Tool>],
) -> Option<RuleProblem> {
    let name = one_line(&condition.argument);
    let schemas = || covered.iter().map(|tool| &tool.spec.schema);
    let declared: Vec<_> = schemas()
        .flat_map(|schema| arguments::named(schema, &condition.argument))
        .collect();
    if declared.is_empty() {
        let known: Vec<_> = schemas().flat_map(arguments::names).collect();
        let lack = format!("no tool that it covers has an argument named {name}");
        return Some(match closest(&condition.argument.to_lowercase(), known) {
            Some(meant) => {
                RuleProblem::Mistake(format!("{lack}; did you mean {}?", one_line(meant)))
            }
            None if policy.names_one_tool() => {
                RuleProblem::Unused(format!("{lack}, so it holds for every call"))
            }
            None => RuleProblem::Unused(lack),
        });
    }
    if declared
        .iter()
        .any(|argument| condition.is_possible(argument))
    {
        return None;
    }
    let value = one_line(&condition.value);
    let choices = choices(&declared);
    Some(RuleProblem::Mistake(format!(
        "no call can have {name}={value}; it takes {choices}"
    )))
}

/// The values or types that an argument takes, in words.
fn choices(declared: &[Argument<'_>]) -> String {
    let mut choices = Vec::new();
    for schema in declared.iter().flat_map(Argument::alternatives) {
        match schema.get("enum").or(schema.get("const")) {
            Some(values) => choices.push(values.to_string()),
            None => {
                let types = arguments::types_of(schema).into_iter();
                choices.extend(types.filter_map(type_in_words).map(str::to_owned));
            }
        }
    }
    choices.dedup();
    one_line(&clip(&choices.join(" or "), MAX_CHOICES_CHARS))
}

fn type_in_words(kind: &str) -> Option<&'static str> {
    match kind {
        "boolean" => Some("true or false"),
        "integer" => Some("a whole number within its limits"),
        "number" => Some("a number within its limits"),
        _ => None,
    }
}

/// The name, or the pattern, that `typed` was probably meant to be.
fn near_miss(typed: &str, names: &[&str]) -> Option<String> {
    // The server's name was left off, or was given where only the tool's own is wanted.
    let without_server = typed
        .split_once("__")
        .map(|(_, own)| own)
        .filter(|own| !own.contains('*'));
    let differs_by_server = |name: &&&str| match name.split_once("__") {
        Some((_, own)) => own.eq_ignore_ascii_case(typed),
        None => without_server.is_some_and(|own| own.eq_ignore_ascii_case(name)),
    };
    if let Some(name) = names.iter().find(differs_by_server) {
        return Some((*name).to_owned());
    }
    if !typed.contains('*') {
        return closest(typed, names.iter().copied()).map(str::to_owned);
    }
    let length = typed.len() - 1;
    let mut patterns = Vec::new();
    for name in names {
        for length in [length, length + 1, length.saturating_sub(1)] {
            let start = name.len().saturating_sub(length);
            patterns.extend(name.get(..length).map(|head| format!("{head}*")));
            patterns.extend(name.get(start..).map(|tail| format!("*{tail}")));
        }
    }
    closest(typed, patterns.iter().map(String::as_str)).map(str::to_owned)
}

/// The name that is the fewest typing errors from `typed`, if they are few for its length. `typed`
/// is in lower case.
pub fn closest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // A short pattern, such as `get_*`, is one letter from many others that were meant as they are.
    let most_edits = match typed.len().saturating_sub(2 * typed.matches('*').count()) {
        ..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    let alike_in_length = names
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= most_edits);
    let with_edits =
        alike_in_length.map(|name| (strsim::osa_distance(typed, &name.to_lowercase()), name));
    with_edits
        .filter(|(edits, _)| *edits <= most_edits)
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_a_mistake_and_any_other_name_may_come_later() {
        let names = ["infra__deploy", "infra__get_logs", "deletePost"];
        for (typed, meant) in [
            ("infra_deploy", "infra__deploy"),
            ("infra__delpoy", "infra__deploy"),
            ("deploy", "infra__deploy"),
            ("deletpost", "deletePost"),
            ("infar__*", "infra__*"),
            ("*delpoy", "*deploy"),
        ] {
            let expected = format!("no tool matches {typed}; did you mean {meant}?");
            assert_eq!(
                of_pattern(typed, &names),
                Some(RuleProblem::Mistake(expected))
            );
        }
        for typed in [
            "billing__refund",
            "staging__deploy",
            "db__*",
            "infra__rollback",
        ] {
            assert!(
                matches!(of_pattern(typed, &names), Some(RuleProblem::Unused(_))),
                "{typed}"
            );
        }
        assert_eq!(of_pattern("INFRA__*", &names), None);
    }
}
