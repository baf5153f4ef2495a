//! Works out what is to be done about each MCP server, and asks one at a new address for its tools.
//!
//! A server whose address stays is not asked, so applying a file accepts no tool that has changed.

use assent_base::egress::GivenBy;
use assent_commands::{Draft, TypedTarget};
use assent_mcp::{
    McpFailure, ServerAddress, ToolChoices, ToolRules, probe,
    servers::{self, Server, ServerId},
};
use assent_store::Store;
use url::Url;

use super::{
    context::{Named, Preparation, by_name},
    server_choices::{choices_of, with_choices},
    tools::{check_timeout, typed_values},
};
use crate::{
    admin::servers::Proposal,
    settings_file::{
        fault::{At, Key, Result},
        format::{NamedValues, SecretText, SecretValue, ServerEntry, Settings},
        secrets::{Hidden, written_out},
    },
};

/// A server that differs from what is stored.
pub struct Plan {
    pub name: String,
    pub key: Key,
    pub stored: Option<ServerId>,
    pub old: Option<ServerEntry>,
    pub new: ServerEntry,
    pub step: Step,
    pub choices: ToolChoices,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

pub enum Step {
    /// Only the choices of its tools change.
    Choose,
    Add(Box<Proposal>),
    /// It is a program, which a dry run does not start.
    Skip,
}

pub fn entry_of(store: &Store, server: &Server) -> Result<Hidden<ServerEntry>> {
    let marked = server.marked_secrets(store)?;
    let mut hidden = hidden(&server.address(store)?, &marked);
    hidden.entry = with_choices(&hidden.entry, &server.choices());
    Ok(hidden)
}

/// An entry that has only this address.
fn hidden(address: &ServerAddress, marked: &[String]) -> Hidden<ServerEntry> {
    let named = |pairs: &[(String, String)]| -> NamedValues {
        let pair = |(name, value): &(String, String)| (name.clone(), SecretValue::plain(value));
        pairs.iter().map(pair).collect()
    };
    let entry = match address {
        ServerAddress::Http { url, headers, .. } => ServerEntry {
            url: Some(SecretValue::plain(url.as_str())),
            headers: named(headers),
            ..ServerEntry::default()
        },
        ServerAddress::Command {
            program,
            args,
            env,
            folder,
        } => ServerEntry {
            command: std::iter::once(program)
                .chain(args)
                .map(SecretText::plain)
                .collect(),
            folder: Some(folder.to_string_lossy().into_owned()),
            env: named(env),
            ..ServerEntry::default()
        },
    };
    Hidden::new(entry, marked)
}

pub async fn prepare(preparation: &Preparation<'_>, settings: &Settings) -> Result<Vec<Plan>> {
    let mut store = preparation.store;
    let stored = match preparation.org {
        Some(org) => servers::all(&mut store, org).await?,
        None => Vec::new(),
    };
    let mut plans = Vec::new();
    for (name, named) in by_name("servers", &settings.servers, servers::clean_name)? {
        let stored = stored.iter().find(|server| server.name == name);
        plans.extend(prepare_one(preparation, name, &named, stored).await?);
    }
    Ok(plans)
}

async fn prepare_one(
    preparation: &Preparation<'_>,
    name: String,
    named: &Named<'_, ServerEntry>,
    stored: Option<&Server>,
) -> Result<Option<Plan>> {
    let store = preparation.store;
    let key = &named.key;
    let old = stored.map(|it| entry_of(store, it)).transpose()?;
    let entry = with_folder(preparation, named)?;
    let given = Hidden::resolve(entry, old.as_ref(), preparation.references, key)?;
    let earlier_address = stored.map(|it| it.address(store)).transpose()?;
    let address = address_of(&given.entry, earlier_address, key)?;
    let new = hidden(&address, &given.marked);
    new.require_hiding(&given, key)?;
    let old_address = old
        .as_ref()
        .map(|it| with_choices(&it.entry, &ToolChoices::default()));
    let unmoved = stored.filter(|_| old_address.as_ref() == Some(&new.entry));

    let mut notes = Vec::from_iter(new.note_since(old.as_ref()));
    let mut warnings = written_out(named.entry);
    let mut rules = ToolRules::new(given.entry.only.clone(), given.entry.except.clone());
    rules.timeout = given.entry.timeout.map(|length| length.0);
    let is_program = !given.entry.command.is_empty();
    let (step, choices) = if let Some(server) = unmoved {
        let choices = choices_of(&name, named, Some(server.listed()), stored, &mut warnings)?;
        if choices == server.choices() {
            return Ok(None);
        }
        warnings.extend(rules.warnings(server.listed()).at(key)?);
        (Step::Choose, choices)
    } else if is_program && preparation.is_dry_run {
        require_program(&given.entry).at(&key.join("command"))?;
        notes.push("a dry run starts no program, so its tools were not checked".to_owned());
        let choices = choices_of(&name, named, None, stored, &mut warnings)?;
        (Step::Skip, choices)
    } else {
        let catalog = probe(&address, store.clock()).await;
        let catalog = catalog.map_err(|failure| key.fault(explain(&name, &failure)))?;
        let choices = choices_of(&name, named, Some(&catalog.tools), stored, &mut warnings)?;
        if stored.is_some_and(|server| server.login_id.is_some()) {
            notes.push("its OAuth login was for the earlier address, and is dropped".to_owned());
        }
        let proposal = Proposal {
            name: name.clone(),
            address,
            catalog,
            rules,
            secrets: given.marked,
        };
        (Step::Add(Box::new(proposal)), choices)
    };
    Ok(Some(Plan {
        name,
        key: key.clone(),
        stored: stored.map(|server| server.id),
        old: old.map(|old| old.entry),
        new: with_choices(&new.entry, &choices),
        step,
        choices,
        notes,
        warnings,
    }))
}

fn explain(name: &str, failure: &McpFailure) -> String {
    match failure {
        McpFailure::Unauthorized => format!(
            "the server wants credentials. Give its key in headers, or if it has OAuth, first run \
             `assent mcp login {name} --url URL`"
        ),
        other => format!("cannot list its tools: {other}"),
    }
}

/// The entry with an absolute folder if it runs a program.
fn with_folder(
    preparation: &Preparation<'_>,
    named: &Named<'_, ServerEntry>,
) -> Result<ServerEntry> {
    let Named { key, entry, .. } = named;
    let is_program = !entry.command.is_empty();
    let refusal = if entry.url.is_some() == is_program {
        "a server has either a url or a command"
    } else if is_program && !entry.headers.is_empty() {
        "headers are for a url, and this server is a program"
    } else if !is_program && (entry.folder.is_some() || !entry.env.is_empty()) {
        "env and folder are for a program, and this server has a url"
    } else {
        check_timeout(entry.timeout, key)?;
        let folder = preparation.references.folder(entry.folder.as_deref());
        return Ok(ServerEntry {
            folder: is_program.then_some(folder),
            ..ServerEntry::clone(entry)
        });
    };
    Err(key.fault(refusal))
}

/// A host that an admin gave stays behind the egress guard, whatever else the file changes.
fn address_of(
    entry: &ServerEntry,
    earlier: Option<ServerAddress>,
    key: &Key,
) -> Result<ServerAddress> {
    let pairs = |values: &NamedValues| -> Vec<(String, String)> {
        let typed = typed_values(values, &[]).into_iter();
        typed.map(|it| (it.name, it.value)).collect()
    };
    let Some(typed) = &entry.url else {
        let mut words = entry.command.iter().map(SecretText::reveal);
        return Ok(ServerAddress::Command {
            program: words.next().unwrap_or_default(),
            args: words.collect(),
            env: pairs(&entry.env),
            folder: entry.folder.clone().unwrap_or_default().into(),
        });
    };
    let new = Url::parse(&typed.0.reveal()).at(&key.join("url"))?;
    let given_by = match earlier {
        Some(ServerAddress::Http { url, given_by, .. }) if url.origin() == new.origin() => given_by,
        _ => GivenBy::Operator,
    };
    Ok(ServerAddress::Http {
        url: new,
        headers: pairs(&entry.headers),
        given_by,
    })
}

/// Looks for the server's program as `tool add` would for a tool's, and does not start it.
fn require_program(entry: &ServerEntry) -> assent_base::error::Result<()> {
    let program = entry.command.iter().take(1).map(SecretText::reveal);
    let mut env = typed_values(&entry.env, &[]);
    env.retain(|variable| variable.name == "PATH");
    let draft = Draft {
        name: "server".to_owned(),
        about: None,
        is_read_only: true,
        timeout: None,
        arguments: Vec::new(),
        target: TypedTarget::Program(program.collect()),
        preview: None,
        headers: Vec::new(),
        body: None,
        env,
        folder: entry.folder.clone().unwrap_or_default().into(),
    };
    draft.check(GivenBy::Operator).map(drop)
}
