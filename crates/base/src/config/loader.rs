//! Reads the settings file and the variables, and deals them out to [`Config`] and its sections.

use std::{
    collections::HashMap,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use config::{ConfigError, Environment, File, FileFormat, Map, Value, ValueKind};
use serde::{Deserialize, Deserializer, de::Visitor, forward_to_deserialize_any};

use super::{Config, Section, Sections};
use crate::{
    error::{Error, Result},
    text::read_file,
};

/// Settings that have been read and not yet checked. Name each further [`section`](Self::section),
/// and then [`finish`](Self::finish).
pub struct Loader {
    path: PathBuf,
    rest: TopLevel,
    sections: Sections,
}

impl Loader {
    /// Reads `file`, or `assent.toml` in the working folder if there is one, and then `variables`.
    pub fn read(file: Option<&Path>, variables: HashMap<String, String>) -> Result<Self> {
        let path = file.unwrap_or(Path::new("assent.toml"));
        let text = match read_file(path) {
            Ok(text) => text,
            Err(cause) if file.is_none() && cause.kind() == ErrorKind::NotFound => String::new(),
            Err(cause) => {
                let path = path.display();
                return Err(Error::invalid(format!("cannot read {path}: {cause}")));
            }
        };
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name, value.trim().to_owned()))
            .collect();
        let environment = Environment::with_prefix("ASSENT")
            .prefix_separator("_")
            .separator("__")
            .ignore_empty(true)
            .source(Some(variables));
        let table = config::Config::builder()
            .add_source(File::from_str(&text, FileFormat::Toml))
            .add_source(environment)
            .build()
            .and_then(|merged| merged.cache.into_table())
            .map_err(|cause| bad_setting(path, &cause))?;
        Ok(Self {
            path: path.to_owned(),
            rest: TopLevel {
                table,
                section_names: Vec::new(),
            },
            sections: Sections::default(),
        })
    }

    /// Checks the section `S`, and keeps it for [`Config::sections`].
    pub fn section<S: Section>(&mut self) -> Result<()> {
        let Some(value) = self.rest.take(S::NAME) else {
            return Ok(());
        };
        // It is read under its name, so that an error gives a setting's whole key.
        let named = table_value(Map::from([(S::NAME.to_owned(), value)]));
        let read = HashMap::<String, S>::deserialize(named);
        let read = read.map_err(|cause| bad_setting(&self.path, &cause))?;
        for section in read.into_values() {
            self.sections.set(section);
        }
        Ok(())
    }

    /// Accepts a section unread, because the crate that defines it is not in this build.
    pub fn skip(&mut self, name: &'static str) {
        self.rest.take(name);
    }

    /// Checks the gateway's own settings, and refuses anything else that is left.
    pub fn finish(self) -> Result<Config> {
        let own =
            Config::deserialize(self.rest).map_err(|cause| bad_setting(&self.path, &cause))?;
        Ok(Config {
            sections: self.sections,
            ..own
        })
    }
}

fn bad_setting(path: &Path, cause: &ConfigError) -> Error {
    let path = path.display();
    Error::invalid(format!(
        "bad setting in {path} or an ASSENT_ variable: {cause}"
    ))
}

fn table_value(table: Map<String, Value>) -> Value {
    Value::new(None, ValueKind::Table(table))
}

/// The top level of the settings. It refuses an unknown key as serde would, but lists the sections
/// among the expected keys too.
struct TopLevel {
    table: Map<String, Value>,
    section_names: Vec<&'static str>,
}

impl TopLevel {
    fn take(&mut self, section: &'static str) -> Option<Value> {
        self.section_names.push(section);
        self.table.remove(section)
    }
}

impl<'de> Deserializer<'de> for TopLevel {
    type Error = ConfigError;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ConfigError> {
        let mut keys = self.table.keys();
        if let Some(unknown) = keys.find(|key| !fields.contains(&key.as_str())) {
            let expected = [fields, &self.section_names].concat().join("`, `");
            return Err(ConfigError::Message(format!(
                "unknown field `{unknown}`, expected one of `{expected}`"
            )));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ConfigError> {
        table_value(self.table).deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
