//! Patterns that an org has looked for in what goes to a model, and in what comes back.

mod patterns;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::BTreeMap, ops::Range};

use assent_base::error::{Error, Result};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_store::Store;
use patterns::Pattern;
use regex::RegexBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{AiError, AiResult, Message, settings::change};

const MAX_PATTERNS: usize = 100;
const MAX_COMPILED_BYTES: usize = 1 << 20;
const REDACTED: &str = "[redacted]";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GuardrailStage {
    /// What people say to the model
    Input,
    /// What tools return to the model
    ToolResults,
    /// What the model says, and the text of any write
    Output,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GuardrailAction {
    Block,
    Redact,
    Warn,
}

/// Each level finds all that the one before it does, and mistakes more that is harmless.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Sensitivity {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    Secrets,
    PersonalData,
    Injection,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuardrailRule {
    pub action: GuardrailAction,
    pub sensitivity: Sensitivity,
    pub categories: Vec<Concern>,
    /// The org's own regular expressions. Case is ignored.
    pub patterns: Vec<String>,
}

/// Sets a stage's rule, or with `None` removes it.
pub async fn set(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    stage: GuardrailStage,
    rule: Option<GuardrailRule>,
) -> Result<()> {
    rule.as_ref().map(Screen::new).transpose()?;
    let changed = change(store, org, actor, "guardrail.changed", |settings| {
        let Some(rule) = rule else {
            settings
                .guardrails
                .remove(&stage)
                .ok_or_else(|| Error::not_found(format!("there is no guardrail on {stage}")))?;
            return Ok(json!({"stage": stage, "action": null}));
        };
        // A pattern may spell out the very secret that it looks for.
        let GuardrailRule {
            action,
            sensitivity,
            categories,
            patterns,
        } = &rule;
        let detail = json!({"stage": stage, "action": action, "sensitivity": sensitivity, "categories": categories, "patterns": patterns.len()});
        settings.guardrails.insert(stage, rule);
        Ok(detail)
    });
    changed.await.map(drop)
}

pub(super) struct Guardrails(BTreeMap<GuardrailStage, Screen>);

struct Screen {
    action: GuardrailAction,
    patterns: Vec<Pattern>,
}

struct Finding {
    action: GuardrailAction,
    /// Such as `an API key and an email address`.
    what: String,
    redacted: String,
}

impl Screen {
    fn new(rule: &GuardrailRule) -> Result<Self> {
        if rule.patterns.len() > MAX_PATTERNS {
            return Err(Error::invalid(format!(
                "a guardrail takes {MAX_PATTERNS} patterns at most"
            )));
        }
        let own = rule.patterns.iter().map(|source| {
            let regex = RegexBuilder::new(source)
                .case_insensitive(true)
                .size_limit(MAX_COMPILED_BYTES)
                .build();
            match regex.map_err(|cause| {
                Error::invalid(format!("a pattern is not a regular expression: {cause}"))
            })? {
                regex if regex.is_match("") => Err(Error::invalid(format!(
                    "the pattern {source:?} matches any text at all"
                ))),
                regex => Ok(Pattern {
                    name: "something that the org forbids",
                    regex,
                    confirm: |_| true,
                }),
            }
        });
        let patterns = patterns::built_in(&rule.categories, rule.sensitivity)
            .map(Ok)
            .chain(own);
        Ok(Self {
            action: rule.action,
            patterns: patterns.collect::<Result<_>>()?,
        })
    }

    fn find(&self, text: &str) -> Option<Finding> {
        let (mut names, mut spans): (Vec<_>, Vec<Range<usize>>) = Default::default();
        for pattern in &self.patterns {
            for found in pattern
                .regex
                .find_iter(text)
                .filter(|found| !found.is_empty() && (pattern.confirm)(found.as_str()))
            {
                spans.push(found.range());
                names.extend((!names.contains(&pattern.name)).then_some(pattern.name));
            }
        }
        spans.first()?;
        spans.sort_by_key(|span| span.start);
        let mut redacted = String::new();
        let mut done = 0;
        for span in spans {
            // Nothing lies between spans that overlap.
            if let Some(between) = text.get(done..span.start) {
                redacted.extend([between, REDACTED]);
            }
            done = done.max(span.end);
        }
        redacted.push_str(text.get(done..).unwrap_or_default());
        Some(Finding {
            action: self.action,
            what: names.join(" and "),
            redacted,
        })
    }
}

impl Guardrails {
    pub fn new(rules: &BTreeMap<GuardrailStage, GuardrailRule>) -> Result<Self> {
        rules
            .iter()
            .map(|(stage, rule)| Ok((*stage, Screen::new(rule)?)))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// A match can end anywhere, so an answer that may be changed or stopped is not shown until it
    /// is whole.
    pub fn lets_stream(&self) -> bool {
        self.0
            .get(&GuardrailStage::Output)
            .is_none_or(|screen| screen.action == GuardrailAction::Warn)
    }

    /// The messages as the model may see them. Only the last can block the call, or one blocked
    /// message would end the conversation; earlier ones are redacted. Only those since the
    /// model last spoke are warned of.
    pub fn inbound<'a>(
        &self,
        messages: &'a [Message],
        warnings: &mut Vec<String>,
    ) -> AiResult<Cow<'a, [Message]>> {
        let mut screened = Cow::Borrowed(messages);
        let spoke = messages
            .iter()
            .rposition(|message| matches!(message, Message::Assistant(_)));
        for (position, message) in messages.iter().enumerate() {
            let (stage, whose, text) = match message {
                Message::User { text, .. } => (GuardrailStage::Input, "Your message", text),
                Message::Tool { content, .. } => {
                    (GuardrailStage::ToolResults, "A tool's result", content)
                }
                Message::Assistant(_) => continue,
            };
            let Some(Finding {
                action,
                what,
                redacted,
            }) = self.find(stage, text, Some(position) > spoke)
            else {
                continue;
            };
            let shown = match (action, stage) {
                (GuardrailAction::Warn, _) => {
                    warnings.extend(
                        (Some(position) > spoke).then(|| format!("{whose} seems to hold {what}.")),
                    );
                    continue;
                }
                (GuardrailAction::Block, GuardrailStage::Input)
                    if position + 1 == messages.len() =>
                {
                    return Err(AiError::Blocked(format!(
                        "A guardrail kept your message from the model: it seems to hold {what}."
                    )));
                }
                (GuardrailAction::Block, GuardrailStage::ToolResults) => {
                    format!("A guardrail withheld this result: it seems to hold {what}.")
                }
                _ => redacted,
            };
            if let Some(Message::User { text, .. } | Message::Tool { content: text, .. }) =
                screened.to_mut().get_mut(position)
            {
                *text = shown;
            }
        }
        Ok(screened)
    }

    /// System text that may quote a person, such as what waits for their YES. It blocks nothing.
    pub fn inbound_context<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let finding = self
            .find(GuardrailStage::Input, text, false)
            .filter(|finding| finding.action != GuardrailAction::Warn);
        finding.map_or(text.into(), |finding| finding.redacted.into())
    }

    /// One text, as if it were a person's whole message.
    pub fn inbound_text(&self, text: &str) -> AiResult<String> {
        match self
            .inbound(&[Message::user(text)], &mut Vec::new())?
            .first()
        {
            Some(Message::User { text, .. }) => Ok(text.clone()),
            _ => Ok(String::new()),
        }
    }

    /// Text on its way out. `whose` names it, as in `the answer`.
    pub fn outbound(
        &self,
        whose: &str,
        text: &mut String,
        warnings: &mut Vec<String>,
    ) -> AiResult<()> {
        let Some(Finding {
            action,
            what,
            redacted,
        }) = self.find(GuardrailStage::Output, text, true)
        else {
            return Ok(());
        };
        match action {
            GuardrailAction::Block => {
                return Err(AiError::Blocked(format!(
                    "A guardrail stopped {whose}: it seems to hold {what}."
                )));
            }
            GuardrailAction::Redact => *text = redacted,
            GuardrailAction::Warn => warnings.push(format!(
                "A guardrail found what seems to be {what} in {whose}."
            )),
        }
        Ok(())
    }

    /// Every string among a write's arguments.
    pub fn outbound_value(&self, value: &mut Value, warnings: &mut Vec<String>) -> AiResult<()> {
        match value {
            Value::String(text) => self.outbound("this action", text, warnings),
            Value::Array(items) => items
                .iter_mut()
                .try_for_each(|item| self.outbound_value(item, warnings)),
            Value::Object(fields) => fields
                .values_mut()
                .try_for_each(|field| self.outbound_value(field, warnings)),
            _ => Ok(()),
        }
    }

    fn find(&self, stage: GuardrailStage, text: &str, is_new: bool) -> Option<Finding> {
        let finding = self.0.get(&stage)?.find(text)?;
        if is_new {
            tracing::info!(%stage, action = %finding.action, found = finding.what, "a guardrail matched");
        }
        Some(finding)
    }
}
