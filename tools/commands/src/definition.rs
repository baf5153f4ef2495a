//! All that there is to know about one of a team's own tools.

use std::time::Duration;

use assent_gate::{REDACTED, ToolResult, check_arguments, read_strings};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    argument::{self, Argument},
    http::Request,
    program::Program,
    template::Values,
};

/// Hiding a shorter one wherever it occurs would garble the rest.
const MIN_HIDDEN_BYTES: usize = 4;

/// One tool. It may hold credentials, so it is stored sealed and has no `Debug`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// What it does, in a line. This is the headline of its prompt.
    pub about: Option<String>,
    /// What else a model should know.
    pub details: Option<String>,
    pub is_read_only: bool,
    pub timeout: Option<Duration>,
    pub arguments: Vec<Argument>,
    pub target: Target,
    /// Runs before the prompt, which shows its output.
    pub preview: Option<Target>,
}

/// What a tool, or its preview, runs or sends.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Program(Program),
    Http(Request),
}

impl Target {
    /// The program, or the method and the origin: the part that anyone may be shown.
    pub fn summary(&self) -> String {
        match self {
            Self::Program(program) => program.name.clone(),
            Self::Http(request) => {
                let origin = request.base.origin().ascii_serialization();
                format!("{} {origin}", request.method)
            }
        }
    }

    /// The whole of it, with its placeholders and with no secret.
    pub fn outline(&self) -> String {
        match self {
            Self::Program(program) => program.describe(None, |word| self.hide_secrets(word)),
            Self::Http(request) => self.hide_secrets(request.describe(None)),
        }
    }

    /// Exactly what these values make of it, with no secret. It fails as the call itself would.
    pub fn describe(&self, arguments: &[Argument], values: &Values) -> ToolResult<String> {
        Ok(match self {
            Self::Program(program) => {
                let filled = program.fill(arguments, values, "")?;
                program.describe(Some(filled), |word| self.hide_secrets(word))
            }
            Self::Http(request) => self.hide_secrets(request.describe(Some(request.fill(values)?))),
        })
    }

    fn secrets(&self) -> Vec<SecretString> {
        match self {
            Self::Program(program) => program.secrets(),
            Self::Http(request) => request.secrets(),
        }
    }

    fn hide_secrets(&self, mut text: String) -> String {
        for secret in self.secrets() {
            let secret = secret.expose_secret().trim();
            // An earlier secret's mark must not be taken for this one.
            if secret.len() >= MIN_HIDDEN_BYTES && !REDACTED.contains(secret) {
                text = text.replace(secret, REDACTED);
            }
        }
        text
    }
}

impl Definition {
    /// The JSON Schema of its arguments.
    pub fn schema(&self) -> Value {
        argument::schema_of(&self.arguments)
    }

    /// Reads values that were all typed as text, checks them, and fills in the defaults.
    pub fn read_values(&self, typed: Values) -> ToolResult<Values> {
        let schema = self.schema();
        let mut given = Value::Object(typed);
        read_strings(&schema, &mut given);
        check_arguments(&self.name, &schema, &given)?;
        argument::complete(&self.arguments, &given)
    }

    /// The programs that it and its preview run.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.targets().filter_map(|target| match target {
            Target::Program(program) => Some(program),
            Target::Http(_) => None,
        })
    }

    /// Notes that these parts of it are credentials, whatever they look like.
    pub fn mark_secrets(&mut self, secrets: &[String]) {
        for target in std::iter::once(&mut self.target).chain(&mut self.preview) {
            match target {
                Target::Program(program) => program.marked = secrets.to_vec(),
                Target::Http(request) => request.marked = secrets.to_vec(),
            }
        }
    }

    /// What [`mark_secrets`](Self::mark_secrets) was given.
    pub fn marked_secrets(&self) -> &[String] {
        match &self.target {
            Target::Program(program) => &program.marked,
            Target::Http(request) => &request.marked,
        }
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = &Target> {
        std::iter::once(&self.target).chain(&self.preview)
    }

    pub(crate) fn secrets(&self) -> Vec<SecretString> {
        self.targets().flat_map(Target::secrets).collect()
    }
}
