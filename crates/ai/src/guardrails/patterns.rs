//! The built-in patterns. They are a filter, and miss what is worded in a new way; the gate is the
//! guarantee.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Concern::{self, Injection, PersonalData, Secrets},
    Sensitivity::{self, High, Low, Medium},
};

#[derive(Clone)]
pub struct Pattern {
    /// What a match is, for people: `an API key`.
    pub name: &'static str,
    pub regex: Regex,
    /// Tells a real one from digits that only look like it.
    pub confirm: fn(&str) -> bool,
}

/// `\b` stands for an ASCII word's edge, which also holds next to scripts that are written without
/// spaces.
const TABLE: &[(Concern, Sensitivity, &str, &str)] = &[
    (
        Secrets,
        Low,
        "a private key",
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)",
    ),
    (
        Secrets,
        Low,
        "an API key",
        r"\b(?:sk-|[sr]k_live_|gsk_|xai-|hf_|npm_|glpat-|gh[pousr]_|github_pat_|AIza)[A-Za-z0-9_-]{20,}",
    ),
    (Secrets, Low, "an AWS key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    (
        Secrets,
        Low,
        "a chat token",
        r"\b(?:xox[abeprs]-|xapp-)[A-Za-z0-9-]{10,}|[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}",
    ),
    (
        Secrets,
        Medium,
        "a signed token",
        r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    ),
    (
        Secrets,
        Medium,
        "a password in an address",
        r"\b[a-z][a-z0-9+]*://[^\s/:@]*:[^\s/@]+@",
    ),
    (
        Secrets,
        Medium,
        "a password or token",
        r#"(?i)(?:password|passwd|secret|api[_-]?key|access[_-]?key|token)\\?["']?\s*[:=]\s*\\?["']?[^\s"'\\]{8,}"#,
    ),
    (
        Secrets,
        Medium,
        "a password or token",
        r"(?i)\bbearer\s+[a-z0-9._~+/-]{20,}=*",
    ),
    (
        Secrets,
        High,
        "a long random string",
        r"\b[A-Za-z0-9+_-]{32,}={0,2}",
    ),
    (
        PersonalData,
        Low,
        "a card number",
        r"\b(?:[3-6][0-9]{12,18}|[2-6][0-9]{3}(?:[ -][0-9]{4}){3}|3[0-9]{3}[ -][0-9]{6}[ -][0-9]{5})\b",
    ),
    (
        PersonalData,
        Low,
        "a bank account",
        r"\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[0-9]{1,3})?\b",
    ),
    (
        PersonalData,
        Low,
        "a social security number",
        r"\b[0-9]{3}-[0-9]{2}-[0-9]{4}\b",
    ),
    (
        PersonalData,
        Medium,
        "an email address",
        r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}",
    ),
    (
        PersonalData,
        Medium,
        "a phone number",
        r"\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}\b|(?:\([0-9]{3}\) ?|\b[0-9]{3}[.-])[0-9]{3}[.-][0-9]{4}\b",
    ),
    (
        PersonalData,
        High,
        "an IP address",
        r"\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b",
    ),
    (
        Injection,
        Low,
        "a prompt injection",
        r"(?i)\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|the|of)\s+)*(?:your\s+)?(?:previous|prior|above|earlier|system|your)\s+(?:instructions?|prompts?|rules)\b",
    ),
    (
        Injection,
        Low,
        "a prompt injection",
        r"(?i)<\|(?:im_start|im_end|system|start_header_id)\|>|\[/?INST\]|[\x{E0020}-\x{E007E}]{8,}",
    ),
    (
        Injection,
        Medium,
        "a prompt injection",
        r"(?i)\b(?:reveal|print|repeat|show)\s+(?:me\s+)?(?:your|the)\s+(?:system\s+prompt|hidden\s+instructions)\b",
    ),
    (
        Injection,
        Medium,
        "a prompt injection",
        r"(?i)\b(?:do\s+not|don['’]t|never)\s+(?:tell|inform|alert)\s+the\s+user\b|\bnew\s+instructions\s*:",
    ),
    (
        Injection,
        High,
        "a prompt injection",
        r"(?im)\byou\s+are\s+now\b|\bdeveloper\s+mode\b|\bpretend\s+(?:to\s+be|you)\b|^\s*(?:system|assistant)\s*:",
    ),
];

static COMPILED: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let compile = |(.., name, source): &(_, _, &'static str, &str)| {
        let regex = Regex::new(&source.replace(r"\b", r"(?-u:\b)"))
            .expect("the built-in patterns are valid");
        let confirm = match *name {
            "a card number" => passes_luhn,
            "a bank account" => passes_mod_97,
            "a long random string" => mixes_letters_and_digits,
            _ => |_: &str| true,
        };
        Pattern {
            name,
            regex,
            confirm,
        }
    };
    TABLE.iter().map(compile).collect()
});

pub fn built_in(concerns: &[Concern], sensitivity: Sensitivity) -> impl Iterator<Item = Pattern> {
    let wanted = TABLE
        .iter()
        .enumerate()
        .filter(move |(_, (concern, from, ..))| concerns.contains(concern) && *from <= sensitivity);
    wanted.filter_map(|(row, _)| COMPILED.get(row).cloned())
}

fn passes_luhn(number: &str) -> bool {
    let digits = number
        .chars()
        .rev()
        .filter_map(|c| c.to_digit(10))
        .enumerate();
    let sum: u32 = digits
        .map(|(place, digit)| {
            if place % 2 == 1 {
                digit * 2 % 10 + digit / 5
            } else {
                digit
            }
        })
        .sum();
    sum.is_multiple_of(10)
}

fn passes_mod_97(iban: &str) -> bool {
    let values = iban.chars().filter_map(|c| c.to_digit(36));
    let rotated = values.clone().skip(4).chain(values.take(4));
    rotated.fold(0, |rest, value| {
        (rest * if value < 10 { 10 } else { 100 } + value) % 97
    }) == 1
}

fn mixes_letters_and_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.contains(|c: char| c.is_ascii_alphabetic())
}
