//! Holds a draft's placeholders against its arguments.

use assent_base::error::{Error, Result};

use crate::{
    argument::Argument,
    named_value::{NamedValue, TypedValue},
    template::{Template, unknown_placeholders},
};

/// Parses each text of one draft, and keeps what was seen for the end.
pub struct Placeholders<'a> {
    arguments: &'a [Argument],
    names: Vec<&'a str>,
    used: Vec<String>,
    unknown: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Placeholders<'a> {
    pub fn new(arguments: &'a [Argument]) -> Self {
        Self {
            arguments,
            names: arguments.iter().map(|it| it.name.as_str()).collect(),
            used: Vec::new(),
            unknown: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// For text in which braces may be the program's own.
    pub fn parse(&mut self, typed: &str) -> Template {
        let template = Template::parse(typed, &self.names);
        self.used.extend(template.placeholders().map(str::to_owned));
        let unknown = unknown_placeholders(typed, &self.names);
        self.unknown.extend(unknown.into_iter().map(str::to_owned));
        template
    }

    /// For text in which braces can only have been meant as a placeholder.
    pub fn parse_strictly(&mut self, typed: &str) -> Result<Template> {
        match unknown_placeholders(typed, &self.names).first() {
            Some(name) => Err(no_such_argument(name)),
            None => Ok(self.parse(typed)),
        }
    }

    pub fn parse_value(&mut self, typed: &TypedValue) -> NamedValue {
        if !typed.is_from_file {
            self.parse(&typed.value);
        }
        NamedValue::new(typed, &self.names)
    }

    pub fn argument(&self, name: &str) -> Option<&'a Argument> {
        self.arguments.iter().find(|it| it.name == name)
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Fails if a placeholder is unknown while an argument is unused, since that is a misspelling.
    /// Either alone may be meant, and gets a warning.
    pub fn finish(mut self) -> Result<Vec<String>> {
        let mut unused = self.names.clone();
        unused.retain(|name| !self.used.iter().any(|used| used == name));
        if let (Some(unknown), Some(unused)) = (self.unknown.first(), unused.first()) {
            return Err(Error::invalid(format!(
                "{{{unknown}}} names no argument, and the argument {unused} is used nowhere; did \
                 you mean {{{unused}}}?"
            )));
        }
        for name in std::mem::take(&mut self.unknown) {
            self.warn(format!(
                "{{{name}}} names no argument, so it is passed on as it is"
            ));
        }
        for name in unused {
            self.warn(format!(
                "the argument {name} changes nothing, since {{{name}}} is used nowhere"
            ));
        }
        Ok(self.warnings)
    }
}

fn no_such_argument(name: &str) -> Error {
    Error::invalid(format!(
        "{{{name}}} names no argument; declare it (on the command line: --arg {name})"
    ))
}
