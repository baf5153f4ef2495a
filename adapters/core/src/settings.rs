//! The settings that an operator gives with `--set key=value`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    error::{Error, ErrorKind, Result},
    network::Network,
};

/// The description of one `--set` key.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub key: &'static str,
    /// What it is and where to find it, short enough for a prompt.
    pub about: &'static str,
    /// Whether its value is asked for with hidden input, and never shown.
    pub secret: bool,
}

/// `--set` keys and their values. `Debug` shows the keys alone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Settings {
    values: BTreeMap<String, String>,
    /// What to connect through. The gateway sets it, and it is not stored.
    #[serde(skip)]
    pub network: Network,
}

impl Settings {
    /// Sets a value, trimmed. A key's case is ignored, and `-` counts as `_`.
    pub fn set(&mut self, key: &str, value: &str) {
        self.values.insert(
            key.trim().to_lowercase().replace('-', "_"),
            value.trim().to_owned(),
        );
    }

    /// Returns a value, unless it is missing or empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values
            .get(key)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// Returns a value, or fails with [`ErrorKind::MissingSetting`], so that the operator can be
    /// asked for it.
    pub fn require(&self, key: &'static str) -> Result<&str> {
        let missing = || {
            Error::new(
                ErrorKind::MissingSetting(key),
                format!("{key} is missing: add --set {key}=…"),
            )
        };
        self.get(key).ok_or_else(missing)
    }

    /// Returns which of `choices` was given, ignoring case. The first is the default.
    pub fn choice(&self, key: &str, choices: &[&'static str]) -> Result<&'static str> {
        let chosen = match self.get(key) {
            Some(value) => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(value)),
            None => choices.first(),
        };
        let wrong = || {
            Error::new(
                ErrorKind::BadSettings,
                format!("{key} must be {}", choices.join(" or ")),
            )
        };
        chosen.copied().ok_or_else(wrong)
    }

    /// Returns a value that must be an http or https address.
    pub fn url(&self, key: &str) -> Result<Option<Url>> {
        let wrong = || {
            Error::new(
                ErrorKind::BadSettings,
                format!("{key} must be an http:// or https:// address"),
            )
        };
        let parse = |value| {
            Url::parse(value)
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https"))
        };
        self.get(key)
            .map(|value| parse(value).ok_or_else(wrong))
            .transpose()
    }

    /// Copies from `before` each of the `known` settings that is neither secret nor set here.
    /// Returns whether it copied any.
    pub fn inherit<'a>(
        &mut self,
        before: &Self,
        known: impl IntoIterator<Item = &'a Setting>,
    ) -> bool {
        let mut took_any = false;
        for setting in known {
            if !setting.secret
                && self.get(setting.key).is_none()
                && let Some(value) = before.get(setting.key)
            {
                self.set(setting.key, value);
                took_any = true;
            }
        }
        took_any
    }

    /// Refuses a key that is not among `known`, so that a misspelt one is not silently ignored.
    pub fn refuse_unknown<'a>(&self, known: impl IntoIterator<Item = &'a Setting>) -> Result<()> {
        let known: Vec<_> = known.into_iter().map(|setting| setting.key).collect();
        let Some(key) = self
            .values
            .keys()
            .find(|key| !known.contains(&key.as_str()))
        else {
            return Ok(());
        };
        let choices = if known.is_empty() {
            "none".to_owned()
        } else {
            known.join(", ")
        };
        Err(Error::new(
            ErrorKind::BadSettings,
            format!("there is no setting {key}; the settings are: {choices}"),
        ))
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Settings {
    fn from(pairs: [(&str, &str); N]) -> Self {
        let mut settings = Self::default();
        for (key, value) in pairs {
            settings.set(key, value);
        }
        settings
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl std::fmt::Debug for Settings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}
