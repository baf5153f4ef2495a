//! `generatePostContent`: one post in a brand's voice, from one model call.

use assent_ai::CallScope;
use assent_base::error::Result;
use assent_gate::{Caller, Effect, Output, Read, Spec, Tool, ToolResult, parse_args, typed};
use assent_knowledge::{brands, brands::Brand};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    ContentServices,
    writer::{WritingTask, required},
};
use crate::tools::names;

const INSTRUCTIONS: &str =
    "Write the social media post that `request` asks for. Answer with its text alone.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    prompt: String,
    reasoning: Option<Reasoning>,
    brand_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Reasoning {
    Low,
    High,
}

/// The result of `generatePostContent`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenPost {
    pub content: String,
    /// What guardrails warned of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

pub(super) fn tool(content: &ContentServices) -> Result<Tool> {
    let spec = Spec::of::<Args>(
        names::GENERATE_POST,
        assent_knowledge::CONTENT,
        "Write one post in the brand's voice.",
    );
    Tool::new(spec, Effect::Read(Box::new(Generate(content.clone()))))
}

struct Generate(ContentServices);

#[async_trait]
impl Read for Generate {
    fn is_model_written(&self) -> bool {
        true
    }

    async fn read(&self, caller: &Caller, args: Value, _: &Output) -> ToolResult<Value> {
        let Self(content) = self;
        let args = parse_args::<Args>(&args)?;
        let request = required("prompt", &args.prompt)?;
        let brand =
            brands::choose(&mut &content.store, caller.org(), args.brand_id.as_deref()).await?;
        let examples = content.examples(&caller.member, request).await;
        let material = &json!({
            "request": request,
            "brand": brand.as_ref().map(Brand::profile),
            "examples": examples,
        });
        let scope = match args.reasoning {
            None | Some(Reasoning::Low) => CallScope::Utility,
            Some(Reasoning::High) => CallScope::Generator,
        };
        let mut writer = content.writer(&caller.member);
        let task = WritingTask {
            role: "the model",
            scope,
            instructions: INSTRUCTIONS,
            material,
        };
        let text = writer.text(task).await?;
        typed::to_json(&WrittenPost {
            content: text,
            warnings: writer.into_warnings(),
        })
    }
}
