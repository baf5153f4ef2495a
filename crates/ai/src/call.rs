//! One call to one model: breaker, budget, provider, record; and again, a few times, if the fault
//! may pass.

use std::time::Duration;

use assent_base::clock::backoff;
use tracing::{Instrument, Span};

use super::{
    Ai, AiError, Usage,
    breaker::Entry,
    budget::Order,
    endpoint::{ProviderError, ProviderErrorKind},
};

const TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A provider that asks for a longer one is not tried again.
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub enum Failure {
    /// The provider is down, so another may answer.
    Outage(AiError),
    Refusal(AiError),
}

impl From<Failure> for AiError {
    fn from((Failure::Outage(error) | Failure::Refusal(error)): Failure) -> Self {
        error
    }
}

impl Ai {
    /// `attempt` is given the most that the model may write. Each try reserves and settles on its
    /// own.
    pub(super) async fn call<T, F>(
        &self,
        order: Order<'_>,
        span: &Span,
        attempt: impl Fn(u32) -> F,
    ) -> Result<T, Failure>
    where
        F: Future<Output = Result<(T, Usage), ProviderError>>,
    {
        let org = order.org.id;
        let endpoint = order.target.endpoint;
        let breakers = &self.0.breakers;
        let provider = &endpoint.provider;
        let name = order.target.provider();
        let tries = match breakers.enter(org, provider) {
            Entry::Closed => TRIES,
            Entry::Probe => 1,
            Entry::Open => {
                span.record("error.type", "breaker_open");
                let words = format!(
                    "The model provider {name} keeps failing, so it is being left alone. Try \
                     again in half a minute."
                );
                return Err(Failure::Outage(AiError::Provider(words)));
            }
        };
        let mut tried = 0;
        let fault = loop {
            let meter = self.0.budget.reserve(&order).await.map_err(|refusal| {
                span.record("error.type", refusal.code());
                Failure::Refusal(refusal)
            })?;
            let fault = match attempt(meter.max_output).instrument(span.clone()).await {
                Ok((answer, usage)) => {
                    span.record("gen_ai.usage.input_tokens", i64::from(usage.input));
                    span.record("gen_ai.usage.output_tokens", i64::from(usage.output));
                    meter.settle(Some(usage)).await;
                    breakers.answered(org, provider).await;
                    return Ok(answer);
                }
                Err(fault) => fault,
            };
            if fault.kind.may_be_billed() {
                meter.forfeit().await
            } else {
                meter.settle(None).await
            }
            tracing::warn!(%org, provider = name, fault = <&str>::from(fault.kind), "a model call failed");
            tried += 1;
            let pause = match fault.kind {
                ProviderErrorKind::Busy(Some(asked)) => asked,
                _ => backoff(tried, FIRST_PAUSE, LONGEST_PAUSE)
                    .mul_f64(rand::random_range(0.75..1.25)),
            };
            if tried == tries || !fault.kind.is_transient() || pause > LONGEST_PAUSE {
                break fault;
            }
            endpoint.clock.sleep(pause).await;
            if breakers.is_open(org, provider) {
                break fault;
            }
        };
        let kind: &str = fault.kind.into();
        span.record("error.type", kind)
            .record("otel.status_code", "ERROR");
        let words = format!(
            "The model provider {name} gave no answer: {}.",
            endpoint.explain(&fault)
        );
        // One person's bad request says nothing against the provider.
        if fault.kind == ProviderErrorKind::Refused {
            breakers.answered(org, provider).await;
            return Err(Failure::Refusal(AiError::Rejected(words)));
        }
        breakers.failed(org, provider, kind).await;
        Err(Failure::Outage(AiError::Provider(words)))
    }
}
