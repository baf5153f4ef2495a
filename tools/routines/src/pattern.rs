//! What a watching routine looks for.

use assent_base::error::{Error, Result};
use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::say;

const MAX_CHARS: usize = 500;
const MAX_COMPILED_BYTES: usize = 1 << 20;

/// Words to find anywhere in a message, in any letter case. `*` stands for anything, and `|`
/// separates choices. Between slashes it is a regular expression.
pub struct Pattern(Regex);

impl Pattern {
    pub fn parse(typed: &str) -> Result<Self> {
        let typed: String = typed.trim().nfkc().collect();
        if typed.chars().count() > MAX_CHARS {
            return Err(Error::invalid(say::pattern_too_long(MAX_CHARS)));
        }
        let between_slashes = typed.strip_prefix('/').and_then(|it| it.strip_suffix('/'));
        let source = match between_slashes {
            Some(source) => source.to_owned(),
            None => from_words(&typed)?,
        };
        let compiled = RegexBuilder::new(&source)
            .case_insensitive(true)
            .size_limit(MAX_COMPILED_BYTES)
            .build();
        compiled
            .map(Self)
            .map_err(|cause| Error::invalid(say::bad_pattern(&cause)))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(&text.nfkc().collect::<String>())
    }
}

fn from_words(typed: &str) -> Result<String> {
    let mut choices = Vec::new();
    for choice in typed.split('|').map(str::trim) {
        if choice.is_empty() {
            return Err(Error::invalid(say::empty_pattern()));
        }
        let words: Vec<_> = choice.split_whitespace().map(regex::escape).collect();
        choices.push(words.join(r"\s+").replace(r"\*", "(?s:.*)"));
    }
    Ok(choices.join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_as_their_reader_sees_them() {
        for (pattern, text, is_in) in [
            ("FIRING", "[firing:1] DiskFull", true),
            ("FIRING", "ＦＩＲＩＮＧ", true),
            ("[FIRING]", "all is fine", false),
            ("build failed", "Build\u{a0} failed", true),
            ("firing*prod", "FIRING\non prod", true),
            ("firing | down", "api is down", true),
            (r"/^P[12]\b/", "P1: checkout", true),
            (r"/^P[12]\b/", "P3, not P1", false),
        ] {
            let parsed = Pattern::parse(pattern).unwrap();
            assert_eq!(parsed.is_in(text), is_in, "{pattern} in {text}");
        }
        for unfit in ["", "a||b", "/(/", &"a".repeat(501)] {
            assert!(Pattern::parse(unfit).is_err(), "{unfit}");
        }
    }
}
