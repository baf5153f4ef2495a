//! What a run knows so far, and what code adds to the models' answers.

use std::collections::BTreeMap;

use assent_core::tenancy::name_key;
use assent_gate::ToolResult;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::stages::Artifact;
use crate::content::{
    platforms::TargetPlatform,
    writer::{Writer, WritingTask},
};

pub struct PipelineState {
    pub brief: String,
    pub brand: Option<Value>,
    pub tone: Option<String>,
    pub platforms: Vec<TargetPlatform>,
    pub examples: Vec<String>,
    pub work: Work,
}

#[derive(Default)]
pub struct Work {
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
    pub fn material(&self, needs: &[Artifact]) -> Value {
        Value::Object(
            needs
                .iter()
                .map(|item| (item.to_string(), self.item(*item)))
                .collect(),
        )
    }

    pub fn item(&self, item: Artifact) -> Value {
        match item {
            Artifact::Brief => json!(self.brief),
            Artifact::Brand => json!(self.brand),
            Artifact::Tone => json!(self.tone),
            Artifact::Platforms => self.platforms.iter().map(TargetPlatform::to_json).collect(),
            Artifact::Examples => json!(self.examples),
            Artifact::Plan => json!(self.work.plan),
            Artifact::Copy => json!(self.work.copy),
            Artifact::Critique => json!(self.work.critique),
            Artifact::Result => self.result(),
        }
    }

    pub fn has_passed(&self) -> bool {
        self.work.critique.pass
    }

    /// Asks a model for an item, and puts it up.
    pub async fn fill(
        &mut self,
        item: Artifact,
        writer: &mut Writer<'_>,
        task: WritingTask<'_>,
    ) -> ToolResult<()> {
        let require = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
        match item {
            Artifact::Plan => {
                let has_angle =
                    |plan: &Plan| plan.angles.iter().any(|angle| !angle.trim().is_empty());
                self.work.plan = writer
                    .json(task, |plan| require(has_angle(plan), "it has no angle"))
                    .await?;
            }
            Artifact::Copy => {
                let check = |it: &Written| {
                    require(
                        !self.wanted(it).is_empty(),
                        "it has copy for none of the platforms",
                    )
                };
                let written = self.wanted(&writer.json(task, check).await?);
                self.work.revised = !self.work.copy.is_empty();
                // A revision may leave out what it did not change.
                self.work.copy.extend(written);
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
                self.work.critique = Critique { pass, fixes };
            }
            _ => {}
        }
        Ok(())
    }

    fn wanted(&self, written: &Written) -> BTreeMap<String, String> {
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
            .filter_map(|it| it.fault(self.work.copy.get(&it.name).map(String::as_str)))
            .collect()
    }

    /// Copy that is still too long is reported, and never cut.
    fn result(&self) -> Value {
        let Work {
            plan,
            copy,
            critique,
            revised,
        } = &self.work;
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
        json!({
            "content": Vec::from_iter(in_order().map(|(_, text)| text)),
            "perPlatform": Map::from_iter(in_order().map(|(platform, text)| (platform.clone(), json!(text)))),
            "critique": { "pass": critique.pass, "fixes": critique.fixes, "revised": revised, "violations": self.faults() },
            "imagePrompts": Vec::from_iter(pictures),
        })
    }
}
