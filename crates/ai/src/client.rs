//! [`Ai`], and the calls that it makes: chat and embeddings.

use std::{borrow::Cow, sync::Arc};

use assent_base::{config::BudgetConfig, error::Result, language::Localized};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, Org, OrgId},
};
use assent_store::{SettingsCache, Store};
use serde_json::Value;
use tokio::sync::watch;

use crate::{
    adjust,
    breaker::Breakers,
    budget::{Budget, PlannedCall},
    cache::CacheableQuestion,
    chat::{Capacity, Message, Reply, Request, Response, clamp_tokens, estimate_tokens},
    error::{AiError, AiResult},
    guardrails::Output,
    learnt::LearntByModel,
    models::ModelListCache,
    money::Usd,
    retry::{CallFailure, call_with_retries},
    routing::OrgConfig,
    settings::ModelCategory,
    target::{CallSize, ModelTarget},
    trace,
    wire::embeddings,
};

/// What a model without vision reads in place of a picture.
const UNSEEN_PICTURE: &str =
    "\n[A picture came with this, which you cannot see. Say so if it matters.]";

/// The client for all orgs' models. It is cheap to clone, and clones share their state.
///
/// Its calls are in this file. The methods that manage providers are in `providers.rs`.
#[derive(Clone)]
pub struct Ai(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub store: Store,
    pub breakers: Breakers,
    pub model_lists: ModelListCache,
    pub learnt: LearntByModel,
    configs: SettingsCache<OrgId, OrgConfig>,
    budget: Arc<Budget>,
}

/// The vectors of some texts, in the texts' order.
#[derive(Debug)]
pub struct Embeddings {
    /// The provider and model that made them. Only vectors of the same model can be compared.
    pub model: String,
    pub vectors: Vec<Vec<f32>>,
}

impl Ai {
    /// Budget alerts are sent through `outbox`.
    pub fn new(store: &Store, outbox: &Outbox, budget: BudgetConfig) -> Self {
        Self(Arc::new(Shared {
            store: store.clone(),
            breakers: Breakers::new(store),
            model_lists: ModelListCache::new(store),
            learnt: LearntByModel::new(store.clock()),
            configs: SettingsCache::new(store),
            budget: Budget::new(store, outbox, budget),
        }))
    }

    /// How much the model that would answer `request` can take. The request's messages and tools
    /// may still be empty.
    pub async fn capacity(&self, request: &Request<'_>) -> AiResult<Capacity> {
        let org = request.org;
        let config = self.config(org.id).await?;
        let targets = self.targets(&config, request)?;
        let breakers = &self.0.breakers;
        let working = targets
            .iter()
            .find(|target| !breakers.is_open(org.id, &target.endpoint.provider));
        let target = working
            .or(targets.first())
            .ok_or_else(|| config.no_provider_error(org))?;
        // A picture would send the request to the org's vision model, so it must fit that too.
        Ok(match config.chosen(ModelCategory::Vision) {
            Some(vision) => {
                let vision = vision.with_learnt(org.id, &self.0.learnt);
                target.capacity().shared_with(vision.capacity())
            }
            None => target.capacity(),
        })
    }

    /// Asks the org's model, and its fallbacks if that is down. Dropping the future cancels the
    /// call.
    ///
    /// `written` is kept up to date with the reply's text so far, unless a guardrail has to see the
    /// whole of it first.
    pub async fn chat(
        &self,
        request: Request<'_>,
        written: Option<&watch::Sender<String>>,
    ) -> AiResult<Response> {
        let config = self.config(request.org.id).await?;
        let targets = self.targets(&config, &request)?;
        let guardrails = &config.guardrails;

        let mut warnings = Vec::new();
        let messages = guardrails.inbound(request.messages, &mut warnings)?;
        let situation = guardrails.inbound_context(request.situation);
        let request = Request {
            messages: &messages,
            situation: &situation,
            ..request
        };
        let written = written.filter(|_| guardrails.allows_streaming());

        let store = &self.0.store;
        let mut question = match (config.settings.cache, targets.first()) {
            (Some(cache), Some(first)) => CacheableQuestion::new(store, cache, &request, first),
            _ => None,
        };
        let cached = match &mut question {
            Some(question) => Box::pin(self.cached_answer(question, &request)).await?,
            None => None,
        };
        let mut response = if let Some(text) = cached {
            Response {
                reply: Reply {
                    text,
                    ..Reply::default()
                },
                cost: Some(Usd::ZERO),
                ..Response::default()
            }
        } else {
            let response = self
                .ask_in_order(&config, &targets, request, written)
                .await?;
            if let Some(question) = question
                && let Err(error) = Box::pin(question.store_answer(store, &response)).await
            {
                tracing::warn!(%error, "an answer could not be cached");
            }
            response
        };

        guardrails.outbound(Output::Answer, &mut response.reply.text, &mut warnings)?;
        response.warnings = warnings;
        Ok(response)
    }

