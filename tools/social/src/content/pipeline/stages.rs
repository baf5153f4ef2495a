//! The pipeline as it is declared, in `tools/social/data/pipeline.toml`.

use assent_ai::CallScope;
use assent_base::error::{Error, Result};
use serde::Deserialize;

const GIVEN: [Artifact; 5] = [
    Artifact::Brief,
    Artifact::Brand,
    Artifact::Tone,
    Artifact::Platforms,
    Artifact::Examples,
];

/// Something that a run starts with, or that a stage yields.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Artifact {
    Brief,
    Brand,
    Tone,
    Platforms,
    Examples,
    Plan,
    Copy,
    Critique,
    Result,
}

/// Which of the org's models a stage asks.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StageModel {
    Agent,
    Utility,
}

/// One step of the pipeline.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub name: String,
    /// `None` for a stage that code does.
    pub model: Option<StageModel>,
    /// What a person who waits in chat is told while it runs.
    #[serde(default)]
    pub doing: String,
    pub needs: Vec<Artifact>,
    pub yields: Artifact,
    #[serde(default)]
    pub only_after_failed_critique: bool,
    #[serde(default)]
    pub instructions: String,
}

/// The pipeline's stages, in the order that they run.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stages {
    #[serde(rename = "stage")]
    pub(super) all: Vec<Stage>,
}

impl From<StageModel> for CallScope {
    fn from(model: StageModel) -> Self {
        match model {
            StageModel::Agent => Self::Agent,
            StageModel::Utility => Self::Utility,
        }
    }
}

impl Stages {
    /// Fails unless each stage has all that it needs whichever way a run goes, and the last yields
    /// the result.
    pub fn parse(declared: &str) -> Result<Self> {
        let wrong = |fault: String| {
            Error::invalid(format!("the content pipeline is declared wrongly: {fault}"))
        };
        let stages: Self = toml::from_str(declared).map_err(|cause| wrong(cause.to_string()))?;
        let mut known = GIVEN.to_vec();
        for stage in &stages.all {
            stage
                .check(&known)
                .map_err(|fault| wrong(format!("{} {fault}", stage.name)))?;
            known.extend((!stage.only_after_failed_critique).then_some(stage.yields));
        }
        if known.contains(&Artifact::Result) {
            Ok(stages)
        } else {
            Err(wrong("no stage is sure to yield the result".into()))
        }
    }
}

impl Stage {
    fn check(&self, known: &[Artifact]) -> Result<(), String> {
        let condition = self
            .only_after_failed_critique
            .then_some(&Artifact::Critique);
        if let Some(missing) = self
            .needs
            .iter()
            .chain(condition)
            .find(|artifact| !known.contains(artifact))
        {
            return Err(format!(
                "needs the {missing}, which no stage before it is sure to yield"
            ));
        }
        let is_briefed =
            self.model.is_some() && !self.instructions.is_empty() && !self.doing.is_empty();
        match self.yields {
            _ if known.contains(&Artifact::Result) => Err("comes after the result".into()),
            Artifact::Plan | Artifact::Copy | Artifact::Critique if is_briefed => Ok(()),
            Artifact::Plan | Artifact::Copy | Artifact::Critique => {
                Err("needs a model, instructions and `doing`".into())
            }
            Artifact::Result if self.model.is_none() => Ok(()),
            other => Err(format!("cannot yield the {other} like this")),
        }
    }
}
