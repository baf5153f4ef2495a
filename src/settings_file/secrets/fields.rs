//! The texts of each kind of entry that may hold a secret.

use super::{destinations::Destinations, detect::Kind};
use crate::settings_file::{
    fault::Key,
    format::{
        GuardrailEntry, ImportEntry, NamedValues, SecretText, SecretValue, ServerEntry, ToolEntry,
    },
};

/// One text of an entry. The items of a list have the same key.
pub struct Field<'a> {
    /// From the entry down.
    pub key: Key,
    /// A header's or a variable's own name.
    pub name: &'a str,
    pub kind: Kind,
    pub text: &'a mut SecretText,
}

pub trait HasSecrets: Clone {
    fn fields(&mut self) -> Vec<Field<'_>>;

    /// Where its secrets go.
    fn destinations(&self) -> Destinations;

    /// What stands for a call's values in its texts, such as `{name}`.
    fn placeholders(&self) -> Vec<String> {
        Vec::new()
    }
}

impl HasSecrets for ToolEntry {
    fn fields(&mut self) -> Vec<Field<'_>> {
        let mut all = texts("args", Kind::Other, &mut self.args);
        all.extend(texts("command", Kind::Argument, &mut self.command));
        all.extend(texts("http", Kind::Line, &mut self.http));
        all.extend(texts("body", Kind::Line, &mut self.body));
        all.extend(texts("preview", Kind::Line, &mut self.preview));
        all.extend(named("headers", Kind::Value, &mut self.headers));
        all.extend(named("env", Kind::Value, &mut self.env));
        all
    }

    fn destinations(&self) -> Destinations {
        let mut all = Destinations::default();
        let folder = self.folder.as_deref();
        add_program(&mut all, revealed(&self.command), folder, &self.env);
        if let Some(call) = &self.http {
            let call = call.reveal();
            let call = call.trim();
            let after_method = call.split_once(char::is_whitespace);
            all.add_call(after_method.map_or(call, |(_, address)| address));
        }
        // A preview that is a call must be on the tool's own host, and has no folder.
        if let (Some(preview), Some(_)) = (&self.preview, folder) {
            let words = shlex::split(&preview.reveal()).unwrap_or_default();
            add_program(&mut all, words, folder, &self.env);
        }
        all
    }

    fn placeholders(&self) -> Vec<String> {
        let placeholder = |typed: &String| {
            let name = typed.split([':', '=']).next().unwrap_or_default();
            format!("{{{}}}", name.trim())
        };
        revealed(&self.args).iter().map(placeholder).collect()
    }
}

impl HasSecrets for ImportEntry {
    fn fields(&mut self) -> Vec<Field<'_>> {
        let mut all = address("source", &mut self.source);
        all.extend(address("base_url", &mut self.base_url));
        all.extend(named("headers", Kind::Value, &mut self.headers));
        all
    }

    fn destinations(&self) -> Destinations {
        let mut all = Destinations::default();
        for address in self.source.iter().chain(&self.base_url) {
            all.add_address(&address.0.reveal());
        }
        all
    }
}

impl HasSecrets for ServerEntry {
    fn fields(&mut self) -> Vec<Field<'_>> {
        let mut all = address("url", &mut self.url);
        all.extend(texts("command", Kind::Argument, &mut self.command));
        all.extend(named("headers", Kind::ServerHeader, &mut self.headers));
        all.extend(named("env", Kind::Value, &mut self.env));
        all
    }

    fn destinations(&self) -> Destinations {
        let mut all = Destinations::default();
        if let Some(url) = &self.url {
            all.add_address(&url.0.reveal());
        }
        let folder = self.folder.as_deref();
        add_program(&mut all, revealed(&self.command), folder, &self.env);
        all
    }
}

/// A pattern may spell out the secret that it looks for.
impl HasSecrets for GuardrailEntry {
    fn fields(&mut self) -> Vec<Field<'_>> {
        texts("patterns", Kind::Other, &mut self.patterns)
    }

    fn destinations(&self) -> Destinations {
        Destinations::default()
    }
}

fn texts<'a>(
    key: &str,
    kind: Kind,
    texts: impl IntoIterator<Item = &'a mut SecretText>,
) -> Vec<Field<'a>> {
    let field = |text| Field {
        key: Key::of(key),
        name: "",
        kind,
        text,
    };
    texts.into_iter().map(field).collect()
}

fn address<'a>(key: &str, value: &'a mut Option<SecretValue>) -> Vec<Field<'a>> {
    texts(key, Kind::Address, value.as_mut().map(|value| &mut value.0))
}

fn named<'a>(key: &str, kind: Kind, values: &'a mut NamedValues) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    for (name, value) in values {
        fields.push(Field {
            key: Key::of(key).join(name),
            name,
            kind,
            text: &mut value.0,
        });
    }
    fields
}

fn revealed(texts: &[SecretText]) -> Vec<String> {
    texts.iter().map(SecretText::reveal).collect()
}

/// A variable such as `API_URL` tells a program where to send the others.
fn add_program(
    all: &mut Destinations,
    words: Vec<String>,
    folder: Option<&str>,
    env: &NamedValues,
) {
    let path = env.get("PATH").map(|path| path.0.reveal());
    all.add_program(&words, folder, path.as_deref());
    for value in env.values() {
        all.add_addresses_in(&value.0.reveal());
    }
}
