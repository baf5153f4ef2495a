//! Tells the credentials among stored settings by their names.

use secrecy::SecretString;
use serde_json::Value;
use url::Url;

/// How the name of a setting, header, variable or flag ends, if its value is a credential. A
/// server's other variables, such as its folder or its project, must stay readable in its results.
const SECRET_NAMES: &[&str] = &[
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "pass",
    "pwd",
    "passphrase",
    "authorization",
    "auth",
    "cookie",
    "credentials",
    "access",
    "refresh",
    "_pat",
    "dsn",
    "webhook",
    "webhook_url",
    "sig",
];

/// The credentials in `value`, which is itself named `name`.
pub fn secrets_in(name: &str, value: &Value) -> Vec<SecretString> {
    match value {
        Value::Object(entries) => entries
            .iter()
            .flat_map(|(name, value)| secrets_in(name, value))
            .collect(),
        // A header, a variable and a program's flag each stand just before their value.
        Value::Array(items) => {
            let names = std::iter::once("")
                .chain(items.iter().map(|item| item.as_str().unwrap_or_default()));
            names
                .zip(items)
                .flat_map(|(name, item)| secrets_in(name, item))
                .collect()
        }
        Value::String(text) => secrets_in_text(name, text),
        _ => Vec::new(),
    }
}

fn secrets_in_text(name: &str, text: &str) -> Vec<SecretString> {
    // A service account's file, or a session that an adapter keeps.
    if let Ok(inner @ (Value::Object(_) | Value::String(_))) = serde_json::from_str(text) {
        return secrets_in(name, &inner);
    }
    if is_secret_name(name) {
        return vec![text.into()];
    }
    if let Some(url) = Url::parse(text).ok().filter(Url::has_host) {
        let in_query = url
            .query_pairs()
            .filter(|(name, _)| is_secret_name(name))
            .map(|(_, value)| value.as_ref().into());
        return url
            .password()
            .map(Into::into)
            .into_iter()
            .chain(in_query)
            .collect();
    }
    // `--token=…`, `API_KEY=…` and `Authorization: …`, as one argument of a program.
    let named = text
        .split_once(['=', ':'])
        .filter(|(name, _)| is_secret_name(name));
    Vec::from_iter(named.map(|(_, value)| value.into()))
}

/// Whether a setting, header, variable or flag of this name holds a credential.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    !name.contains([' ', '/', '=']) && SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
}
