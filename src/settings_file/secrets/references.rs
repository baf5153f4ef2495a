//! Reads what `@FILE` and `env:NAME` stand for. Neither reaches assent's own settings, since the
//! file could send those anywhere.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use assent_base::config::in_home;
use secrecy::{ExposeSecret, SecretString};

use crate::settings_file::{
    format::{Reference, Text},
    source::read_within,
};

const MAX_FILE_MB: u64 = 1;
/// A shorter secret may occur in other text by chance.
const MIN_TELLING_BYTES: usize = 16;
/// The environment can be read as a file there.
const SYSTEM_FOLDER: &str = "/proc";

/// What no reference may reach.
#[derive(Default)]
pub struct OwnSettings {
    /// Files, and folders with all that is in them.
    pub paths: Vec<PathBuf>,
    /// These are refused under any name, as in a copy of the key's file.
    pub secrets: Vec<SecretString>,
}

pub struct References<'a> {
    /// The folder of the file of settings, as an absolute path.
    pub folder: PathBuf,
    pub variables: &'a HashMap<String, String>,
    pub own: &'a OwnSettings,
}

impl References<'_> {
    /// A secret, without the spaces and the line break around it.
    pub fn secret(&self, reference: &Reference) -> Result<String, String> {
        let (name, value) = match reference {
            Reference::File(path) => (path, self.file(path)?),
            Reference::Variable(name) => (name, self.variable(name)?),
        };
        // A CI system sets a secret that it withholds to nothing.
        if value.trim().is_empty() {
            return Err(format!("{name} is empty"));
        }
        Ok(value.trim().to_owned())
    }

    pub fn text(&self, text: &Text) -> Result<String, String> {
        match text.file() {
            Some(path) => self.file(path.trim()),
            None => Ok(text.words().to_owned()),
        }
    }

    /// A path in the file as an absolute one. One that is absolute already stays as it is written.
    pub fn path(&self, typed: &str) -> PathBuf {
        let path = in_home(Path::new(typed));
        if path.is_absolute() {
            return path;
        }
        let joined = self.folder.join(path);
        joined.canonicalize().unwrap_or(joined)
    }

    /// Where an entry's programs run.
    pub fn folder(&self, typed: Option<&str>) -> String {
        let path = self.path(typed.unwrap_or("."));
        path.to_string_lossy().into_owned()
    }

    /// Refuses one of assent's own files, by whichever links it is reached.
    pub fn require_open(&self, path: &Path) -> Result<(), String> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let file = real(path);
        let is_own = self.own.paths.iter().any(|own| file.starts_with(real(own)));
        if is_own || file.starts_with(SYSTEM_FOLDER) {
            return Err(refusal(&path.to_string_lossy()));
        }
        Ok(())
    }

    fn file(&self, typed: &str) -> Result<String, String> {
        let path = self.path(typed);
        self.require_open(&path)?;
        let text = read_within(&path, MAX_FILE_MB).map_err(|cause| {
            format!("cannot read {typed}: {cause} (for a text that starts with @, write @@)")
        })?;
        self.unless_own(typed, text)
    }

    fn variable(&self, name: &str) -> Result<String, String> {
        if name.to_uppercase().starts_with("ASSENT_") {
            return Err(refusal(name));
        }
        match self.variables.get(name) {
            Some(value) => self.unless_own(name, value.clone()),
            None => Err(format!(
                "the variable {name} is not set (for a text that starts with env:, write env::)"
            )),
        }
    }

    fn unless_own(&self, name: &str, value: String) -> Result<String, String> {
        let is_in_value = |own: &SecretString| {
            let own = own.expose_secret().trim();
            let is_whole = !own.is_empty() && value.trim() == own;
            is_whole || (own.len() >= MIN_TELLING_BYTES && value.contains(own))
        };
        if self.own.secrets.iter().any(is_in_value) {
            return Err(refusal(name));
        }
        Ok(value)
    }
}

fn refusal(name: &str) -> String {
    format!("{name} holds assent's own settings or data, which no reference may read")
}
