//! The entries that bring tools, and that may hold secrets.

use std::{collections::BTreeMap, ops::Not};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    secret_text::{SecretText, SecretValue},
    values::Length,
};

/// Headers, or the variables of a program's environment.
pub type NamedValues = BTreeMap<String, SecretValue>;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolEntry {
    /// What it does, in a line. This heads its prompt, and a model reads it.
    pub about: Option<String>,
    /// It changes nothing, so it runs with no YES.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub read_only: bool,
    /// Each is a name, then `:TYPE` and `=DEFAULT` if needed. Its value goes where {NAME} stands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<SecretText>,
    /// The program, and then its arguments. There is no shell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<SecretText>,
    /// `METHOD URL`, in place of a program.
    pub http: Option<SecretText>,
    /// The call's JSON, such as {"enabled": {on}}.
    pub body: Option<SecretText>,
    /// A command line or `GET URL`, whose output the prompt shows.
    pub preview: Option<SecretText>,
    /// Where its programs run. The default is this file's folder, which a relative path starts from.
    pub folder: Option<String>,
    /// How long one call may take. The default is 1h for a write, and 2m for a read.
    pub timeout: Option<Length>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: NamedValues,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: NamedValues,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportEntry {
    /// The API's description: an address, or a file's path from this file's folder.
    pub source: Option<SecretValue>,
    /// Where the API is, in place of what its description says.
    pub base_url: Option<SecretValue>,
    /// Only the operations that match one of these are imported.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// The operations that match one of these are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// How long one call may take. The default is 1h for a write, and 2m for a read.
    pub timeout: Option<Length>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: NamedValues,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerEntry {
    /// Its Streamable HTTP endpoint.
    pub url: Option<SecretValue>,
    /// A program that serves MCP over stdio, and then its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<SecretText>,
    /// Where the program runs. The default is this file's folder, which a relative path starts from.
    pub folder: Option<String>,
    /// Only the tools that match one of these are offered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// The tools that match one of these are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// Tools that run unasked, although the server does not mark them read-only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_only: Vec<String>,
    /// Tools that wait for a YES, although the server marks them read-only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
    /// How long one call may take. The default is 1h for a write, and 2m for a read.
    pub timeout: Option<Length>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: NamedValues,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: NamedValues,
}
