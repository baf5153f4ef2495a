//! A program with places for values, and where it runs.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use assent_gate::{ToolError, ToolResult};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::{
    argument::Argument,
    named_value::NamedValue,
    process::Invocation,
    say,
    template::{Piece, Template, Values, as_text, require_within, value_of},
};

/// Tells a program who asked for it.
pub const MEMBER_VARIABLE: &str = "ASSENT_MEMBER";
/// Linux takes 128 KB for one argument.
const MAX_WORD_KB: usize = 100;

/// A program that a tool runs, on whichever node takes the call.
#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    /// A path, or a name to look up in `PATH`. No value is ever part of it.
    pub name: String,
    pub(crate) args: Vec<Template>,
    pub(crate) env: Vec<NamedValue>,
    pub folder: PathBuf,
    /// The node on which it was added, and found.
    pub added_on: String,
    /// The parts of it that were given as secrets, whatever they look like.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) marked: Vec<String>,
}

/// The name of this machine.
pub fn this_node() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

impl Program {
    /// Puts the values in their places, or refuses one that would not stay a value there.
    pub(crate) fn fill(
        &self,
        arguments: &[Argument],
        values: &Values,
        member: &str,
    ) -> ToolResult<Invocation> {
        let mut args = Vec::new();
        for word in &self.args {
            refuse_option(word, arguments, values)?;
            args.push(fill_word(word, values)?);
        }
        let mut env = Vec::new();
        for variable in &self.env {
            env.push((variable.name.clone(), fill_word(&variable.value, values)?));
        }
        env.push((MEMBER_VARIABLE.to_owned(), member.to_owned()));
        Ok(Invocation {
            program: self.command(),
            args,
            folder: self.folder.clone(),
            env,
        })
    }

    /// Fails, and names this node, if it lacks the folder or the program.
    pub fn require_on_this_node(&self) -> ToolResult<()> {
        let lack = if !self.folder.is_dir() {
            say::node_lacks_folder(&this_node(), &self.folder.display(), &self.added_on)
        } else if !self.is_found() {
            say::node_lacks_program(&this_node(), &self.name, &self.added_on)
        } else {
            return Ok(());
        };
        Err(ToolError::failed(lack))
    }

    pub(crate) fn is_found(&self) -> bool {
        if self.is_path() {
            return is_runnable(&self.folder.join(&self.name));
        }
        env::split_paths(&self.search_path())
            .any(|folder| is_runnable(&self.folder.join(folder).join(&self.name)))
    }

    pub(crate) fn is_path(&self) -> bool {
        self.name.contains(std::path::is_separator)
    }

    /// Systems differ in which folder they take a relative path from, so it is made absolute.
    fn command(&self) -> String {
        if !self.is_path() {
            return self.name.clone();
        }
        let path: PathBuf = self.folder.join(&self.name).components().collect();
        path.to_string_lossy().into_owned()
    }

    fn search_path(&self) -> OsString {
        let own = self.env.iter().find(|variable| variable.name == "PATH");
        own.map(|variable| variable.value.to_string().into())
            .or_else(|| env::var_os("PATH"))
            .unwrap_or_default()
    }

    /// A line for each variable, and then the command as it would be typed into a shell. `hide`
    /// takes the secrets out of a word.
    pub(crate) fn describe(
        &self,
        filled: Option<Invocation>,
        hide: impl Fn(String) -> String,
    ) -> String {
        let (args, env): (Vec<_>, Vec<_>) = match filled {
            Some(filled) => (
                filled.args,
                filled.env.into_iter().map(|(_, value)| value).collect(),
            ),
            None => (
                self.args.iter().map(Template::to_string).collect(),
                self.env.iter().map(|it| it.value.to_string()).collect(),
            ),
        };
        let quote = |word: String| {
            let word = hide(word);
            let quoted = shlex::try_quote(&word).map(|quoted| quoted.into_owned());
            quoted.unwrap_or(word)
        };
        let mut lines = Vec::new();
        for (variable, value) in self.env.iter().zip(env) {
            lines.push(format!(
                "{}={}",
                variable.name,
                variable.shown(quote(value))
            ));
        }
        let words = std::iter::once(self.name.clone()).chain(args);
        lines.push(words.map(quote).collect::<Vec<_>>().join(" "));
        lines.join("\n")
    }

    pub(crate) fn secrets(&self) -> Vec<SecretString> {
        let mut secrets: Vec<_> = self.env.iter().flat_map(NamedValue::secrets).collect();
        secrets.extend(self.marked.iter().map(|it| SecretString::from(it.as_str())));
        let mut option = "";
        for word in &self.args {
            let is_option = word.to_string().starts_with('-');
            secrets.extend(word.secrets(if is_option { "" } else { option }));
            // Only an option names the word after it. `kubectl get secret NAME` holds no secret.
            option = word.as_literal().filter(|_| is_option).unwrap_or_default();
        }
        secrets
    }
}

fn fill_word(word: &Template, values: &Values) -> ToolResult<String> {
    let filled = word.fill(values, |name, text| {
        // A preview that echoed one of these could erase its own earlier lines.
        let is_unfit = |c: char| c.is_control() && c != '\t' && c != '\n';
        if text.replace("\r\n", "\n").contains(is_unfit) {
            return Err(ToolError::invalid(say::value_has_control(name)));
        }
        Ok(text)
    })?;
    require_within(&filled, MAX_WORD_KB, say::part_program_argument)?;
    Ok(filled)
}

/// Refuses values that make a word start with `-`, which its definition does not.
fn refuse_option(word: &Template, arguments: &[Argument], values: &Values) -> ToolResult<()> {
    let mut empty_value = None;
    for piece in word.pieces() {
        let culprit = match piece {
            // `{name}-all` with no name.
            Piece::Text(text) => empty_value.filter(|_| text.starts_with('-')),
            Piece::Placeholder(name) => {
                let value = value_of(values, name)?;
                let argument = arguments.iter().find(|it| it.name == *name);
                let is_meant = argument.is_some_and(|it| it.allows_leading_dash(value));
                let text = as_text(value);
                if text.is_empty() {
                    empty_value = empty_value.or((!is_meant).then_some(name));
                    continue;
                }
                (text.starts_with('-') && !is_meant).then_some(name)
            }
        };
        return match culprit {
            Some(name) => Err(ToolError::invalid(say::value_would_be_an_option(name))),
            None => Ok(()),
        };
    }
    Ok(())
}

#[cfg(unix)]
fn is_runnable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_runnable(path: &Path) -> bool {
    path.is_file() || path.with_extension(env::consts::EXE_EXTENSION).is_file()
}
