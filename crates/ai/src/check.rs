//! Checks a provider by the kind of call that a turn makes.
//!
//! Each of its chat models is offered the org's tools, and one more, which it is asked to call. It
//! is then given a result, and must answer. No tool runs.

use std::sync::Arc;

use assent_core::tenancy::Org;
use serde_json::Value;

use crate::{
    chat::{CallScope, MAX_OFFERED_TOOLS, Message, Request, ToolDef},
    client::Ai,
    endpoint::Endpoint,
    error::{AiError, AiResult},
    target::ModelTarget,
};

const TEST_TOOL: &str = "connectionTest";
const INSTRUCTIONS: &str = "This is a test of your connection. Be brief.";
const QUESTION: &str = "Call the tool connectionTest. Once it has answered, say OK.";
/// A model may turn out to have a smaller context than was assumed, as it may in a turn.
const MAX_FITTINGS: usize = 3;

/// How far a provider was shown to work.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProviderCheck {
    /// It was not checked.
    Not,
    /// It listed its models, which it does only for a valid key. No model was called.
    ListedItsModels,
    /// Its models answered a request like a turn's.
    Answered,
}

/// What a check that did not fail has found.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckReport {
    pub checked: ProviderCheck,
    /// What may still keep the agent from doing its work.
    pub warnings: Vec<String>,
}

impl From<ProviderCheck> for CheckReport {
    fn from(checked: ProviderCheck) -> Self {
        Self {
            checked,
            warnings: Vec::new(),
        }
    }
}

impl CheckReport {
    /// What was found of the provider called `name`, in words.
    pub fn describe(&self, name: &str) -> String {
        let command = format!("`assent provider check {name}`");
        let found = match self.checked {
            ProviderCheck::Not => format!("{name} was not checked; {command} tries a turn."),
            ProviderCheck::ListedItsModels => format!(
                "{name} lists that model. No turn was tried, since the org has no members yet; \
                 {command} tries one."
            ),
            ProviderCheck::Answered if self.warnings.is_empty() => {
                format!("{name} answered, and called a tool.")
            }
            ProviderCheck::Answered => format!("{name} answered."),
        };
        let sentences: Vec<_> = std::iter::once(found)
            .chain(self.warnings.clone())
            .collect();
        sentences.join(" ")
    }
}

impl Ai {
    /// Fails if a turn would. `tools` are the org's, with the most important first.
    pub(crate) async fn try_a_turn(
        &self,
        org: &Org,
        endpoint: &Endpoint,
        models: &[&str],
        tools: &[Arc<ToolDef>],
    ) -> AiResult<CheckReport> {
        let mut report = CheckReport::from(ProviderCheck::Answered);
        for model in models {
            let mut fittings = 1;
            let has_called = loop {
                let target = ModelTarget::new(endpoint, model).with_learnt(org.id, &self.0.learnt);
                match self.calls_a_tool(org, &target, tools).await {
                    Err(AiError::TooLong { .. }) if fittings < MAX_FITTINGS => fittings += 1,
                    outcome => break outcome?,
                }
            };
            if !has_called {
                report.warnings.push(format!(
                    "{model} was asked to call a tool, and did not. If it cannot call tools, the \
                     agent can only talk: it will look nothing up and change nothing."
                ));
            }
        }
        Ok(report)
    }

    async fn calls_a_tool(
        &self,
        org: &Org,
        target: &ModelTarget<'_>,
        tools: &[Arc<ToolDef>],
    ) -> AiResult<bool> {
        let tools = fitting(tools, target.capacity().tool_tokens());
        let ask = async |messages: &[Message]| {
            let request = Request {
                instructions: INSTRUCTIONS,
                tools: &tools,
                ..Request::new(org, None, CallScope::Utility, messages)
            };
            self.ask_only(target, request).await
        };
        let mut messages = vec![Message::user(QUESTION)];
        let reply = ask(&messages).await?.reply;
        if reply.tool_calls.is_empty() {
            return Ok(false);
        }
        let results = reply.tool_calls.iter();
        let results: Vec<_> = results
            .map(|call| Message::result_of(call, "It works."))
            .collect();
        messages.push(Message::Assistant(reply));
        messages.extend(results);
        ask(&messages).await?;
        Ok(true)
    }
}

/// The test's own tool, and as many of the others as one request of a turn would hold.
fn fitting(tools: &[Arc<ToolDef>], mut tokens_left: usize) -> Vec<Arc<ToolDef>> {
    let own = ToolDef::new(TEST_TOOL, "Tests the connection.", &Value::Null);
    let mut offered = vec![Arc::new(own)];
    for tool in tools {
        if offered.len() < MAX_OFFERED_TOOLS && tool.tokens() <= tokens_left {
            tokens_left -= tool.tokens();
            offered.push(tool.clone());
        }
    }
    offered
}
