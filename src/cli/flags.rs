//! Flags that several commands share.

use std::{
    io::{IsTerminal, Write},
    path::Path,
};

use anyhow::{Context, Result, bail};
use assent_adapter::{Setting, Settings};
use assent_base::{config::in_home, text::read_file};
use assent_commands::TypedValue;
use assent_core::tenancy::{Org, orgs};
use assent_store::Store;

use crate::admin::{Admin, AdminError};

#[derive(clap::Args)]
pub struct OrgFlag {
    /// The org; may be left out while there is only one
    #[arg(long, global = true, value_name = "NAME")]
    pub org: Option<String>,
}

impl OrgFlag {
    /// The operator, acting on the org that the flag names.
    pub async fn admin<'a>(&self, store: &'a Store) -> Result<Admin<'a>> {
        Ok(Admin::operator(store, &self.resolve(store).await?))
    }

    /// The org that the flag names, or else the only one.
    pub async fn resolve(&self, mut store: &Store) -> Result<Org> {
        if let Some(name) = &self.org {
            return Ok(orgs::named(&mut store, name).await?);
        }
        match <[Org; 1]>::try_from(orgs::all(&mut store).await?) {
            Ok([only]) => Ok(only),
            Err(none) if none.is_empty() => {
                bail!("there is no org yet; create one with `assent org create NAME`")
            }
            Err(_) => {
                bail!("there are several orgs; say which with --org (`assent org list` shows them)")
            }
        }
    }
}

#[derive(clap::Args)]
pub struct SetFlags {
    /// A setting; KEY=@FILE reads its value from a file
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pairs: Vec<String>,
}

impl SetFlags {
    pub fn read(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        for pair in &self.pairs {
            // The pair is not echoed: it may be a secret that lost its key.
            let (key, value) = pair
                .split_once('=')
                .context("--set takes KEY=VALUE, and one has no =")?;
            settings.set(key, &value_or_file(key, value)?);
        }
        Ok(settings)
    }
}

/// The value itself, or the text of the file that `@FILE` names.
pub(super) fn value_or_file(key: &str, value: &str) -> Result<String> {
    if let Some(rest) = value.strip_prefix("@@") {
        return Ok(format!("@{rest}"));
    }
    let Some(path) = file_named_by(value).filter(|_| key != "handle") else {
        return Ok(value.to_owned());
    };
    let unread = || {
        format!("cannot read {key} from the file {path} (for a value that starts with @, write @@)")
    };
    read_file(&in_home(Path::new(path))).with_context(unread)
}

/// Reads headers or variables, each a name, one of `separators`, and a value or `@FILE`. A faulty
/// one is not echoed: it may be a secret that lost its name.
pub(super) fn named_values(
    typed: &[String],
    separators: &[char],
    usage: &'static str,
) -> Result<Vec<TypedValue>> {
    let read = |pair: &String| {
        let (name, value) = pair
            .split_once(separators)
            .filter(|(name, _)| !name.trim().is_empty())
            .context(usage)?;
        let value = value.trim();
        // `Authorization: Bearer @token.txt`, since a file seldom holds the scheme too.
        let is_authorization = name.trim().eq_ignore_ascii_case("authorization");
        let (scheme, value) = match value.find(" @") {
            Some(space) if is_authorization => value.split_at(space + 1),
            _ => ("", value),
        };
        Ok(TypedValue {
            name: name.trim().to_owned(),
            value: [scheme, value_or_file(name, value)?.trim()].concat(),
            is_from_file: !value.starts_with("@@") && file_named_by(value).is_some(),
        })
    };
    typed.iter().map(read).collect()
}

/// `@bot:example.org` is a Matrix id, and no file: a path has no colon, but for a drive letter's.
fn file_named_by(value: &str) -> Option<&str> {
    value
        .strip_prefix('@')
        .filter(|path| !path.contains(':') || path.contains(['/', '\\']))
}

/// Asks at the terminal for a setting that was not given, with hidden input if it is a secret.
fn ask(setting: &Setting, settings: &mut Settings) -> Result<()> {
    let Setting { key, about, secret } = setting;
    let missing = format!("{key} is missing ({about}); add --set {key}=… or --set {key}=@FILE");
    if !std::io::stdin().is_terminal() {
        bail!(missing);
    }
    eprint!("{about}\n{key}: ");
    std::io::stderr().flush()?;
    let value = if *secret {
        rpassword::read_password()?
    } else {
        std::io::stdin()
            .lines()
            .next()
            .transpose()?
            .unwrap_or_default()
    };
    if value.trim().is_empty() {
        bail!(missing);
    }
    settings.set(key, &value);
    Ok(())
}

/// Refuses a key that is not among `fields`, and asks for each of `needed` that was not given.
pub fn complete_credentials<'a>(
    credentials: &mut Settings,
    fields: impl IntoIterator<Item = &'a Setting>,
    needed: &[String],
) -> Result<()> {
    let fields: Vec<_> = fields.into_iter().collect();
    credentials.refuse_unknown(fields.iter().copied())?;
    for field in fields {
        let is_needed = needed.iter().any(|key| key == field.key);
        if is_needed && credentials.get(field.key).is_none() {
            ask(field, credentials)?;
        }
    }
    Ok(())
}

/// Asks for the setting whose absence caused `error`, so that the change can be tried again. Any
/// other error is returned.
pub fn ask_for_missing(
    error: AdminError,
    fields: &[Setting],
    settings: &mut Settings,
) -> Result<()> {
    let missing = error.missing_setting();
    match fields.iter().find(|field| missing == Some(field.key)) {
        Some(field) => ask(field, settings),
        None => Err(error.into()),
    }
}

#[test]
fn a_value_may_start_with_an_at_sign() {
    for (key, typed, meant) in [
        ("handle", "@acme", "@acme"),
        ("user", "@bot:example.org", "@bot:example.org"),
        ("text", "@@ana", "@ana"),
    ] {
        assert_eq!(value_or_file(key, typed).unwrap(), meant);
    }
}
