//! Tells the real cause of a provider's error.
//!
//! A status says little. Spent credit is a 400 at one vendor, a 402 at another and a 429 at a
//! third, and most give no code. So this is the one place that reads an error's words.

use std::{sync::LazyLock, time::Duration};

use regex::Regex;
use serde_json::Value;

/// The kinds of failure that callers treat differently.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ProviderErrorKind {
    /// The provider is working, but refused this request.
    Refused,
    /// The model declined this request, or the provider's filter stopped it.
    Declined,
    /// The request does not fit the model's context, whose size the provider may have named.
    TooLong(Option<u32>),
    /// The provider has no such model, or no such route for it.
    NotFound,
    /// The model cannot be offered tools.
    NoTools,
    /// The provider refused the schema of a tool.
    BadSchema,
    /// The provider refused the thinking that was sent back to it.
    StaleThinking,
    /// The model wrote a tool call that cannot be read.
    MalformedCall,
    /// The provider refused the credentials.
    Denied,
    /// The account has no credit left, or has reached a limit on its spending.
    OutOfCredit,
    /// The provider is overloaded or failing. It may have said how long to wait.
    Busy(Option<Duration>),
    /// No connection could be made, so the request had no effect.
    Unreachable,
    /// The provider took the request, but its answer broke off or could not be read.
    Broken,
    /// The provider took the request, and then sent nothing for too long.
    Silent,
}

impl ProviderErrorKind {
    /// Whether the provider may charge for the request although it failed.
    pub fn may_be_billed(self) -> bool {
        matches!(self, Self::Broken | Self::Silent)
    }

    /// Whether the same request could succeed a moment later.
    pub fn is_transient(self) -> bool {
        matches!(
            self,
            Self::Busy(_) | Self::Unreachable | Self::Broken | Self::MalformedCall
        )
    }
}

/// Each cause, with the codes and phrases by which vendors report it, in lower case. The first that
/// fits counts.
const CAUSES: [(ProviderErrorKind, &[&str]); 9] = [
    (
        ProviderErrorKind::OutOfCredit,
        &[
            "insufficient_quota",
            "credit_balance_exhausted",
            "spend_limit_exceeded",
            "credit balance is too low",
            "no credits remaining",
            "credits are depleted",
            "insufficient balance",
            "api usage limits",
        ],
    ),
    (
        ProviderErrorKind::Denied,
        &["api key not valid", "api key expired", "incorrect api key"],
    ),
    (
        ProviderErrorKind::Declined,
        &[
            "content_filter",
            "content_policy_violation",
            "data_inspection_failed",
            "was flagged",
            "content exists risk",
        ],
    ),
    (
        ProviderErrorKind::TooLong(None),
        &[
            "context_length_exceeded",
            "context length",
            "context window",
            "context size",
            "context limit",
            "prompt is too long",
            "input is too long",
            "maximum number of tokens allowed",
            "maximum model length",
            "maximum prompt length",
            "model token limit",
            "reduce the length of the messages",
        ],
    ),
    (
        ProviderErrorKind::NoTools,
        &[
            "does not support tools",
            "support tool use",
            "tool choice requires",
            "tools param requires",
            "tool calling is not supported",
        ],
    ),
    (ProviderErrorKind::MalformedCall, &["tool_use_failed"]),
    (
        ProviderErrorKind::BadSchema,
        &[
            "schema",
            "invalid_function_parameters",
            "function_declarations",
        ],
    ),
    (
        ProviderErrorKind::StaleThinking,
        &["signature", "encrypted content", "item with id 'rs_"],
    ),
    (
        ProviderErrorKind::NotFound,
        &[
            "model_not_found",
            "model_decommissioned",
            "operationnotsupported",
            "not supported with responses",
            "model identifier is invalid",
        ],
    ),
];

/// Where vendors put a code for an error.
const CODE_FIELDS: [&str; 3] = ["/error/code", "/error/type", "/code"];

/// The size of the context, as vendors word it.
static CONTEXT_SIZE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let before = "(?:(?:context|model|prompt) (?:length|size|window)|limit|allowed)(?: is| of)?:?";
    // The first form takes the text from its start, so that it wins wherever it comes.
    let forms = format!(r"^.*> ?(\d{{4,}})|(\d{{4,}}) maximum|{before} \(?(\d{{4,}})");
    Regex::new(&forms).ok()
});

