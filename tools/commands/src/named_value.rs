//! A header, or a variable of a program's environment.

use assent_gate::{REDACTED, is_secret_name};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::template::{Piece, Template};

/// A header or a variable, as it was given.
#[derive(Clone)]
pub struct TypedValue {
    pub name: String,
    pub value: String,
    /// A file's text is taken for a secret, and holds no placeholder.
    pub is_from_file: bool,
}

/// A header or a variable, as it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct NamedValue {
    pub name: String,
    pub value: Template,
    pub is_secret: bool,
}

impl NamedValue {
    /// `arguments` are the names that placeholders may have.
    pub fn new(typed: &TypedValue, arguments: &[&str]) -> Self {
        let arguments = if typed.is_from_file {
            &[][..]
        } else {
            arguments
        };
        Self {
            name: typed.name.clone(),
            value: Template::parse(&typed.value, arguments),
            is_secret: typed.is_from_file || is_secret_name(&typed.name),
        }
    }

    /// `value`, unless this is a secret.
    pub fn shown(&self, value: String) -> String {
        if self.is_secret {
            REDACTED.to_owned()
        } else {
            value
        }
    }

    pub fn secrets(&self) -> Vec<SecretString> {
        let mut secrets = self.value.secrets("");
        for piece in self.value.pieces().iter().filter(|_| self.is_secret) {
            let Piece::Text(text) = piece else { continue };
            secrets.push(text.trim().into());
            // A server that quotes `Bearer TOKEN` or `session=TOKEN` may leave out the first word.
            let tokens = text
                .split(';')
                .filter_map(|it| it.trim().split_once([' ', '=']));
            secrets.extend(tokens.map(|(_, token)| SecretString::from(token)));
        }
        secrets
    }
}
