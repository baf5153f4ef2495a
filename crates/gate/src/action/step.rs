//! One write of an action, and how far it has got.

use std::time::Duration;

use assent_base::language::Localized;
use assent_core::delivery::Outgoing;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    output::Printed,
    tool::{Call, Done, Prepared},
};

/// Starts the name of each tool that changes an org's settings. No other tool's name can hold a
/// colon.
const SETTINGS_TOOL_PREFIX: &str = "assent:";

/// Whether the tool changes an org's settings. Such a tool is in no list, and no model, command or
/// client can call it.
pub fn is_settings_tool(name: &str) -> bool {
    name.starts_with(SETTINGS_TOOL_PREFIX)
}

/// A write that has passed the gate's checks, exactly as it will be shown and run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub(crate) tool: String,
    pub(crate) is_built_in: bool,
    /// A person must see it before it runs, because the write filter changed its arguments or
    /// warns of them, or because it is a read that could carry data out.
    pub(crate) is_flagged: bool,
    /// See [`Tool::personal_when`](crate::Tool::personal_when).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_personal: bool,
    pub(crate) prepared: Prepared,
    /// Calls of other tools that have the same effect, and whose policies therefore apply too.
    #[serde(default)]
    pub(crate) counts_as: Vec<Call>,
    pub(crate) progress: Progress,
    /// How it ran, if it acted outside assent and has ended.
    #[serde(default, skip_serializing_if = "RunReport::is_empty")]
    pub(crate) run: RunReport,
}

/// What a step's receipt shows besides its outcome.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunReport {
    pub took: Duration,
    pub printed: Option<Printed>,
    /// What it printed is also its note or the cause of its failure.
    pub repeats_result: bool,
    /// Its pictures and its log, which follow the receipt.
    pub attachments: Vec<Outgoing>,
}

impl RunReport {
    fn is_empty(&self) -> bool {
        self.took.as_secs() == 0 && self.printed.is_none()
    }
}

/// How far a step has got. `Failed` and `Unknown` hold the cause, for the receipt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    NotRun,
    /// The requester's YES named other steps.
    LeftOut,
    Running,
    Succeeded(Done),
    Failed(Localized),
    Unknown(Localized),
}

impl Step {
    pub(crate) fn new(tool: &str, prepared: Prepared) -> Self {
        Self {
            tool: tool.to_owned(),
            is_built_in: false,
            is_flagged: false,
            is_personal: false,
            prepared,
            counts_as: Vec::new(),
            progress: Progress::NotRun,
            run: RunReport::default(),
        }
    }

    /// Makes it wait for a YES even where the click that asked for it would be one.
    #[must_use]
    pub fn shown_first(self) -> Self {
        Self {
            is_flagged: true,
            ..self
        }
    }

    /// What it does and its main values, on one line.
    pub fn summary(&self) -> String {
        self.prepared.preview.summary()
    }

    /// The version that its target had when it was prepared.
    pub fn version(&self) -> Option<&str> {
        self.prepared.version.as_deref()
    }

    /// The exact call that would run.
    pub fn call(&self) -> Call {
        Call {
            tool: self.tool.clone(),
            args: self.prepared.args.clone(),
        }
    }

    pub(crate) fn done(&self) -> Option<&Done> {
        match &self.progress {
            Progress::Succeeded(done) => Some(done),
            _ => None,
        }
    }

    /// The tools and arguments that the org's rules are tested against: its own, and those that it
    /// counts as. Rules are for the org's tools, so a change of settings has none of its own.
    pub(crate) fn ruled_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        let own = (self.tool.as_str(), &self.prepared.args);
        let own = (!is_settings_tool(&self.tool)).then_some(own);
        let others = self.counts_as.iter();
        let others = others.map(|call| (call.tool.as_str(), &call.args));
        own.into_iter().chain(others)
    }
}
