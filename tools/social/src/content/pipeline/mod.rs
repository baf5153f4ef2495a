//! `runContentPipeline`: a strategist, a copywriter, a brand critic and a finalizer, one after the
//! other.
//!
//! A run is one future. Dropping it, as a deadline or a person's `stop` does, ends the model call
//! in flight.

mod breaker;
mod stages;
mod state;

use std::time::Duration;

use assent_ai::CallScope;
use assent_base::{clock::spell_duration, error::Result};
use assent_core::delivery::{Outbox, Outgoing};
use assent_gate::{
    Caller, Effect, ErrorCode, Mode, Output, Read, Spec, Tool, ToolError, ToolResult, parse_args,
    typed,
};
use assent_knowledge::{brands, brands::Brand};
use async_trait::async_trait;
use breaker::StageBreaker;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use stages::Stage;
pub use stages::Stages;
pub use state::{CritiqueSummary, PipelineResult};
use state::{PipelineState, StageOutputs};

use super::{
    ContentServices,
    platforms::TargetPlatform,
    writer::{Writer, WritingTask, required},
};
use crate::{config::PipelineConfig, tools::names};

const DECLARED: &str = include_str!("../../../data/pipeline.toml");
const STAGE_TIMEOUT: Duration = Duration::from_mins(2);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    brief: String,
    /// Such as x or linkedin; by default those of the org's channels
    platforms: Option<Vec<String>>,
    tone: Option<String>,
    brand_id: Option<String>,
}

pub(super) fn tool(content: &ContentServices, config: PipelineConfig) -> Result<Tool> {
    let about =
        "Plan, write and review copy for several platforms from one brief. Slow and thorough.";
    let stages = Stages::parse(DECLARED)?;
    let breaker = StageBreaker::default();
    let pipeline = Pipeline {
        content: content.clone(),
        stages,
        breaker,
        timeout: config.timeout,
    };
    Tool::new(
        Spec::of::<Args>(names::RUN_PIPELINE, assent_knowledge::CONTENT, about),
        Effect::Read(Box::new(pipeline)),
    )
}

struct Pipeline {
    content: ContentServices,
    stages: Stages,
    breaker: StageBreaker,
    timeout: Duration,
}

#[async_trait]
impl Read for Pipeline {
    fn is_model_written(&self) -> bool {
        true
    }

    async fn read(&self, caller: &Caller, args: Value, _: &Output) -> ToolResult<Value> {
        let args = parse_args(&args)?;
        let mut at = "start";
        let ran = self
            .content
            .store
            .clock()
            .timeout(self.timeout, self.run(caller, args, &mut at))
            .await;
        let late = || {
            format!(
                "the pipeline was stopped at the {at}, after {}",
                spell_duration(self.timeout)
            )
        };
        ran.unwrap_or_else(|| Err(ToolError::failed(late())))
    }
}

impl Pipeline {
    /// `at` is set to the name of the stage that is running.
    async fn run<'a>(&'a self, caller: &Caller, args: Args, at: &mut &'a str) -> ToolResult<Value> {
        let mut store = &self.content.store;
        let org = caller.org();
        let brief = required("brief", &args.brief)?;
        // Before anything is spent on the stages ahead of it.
        self.stages
            .all
            .iter()
            .try_for_each(|stage| self.breaker.check(org, &stage.name, store.clock().now()))?;
        let mut state = PipelineState {
            platforms: TargetPlatform::choose(
                store,
                org,
                args.platforms.as_deref().unwrap_or_default(),
            )
            .await?,
            brand: brands::choose(&mut store, org, args.brand_id.as_deref())
                .await?
                .as_ref()
                .map(Brand::profile),
            examples: self.content.examples(&caller.member, brief).await,
            brief: brief.to_owned(),
            tone: args.tone,
            outputs: StageOutputs::default(),
        };
        let mut writer = self.content.writer(&caller.member);
        for stage in &self.stages.all {
            let Some(model) = stage.model else { continue };
            if stage.only_after_failed_critique && state.has_passed() {
                continue;
            }
            *at = &stage.name;
            self.show_progress(caller, &stage.doing).await?;
            self.run_stage(stage, model.into(), caller, &mut writer, &mut state)
                .await?;
        }
        typed::to_json(&PipelineResult {
            warnings: writer.into_warnings(),
            ..state.result()
        })
    }

    async fn run_stage(
        &self,
        stage: &Stage,
        scope: CallScope,
        caller: &Caller,
        writer: &mut Writer<'_>,
        state: &mut PipelineState,
    ) -> ToolResult<()> {
        let clock = self.content.store.clock();
        let name = &stage.name;
        let task = WritingTask {
            role: "its model",
            scope,
            instructions: &stage.instructions,
            material: &state.material(&stage.needs),
        };
        let slow = || {
            Err(ToolError::failed(format!(
                "it took over {}",
                spell_duration(STAGE_TIMEOUT)
            )))
        };
        let outcome = clock
            .timeout(STAGE_TIMEOUT, state.fill(stage.yields, writer, task))
            .await
            .unwrap_or_else(slow);
        match &outcome {
            Ok(()) => self.breaker.succeeded(caller.org(), name),
            Err(error) if error.code == ErrorCode::Failed => {
                self.breaker.failed(caller.org(), name, clock.now())
            }
            // A spent budget or a guardrail says nothing against the stage.
            Err(_) => {}
        }
        outcome.map_err(|error| ToolError::new(error.code, format!("the {name} failed: {error}")))
    }

    /// Shows progress to someone who waits in chat.
    async fn show_progress(&self, caller: &Caller, doing: &str) -> Result<()> {
        let Mode::Comms(conversation) = &caller.mode else {
            return Ok(());
        };
        let mut tx = self.content.store.begin().await?;
        Outbox::new(&self.content.queue)
            .send(&mut tx, conversation, Outgoing::Notice(format!("{doing}…")))
            .await?;
        tx.commit().await
    }
}
