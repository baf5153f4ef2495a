//! Redacts assent's own secrets from what a tool returns, before a model, a chat or the log sees
//! it.

use std::{ops::Range, sync::Arc};

use aho_corasick::AhoCorasick;
use assent_base::error::{Error, Result};
use assent_core::tenancy::OrgId;
use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::{
    tool::Done,
    tool_error::{ToolError, ToolResult},
};

/// What stands in place of a secret, wherever one is struck out.
pub const REDACTED: &str = "[secret]";
/// Redacting a shorter secret would also blank out ordinary words.
const MIN_SECRET_BYTES: usize = 8;
/// A generated secret is also found by pieces of this length, since output is cut, wrapped and
/// escaped.
const PIECE_BYTES: usize = 16;
/// Text that ends with this much of the start of a secret may have broken off inside it.
const BEGUN_BYTES: usize = 4;

/// Supplies the secrets as they are now. It is asked around every call, so it should cache them.
#[async_trait]
pub trait SecretSource: Send + Sync {
    async fn load(&self) -> Result<Arc<Secrets>>;
}

#[async_trait]
impl SecretSource for Arc<Secrets> {
    async fn load(&self) -> Result<Arc<Secrets>> {
        Ok(self.clone())
    }
}

/// A key or a credential that assent holds.
pub struct Secret {
    pub value: SecretString,
    /// The org that stored it, or `None` for the operator's.
    pub org: Option<OrgId>,
}

/// A set of secrets, compiled for searching. The default is empty.
#[derive(Default)]
pub struct Secrets {
    finder: Option<AhoCorasick>,
    /// For each pattern of the finder, the one org whose results it is redacted from, if not all.
    only_for: Vec<Option<OrgId>>,
    /// Each secret in one piece, for finding one that has only begun.
    whole: Vec<Secret>,
}

impl Secrets {
    /// One org's secret is redacted from another's results only if it looks generated. Otherwise
    /// an org could blank words out of its neighbours' results by storing them as a password.
    pub fn new(secrets: &[Secret]) -> Result<Self> {
        let mut patterns = Vec::new();
        let mut whole = Vec::new();
        for Secret { value, org } in secrets {
            let value = value.expose_secret().trim();
            if value.len() >= MIN_SECRET_BYTES {
                patterns.push((value, *org));
                whole.push(Secret {
                    value: value.into(),
                    org: *org,
                });
            }
            for word in value
                .split_whitespace()
                .filter(|word| looks_generated(word))
            {
                patterns.push((word, None));
                if word != value {
                    whole.push(Secret {
                        value: word.into(),
                        org: *org,
                    });
                }
                // The fixed parts of an address, such as its host, are no secret.
                let tail = if word.contains("://") {
                    word.rsplit('/').next().unwrap_or_default()
                } else {
                    word
                };
                patterns.extend(pieces(tail).map(|piece| (piece, *org)));
            }
        }
        let (words, only_for): (Vec<_>, _) = patterns.into_iter().unzip();
        Ok(Self {
            finder: Some(AhoCorasick::new(words).map_err(Error::unreadable)?),
            only_for,
            whole,
        })
    }

