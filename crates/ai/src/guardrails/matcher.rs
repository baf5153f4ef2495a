//! One rule, compiled, and the search for its patterns in a text.

use std::ops::Range;

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::say;
use regex::RegexBuilder;

use super::patterns::{self, MatchKind, Pattern};
use crate::settings::{GuardrailAction, GuardrailRule};

const MAX_PATTERNS: usize = 100;
const MAX_COMPILED_BYTES: usize = 1 << 20;
const REDACTED: &str = "[redacted]";

/// A rule that is ready to be applied.
pub struct Matcher {
    pub action: GuardrailAction,
    patterns: Vec<Pattern>,
}

/// What a rule found in one text.
pub struct Finding {
    pub action: GuardrailAction,
    /// What was found, in words such as `an API key and an email address`.
    pub description: Localized,
    /// The text with every match replaced.
    pub redacted: String,
}

impl Matcher {
    pub fn new(rule: &GuardrailRule) -> Result<Self> {
        if rule.patterns.len() > MAX_PATTERNS {
            return Err(Error::invalid(format!(
                "a guardrail takes {MAX_PATTERNS} patterns at most"
            )));
        }
        let mut patterns = patterns::built_in(&rule.categories, rule.sensitivity);
        for source in &rule.patterns {
            patterns.push(compile(source)?);
        }
        Ok(Self {
            action: rule.action,
            patterns,
        })
    }

    pub fn find(&self, text: &str) -> Option<Finding> {
        let mut kinds = Vec::new();
        let mut spans = Vec::new();
        for pattern in &self.patterns {
            for found in pattern.regex.find_iter(text) {
                if found.is_empty() || !pattern.kind.is_genuine(found.as_str()) {
                    continue;
                }
                spans.push(found.range());
                if !kinds.contains(&pattern.kind) {
                    kinds.push(pattern.kind);
                }
            }
        }
        if spans.is_empty() {
            return None;
        }
        let description = Localized::from_fn(|| {
            let names = kinds.iter().map(|kind| kind.name().to_string());
            let joined = names.reduce(|one, other| say::chat::one_and_other(&one, &other).into());
            joined.unwrap_or_default()
        });
        Some(Finding {
            action: self.action,
            description,
            redacted: redact(text, spans),
        })
    }
}

/// Compiles one of the org's own patterns.
fn compile(source: &str) -> Result<Pattern> {
    let regex = RegexBuilder::new(source)
        .case_insensitive(true)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|cause| {
            Error::invalid(format!("a pattern is not a regular expression: {cause}"))
        })?;
    if regex.is_match("") {
        return Err(Error::invalid(format!(
            "the pattern {source:?} matches any text at all"
        )));
    }
    Ok(Pattern {
        kind: MatchKind::ForbiddenByOrg,
        regex,
    })
}

/// Replaces each span. Spans that overlap are replaced as one.
fn redact(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut redacted = String::new();
    let mut done = 0;
    for span in spans {
        if let Some(between) = text.get(done..span.start) {
            redacted.extend([between, REDACTED]);
        }
        done = done.max(span.end);
    }
    redacted.push_str(text.get(done..).unwrap_or_default());
    redacted
}
