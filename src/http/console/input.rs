//! What a request carries: its form's fields, or else its query.

use std::{fmt::Display, str::FromStr, time::Duration};

use assent_adapter::Settings;
use assent_base::clock::parse_duration;
use assent_gate::{ToolError, ToolResult};

/// A request's named values, in the order in which they were sent. An error about one names the
/// field as a person would.
#[derive(Default)]
pub struct Input(pub Vec<(String, String)>);

impl Input {
    /// A field's value, trimmed. A field that was left blank counts as missing.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.trim())
            .filter(|value| !value.is_empty())
    }

    /// A field's value, or an empty string.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// The text of a text area, with any CRLF line breaks made plain.
    pub fn prose(&self, name: &str) -> String {
        self.text(name).replace("\r\n", "\n")
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.get(name).map(str::to_owned)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// A field's value, or a refusal that asks for it.
    pub fn need(&self, name: &str) -> ToolResult<&str> {
        self.get(name)
            .ok_or_else(|| ToolError::invalid(format!("fill in the {}", spoken(name))))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> ToolResult<Option<T>> {
        self.get(name)
            .map(str::parse)
            .transpose()
            .map_err(|cause| wrong(name, cause))
    }

    pub fn duration(&self, name: &str) -> ToolResult<Option<Duration>> {
        self.get(name)
            .map(parse_duration)
            .transpose()
            .map_err(|cause| wrong(name, cause))
    }

    /// Reads one of an enum's values, spelt as on the command line.
    pub fn choice<T: clap::ValueEnum>(&self, name: &str) -> ToolResult<T> {
        T::from_str(self.need(name)?, true).map_err(|cause| wrong(name, cause))
    }

    /// The pieces between `separator`s.
    pub fn list(&self, name: &str, separator: char) -> Vec<String> {
        self.text(name)
            .split(separator)
            .map(str::trim)
            .filter(|piece| !piece.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// What follows `prefix` in the names of the ticked checkboxes that start with it.
    #[cfg(feature = "social")]
    pub fn ticked(&self, prefix: &str) -> Vec<&str> {
        let ticked = self.0.iter().filter(|(_, value)| !value.is_empty());
        ticked
            .filter_map(|(name, _)| name.strip_prefix(prefix))
            .collect()
    }

    /// The credentials that were filled in.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        for (name, value) in self.0.iter().filter(|(_, value)| !value.trim().is_empty()) {
            if let Some(key) = name.strip_prefix("set.") {
                settings.set(key, value);
            }
        }
        settings
    }
}

fn spoken(name: &str) -> String {
    name.replace('_', " ")
}

fn wrong(name: &str, cause: impl Display) -> ToolError {
    ToolError::invalid(format!("check the {}: {cause}", spoken(name)))
}
