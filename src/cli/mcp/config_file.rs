//! Reads the JSON in which editors and READMEs describe MCP servers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use assent_base::{config::in_home, egress::GivenBy, json};
use assent_mcp::{ServerAddress, ToolRules};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::variables::Variables;

/// Where each editor keeps its servers.
const LISTS: &[&str] = &[
    "/mcpServers",
    "/servers",
    "/mcp/servers",
    "/mcp.servers",
    "/context_servers",
    "/mcp",
];
const ADDRESS_KEYS: &[&str] = &["command", "url", "serverUrl", "httpUrl"];

/// One server, under the names that the various editors give its settings.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerEntry {
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    #[serde(default)]
    headers: Map<String, Value>,
    command: Option<CommandLine>,
    #[serde(default)]
    args: Vec<Value>,
    #[serde(alias = "environment")]
    env: Option<Map<String, Value>>,
    env_file: Option<String>,
    cwd: Option<String>,
    #[serde(default)]
    disabled: bool,
    enabled: Option<bool>,
    #[serde(default)]
    include_tools: Vec<String>,
    #[serde(default, alias = "disabledTools")]
    exclude_tools: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CommandLine {
    Program(String),
    Words(Vec<Value>),
    /// Zed's earlier form.
    Nested {
        path: String,
        #[serde(default)]
        args: Vec<Value>,
        env: Option<Map<String, Value>>,
    },
}

/// Parses a file that may have comments and trailing commas, and may lack its outer braces. It may
/// have been copied from a README with its code fence.
pub fn parse(text: &str) -> Result<Value> {
    let fenced = text
        .trim()
        .strip_prefix("```")
        .and_then(|it| it.split_once('\n'));
    let text = fenced.map_or(text, |(_language, rest)| rest.trim_end_matches('`'));
    let options = ParseOptions::default();
    let in_braces = || parse_to_serde_value(&format!("{{{text}\n}}"), &options);
    let file: Value = parse_to_serde_value(text, &options)
        .or_else(|cause| in_braces().map_err(|_| cause))
        .context("it is not JSON")?;
    ensure!(!json::is_too_deep(&file), json::ParseError::TooDeep);
    Ok(file)
}

/// Each server in the file, by its name. One that the file does not name gets `unnamed`.
pub fn servers<'a>(file: &'a Value, unnamed: &'a str) -> Vec<(&'a str, &'a Value)> {
    let has_address = |entry: &Value| ADDRESS_KEYS.iter().any(|key| entry.get(key).is_some());
    let entries_of = |list: &'a Value| {
        let entries = list.as_object().into_iter().flatten();
        entries.map(|(name, entry)| (name.as_str(), entry))
    };
    if has_address(file) {
        return vec![(file["name"].as_str().unwrap_or(unnamed), file)];
    }
    let mut found = Vec::new();
    for pointer in LISTS {
        let listed = file.pointer(pointer).into_iter().flat_map(entries_of);
        // Beside its servers, `mcp` may hold other settings.
        found.extend(listed.filter(|(_, entry)| *pointer != "/mcp" || has_address(entry)));
    }
    if found.is_empty() {
        found.extend(entries_of(file).filter(|(_, entry)| has_address(entry)));
    }
    found
}

impl ServerEntry {
    /// The parser's own error is left out, since it could quote a secret.
    pub fn read(entry: &Value) -> Result<Self> {
        let entry = Self::deserialize(entry).ok();
        entry.context("its command, args, env, url or headers are not of the usual form")
    }

    pub fn is_disabled(&self) -> bool {
        self.disabled || self.enabled == Some(false)
    }

    /// An editor's list of tools that it approves unasked is not taken over.
    pub fn rules(&self) -> ToolRules {
        ToolRules::new(self.include_tools.clone(), self.exclude_tools.clone())
    }

    pub fn address(&self, variables: &mut Variables, folder: &Path) -> Result<ServerAddress> {
        ensure!(
            self.env_file.is_none(),
            "envFile is not read; put its variables under env, as ${{NAME}}"
        );
        let Some(command) = &self.command else {
            let url = self
                .url
                .as_deref()
                .context("it has no command and no url")?;
            return Ok(ServerAddress::Http {
                url: variables
                    .expand(url)?
                    .trim()
                    .parse()
                    .context("its url is unfit")?,
                headers: expand_pairs(&self.headers, variables)?,
                given_by: GivenBy::Operator,
            });
        };
        let mut env = self.env.clone().unwrap_or_default();
        let mut words = match command {
            CommandLine::Program(program) => self.split(program),
            CommandLine::Words(words) => words.clone(),
            CommandLine::Nested {
                path,
                args,
                env: own,
            } => {
                env.extend(own.clone().unwrap_or_default());
                [vec![Value::from(path.as_str())], args.clone()].concat()
            }
        };
        words.extend(self.args.iter().cloned());
        let words = words.iter().map(|word| expand(word, variables));
        let mut args = words.collect::<Result<Vec<_>>>()?;
        ensure!(!args.is_empty(), "its command is empty");
        let cwd = self.cwd.as_deref().map(|it| variables.expand(it));
        let cwd = cwd.transpose()?.map(PathBuf::from).unwrap_or_default();
        Ok(ServerAddress::Command {
            program: args.remove(0),
            args,
            env: expand_pairs(&env, variables)?,
            folder: folder.join(in_home(&cwd)),
        })
    }

    /// Cursor also takes a whole command line as the command.
    fn split(&self, program: &str) -> Vec<Value> {
        let is_one_word = !self.args.is_empty() || Path::new(program).is_file();
        match shlex::split(program).filter(|words| !is_one_word && words.len() > 1) {
            Some(words) => words.into_iter().map(Value::from).collect(),
            None => vec![program.into()],
        }
    }
}

fn expand(value: &Value, variables: &mut Variables) -> Result<String> {
    match value {
        Value::String(text) => variables.expand(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => bail!("one of its arguments, variables or headers is not text"),
    }
}

fn expand_pairs(
    pairs: &Map<String, Value>,
    variables: &mut Variables,
) -> Result<Vec<(String, String)>> {
    let set = pairs.iter().filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| Ok((name.clone(), expand(value, variables)?)))
        .collect()
}