    /// The [`Embeddings::model`] that [`Self::embed`] would return now.
    pub async fn embedding_model(&self, org: &Org) -> AiResult<String> {
        let config = self.config(org.id).await?;
        Ok(config.embedding_target(org)?.qualified_name())
    }

    /// Returns one vector for each text. The texts pass the input guardrail first.
    pub async fn embed(
        &self,
        org: &Org,
        member: Option<&Member>,
        texts: &[String],
    ) -> AiResult<Embeddings> {
        let config = self.config(org.id).await?;
        let target = &config.embedding_target(org)?;
        let mut screened = Vec::with_capacity(texts.len());
        for text in texts {
            screened.push(config.guardrails.inbound_text(text)?);
        }
        let Shared {
            breakers, budget, ..
        } = &*self.0;
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in screened.chunks(embeddings::batch_size(target.endpoint.vendor)) {
            let call = PlannedCall {
                target,
                org,
                member,
                scope: "embedding",
                org_cap: config.settings.cap,
                instance_cap: config.instance_cap.as_ref(),
                likely_input: clamp_tokens(batch.iter().map(|text| estimate_tokens(text)).sum()),
                max_input: clamp_tokens(batch.iter().map(|text| text.len() + 2).sum()),
                max_output: 0,
            };
            let span = trace::span("embeddings", &call);
            let attempt = |_| embeddings::embed(target, batch);
            vectors.extend(call_with_retries(breakers, budget, call, &span, attempt).await?);
        }
        Ok(Embeddings {
            model: target.qualified_name(),
            vectors,
        })
    }

    /// Applies the output guardrail to the arguments of a tool call that would change something.
    /// Redacts them in place, and returns any warnings.
    pub async fn screen_write(&self, org: OrgId, args: &mut Value) -> AiResult<Vec<Localized>> {
        let config = self.config(org).await?;
        let mut warnings = Vec::new();
        config.guardrails.outbound_value(args, &mut warnings)?;
        warnings.dedup();
        Ok(warnings)
    }

    /// The text that the org, or the operator, has put in place of a built-in template.
    pub async fn template(&self, org: OrgId, name: &str) -> Result<Option<Arc<str>>> {
        Ok(self.config(org).await?.templates.get(name).cloned())
    }

    /// Asks one model, whichever the org has chosen, with no guardrail, cache or fallback.
    pub(crate) async fn ask_only(
        &self,
        target: &ModelTarget<'_>,
        request: Request<'_>,
    ) -> AiResult<Response> {
        let config = self.config(request.org.id).await?;
        let size = target.size_of(&request)?;
        Ok(self.ask(&config, target, request, size, None).await?)
    }

