//! What a request carries: its form's fields, or else its query.

use std::{fmt::Display, str::FromStr, time::Duration};

use assent_adapter::Settings;
use assent_base::clock::parse_duration;
use assent_gate::{ToolError, ToolResult};

#[derive(Default)]
pub struct Input(pub Vec<(String, String)>);

impl Input {
    /// Trimmed. A field that was left blank counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.trim())
            .filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// From a text area, whose line breaks a browser may send as CRLF.
    pub fn prose(&self, name: &str) -> String {
        self.text(name).replace("\r\n", "\n")
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.get(name).map(str::to_owned)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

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

    /// One of the choices that the command line has for it.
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

    /// The credentials that were filled in.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        for (name, value) in self.0.iter().filter(|(_, value)| !value.trim().is_empty()) {
            name.strip_prefix("set.")
                .inspect(|key| settings.set(key, value));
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
