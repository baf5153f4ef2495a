//! Which model answers: the org's choice for the category, else its active provider's; and after
//! it, the fallback's.

use assent_base::error::Result;
use assent_core::tenancy::{Org, OrgId};
use assent_store::Store;

use super::{
    AiError, AiResult, AiSettings, CallScope, Capacity, ModelCategory, ModelFacts, Request, Usage,
    budget::InstanceCap,
    endpoint::Endpoint,
    guardrails::Guardrails,
    prompts::{self, Templates},
};

const USUAL_OUTPUT: u32 = 4096;
/// Thinking counts against the limit too.
const REASONING_OUTPUT: u32 = 16_384;
/// The answer's length that the router compares prices at.
const TYPICAL_OUTPUT: u32 = 500;

/// All that a call needs to know of an org. It is cached until a setting changes.
pub struct Setup {
    pub settings: AiSettings,
    pub guardrails: Guardrails,
    pub instance_cap: Option<InstanceCap>,
    pub templates: Templates,
    /// Of the providers that are switched on.
    endpoints: Vec<Endpoint>,
}

/// One model at one of an org's providers.
pub struct Target<'a> {
    pub endpoint: &'a Endpoint,
    pub model: &'a str,
    pub facts: ModelFacts,
}

impl Setup {
    pub async fn load(mut store: &Store, org: OrgId) -> Result<Self> {
        let settings = AiSettings::load(&mut store, org).await?;
        let enabled = settings
            .providers
            .iter()
            .filter(|provider| provider.enabled);
        let endpoints = enabled
            .map(|provider| Endpoint::new(provider.clone(), store.clock()))
            .collect::<Result<_>>()?;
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

    /// The models to try, in order. There is at least one.
    pub fn targets(&self, request: &Request<'_>) -> AiResult<Vec<Target<'_>>> {
        let category = match request.scope {
            _ if request.reasoning => ModelCategory::HighReasoning,
            CallScope::Utility => ModelCategory::LowReasoning,
            CallScope::Generator | CallScope::Agent | CallScope::Mcp => {
                ModelCategory::HighReasoning
            }
            CallScope::Workflow => ModelCategory::Workflow,
        };
        let own = |endpoint| Target::usual(endpoint, category);
        let mut targets = Vec::from_iter(
            request
                .has_pictures()
                .then(|| self.chosen(ModelCategory::Vision))
                .flatten(),
        );
        if self.settings.router {
            let input = request.tokens().try_into().unwrap_or(u32::MAX);
            let usage = Usage {
                input,
                output: TYPICAL_OUTPUT,
                ..Usage::default()
            };
            let capable = |target: &Target<'_>| {
                target.facts.price.is_some() && (target.sees() || !request.has_pictures())
            };
            let mut priced: Vec<_> = self
                .endpoints
                .iter()
                .filter_map(own)
                .chain(self.chosen(category))
                .filter(capable)
                .collect();
            priced.sort_by_key(|target| target.facts.price.map(|price| price.of(usage)));
            targets.extend(priced);
        }
        targets.extend(
            self.chosen(category)
                .or_else(|| self.endpoint(&self.settings.active).and_then(own)),
        );
        targets.extend(self.endpoint(&self.settings.fallback).and_then(own));

        let mut distinct: Vec<Target<'_>> = Vec::with_capacity(targets.len());
        for target in targets {
            if !distinct.iter().any(|earlier| {
                std::ptr::eq(earlier.endpoint, target.endpoint) && earlier.model == target.model
            }) {
                distinct.push(target);
            }
        }
        if distinct.is_empty() {
            Err(self.off(request.org))
        } else {
            Ok(distinct)
        }
    }

    /// There is no fallback here: another model's vectors could not be compared with this one's.
    pub fn embedder(&self, org: &Org) -> AiResult<Target<'_>> {
        let active = self
            .endpoint(&self.settings.active)
            .ok_or_else(|| self.off(org));
        match self.chosen(ModelCategory::Embedding) {
            Some(chosen) => Ok(chosen),
            None => Target::usual(active?, ModelCategory::Embedding).ok_or_else(|| {
                let words = "There is no embedding model. Name one in the AI settings, or with \
                             `assent provider set NAME --embedding-model MODEL`.";
                AiError::Unsuitable(words.to_owned())
            }),
        }
    }

    pub fn chosen(&self, category: ModelCategory) -> Option<Target<'_>> {
        let choice = self.settings.defaults.get(&category)?;
        let endpoint = self
            .endpoints
            .iter()
            .find(|endpoint| endpoint.provider.name == choice.provider)?;
        let mut target = Target::new(endpoint, &choice.model);
        if category == ModelCategory::Vision {
            target.facts.vision = Some(true);
        }
        Some(target)
    }

    fn endpoint(&self, name: &Option<String>) -> Option<&Endpoint> {
        self.endpoints
            .iter()
            .find(|endpoint| Some(&endpoint.provider.name) == name.as_ref())
    }

    pub fn off(&self, org: &Org) -> AiError {
        match &self.settings.active {
            None => AiError::Off {
                org: org.name.clone(),
            },
            Some(name) => AiError::Unsuitable(format!(
                "AI is off: the provider {name} is switched off. To turn it on, run `assent \
                 provider enable {name}`."
            )),
        }
    }
}

impl<'a> Target<'a> {
    pub fn new(endpoint: &'a Endpoint, model: &'a str) -> Self {
        Self {
            endpoint,
            model,
            facts: endpoint.provider.facts(endpoint.vendor, model),
        }
    }

    fn usual(endpoint: &'a Endpoint, category: ModelCategory) -> Option<Self> {
        Some(Self::new(endpoint, endpoint.provider.model_for(category)?))
    }

    pub fn provider(&self) -> &'a str {
        &self.endpoint.provider.name
    }

    /// What its thinking, its cached answers and its vectors are known by.
    pub fn origin(&self) -> String {
        format!("{}/{}", self.provider(), self.model)
    }

    pub fn reasons(&self) -> bool {
        self.endpoint.vendor.reasons(self.model)
    }

    pub fn sees(&self) -> bool {
        self.facts.vision == Some(true)
    }

    pub fn context(&self) -> u32 {
        self.facts.context.unwrap_or(self.endpoint.vendor.context)
    }

    fn output(&self) -> u32 {
        let wanted = if self.reasons() {
            REASONING_OUTPUT
        } else {
            USUAL_OUTPUT
        };
        wanted
            .min(self.facts.output.unwrap_or(u32::MAX))
            .min(self.context() / 4)
    }

    pub fn capacity(&self) -> Capacity {
        Capacity {
            context: self.context() as usize,
            input: (self.context() - self.output()) as usize,
            vision: self.sees(),
        }
    }

    /// The most that it may write in answer to `request`, or why it cannot take it.
    pub fn room_for(&self, request: &Request<'_>) -> AiResult<u32> {
        let model = self.model;
        let context = self.context();
        let tokens = request.tokens();
        if self.facts.tools == Some(false) && !request.tools.is_empty() {
            return Err(AiError::Unsuitable(format!(
                "The model {model} cannot call tools, so it cannot run the agent."
            )));
        }
        let left = context.saturating_sub(tokens.try_into().unwrap_or(u32::MAX));
        if left < self.output() / 4 {
            return Err(AiError::Unsuitable(format!(
                "This is too long for the model {model}: about {tokens} tokens, where it takes \
                 {context} with its answer."
            )));
        }
        Ok(self.output().min(left))
    }
}
