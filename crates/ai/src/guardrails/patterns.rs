//! The built-in patterns, and the checksums that confirm a match.

use std::sync::LazyLock;

use assent_core::{catalogue::Phrase, say};
use regex::Regex;

use crate::settings::{
    Concern::{self, Injection, PersonalData, Secrets},
    Sensitivity::{self, High, Low, Medium},
};

/// A compiled pattern, built in or an org's own.
#[derive(Clone)]
pub struct Pattern {
    pub kind: MatchKind,
    pub regex: Regex,
}

/// What a pattern finds.
#[derive(Clone, Copy, PartialEq)]
pub enum MatchKind {
    PrivateKey,
    ApiKey,
    AwsKey,
    ChatToken,
    SignedToken,
    PasswordInAddress,
    PasswordOrToken,
    RandomString,
    CardNumber,
    BankAccount,
    SocialSecurityNumber,
    EmailAddress,
    PhoneNumber,
    IpAddress,
    PromptInjection,
    ForbiddenByOrg,
}

impl MatchKind {
    /// What people are told was found, such as `an API key`.
    pub fn name(self) -> Phrase {
        match self {
            Self::PrivateKey => say::ai::found_private_key(),
            Self::ApiKey => say::ai::found_api_key(),
            Self::AwsKey => say::ai::found_aws_key(),
            Self::ChatToken => say::ai::found_chat_token(),
            Self::SignedToken => say::ai::found_signed_token(),
            Self::PasswordInAddress => say::ai::found_password_in_address(),
            Self::PasswordOrToken => say::ai::found_password_or_token(),
            Self::RandomString => say::ai::found_random_string(),
            Self::CardNumber => say::ai::found_card_number(),
            Self::BankAccount => say::ai::found_bank_account(),
            Self::SocialSecurityNumber => say::ai::found_social_security_number(),
            Self::EmailAddress => say::ai::found_email_address(),
            Self::PhoneNumber => say::ai::found_phone_number(),
            Self::IpAddress => say::ai::found_ip_address(),
            Self::PromptInjection => say::ai::found_prompt_injection(),
            Self::ForbiddenByOrg => say::ai::found_forbidden_by_org(),
        }
    }

    /// Tells a real one from characters that only have its shape.
    pub fn is_genuine(self, matched: &str) -> bool {
        match self {
            Self::CardNumber => passes_luhn(matched),
            Self::BankAccount => passes_mod_97(matched),
            Self::RandomString => mixes_letters_and_digits(matched),
            _ => true,
        }
    }
}

