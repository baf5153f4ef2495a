//! What a run knows so far, and what code adds to the models' answers.

use std::collections::BTreeMap;

use assent_core::tenancy::name_key;
use assent_gate::ToolResult;
use assent_knowledge::brands::BrandProfile;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::stages::Artifact;
use crate::content::{
    platforms::TargetPlatform,
    writer::{Writer, WritingTask},
};

/// The result of `runContentPipeline`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PipelineResult {
    /// The copy for each platform, in the order that they were asked for.
    pub content: Vec<String>,
    /// The same texts in the same order, by platform.
    pub per_platform: Map<String, Value>,
    pub critique: CritiqueSummary,
    pub image_prompts: Vec<String>,
    /// What guardrails warned of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// What the critic made of the copy.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CritiqueSummary {
    pub pass: bool,
    pub fixes: Vec<String>,
    /// Whether the copy was rewritten after the critique.
    pub revised: bool,
    /// What still keeps the copy from being posted, such as its length.
    pub violations: Vec<String>,
}

/// What a run started with, and what its stages have yielded so far.
pub struct PipelineState {
    pub brief: String,
    pub brand: Option<BrandProfile>,
    pub tone: Option<String>,
    pub platforms: Vec<TargetPlatform>,
    pub examples: Vec<String>,
    pub outputs: StageOutputs,
}

#[derive(Default)]
pub struct StageOutputs {
    plan: Plan,
    copy: BTreeMap<String, String>,
    critique: Critique,
    revised: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Plan {
    angles: Vec<String>,
    #[serde(default)]
    hooks: Vec<String>,
    /// Models give a sentence, or a list of parts.
    #[serde(default)]
    structure: Value,
}

#[derive(Deserialize)]
struct Written {
    copy: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Critique {
    pass: bool,
    #[serde(default)]
    fixes: Vec<String>,
}

impl PipelineState {
    /// The artifacts that a stage needs, as its model is shown them.
    pub fn material(&self, needs: &[Artifact]) -> Value {
        Value::Object(
            needs
                .iter()
                .map(|artifact| (artifact.to_string(), self.artifact(*artifact)))
                .collect(),
        )
    }

    fn artifact(&self, artifact: Artifact) -> Value {
        match artifact {
            Artifact::Brief => json!(self.brief),
            Artifact::Brand => json!(self.brand),
            Artifact::Tone => json!(self.tone),
            Artifact::Platforms => self.platforms.iter().map(TargetPlatform::to_json).collect(),
            Artifact::Examples => json!(self.examples),
            Artifact::Plan => json!(self.outputs.plan),
            Artifact::Copy => json!(self.outputs.copy),
            Artifact::Critique => json!(self.outputs.critique),
            Artifact::Result => json!(self.result()),
        }
    }

    pub fn has_passed(&self) -> bool {
        self.outputs.critique.pass
    }

    /// Asks a model for an artifact, checks the answer and keeps it.
    pub async fn fill(
        &mut self,
        artifact: Artifact,
        writer: &mut Writer<'_>,
        task: WritingTask<'_>,
    ) -> ToolResult<()> {
        let require = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
        match artifact {
            Artifact::Plan => {
                let has_angle =
                    |plan: &Plan| plan.angles.iter().any(|angle| !angle.trim().is_empty());
                self.outputs.plan = writer
                    .json(task, |plan| require(has_angle(plan), "it has no angle"))
                    .await?;
            }
            Artifact::Copy => {
                let check = |it: &Written| {
                    require(
                        !self.requested_copy(it).is_empty(),
                        "it has copy for none of the platforms",
                    )
                };
                let written = self.requested_copy(&writer.json(task, check).await?);
                self.outputs.revised = !self.outputs.copy.is_empty();
                // A revision may leave out what it did not change.
                self.outputs.copy.extend(written);
            }
            Artifact::Critique => {
                let check = |it: &Critique| {
                    require(
                        it.pass || !it.fixes.is_empty(),
                        "it fails the copy with no fix",
                    )
                };
                let Critique { pass, mut fixes } = writer.json(task, check).await?;
                let faults = self.faults();
                let pass = pass && faults.is_empty();
                fixes.extend(faults);
                self.outputs.critique = Critique { pass, fixes };
            }
            _ => {}
        }
        Ok(())
    }

    fn requested_copy(&self, written: &Written) -> BTreeMap<String, String> {
        let tidy = written
            .copy
            .iter()
            .map(|(platform, text)| (name_key(platform), text.trim().to_owned()));
        tidy.filter(|(name, text)| {
            !text.is_empty() && self.platforms.iter().any(|it| it.name == *name)
        })
        .collect()
    }

    fn faults(&self) -> Vec<String> {
        self.platforms
            .iter()
            .filter_map(|it| it.fault(self.outputs.copy.get(&it.name).map(String::as_str)))
            .collect()
    }

    /// Copy that is still too long is reported, and never cut.
    pub fn result(&self) -> PipelineResult {
        let StageOutputs {
            plan,
            copy,
            critique,
            revised,
        } = &self.outputs;
        let in_order = || {
            self.platforms
                .iter()
                .filter_map(|platform| copy.get_key_value(&platform.name))
        };
        let pictures = plan
            .angles
            .iter()
            .enumerate()
            .map(|(n, angle)| match plan.hooks.get(n) {
                Some(hook) => format!("{angle}: {hook}"),
                None => angle.clone(),
            });
        let per_platform = in_order().map(|(platform, text)| (platform.clone(), json!(text)));
        PipelineResult {
            content: in_order().map(|(_, text)| text.clone()).collect(),
            per_platform: per_platform.collect(),
            critique: CritiqueSummary {
                pass: critique.pass,
                fixes: critique.fixes.clone(),
                revised: *revised,
                violations: self.faults(),
            },
            image_prompts: pictures.collect(),
            warnings: Vec::new(),
        }
    }
}
