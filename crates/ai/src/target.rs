//! One model at one provider, and how much it can take.

use assent_core::{say, tenancy::OrgId};

use crate::{
    chat::{Capacity, Request, clamp_tokens},
    endpoint::Endpoint,
    error::{AiError, AiResult},
    learnt::{LearntByModel, ModelKey},
    vendors::{ModelFacts, VendorKind, Wire},
};

const DEFAULT_MAX_OUTPUT: u32 = 4096;
/// A reasoning model's thinking counts against its output limit, so it gets a larger one.
const REASONING_MAX_OUTPUT: u32 = 16_384;

/// One model at one of an org's providers.
#[derive(Clone, Copy)]
pub struct ModelTarget<'a> {
    pub endpoint: &'a Endpoint,
    pub model: &'a str,
    pub facts: ModelFacts,
    /// The size that its context has turned out to have, if that is less than was stated.
    pub learnt_context: Option<u32>,
}

/// The size of one call, in tokens.
#[derive(Clone, Copy)]
pub struct CallSize {
    pub likely_input: u32,
    /// The most that the model may write.
    pub max_output: u32,
}

impl<'a> ModelTarget<'a> {
    pub fn new(endpoint: &'a Endpoint, model: &'a str) -> Self {
        Self {
            endpoint,
            model,
            facts: endpoint.provider.facts(endpoint.vendor, model),
            learnt_context: None,
        }
    }

    /// The key under which what is learnt of it is kept.
    pub fn key(&self, org: OrgId) -> ModelKey {
        ModelKey {
            org,
            provider_revision: self.endpoint.provider.revision,
            model: self.model.to_owned(),
            stated_context: self.stated_context(),
        }
    }

    #[must_use]
    pub fn with_learnt(self, org: OrgId, learnt: &LearntByModel) -> Self {
        Self {
            learnt_context: learnt.get(&self.key(org)).context,
            ..self
        }
    }

    pub fn provider_name(&self) -> &'a str {
        &self.endpoint.provider.name
    }

    /// `PROVIDER/MODEL`. Thinking, cached answers and vectors are stored under this name, since
    /// they are of no use to another model.
    pub fn qualified_name(&self) -> String {
        format!("{}/{}", self.provider_name(), self.model)
    }

    pub fn is_reasoning_model(&self) -> bool {
        self.endpoint.vendor.is_reasoning_model(self.model)
    }

    pub fn has_vision(&self) -> bool {
        self.facts.vision == Some(true)
    }

    /// The size of its context window, in tokens.
    pub fn context(&self) -> u32 {
        self.learnt_context.unwrap_or_else(|| self.stated_context())
    }

    /// The size that the settings, the table or the provider's list give.
    pub fn stated_context(&self) -> u32 {
        self.facts.context.unwrap_or(self.endpoint.vendor.context)
    }

    /// The tokens that are set aside for an answer: at most a quarter of the context.
    fn max_output(&self) -> u32 {
        // Azure names a model by its deployment, which says nothing of whether it reasons.
        let vendor = self.endpoint.vendor;
        let may_reason = vendor.wire == Wire::Responses && vendor.kind == VendorKind::Hub;
        let wanted = if self.is_reasoning_model() || may_reason {
            REASONING_MAX_OUTPUT
        } else {
            DEFAULT_MAX_OUTPUT
        };
        let model_limit = self.facts.output.unwrap_or(u32::MAX);
        wanted.min(model_limit).min(self.context() / 4)
    }

    pub fn capacity(&self) -> Capacity {
        Capacity {
            context: self.context() as usize,
            input: (self.context() - self.max_output()) as usize,
            vision: self.has_vision(),
        }
    }

    /// Fails if it cannot take the request at all.
    pub fn size_of(&self, request: &Request<'_>) -> AiResult<CallSize> {
        if self.facts.tools == Some(false) && !request.tools.is_empty() {
            return Err(AiError::Unsuitable(
                say::ai::model_lacks_tools(self.model).into(),
            ));
        }
        let tokens = request.tokens();
        let left = self.context().saturating_sub(clamp_tokens(tokens));
        if left < self.max_output() / 4 {
            let refusal = say::ai::too_long(self.model, tokens, self.context());
            return Err(AiError::TooLong {
                message: refusal.into(),
                capacity: self.capacity(),
            });
        }
        Ok(CallSize {
            likely_input: clamp_tokens(tokens),
            max_output: self.max_output().min(left),
        })
    }
}
