//! Tells which parts of a stored text may be secrets, by their names, their places and their looks.
//!
//! It would rather hide a harmless value than show a secret. It cannot know a secret that has no
//! telling name and reads like a word.

use std::sync::LazyLock;

use assent_gate::{is_secret_name, secrets_in};
use regex::Regex;
use secrecy::ExposeSecret;

/// A name that has one of these among its words holds a secret.
const SECRET_WORDS: [&str; 12] = [
    "apikey",
    "auth",
    "bearer",
    "credential",
    "credentials",
    "key",
    "passwd",
    "password",
    "secret",
    "session",
    "signature",
    "token",
];
/// But not if it ends in one of these.
const HARMLESS_ENDINGS: [&str; 7] = ["dir", "file", "mode", "name", "path", "type", "url"];
const HARMLESS_HEADERS: [&str; 4] = ["accept", "accept-language", "content-type", "user-agent"];
/// These tell nobody anything, whatever they are named.
const TRIVIAL_VALUES: [&str; 13] = [
    "", "0", "1", "true", "false", "yes", "no", "on", "off", "null", "bearer", "basic", "token",
];

static USER_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"://([^/\s]+)@"));
static QUERY_VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[?&#](?:[^=&#]*=)?([^&#]+)"));
/// `NAME=`, `"NAME": ` or `--NAME `.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([A-Za-z0-9_.-]+)["']?\s*[=:]\s*|\B(--?[A-Za-z][A-Za-z0-9_-]*)\s+"#)
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|((?i:bearer |basic |token )?[^\s&"']+))"#)
});
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_+~-]+"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// What a text is, which decides how it is searched.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The value of a header or a variable.
    Value,
    /// A header of an MCP server's, which is seldom anything but a credential.
    ServerHeader,
    /// One of a program's arguments. Its name is the word before it.
    Argument,
    /// A command line, a call or a body.
    Line,
    /// An address that takes no values, so that all its query is taken for a secret.
    Address,
    /// A text in which only what looks generated is a secret.
    Other,
}

/// The secrets in a text that has this `name`. They may overlap.
pub fn secrets(kind: Kind, name: &str, text: &str) -> Vec<String> {
    let is_whole = match kind {
        Kind::Value => is_sensitive(name) || is_one_token(text),
        Kind::ServerHeader => !HARMLESS_HEADERS.contains(&name.to_lowercase().as_str()),
        Kind::Argument => follows_secret_option(name, text) || is_one_token(text),
        Kind::Line | Kind::Address | Kind::Other => false,
    };
    if is_whole {
        return vec![text.to_owned()];
    }
    let words = WORD.find_iter(text).map(|word| word.as_str());
    let mut found: Vec<_> = words.filter(|word| looks_generated(word)).collect();
    if kind == Kind::Other {
        return found.into_iter().map(str::to_owned).collect();
    }
    found.extend(captured(&USER_PART, text));
    found.extend(named_values(text));
    if kind == Kind::Address && text.contains("://") {
        found.extend(captured(&QUERY_VALUE, text));
    }
    let struck_from_results = secrets_in("", &text.into());
    found.extend(struck_from_results.iter().map(|it| it.expose_secret()));
    found.into_iter().map(str::to_owned).collect()
}

pub fn is_trivial(value: &str) -> bool {
    let bare = value.trim_matches(|c: char| !c.is_alphanumeric());
    value.len() < 8 && TRIVIAL_VALUES.contains(&bare.to_lowercase().as_str())
}

fn captured<'a>(regex: &Regex, text: &'a str) -> Vec<&'a str> {
    let groups = regex.captures_iter(text).filter_map(|found| found.get(1));
    groups.map(|group| group.as_str()).collect()
}

fn named_values(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut read_to = 0;
    while let Some(named) = NAME.captures_at(text, read_to) {
        let whole = named.get_match();
        read_to = whole.end();
        // In `https://auth:8080`, the name is a host's.
        let before = &text[..whole.start()];
        let is_host = before.ends_with("//") || before.ends_with('@');
        let option = named.get(2).map(|option| option.as_str());
        let has_secret_name = named.get(1).is_some_and(|it| is_sensitive(it.as_str()));
        if is_host || !(has_secret_name || option.is_some()) {
            continue;
        }
        let value = VALUE.captures(&text[read_to..]);
        let Some(value) = value.and_then(|it| it.get(1).or(it.get(2)).or(it.get(3))) else {
            continue;
        };
        if option.is_none_or(|option| follows_secret_option(option, value.as_str())) {
            found.push(value.as_str());
            read_to += value.end();
        }
    }
    found
}

fn follows_secret_option(option: &str, word: &str) -> bool {
    let is_login = matches!(option, "-u" | "--user") && word.contains(':');
    let is_option = option.starts_with('-') && !option.contains('=');
    is_login || (is_option && is_sensitive(option) && !word.starts_with("--"))
}

fn is_sensitive(name: &str) -> bool {
    let lower = name.to_lowercase();
    let words: Vec<_> = lower.split(['_', '-']).collect();
    let has_secret_word = words.iter().any(|word| SECRET_WORDS.contains(word));
    let ends_harmlessly = words.last().is_some_and(|it| HARMLESS_ENDINGS.contains(it));
    is_secret_name(name) || (has_secret_word && !ends_harmlessly)
}

/// Whether all of it is one generated value, such as a JWT or Base64, and not a path or an option.
fn is_one_token(text: &str) -> bool {
    let body = text.trim_end_matches('=');
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_+/.:~-".contains(c);
    body.chars().all(is_part)
        && !body.starts_with(['/', '.', '~', '-'])
        && !body.contains("://")
        && WORD.find_iter(body).any(|it| looks_generated(it.as_str()))
}

/// A name such as `billing-prod-2024` or `issueGetComments` does not.
fn looks_generated(word: &str) -> bool {
    let count = |text: &str, is_kind: fn(&u8) -> bool| text.bytes().filter(is_kind).count();
    let is_random = |run: &str| {
        let digits = count(run, u8::is_ascii_digit);
        let rarer_case = count(run, u8::is_ascii_uppercase).min(count(run, u8::is_ascii_lowercase));
        let mixes_digits = run.len() >= 16 && (1..run.len()).contains(&digits);
        mixes_digits || (run.len() >= 20 && rarer_case * 4 >= run.len())
    };
    let has_all_kinds = count(word, u8::is_ascii_digit) > 0
        && count(word, u8::is_ascii_uppercase) > 0
        && count(word, u8::is_ascii_lowercase) > 0;
    let is_uuid = word.len() >= 32 && word.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-');
    is_uuid || (word.len() >= 20 && has_all_kinds) || word.split(['_', '-']).any(is_random)
}
