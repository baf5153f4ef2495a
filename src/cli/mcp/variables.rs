//! Fills in `${VAR}` and `${input:ID}` in an editor's settings.

use std::{
    collections::HashMap,
    io::IsTerminal,
    path::{MAIN_SEPARATOR_STR, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use assent_base::{config::in_home, text::one_line};
use assent_commands::TypedValue;
use assent_gate::is_secret_name;
use serde_json::Value;

/// The values that a file's variables have.
pub struct Variables {
    /// Those that were given on the command line, or typed when asked for.
    inputs: HashMap<String, TypedValue>,
    /// What the file says of its inputs.
    declared: Vec<Value>,
    workspace: PathBuf,
    /// The credentials that have been filled in since they were last taken.
    secrets: Vec<String>,
}

impl Variables {
    pub fn new(file: &Value, inputs: Vec<TypedValue>, workspace: &Path) -> Self {
        let declared = file.get("inputs").or(file.pointer("/mcp/inputs"));
        Self {
            inputs: inputs.into_iter().map(|it| (it.name.clone(), it)).collect(),
            secrets: Vec::new(),
            declared: declared
                .and_then(Value::as_array)
                .cloned()
                .unwrap_or_default(),
            workspace: workspace.to_owned(),
        }
    }

    /// A variable's value is not searched for further ones.
    pub fn expand(&mut self, mut text: &str) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((name, after)) = rest.split_once('}')
        {
            expanded.push_str(before);
            expanded.push_str(&self.value_of(name)?);
            text = after;
        }
        Ok(expanded + text)
    }

    pub fn take_secrets(&mut self) -> Vec<String> {
        std::mem::take(&mut self.secrets)
    }

    fn value_of(&mut self, name: &str) -> Result<String> {
        if let Some(id) = name.strip_prefix("input:") {
            return self.input(id);
        }
        let path = match name {
            "workspaceFolder" | "workspaceRoot" => self.workspace.clone(),
            "userHome" => in_home(Path::new("~")).components().collect(),
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.into(),
            _ => {
                let name = name.strip_prefix("env:").unwrap_or(name);
                let value = from_environment(name)?;
                if is_secret_name(name.split(":-").next().unwrap_or(name)) {
                    self.secrets.push(value.clone());
                }
                return Ok(value);
            }
        };
        Ok(path.to_string_lossy().into_owned())
    }

    fn input(&mut self, id: &str) -> Result<String> {
        let declared = self.declared.iter().find(|input| input["id"] == id);
        let field = |key: &str| declared.and_then(|input| input[key].as_str());
        let given = self.inputs.get(id);
        let is_from_file = given.is_some_and(|it| it.is_from_file);
        let value = if let Some(given) = given {
            given.value.clone()
        } else if let Some(default) = field("default") {
            default.to_owned()
        } else if std::io::stdin().is_terminal() {
            let question = one_line(field("description").unwrap_or(id));
            rpassword::prompt_password(format!("{question}: "))?
        } else {
            bail!("it needs the input {id}; add --input {id}=VALUE or --input {id}=@FILE")
        };
        let is_password = declared.is_some_and(|input| input["password"] == true);
        if is_password || is_from_file || is_secret_name(id) {
            self.secrets.push(value.clone());
        }
        let known = TypedValue {
            name: id.to_owned(),
            value: value.clone(),
            is_from_file,
        };
        self.inputs.insert(id.to_owned(), known);
        Ok(value)
    }
}

/// Reads `NAME` or `NAME:-DEFAULT`.
fn from_environment(typed: &str) -> Result<String> {
    let (name, default) = match typed.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (typed, None),
    };
    ensure!(
        !name.to_uppercase().starts_with("ASSENT_"),
        "it asks for {name}, and assent's own settings are given to no server"
    );
    let set = std::env::var(name).ok().filter(|value| !value.is_empty());
    set.or(default.map(str::to_owned))
        .with_context(|| format!("it needs the variable {name}, which is not set"))
}
