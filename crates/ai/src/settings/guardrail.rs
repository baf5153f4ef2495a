//! The rules that say what an org's guardrails look for, where, and what they do about it.

use serde::{Deserialize, Serialize};

/// The text that a rule is applied to.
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

/// What happens to text in which a rule finds something.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    clap::ValueEnum,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GuardrailAction {
    Block,
    Redact,
    Warn,
}

/// How many of the built-in patterns are used. Each level finds all that the one before it does,
/// and also flags more text that is harmless.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    PartialOrd,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Sensitivity {
    Low,
    Medium,
    High,
}

/// A group of built-in patterns.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    Secrets,
    PersonalData,
    Injection,
}

/// What to look for at one stage, and what to do on a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuardrailRule {
    pub action: GuardrailAction,
    pub sensitivity: Sensitivity,
    pub categories: Vec<Concern>,
    /// The org's own regular expressions. Case is ignored.
    pub patterns: Vec<String>,
}
