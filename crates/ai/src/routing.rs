//! Decides which models are asked for a request, and in what order:
//!
//! 1. the org's vision model, if the request has a picture;
//! 2. with the router on, every model that has a price and can take the request, cheapest first;
//! 3. the org's choice for this category of work, or else its active provider's model;
//! 4. the fallback provider's model.

use assent_base::error::Result;
use assent_core::{
    say,
    tenancy::{Org, OrgId},
};
use assent_store::Store;

use crate::{
    budget::InstanceCap,
    chat::{CallScope, Request, Usage, clamp_tokens},
    endpoint::Endpoint,
    error::{AiError, AiResult},
    guardrails::Guardrails,
    prompts::{self, Templates},
    settings::{AiSettings, ModelCategory},
    target::ModelTarget,
};

/// The length of answer, in tokens, at which the router compares prices.
const TYPICAL_OUTPUT: u32 = 500;

/// An org's settings, compiled for making calls. It is cached until a setting changes.
pub struct OrgConfig {
    pub settings: AiSettings,
    pub guardrails: Guardrails,
    pub instance_cap: Option<InstanceCap>,
    pub templates: Templates,
    /// One for each provider that is switched on.
    endpoints: Vec<Endpoint>,
}

impl OrgConfig {
    pub async fn load(mut store: &Store, org: OrgId) -> Result<Self> {
        let settings = AiSettings::load(&mut store, org).await?;
        let mut endpoints = Vec::new();
        for provider in &settings.providers {
            if provider.enabled {
                endpoints.push(Endpoint::new(provider.clone(), store.clock())?);
            }
        }
        let guardrails = Guardrails::new(&settings.guardrails)?;
        let instance_cap = InstanceCap::load(store).await?;
        let templates = prompts::templates(store, org).await?;
        Ok(Self {
            settings,
            guardrails,
            instance_cap,
            templates,
            endpoints,
        })
    }

    /// The models to try, in order and without repeats. There is at least one.
    pub fn targets(&self, request: &Request<'_>) -> AiResult<Vec<ModelTarget<'_>>> {
        let category = category_of(request);
        let mut candidates = Vec::new();
        if request.has_pictures() {
            candidates.extend(self.chosen(ModelCategory::Vision));
        }
        if self.settings.router {
            candidates.extend(self.cheapest_first(request, category));
        }
        let active = || default_target(self.active()?, category);
        candidates.extend(self.chosen(category).or_else(active));
        if let Some(fallback) = self.fallback() {
            candidates.extend(default_target(fallback, category));
        }

        let mut targets: Vec<ModelTarget<'_>> = Vec::with_capacity(candidates.len());
        for candidate in candidates {
            let is_repeat = targets.iter().any(|earlier| {
                std::ptr::eq(earlier.endpoint, candidate.endpoint)
                    && earlier.model == candidate.model
            });
            if !is_repeat {
                targets.push(candidate);
            }
        }
        if targets.is_empty() {
            return Err(self.no_provider_error(request.org));
        }
        Ok(targets)
    }

    fn cheapest_first(
        &self,
        request: &Request<'_>,
        category: ModelCategory,
    ) -> Vec<ModelTarget<'_>> {
        let usage = Usage {
            input: clamp_tokens(request.tokens()),
            output: TYPICAL_OUTPUT,
            ..Usage::default()
        };
        let needs_vision = request.has_pictures();
        let mut targets: Vec<_> = self
            .endpoints
            .iter()
            .filter_map(|endpoint| default_target(endpoint, category))
            .chain(self.chosen(category))
            .filter(|target| target.facts.price.is_some() && (target.has_vision() || !needs_vision))
            .collect();
        targets.sort_by_key(|target| target.facts.price.map(|price| price.of(usage)));
        targets
    }

    /// The org's embedding model. It has no fallback, because the vectors of two models cannot be
    /// compared.
    pub fn embedding_target(&self, org: &Org) -> AiResult<ModelTarget<'_>> {
        if let Some(chosen) = self.chosen(ModelCategory::Embedding) {
            return Ok(chosen);
        }
        let active = self.active().ok_or_else(|| self.no_provider_error(org))?;
        default_target(active, ModelCategory::Embedding)
            .ok_or_else(|| AiError::Unsuitable(say::ai::no_embedding_model().into()))
    }

    /// The model that the org has chosen for a category, if its provider is switched on.
    pub fn chosen(&self, category: ModelCategory) -> Option<ModelTarget<'_>> {
        let choice = self.settings.defaults.get(&category)?;
        let mut target = ModelTarget::new(self.endpoint(&choice.provider)?, &choice.model);
        if category == ModelCategory::Vision {
            target.facts.vision = Some(true);
        }
        Some(target)
    }

    /// Explains why there is no model to ask.
    pub fn no_provider_error(&self, org: &Org) -> AiError {
        match &self.settings.active {
            None => AiError::Off {
                org: org.name.clone(),
            },
            Some(name) => AiError::Unsuitable(say::ai::provider_disabled(name).into()),
        }
    }

    fn active(&self) -> Option<&Endpoint> {
        self.endpoint(self.settings.active.as_ref()?)
    }

    fn fallback(&self) -> Option<&Endpoint> {
        self.endpoint(self.settings.fallback.as_ref()?)
    }

    fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.endpoints
            .iter()
            .find(|endpoint| endpoint.provider.name == name)
    }
}

fn category_of(request: &Request<'_>) -> ModelCategory {
    if request.reasoning {
        return ModelCategory::HighReasoning;
    }
    match request.scope {
        CallScope::Utility => ModelCategory::LowReasoning,
        CallScope::Generator | CallScope::Agent | CallScope::Mcp => ModelCategory::HighReasoning,
        CallScope::Workflow => ModelCategory::Workflow,
    }
}

/// The provider's own model for a category.
fn default_target(endpoint: &Endpoint, category: ModelCategory) -> Option<ModelTarget<'_>> {
    let model = endpoint.provider.model_for(category)?;
    Some(ModelTarget::new(endpoint, model))
}