/// The kind of an error that came with this status, or with none if it came in the middle of a
/// stream. `retry_after` is the wait that its headers asked for.
pub fn kind_of(
    status: Option<u16>,
    body: &Value,
    message: &str,
    retry_after: Option<Duration>,
) -> ProviderErrorKind {
    use ProviderErrorKind as Kind;

    let mut words = message.to_lowercase();
    for code in CODE_FIELDS
        .iter()
        .filter_map(|at| body.pointer(at)?.as_str())
    {
        words.push(' ');
        words.push_str(&code.to_lowercase());
    }
    let is_named = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let mut named = CAUSES.iter().find(|it| is_named(it.1)).map(|it| it.0);
    if body["error"]["metadata"]["reasons"].is_array() {
        named = Some(Kind::Declined);
    }
    match (status, named) {
        (_, Some(Kind::OutOfCredit)) | (Some(402), _) => Kind::OutOfCredit,
        (_, Some(kind @ (Kind::Declined | Kind::NoTools))) => kind,
        (Some(401 | 403), _) => Kind::Denied,
        (Some(408 | 429), _) => Kind::Busy(retry_after.or_else(|| retry_delay(body))),
        // llama.cpp reports a schema that it cannot compile as its own failure.
        (Some(500), Some(Kind::BadSchema)) => Kind::BadSchema,
        (Some(500..), _) => Kind::Busy(retry_after),
        (_, Some(Kind::TooLong(_))) => Kind::TooLong(context_size(body, &words)),
        (_, Some(kind)) => kind,
        (Some(404 | 405), None) => Kind::NotFound,
        (Some(_), None) => Kind::Refused,
        (None, None) => Kind::Broken,
    }
}

fn context_size(body: &Value, words: &str) -> Option<u32> {
    if let Some(size) = body["error"]["n_ctx"].as_u64() {
        return size.try_into().ok();
    }
    let words = words.replace(',', "");
    let found = CONTEXT_SIZE.as_ref()?.captures(&words)?;
    found.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

/// The wait that Google asks for in the body, such as `53s`.
fn retry_delay(body: &Value) -> Option<Duration> {
    let details = body["error"]["details"].as_array()?;
    let delay = details.iter().find_map(|it| it["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use ProviderErrorKind::*;
    use serde_json::json;

    use super::*;

    fn kind(status: u16, message: &str) -> ProviderErrorKind {
        kind_of(Some(status), &Value::Null, message, None)
    }

    #[test]
    fn the_words_outrank_the_status() {
        for (status, message, expected) in [
            (400, "Your credit balance is too low to access", OutOfCredit),
            (429, "You have no credits remaining.", OutOfCredit),
            (402, "Payment Required", OutOfCredit),
            (429, "You exceeded your current quota", Busy(None)),
            (429, "Too many tokens for this context window", Busy(None)),
            (
                400,
                "API key not valid. Please pass a valid API key.",
                Denied,
            ),
            (403, "The request signature we calculated differs", Denied),
            (403, "Your input was flagged.", Declined),
            (400, "gemma does not support tools", NoTools),
            (404, "No endpoints found that support tool use", NoTools),
            (500, "tools param requires --jinja flag", NoTools),
            (404, "model: claude-2", NotFound),
            (400, "tools.3.custom.input_schema: invalid", BadSchema),
            (
                400,
                "Invalid `signature` in `thinking` block",
                StaleThinking,
            ),
            (400, "messages must not be empty", Refused),
            (503, "the schema service is overloaded", Busy(None)),
            (500, "Context size has been exceeded.", Busy(None)),
        ] {
            assert_eq!(kind(status, message), expected, "{message}");
        }
    }

    #[test]
    fn the_size_of_the_context_is_read_however_it_is_worded() {
        for message in [
            "This model's maximum context length is 8192 tokens. However, you requested 9000.",
            "prompt is too long: 9000 tokens > 8192 maximum",
            "input length and max_tokens exceed context limit: 7000 + 4096 > 8192",
            "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
            "request (9000 tokens) exceeds the available context size (8192 tokens)",
            "Prompt contains 9000 tokens, too large for model with 8192 maximum context length",
            "This model's maximum prompt length is 8,192 but the request contains 9,000 tokens.",
            "Your request exceeded model token limit: 8192 (requested: 9000)",
            "The prompt (length 9000) is longer than the maximum model length of 8192.",
        ] {
            assert_eq!(kind(400, message), TooLong(Some(8192)), "{message}");
        }
        assert_eq!(
            kind(400, "Your input exceeds the context window of this model."),
            TooLong(None)
        );
    }

    #[test]
    fn a_wait_may_come_in_the_body() {
        let body = json!({ "error": { "details": [{ "links": [] }, { "retryDelay": "5.5s" }] } });
        assert_eq!(
            kind_of(Some(429), &body, "Quota exceeded.", None),
            Busy(Some(Duration::from_millis(5500)))
        );
    }
}
