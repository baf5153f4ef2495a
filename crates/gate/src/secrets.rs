//! Striking assent's own secrets out of what a tool returns, before a model, a chat or the log sees
//! it.

use std::{ops::Range, sync::Arc};

use aho_corasick::AhoCorasick;
use assent_base::error::{Error, Result};
use assent_core::tenancy::OrgId;
use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::{Done, ToolError, ToolResult};

const STRUCK: &str = "[secret]";
/// A shorter one would strike ordinary words.
const SHORTEST: usize = 8;
/// A generated secret is also found by pieces of this length, since output is cut, wrapped and
/// escaped.
const PIECE: usize = 16;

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

pub struct Secret {
    pub value: SecretString,
    /// `None`: it is the operator's.
    pub org: Option<OrgId>,
}

#[derive(Default)]
pub struct Secrets {
    finder: Option<AhoCorasick>,
    /// For each of the finder's patterns, the one org whose results it is struck from, if not all.
    only_for: Vec<Option<OrgId>>,
}

impl Secrets {
    /// One org's secret is struck from another's results only if it looks generated. Otherwise an
    /// org could blank words out of its neighbours' results by storing them as a password.
    pub fn new(secrets: &[Secret]) -> Result<Self> {
        let mut patterns = Vec::new();
        for Secret { value, org } in secrets {
            let value = value.expose_secret().trim();
            if value.len() >= SHORTEST {
                patterns.push((value, *org));
            }
            for word in value
                .split_whitespace()
                .filter(|word| looks_generated(word))
            {
                patterns.push((word, None));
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
        })
    }

    pub(super) fn strike_result(&self, org: OrgId, result: ToolResult<Value>) -> ToolResult<Value> {
        result
            .map(|value| self.strike_value(org, value))
            .map_err(|error| self.strike_error(org, error))
    }

    pub(super) fn strike_outcome(&self, org: OrgId, outcome: ToolResult<Done>) -> ToolResult<Done> {
        let done = outcome.map_err(|error| self.strike_error(org, error))?;
        Ok(Done {
            result: self.strike_value(org, done.result),
            note: self.strike(org, done.note),
            ..done
        })
    }

    fn strike_error(&self, org: OrgId, error: ToolError) -> ToolError {
        ToolError {
            message: self.strike(org, error.message),
            ..error
        }
    }

    fn strike_value(&self, org: OrgId, value: Value) -> Value {
        match value {
            Value::String(text) => self.strike(org, text).into(),
            Value::Array(items) => items
                .into_iter()
                .map(|item| self.strike_value(org, item))
                .collect(),
            Value::Object(entries) => entries
                .into_iter()
                .map(|(key, value)| (self.strike(org, key), self.strike_value(org, value)))
                .collect(),
            other => other,
        }
    }

    fn strike(&self, org: OrgId, text: String) -> String {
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
        let mut struck = String::with_capacity(text.len());
        let mut kept_from = 0;
        for span in spans {
            struck.extend([&text[kept_from..span.start], STRUCK]);
            kept_from = span.end;
        }
        struck + &text[kept_from..]
    }
}

fn looks_generated(word: &str) -> bool {
    word.len() >= PIECE
        && word.is_ascii()
        && word.contains(char::is_numeric)
        && word.contains(char::is_alphabetic)
}

/// Pieces that overlap by half, and the last one.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let starts = (0..word.len())
        .step_by(PIECE / 2)
        .chain(word.len().checked_sub(PIECE));
    starts.filter_map(|start| word.get(start..start + PIECE))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "q8Zr1mVt5Xk0Lw3Np7Yc2Hd6Jf9Bs4Ga8Ue1Io5Ty0M=";

    #[test]
    fn a_secret_is_struck_whole_or_cut_and_wherever_it_stands() {
        let org = "k7mq2xw9ab".parse().unwrap();
        let secrets = Secrets::new(&[Secret {
            value: format!("Bearer {KEY}\n").into(),
            org: None,
        }])
        .unwrap();
        let result = json!({ KEY: [format!("é{KEY}é"), format!("{}…", &KEY[..32]), 1] });
        let struck = json!({ "[secret]": ["é[secret]é", "[secret]…", 1] });
        assert_eq!(secrets.strike_result(org, Ok(result)), Ok(struck));
        assert_eq!(
            secrets.strike_result(org, Err(ToolError::failed(KEY))),
            Err(ToolError::failed("[secret]"))
        );
    }

    #[test]
    fn an_org_cannot_strike_words_out_of_another_orgs_results() {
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
            secrets.strike(ours, text),
            "short production deployment-succeeded-everywhere [secret]"
        );
        assert_eq!(
            secrets.strike(theirs, "short production".to_owned()),
            "short [secret]"
        );
    }
}
