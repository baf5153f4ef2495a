//! Makes a [`Definition`] of what a person typed, and finds their mistakes while they are there to
//! mend them.

mod argument;
mod http;
mod interpreters;
mod placeholders;
mod program;
mod retype;

use std::{path::PathBuf, time::Duration};

use assent_base::{
    clock::spell_duration,
    egress::GivenBy,
    error::{Error, Result},
};
use assent_gate::MAX_TIMEOUT;
pub use http::read_headers;
use placeholders::Placeholders;

use crate::{
    argument::Argument,
    definition::{Definition, Target},
    named_value::TypedValue,
    names::clean_tool_name,
};

const MAX_ARGUMENTS: usize = 50;
const MAX_ABOUT_CHARS: usize = 300;
const MAX_DEFINITION_KB: usize = 256;

/// A tool as it was typed, with its files already read.
#[derive(Clone)]
pub struct Draft {
    pub name: String,
    pub about: Option<String>,
    pub is_read_only: bool,
    pub timeout: Option<Duration>,
    /// Each is `NAME[:TYPE][=DEFAULT]`.
    pub arguments: Vec<String>,
    pub target: TypedTarget,
    /// A command line, or `GET URL`.
    pub preview: Option<String>,
    pub headers: Vec<TypedValue>,
    pub body: Option<String>,
    pub env: Vec<TypedValue>,
    /// Where its programs run.
    pub folder: PathBuf,
}

/// What a [`Draft`] runs or sends.
#[derive(Clone)]
pub enum TypedTarget {
    /// The program, and then its arguments.
    Program(Vec<String>),
    /// `METHOD URL`.
    Http(String),
}

impl Draft {
    /// If so, only the operator may add it.
    pub fn runs_a_program(&self) -> bool {
        let previews_by_program = self.preview.as_deref().is_some_and(|it| !http::is_call(it));
        matches!(self.target, TypedTarget::Program(_)) || previews_by_program
    }

    /// The definition, and a warning of each thing in it that may be a mistake.
    pub fn check(&self, given_by: GivenBy) -> Result<(Definition, Vec<String>)> {
        let name = clean_tool_name(&self.name)?;
        self.refuse_idle_flags()?;
        let arguments = self.read_arguments()?;
        let mut placeholders = Placeholders::new(&arguments);
        let target = match &self.target {
            TypedTarget::Program(words) => {
                Target::Program(program::read(self, words, &mut placeholders)?)
            }
            TypedTarget::Http(line) => {
                let body = self.body.as_deref();
                let request = http::read(line, &self.headers, body, given_by, &mut placeholders)?;
                Target::Http(request)
            }
        };
        let preview = match &self.preview {
            Some(line) => Some(self.read_preview(line, &target, &mut placeholders)?),
            None => None,
        };
        let warnings = placeholders.finish()?;
        let definition = Definition {
            name,
            about: self.read_about()?,
            details: None,
            is_read_only: self.is_read_only,
            timeout: check_timeout(self.timeout)?,
            arguments,
            target,
            preview,
        };
        let written = serde_json::to_vec(&definition).map_err(Error::unreadable)?;
        if written.len() > MAX_DEFINITION_KB * 1024 {
            return Err(Error::invalid(format!(
                "a tool's definition can have {MAX_DEFINITION_KB} KB at most"
            )));
        }
        Ok((definition, warnings))
    }

    fn refuse_idle_flags(&self) -> Result<()> {
        let is_http = matches!(self.target, TypedTarget::Http(_));
        let refusal = if self.is_read_only && self.preview.is_some() {
            "a read-only tool has no prompt, so nobody would see its preview"
        } else if !is_http && (self.body.is_some() || !self.headers.is_empty()) {
            "a header and a body are for an HTTP call, and this tool runs a program"
        } else if !self.runs_a_program() && !self.env.is_empty() {
            "--env is for a program, and this tool runs none"
        } else {
            return Ok(());
        };
        Err(Error::invalid(refusal))
    }

    fn read_about(&self) -> Result<Option<String>> {
        let words = self.about.iter().flat_map(|about| about.split_whitespace());
        let about = words.collect::<Vec<_>>().join(" ");
        if about.chars().count() > MAX_ABOUT_CHARS {
            return Err(Error::invalid(format!(
                "what a tool is about heads its prompt, so it can have {MAX_ABOUT_CHARS} \
                 characters at most"
            )));
        }
        Ok(Some(about).filter(|about| !about.is_empty()))
    }

    fn read_arguments(&self) -> Result<Vec<Argument>> {
        if self.arguments.len() > MAX_ARGUMENTS {
            return Err(Error::invalid(format!(
                "a tool has at most {MAX_ARGUMENTS} arguments"
            )));
        }
        let mut arguments: Vec<Argument> = Vec::new();
        for typed in &self.arguments {
            let argument = argument::read(typed)?;
            let name = &argument.name;
            if arguments
                .iter()
                .any(|it| it.name.eq_ignore_ascii_case(name))
            {
                return Err(Error::invalid(format!("two arguments are named {name}")));
            }
            arguments.push(argument);
        }
        Ok(arguments)
    }

    fn read_preview(
        &self,
        line: &str,
        target: &Target,
        placeholders: &mut Placeholders<'_>,
    ) -> Result<Target> {
        if !http::is_call(line) {
            let words = program::split(line)?;
            return Ok(Target::Program(program::read(self, &words, placeholders)?));
        }
        let misplaced = || {
            Error::invalid(
                "an HTTP preview is sent with its tool's headers, so it is `GET URL` on the host \
                 that the tool calls",
            )
        };
        let Target::Http(own) = target else {
            return Err(misplaced());
        };
        let preview = http::read(line, &self.headers, None, own.given_by, placeholders)?;
        if preview.method != "GET" || preview.base.origin() != own.base.origin() {
            return Err(misplaced());
        }
        Ok(Target::Http(preview))
    }
}

pub fn check_timeout(timeout: Option<Duration>) -> Result<Option<Duration>> {
    if timeout.is_some_and(|timeout| timeout > MAX_TIMEOUT) {
        return Err(Error::invalid(format!(
            "a call can take {} at most",
            spell_duration(MAX_TIMEOUT)
        )));
    }
    Ok(timeout)
}