    /// The length of the longest secret, in bytes.
    pub(super) fn longest(&self) -> usize {
        self.finder.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// For output that may have broken off in the middle of a secret.
    pub(super) fn redact_unfinished(&self, org: OrgId, text: String) -> String {
        let mut text = self.redact(org, text);
        let ours = self.whole.iter();
        let ours = ours.filter(|secret| secret.org.is_none_or(|only| only == org));
        let begun = ours.filter_map(|secret| begun_at(&text, secret.value.expose_secret()));
        if let Some(start) = begun.min() {
            text.replace_range(start.., REDACTED);
        }
        text
    }

    pub(super) fn redact_result(&self, org: OrgId, result: ToolResult<Value>) -> ToolResult<Value> {
        result
            .map(|value| self.redact_value(org, value))
            .map_err(|error| self.redact_error(org, error))
    }

    pub(super) fn redact_outcome(&self, org: OrgId, outcome: ToolResult<Done>) -> ToolResult<Done> {
        let done = outcome.map_err(|error| self.redact_error(org, error))?;
        Ok(Done {
            result: self.redact_value(org, done.result),
            note: done.note.map(|note| self.redact(org, note)),
            ..done
        })
    }

    fn redact_error(&self, org: OrgId, error: ToolError) -> ToolError {
        let words = error.words().map(|words| self.redact(org, words));
        let mut redacted = ToolError::new(error.code, words);
        redacted.output = error.output;
        redacted
    }

    fn redact_value(&self, org: OrgId, value: Value) -> Value {
        match value {
            Value::String(text) => self.redact(org, text).into(),
            Value::Array(items) => items
                .into_iter()
                .map(|item| self.redact_value(org, item))
                .collect(),
            Value::Object(entries) => entries
                .into_iter()
                .map(|(key, value)| (self.redact(org, key), self.redact_value(org, value)))
                .collect(),
            other => other,
        }
    }

    pub(super) fn redact(&self, org: OrgId, text: String) -> String {
        let Some(finder) = &self.finder else {
            return text;
        };
        let mut spans: Vec<Range<usize>> = Vec::new();
        // They come in the order of their ends.
        for found in finder.find_overlapping_iter(&text) {
            if self.only_for[found.pattern()].is_some_and(|only| only != org) {
                continue;
            }
            let mut span = found.range();
            while let Some(touched) = spans.pop_if(|earlier| earlier.end >= span.start) {
                span.start = span.start.min(touched.start);
            }
            spans.push(span);
        }
        if spans.is_empty() {
            return text;
        }
        let mut redacted = String::with_capacity(text.len());
        let mut kept_from = 0;
        for span in spans {
            redacted.extend([&text[kept_from..span.start], REDACTED]);
            kept_from = span.end;
        }
        redacted + &text[kept_from..]
    }
}

/// Where the secret starts, if the text ends part of the way through it.
fn begun_at(text: &str, secret: &str) -> Option<usize> {
    let mut starts =
        text.len().saturating_sub(secret.len())..=text.len().checked_sub(BEGUN_BYTES)?;
    starts.find(|start| {
        text.get(*start..)
            .is_some_and(|rest| secret.starts_with(rest))
    })
}

fn looks_generated(word: &str) -> bool {
    word.len() >= PIECE_BYTES
        && word.is_ascii()
        && word.contains(char::is_numeric)
        && word.contains(char::is_alphabetic)
}

/// Pieces that overlap by half, and the last one.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let starts = (0..word.len())
        .step_by(PIECE_BYTES / 2)
        .chain(word.len().checked_sub(PIECE_BYTES));
    starts.filter_map(|start| word.get(start..start + PIECE_BYTES))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "q8Zr1mVt5Xk0Lw3Np7Yc2Hd6Jf9Bs4Ga8Ue1Io5Ty0M=";

    #[test]
    fn a_secret_is_redacted_whole_or_cut_and_wherever_it_stands() {
        let org = "k7mq2xw9ab".parse().unwrap();
        let secrets = Secrets::new(&[Secret {
            value: format!("Bearer {KEY}\n").into(),
            org: None,
        }])
        .unwrap();
        let result = json!({ KEY: [format!("é{KEY}é"), format!("{}…", &KEY[..32]), 1] });
        let redacted = json!({ "[secret]": ["é[secret]é", "[secret]…", 1] });
        assert_eq!(secrets.redact_result(org, Ok(result)), Ok(redacted));
        assert_eq!(
            secrets.redact_result(org, Err(ToolError::failed(KEY))),
            Err(ToolError::failed("[secret]"))
        );
    }

    #[test]
    fn an_org_cannot_redact_words_out_of_another_orgs_results() {
        let [ours, theirs] = ["k7mq2xw9ab", "m7mq2xw9ab"].map(|id| id.parse().unwrap());
        let stored = [
            "production",
            "a1-deployment-succeeded-everywhere",
            KEY,
            "short",
        ];
        let secrets = Secrets::new(&stored.map(|value| Secret {
            value: value.into(),
            org: Some(theirs),
        }))
        .unwrap();
        let text = format!("short production deployment-succeeded-everywhere {KEY}");
        assert_eq!(
            secrets.redact(ours, text),
            "short production deployment-succeeded-everywhere [secret]"
        );
        assert_eq!(
            secrets.redact(theirs, "short production".to_owned()),
            "short [secret]"
        );
    }
}