    fn targets<'a>(
        &self,
        config: &'a OrgConfig,
        request: &Request<'_>,
    ) -> AiResult<Vec<ModelTarget<'a>>> {
        let targets = config.targets(request)?.into_iter();
        let informed = targets.map(|target| target.with_learnt(request.org.id, &self.0.learnt));
        Ok(informed.collect())
    }

    async fn config(&self, org: OrgId) -> Result<Arc<OrgConfig>> {
        let Shared { configs, store, .. } = &*self.0;
        configs.get(org, || OrgConfig::load(store, org)).await
    }

    /// Looks for the same question first, since finding a similar one costs an embedding.
    async fn cached_answer(
        &self,
        question: &mut CacheableQuestion,
        request: &Request<'_>,
    ) -> Result<Option<String>> {
        let candidates = question.candidates(&self.0.store).await?;
        let exact = question.exact_answer(&candidates);
        if exact.is_some() || !question.matches_similar() {
            return Ok(exact);
        }
        let texts = [question.text().to_owned()];
        match self.embed(request.org, request.member, &texts).await {
            Ok(Embeddings { model, mut vectors }) => {
                question.set_embedding(vectors.pop().map(|vector| (model, vector)));
            }
            Err(error) => tracing::warn!(
                code = error.code(),
                "a question could not be embedded, so only equal ones match"
            ),
        }
        Ok(question.similar_answer(candidates))
    }

    /// Asks each model until one answers. If none does, returns the first one's error.
    async fn ask_in_order(
        &self,
        config: &OrgConfig,
        targets: &[ModelTarget<'_>],
        request: Request<'_>,
        written: Option<&watch::Sender<String>>,
    ) -> AiResult<Response> {
        let mut first_error = None;
        for target in targets {
            let messages = messages_for(target, &request);
            let request = Request {
                messages: &messages,
                ..request
            };
            let outcome = match target.size_of(&request) {
                Ok(size) => self.ask(config, target, request, size, written).await,
                Err(unsuitable) => Err(CallFailure::Unavailable(unsuitable)),
            };
            let error = match outcome {
                Ok(response) => return Ok(response),
                Err(CallFailure::Unavailable(error)) => error,
                Err(CallFailure::Refused(error)) => {
                    // The router moves on from a provider whose own budget is spent.
                    let is_provider_cap = matches!(error, AiError::ProviderBudgetExceeded(_));
                    if !(config.settings.router && is_provider_cap) {
                        return Err(error);
                    }
                    error
                }
            };
            first_error = Some(match (first_error, error) {
                (None, error) => error,
                // The caller can still get an answer from this fallback, with a smaller request.
                (Some(AiError::Provider(first)), AiError::TooLong { message, capacity }) => {
                    let message = Localized::from_fn(|| format!("{first} {message}"));
                    AiError::TooLong { message, capacity }
                }
                (Some(first), _) => first,
            });
        }
        Err(first_error.unwrap_or_else(|| config.no_provider_error(request.org)))
    }

    async fn ask(
        &self,
        config: &OrgConfig,
        target: &ModelTarget<'_>,
        request: Request<'_>,
        size: CallSize,
        written: Option<&watch::Sender<String>>,
    ) -> Result<Response, CallFailure> {
        let call = PlannedCall {
            target,
            org: request.org,
            member: request.member,
            scope: request.scope.into(),
            org_cap: config.settings.cap,
            instance_cap: config.instance_cap.as_ref(),
            likely_input: size.likely_input,
            max_input: clamp_tokens(request.max_tokens()),
            max_output: size.max_output,
        };
        let span = trace::span("chat", &call);
        trace::record_request(&span, &request);
        let attempt = |max_output| async move {
            let learnt = &self.0.learnt;
            let response = adjust::send(learnt, target, request, max_output, written).await?;
            let usage = response.usage;
            Ok((response, usage))
        };
        let Shared {
            breakers, budget, ..
        } = &*self.0;
        let mut outcome = call_with_retries(breakers, budget, call, &span, attempt).await;
        if let Err(CallFailure::Refused(AiError::TooLong { capacity, .. })) = &mut outcome {
            *capacity = target
                .with_learnt(request.org.id, &self.0.learnt)
                .capacity();
        }
        let mut response = outcome?;
        response.cost = target.facts.price.map(|price| price.of(response.usage));
        trace::record_reply(&span, &response.reply);
        Ok(response)
    }
}

/// The request's messages. For a model without vision, pictures are replaced with a note.
fn messages_for<'a>(target: &ModelTarget<'_>, request: &Request<'a>) -> Cow<'a, [Message]> {
    if target.has_vision() || !request.has_pictures() {
        return request.messages.into();
    }
    let without_pictures = request.messages.iter().map(|message| match message {
        Message::User { text, pictures } if !pictures.is_empty() => {
            Message::user(format!("{text}{UNSEEN_PICTURE}"))
        }
        other => other.clone(),
    });
    without_pictures.collect()
}
