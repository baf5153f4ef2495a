//! Every call to a model, for any surface: resolve, guardrails, breaker, budget, provider, record.
//!
//! Providers and their keys belong to an org, and none is ever taken from the environment.
//! `docs/ai.md` is the manual.

mod breaker;
pub mod budget;
pub mod cache;
mod call;
mod catalogue;
mod chat;
mod edit;
mod endpoint;
mod error;
pub mod guardrails;
mod models;
mod money;
pub mod prompts;
mod providers;
mod resolve;
mod settings;
mod status;
#[cfg(test)]
mod tests;
mod trace;
mod wire;

use std::{borrow::Cow, sync::Arc};

use assent_base::{config::BudgetConfig, error::Result};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, Org, OrgId},
};
use assent_store::{SettingsCache, Store};
pub use breaker::{Outage, outages};
use budget::{Budget, Order};
use call::Failure;
pub use catalogue::{Auth, ModelFacts, PROVIDER_SETTINGS, Vendor};
pub use chat::{
    CallScope, Capacity, Message, Picture, Reply, Request, Response, Thinking, ToolCall, ToolDef,
    Usage, estimate_tokens,
};
pub use edit::ProviderChange;
pub use endpoint::{ProviderError, ProviderErrorKind, Signer, base_url, secret_header, successful};
pub use error::{AiError, AiResult};
pub use models::{Model, ModelKind, ModelList};
pub use money::{Price, Usd};
pub use providers::{NewProvider, ProviderCheck, ProviderUse};
use resolve::{Setup, Target};
use serde_json::Value;
pub use settings::{AiSettings, ModelCategory, ModelChoice, Provider};
use tokio::sync::watch;
pub use wire::as_data;

const UNSEEN_PICTURE: &str =
    "\n[A picture came with this, which you cannot see. Say so if it matters.]";
/// The least that every provider takes as a limit.
const GREETING_TOKENS: u32 = 16;

/// Cheap to clone.
#[derive(Clone)]
pub struct Ai(Arc<Inner>);

struct Inner {
    store: Store,
    setups: SettingsCache<OrgId, Setup>,
    budget: Arc<Budget>,
    breakers: breaker::Breakers,
    lists: models::Lists,
}

#[derive(Debug)]
pub struct Embeddings {
    /// Only vectors of the same model can be compared.
    pub model: String,
    pub vectors: Vec<Vec<f32>>,
}

impl Ai {
    pub fn new(store: &Store, outbox: &Outbox, budget: BudgetConfig) -> Self {
        Self(Arc::new(Inner {
            store: store.clone(),
            setups: SettingsCache::new(store),
            budget: Budget::new(store, outbox, budget),
            breakers: breaker::Breakers::new(store),
            lists: models::Lists::new(store),
        }))
    }

    /// What the model that would answer `request` can take. Its messages and tools may still be
    /// empty.
    pub async fn capacity(&self, request: &Request<'_>) -> AiResult<Capacity> {
        let setup = self.setup(request.org.id).await?;
        let targets = setup.targets(request)?;
        let working = targets.iter().find(|target| {
            !self
                .0
                .breakers
                .is_open(request.org.id, &target.endpoint.provider)
        });
        let usual = working
            .or(targets.first())
            .ok_or_else(|| setup.off(request.org))?
            .capacity();
        // A picture would send the request to the org's vision model, so it must fit that too.
        Ok(setup
            .chosen(ModelCategory::Vision)
            .map_or(usual, |seer| usual.shared_with(seer.capacity())))
    }

    /// Asks the org's model. `written` is set to this reply's text so far, as guardrails let it
    /// out. Dropping the future cancels the call.
    pub async fn chat(
        &self,
        request: Request<'_>,
        written: Option<&watch::Sender<String>>,
    ) -> AiResult<Response> {
        let setup = self.setup(request.org.id).await?;
        let targets = setup.targets(&request)?;
        let mut warnings = Vec::new();
        let messages = setup.guardrails.inbound(request.messages, &mut warnings)?;
        let situation = setup.guardrails.inbound_context(request.situation);
        let request = Request {
            messages: &messages,
            situation: &situation,
            ..request
        };
        let written = written.filter(|_| setup.guardrails.lets_stream());

        let cacheable = setup.settings.cache.zip(targets.first());
        let mut question = cacheable.and_then(|(settings, first)| {
            cache::Question::of(&self.0.store, settings, &request, first)
        });
        let known = match &mut question {
            Some(question) => Box::pin(question.look_up(self, &request)).await?,
            None => None,
        };
        let mut response = match known {
            Some(text) => Response {
                reply: Reply {
                    text,
                    ..Reply::default()
                },
                ..Response::default()
            },
            None => {
                let response = self
                    .first_to_answer(&setup, &targets, request, written)
                    .await?;
                if let Some(question) = question
                    && let Err(error) = Box::pin(question.keep(&self.0.store, &response)).await
                {
                    tracing::warn!(%error, "an answer could not be cached");
                }
                response
            }
        };
        setup
            .guardrails
            .outbound("the answer", &mut response.reply.text, &mut warnings)?;
        Ok(Response {
            warnings,
            ..response
        })
    }