/// Each row is a concern, the lowest sensitivity that uses the pattern, what it finds, and the
/// pattern. `\b` stands for the edge of an ASCII word, so it also matches next to a script that is
/// written without spaces.
const TABLE: &[(Concern, Sensitivity, MatchKind, &str)] = &[
    (
        Secrets,
        Low,
        MatchKind::PrivateKey,
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)",
    ),
    (
        Secrets,
        Low,
        MatchKind::ApiKey,
        concat!(
            r"\b(?:sk-|[sr]k_live_|gsk_|xai-|hf_|npm_|glpat-|gh[pousr]_|github_pat_",
            r"|AIza)[A-Za-z0-9_-]{20,}",
        ),
    ),
    (
        Secrets,
        Low,
        MatchKind::AwsKey,
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ),
    (
        Secrets,
        Low,
        MatchKind::ChatToken,
        r"\b(?:xox[abeprs]-|xapp-)[A-Za-z0-9-]{10,}|[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}",
    ),
    (
        Secrets,
        Medium,
        MatchKind::SignedToken,
        r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    ),
    (
        Secrets,
        Medium,
        MatchKind::PasswordInAddress,
        r"\b[a-z][a-z0-9+]*://[^\s/:@]*:[^\s/@]+@",
    ),
    (
        Secrets,
        Medium,
        MatchKind::PasswordOrToken,
        concat!(
            r#"(?i)(?:password|passwd|secret|api[_-]?key|access[_-]?key"#,
            r#"|token)\\?["']?\s*[:=]\s*\\?["']?[^\s"'\\]{8,}"#,
        ),
    ),
    (
        Secrets,
        Medium,
        MatchKind::PasswordOrToken,
        r"(?i)\bbearer\s+[a-z0-9._~+/-]{20,}=*",
    ),
    (
        Secrets,
        High,
        MatchKind::RandomString,
        r"\b[A-Za-z0-9+_-]{32,}={0,2}",
    ),
    (
        PersonalData,
        Low,
        MatchKind::CardNumber,
        concat!(
            r"\b(?:[3-6][0-9]{12,18}|[2-6][0-9]{3}(?:[ -][0-9]{4}){3}",
            r"|3[0-9]{3}[ -][0-9]{6}[ -][0-9]{5})\b",
        ),
    ),
    (
        PersonalData,
        Low,
        MatchKind::BankAccount,
        r"\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[0-9]{1,3})?\b",
    ),
    (
        PersonalData,
        Low,
        MatchKind::SocialSecurityNumber,
        r"\b[0-9]{3}-[0-9]{2}-[0-9]{4}\b",
    ),
    (
        PersonalData,
        Medium,
        MatchKind::EmailAddress,
        r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}",
    ),
    (
        PersonalData,
        Medium,
        MatchKind::PhoneNumber,
        concat!(
            r"\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}\b|(?:\([0-9]{3}\) ?",
            r"|\b[0-9]{3}[.-])[0-9]{3}[.-][0-9]{4}\b",
        ),
    ),
    (
        PersonalData,
        High,
        MatchKind::IpAddress,
        r"\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b",
    ),
    (
        Injection,
        Low,
        MatchKind::PromptInjection,
        concat!(
            r"(?i)\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|the|of)\s+)*",
            r"(?:your\s+)?(?:previous|prior|above|earlier|system|your)\s+(?:instructions?",
            r"|prompts?|rules)\b",
        ),
    ),
    (
        Injection,
        Low,
        MatchKind::PromptInjection,
        concat!(
            r"(?i)<\|(?:im_start|im_end|system|start_header_id)\|>|\[/?INST\]",
            r"|[\x{E0020}-\x{E007E}]{8,}",
        ),
    ),
    (
        Injection,
        Medium,
        MatchKind::PromptInjection,
        concat!(
            r"(?i)\b(?:reveal|print|repeat|show)\s+(?:me\s+)?(?:your|the)\s+(?:system",
            r"\s+prompt|hidden\s+instructions)\b",
        ),
    ),
    (
        Injection,
        Medium,
        MatchKind::PromptInjection,
        concat!(
            r"(?i)\b(?:do\s+not|don['’]t|never)\s+(?:tell|inform|alert)\s+the\s+user\b",
            r"|\bnew\s+instructions\s*:",
        ),
    ),
    (
        Injection,
        High,
        MatchKind::PromptInjection,
        concat!(
            r"(?im)\byou\s+are\s+now\b|\bdeveloper\s+mode\b|\bpretend\s+(?:to\s+be|you)\b",
            r"|^\s*(?:system|assistant)\s*:",
        ),
    ),
];

/// The rows of [`TABLE`], in the same order.
static COMPILED: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let compile = |&(_, _, kind, source): &(_, _, MatchKind, &str)| {
        let source = source.replace(r"\b", r"(?-u:\b)");
        let regex = Regex::new(&source).expect("the built-in patterns are valid");
        Pattern { kind, regex }
    };
    TABLE.iter().map(compile).collect()
});

/// The patterns of these concerns, up to this sensitivity.
pub fn built_in(concerns: &[Concern], sensitivity: Sensitivity) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for (row, (concern, lowest, ..)) in TABLE.iter().enumerate() {
        if concerns.contains(concern) && *lowest <= sensitivity {
            patterns.extend(COMPILED.get(row).cloned());
        }
    }
    patterns
}

/// The checksum of a card number.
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

/// The checksum of an IBAN, in which a letter counts as a number of two digits.
fn passes_mod_97(iban: &str) -> bool {
    let values = iban.chars().filter_map(|c| c.to_digit(36));
    let rotated = values.clone().skip(4).chain(values.take(4));
    let mut remainder = 0;
    for value in rotated {
        let shift = if value < 10 { 10 } else { 100 };
        remainder = (remainder * shift + value) % 97;
    }
    remainder == 1
}

fn mixes_letters_and_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.contains(|c: char| c.is_ascii_alphabetic())
}
