//! What the regular expressions for days and times share.

use regex::{Captures, Regex};

/// Compiles a constant pattern. It panics on an invalid one, so a test must use each.
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn number<N: std::str::FromStr>(found: &Captures, group: &str) -> Option<N> {
    found.name(group)?.as_str().parse().ok()
}