    /// What [`Embeddings::model`] would be.
    pub async fn embedding_model(&self, org: &Org) -> AiResult<String> {
        Ok(self.setup(org.id).await?.embedder(org)?.origin())
    }

    /// One vector for each text, in order. The texts pass the input guardrail.
    pub async fn embed(
        &self,
        org: &Org,
        member: Option<&Member>,
        texts: &[String],
    ) -> AiResult<Embeddings> {
        let setup = self.setup(org.id).await?;
        let target = &setup.embedder(org)?;
        let mut vectors = Vec::with_capacity(texts.len());
        let texts = texts
            .iter()
            .map(|text| setup.guardrails.inbound_text(text))
            .collect::<AiResult<Vec<_>>>()?;
        for batch in texts.chunks(wire::embeddings::batch_size(target.endpoint.vendor)) {
            let likely_input = batch.iter().map(|text| estimate_tokens(text)).sum();
            let most_input = batch.iter().map(|text| text.len() + 2).sum();
            let order = Order {
                setup: &setup,
                target,
                org,
                member,
                scope: "embedding",
                likely_input,
                most_input,
                most_output: 0,
            };
            vectors.extend(
                self.call(order, &trace::span("embeddings", &order), |_| {
                    wire::embeddings::embed(target, batch)
                })
                .await?,
            );
        }
        Ok(Embeddings {
            model: target.origin(),
            vectors,
        })
    }

    /// Passes a write's arguments through the output guardrail, and returns its warnings.
    pub async fn screen_write(&self, org: OrgId, args: &mut Value) -> AiResult<Vec<String>> {
        let mut warnings = Vec::new();
        self.setup(org)
            .await?
            .guardrails
            .outbound_value(args, &mut warnings)?;
        warnings.dedup();
        Ok(warnings)
    }

    /// The text that the org, or the operator, has put in place of a built-in template.
    pub async fn template(&self, org: OrgId, name: &str) -> Result<Option<Arc<str>>> {
        Ok(self.setup(org).await?.templates.get(name).cloned())
    }

    async fn setup(&self, org: OrgId) -> Result<Arc<Setup>> {
        self.0
            .setups
            .get(org, || Setup::load(&self.0.store, org))
            .await
    }

    /// If none answers, the error is that of the one that should have.
    async fn first_to_answer(
        &self,
        setup: &Setup,
        targets: &[Target<'_>],
        request: Request<'_>,
        written: Option<&watch::Sender<String>>,
    ) -> AiResult<Response> {
        let mut first_error = None;
        for target in targets {
            let messages = visible_to(target, &request);
            let request = Request {
                messages: &messages,
                ..request
            };
            let outcome = match target.room_for(&request) {
                Ok(room) => self.ask(setup, target, request, room, written).await,
                Err(unsuitable) => Err(Failure::Outage(unsuitable)),
            };
            let error = match outcome {
                Ok(response) => return Ok(response),
                Err(Failure::Refusal(error @ AiError::ProviderBudgetExceeded(_)))
                    if setup.settings.router =>
                {
                    error
                }
                Err(Failure::Refusal(error)) => return Err(error),
                Err(Failure::Outage(error)) => error,
            };
            first_error.get_or_insert(error);
        }
        Err(first_error.unwrap_or_else(|| setup.off(request.org)))
    }

    async fn ask(
        &self,
        setup: &Setup,
        target: &Target<'_>,
        request: Request<'_>,
        most_output: u32,
        written: Option<&watch::Sender<String>>,
    ) -> Result<Response, Failure> {
        let Request {
            org, member, scope, ..
        } = request;
        let likely_input = request.tokens();
        let most_input = request.most_tokens();
        let order = Order {
            setup,
            target,
            org,
            member,
            scope: scope.into(),
            likely_input,
            most_input,
            most_output,
        };
        let span = trace::span("chat", &order);
        trace::asked(&span, &request);
        let attempt = |max_output| async move {
            let response = wire::Call {
                target,
                request,
                max_output,
            }
            .stream(written)
            .await?;
            let usage = response.usage;
            Ok((response, usage))
        };
        let response = self.call(order, &span, attempt).await?;
        trace::answered(&span, &response.reply);
        Ok(response)
    }

    /// The smallest call that shows that a model answers to these credentials.
    async fn greet(&self, org: &Org, target: &Target<'_>) -> AiResult<()> {
        let setup = self.setup(org.id).await?;
        let messages = [Message::user("Say OK.")];
        self.ask(
            &setup,
            target,
            Request::new(org, None, CallScope::Utility, &messages),
            GREETING_TOKENS,
            None,
        )
        .await?;
        Ok(())
    }
}

/// A model that takes no pictures is told that there was one.
fn visible_to<'a>(target: &Target<'_>, request: &Request<'a>) -> Cow<'a, [Message]> {
    if target.sees() || !request.has_pictures() {
        return request.messages.into();
    }
    let visible = request.messages.iter().map(|message| match message {
        Message::User { text, pictures } if !pictures.is_empty() => {
            Message::user(format!("{text}{UNSEEN_PICTURE}"))
        }
        other => other.clone(),
    });
    visible.collect()
}
