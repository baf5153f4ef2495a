//! One call to one model, with its retries.
//!
//! - Nothing is sent while the provider's circuit breaker is open.
//! - Each try reserves from the budget and is settled on its own.
//! - Only a transient error is retried, and the provider's `Retry-After` is obeyed.

use std::{sync::Arc, time::Duration};

use assent_base::{clock::backoff, language::Localized};
use assent_core::say;
use tracing::{Instrument, Span};

use crate::{
    breaker::{Admission, Breakers},
    budget::{Budget, PlannedCall},
    chat::Usage,
    endpoint::{ProviderError, ProviderErrorKind},
    error::AiError,
};

const MAX_TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A provider that asks for a longer pause is not tried again.
const MAX_PAUSE: Duration = Duration::from_secs(20);

/// Why a call failed, which decides whether another model is asked.
pub enum CallFailure {
    /// This model cannot answer, but another may.
    Unavailable(AiError),
    /// The budget or the provider refused the request itself.
    Refused(AiError),
}

impl From<CallFailure> for AiError {
    fn from(failure: CallFailure) -> Self {
        match failure {
            CallFailure::Unavailable(error) | CallFailure::Refused(error) => error,
        }
    }
}

/// Runs `attempt` until it succeeds or is not worth another try. `attempt` is given the most tokens
/// that the model may write, which the budget may have lowered.
pub async fn call_with_retries<T, F>(
    breakers: &Breakers,
    budget: &Arc<Budget>,
    call: PlannedCall<'_>,
    span: &Span,
    attempt: impl Fn(u32) -> F,
) -> Result<T, CallFailure>
where
    F: Future<Output = Result<(T, Usage), ProviderError>>,
{
    let org = call.org.id;
    let endpoint = call.target.endpoint;
    let provider = &endpoint.provider;
    let max_tries = match breakers.admit(org, provider) {
        Admission::Allowed => MAX_TRIES,
        Admission::Probe => 1,
        Admission::Denied => {
            span.record("error.type", "breaker_open");
            let error = AiError::Provider(say::ai::breaker_open(&provider.name).into());
            return Err(CallFailure::Unavailable(error));
        }
    };
    let mut tries = 0;
    let error = loop {
        let meter = budget.reserve(&call).await.map_err(|refusal| {
            span.record("error.type", refusal.code());
            CallFailure::Refused(refusal)
        })?;
        let error = match attempt(meter.max_output).instrument(span.clone()).await {
            Ok((answer, usage)) => {
                span.record("gen_ai.usage.input_tokens", i64::from(usage.input));
                span.record("gen_ai.usage.output_tokens", i64::from(usage.output));
                meter.settle(Some(usage)).await;
                breakers.record_success(org, provider).await;
                return Ok(answer);
            }
            Err(error) => error,
        };
        if error.usage.is_none() && error.kind.may_be_billed() {
            meter.charge_reserved().await;
        } else {
            meter.settle(error.usage).await;
        }
        let kind: &str = error.kind.into();
        tracing::warn!(%org, provider = provider.name, fault = kind, "a model call failed");
        tries += 1;
        let pause = pause_after(error.kind, tries);
        if tries == max_tries || !error.kind.is_transient() || pause > MAX_PAUSE {
            break error;
        }
        endpoint.clock.sleep(pause).await;
        if breakers.is_open(org, provider) {
            break error;
        }
    };
    Err(give_up(breakers, &call, span, error).await)
}

fn pause_after(error: ProviderErrorKind, tries: u32) -> Duration {
    match error {
        ProviderErrorKind::Busy(Some(asked)) => asked,
        _ => backoff(tries, FIRST_PAUSE, MAX_PAUSE).mul_f64(rand::random_range(0.75..1.25)),
    }
}

/// Records a call's last error in its span and in the provider's circuit breaker.
async fn give_up(
    breakers: &Breakers,
    call: &PlannedCall<'_>,
    span: &Span,
    error: ProviderError,
) -> CallFailure {
    let endpoint = call.target.endpoint;
    let provider = &endpoint.provider;
    let kind: &'static str = error.kind.into();
    span.record("error.type", kind);
    span.record("otel.status_code", "ERROR");
    let message =
        Localized::from_fn(|| say::ai::no_answer(&provider.name, &endpoint.explain(&error)));
    let outcome = match error.kind {
        ProviderErrorKind::Denied
        | ProviderErrorKind::OutOfCredit
        | ProviderErrorKind::Busy(_)
        | ProviderErrorKind::Unreachable
        | ProviderErrorKind::Broken
        | ProviderErrorKind::Silent => {
            breakers.record_failure(call.org.id, provider, kind).await;
            return CallFailure::Unavailable(AiError::Provider(message));
        }
        ProviderErrorKind::Refused | ProviderErrorKind::Declined => {
            CallFailure::Refused(AiError::Rejected(message))
        }
        ProviderErrorKind::TooLong(_) => CallFailure::Refused(AiError::TooLong {
            message,
            capacity: call.target.capacity(),
        }),
        ProviderErrorKind::NoTools => {
            let lack = say::ai::model_lacks_tools(call.target.model);
            let message = Localized::from_fn(|| format!("{lack} {message}"));
            CallFailure::Unavailable(AiError::Unsuitable(message))
        }
        ProviderErrorKind::NotFound
        | ProviderErrorKind::BadSchema
        | ProviderErrorKind::StaleThinking
        | ProviderErrorKind::MalformedCall => CallFailure::Unavailable(AiError::Provider(message)),
    };
    // A provider that refuses one request, or lacks one model, is still up. But only an admin can
    // mend the choice of a model, so that failure is shown.
    let is_wrong_model = matches!(
        error.kind,
        ProviderErrorKind::NotFound | ProviderErrorKind::NoTools
    );
    let failure = is_wrong_model.then_some(kind);
    breakers.record_answer(call.org.id, provider, failure).await;
    outcome
}
